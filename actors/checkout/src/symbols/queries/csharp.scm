(namespace_declaration name: (_) @name) @namespace
(file_scoped_namespace_declaration name: (_) @name) @namespace
(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(struct_declaration name: (_) @name) @struct
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(enum_member_declaration name: (_) @name) @constant
(delegate_declaration name: (_) @name) @type
(method_declaration name: (_) @name) @method
(constructor_declaration name: (_) @name) @method
(destructor_declaration name: (_) @name) @method
(operator_declaration operator: _ @name) @method
(local_function_statement name: (_) @name) @function
(property_declaration name: (_) @name . (_) @body) @property
(event_declaration name: (_) @name . (_) @body) @property
((field_declaration (modifier) @_modifier (variable_declaration (variable_declarator name: (_) @name))) @constant
  (#eq? @_modifier "const"))

[(comment) (documentation_comment)] @comment
(attribute_list) @decorator
[(string_literal) (verbatim_string_literal) (raw_string_literal) (character_literal) (string_content)] @string
