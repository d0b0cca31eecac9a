(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(struct_item name: (_) @name) @struct
(enum_item name: (_) @name) @enum
(union_item name: (_) @name) @union
(trait_item name: (_) @name) @trait
(type_item name: (_) @name) @type
(associated_type name: (_) @name) @type
(impl_item type: (_) @name) @impl
(mod_item name: (_) @name) @module
(enum_variant name: (_) @name) @constant
(const_item "const" . name: (_) @name) @constant
(static_item name: (_) @name) @variable
(macro_definition name: (_) @name) @macro

[(line_comment) (block_comment)] @comment
(attribute_item) @decorator
[(string_literal) (raw_string_literal) (char_literal)] @string
(macro_invocation (token_tree . "{") @code)
(token_tree [(string_literal) (raw_string_literal)] @format)
