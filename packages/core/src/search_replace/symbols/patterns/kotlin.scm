(class_declaration name: (_) @name [(class_body) (enum_class_body)]? @body) @type
(object_declaration name: (_) @name (class_body)? @body) @type
(type_alias type: (_) @name) @type
(function_declaration name: (_) @name (function_body)? @body) @function
(source_file (property_declaration (variable_declaration (identifier) @name) "=" . (_) @body) @value)
