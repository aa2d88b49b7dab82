(class_definition name: (_) @name) @type
(function_definition name: (_) @name) @function
(module (type_alias_statement left: (_) @name right: (_) @body) @value)
(module (expression_statement (assignment left: (identifier) @name right: (_) @body) @value))
(module (import_from_statement module_name: (relative_import) @name) @export)
