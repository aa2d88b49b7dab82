(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(trait_item name: (_) @name) @type
(type_item name: (_) @name) @type
(impl_item type: (_) @name) @block
(mod_item name: (_) @name body: (_)) @block
(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name . _ @body) @function
(const_item name: (_) @name value: (_)? @body) @value
(static_item name: (_) @name value: (_)? @body) @value
(mod_item name: (_) @name !body) @export
(use_declaration (visibility_modifier) argument: (_) @name) @export

; A macro called outside any function declares something, most often a test.
(source_file (macro_invocation (token_tree . (identifier) @name)) @test)
(source_file (expression_statement (macro_invocation (token_tree . (identifier) @name)) @test))
