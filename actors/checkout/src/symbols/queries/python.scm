(class_definition name: (_) @name) @class
(function_definition name: (_) @name) @function
(assignment left: (identifier) @name right: (lambda body: (_) @body)) @function
(type_alias_statement . (type [(identifier) @name (generic_type (identifier) @name)])) @type
(assignment left: [(identifier) @name (pattern_list (identifier) @name) (tuple_pattern (identifier) @name)]) @variable

(comment) @comment
(decorator) @decorator
(string_content) @string
