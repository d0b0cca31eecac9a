(function_declaration name: (_) @name) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @method
(method_elem name: (_) @name) @method
(type_spec name: (_) @name type: (struct_type)) @struct
(type_spec name: (_) @name type: (interface_type)) @interface
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(const_spec (identifier) @name . ["," "="]) @constant
(const_spec name: (_) @name) @constant
(var_spec name: (_) @name) @variable

(comment) @comment
[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @string
