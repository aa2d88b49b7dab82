(class_declaration name: (_) @name) @type
(protocol_declaration name: (_) @name) @type
(typealias_declaration "typealias" . (_) @name) @type
(function_declaration "func" . (_) @name) @function
(protocol_function_declaration "func" . (_) @name) @function
(init_declaration "init" @name) @function
(source_file (property_declaration name: (_) @name value: (_) @body) @value)
(class_body (property_declaration name: (_) @name computed_value: (_) @body) @value)
