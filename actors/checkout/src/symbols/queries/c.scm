; What C and C++ have in common.

(function_definition declarator: (_) @declarator) @function
(struct_specifier name: (_) @declarator body: (_)) @struct
(union_specifier name: (_) @declarator body: (_)) @union
(enum_specifier name: (_) @declarator body: (_)) @enum
(enumerator name: (_) @name) @constant
(type_definition declarator: (_) @declarator) @type
(preproc_def name: (_) @name) @macro
(preproc_function_def name: (_) @name value: (_)? @body) @macro
(declaration declarator: (_) @declarator) @variable

(comment) @comment
[(string_literal) (char_literal) (system_lib_string)] @string
(compound_statement) @local
(preproc_arg) @raw
