; What JavaScript and TypeScript have in common.

(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @class
(method_definition name: (_) @name) @method
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body) (generator_function body: (_) @body)])
  @function
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class
(pair
  key: [(property_identifier) (string)] @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body) (generator_function body: (_) @body)])
  @method
(assignment_expression
  left: (member_expression object: (_) @owner property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(assignment_expression
  left: (identifier) @name
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(function_expression name: (_) @name) @function
(class name: (_) @name) @class
(variable_declarator name: (identifier) @name) @variable
(export_statement
  "default" @name
  value: [(arrow_function body: (_) @body) (function_expression !name body: (_) @body)]) @function
(export_statement "default" @name value: (class !name body: (_) @body)) @class
; What is unpacked and not exported is mostly an import.
(export_statement
  (lexical_declaration
    (variable_declarator
      name: [
        (object_pattern [(shorthand_property_identifier_pattern) @name (pair_pattern value: (identifier) @name)])
        (array_pattern (identifier) @name)]) @variable))

(comment) @comment
(decorator) @decorator
[(string_fragment) (regex)] @string
[(statement_block) (for_statement)] @local
