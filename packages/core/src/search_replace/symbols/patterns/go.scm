(type_spec name: (_) @name type: (struct_type (field_declaration_list) @body)) @type
(type_spec name: (_) @name type: (interface_type "{" @body)) @type
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(function_declaration name: (_) @name) @function
(method_declaration name: (_) @name) @function
(method_elem name: (_) @name) @function
(const_spec . name: (_) @name value: (_)? @body) @value
(var_spec . name: (_) @name value: (_)? @body) @value
