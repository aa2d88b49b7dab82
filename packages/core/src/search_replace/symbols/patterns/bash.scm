(function_definition name: (_) @name) @function
(program (variable_assignment name: (_) @name value: (_) @body) @value)
(program (declaration_command (variable_assignment name: (_) @name value: (_) @body) @value))
