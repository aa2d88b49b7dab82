(class_declaration name: (_) @name) @type
(class name: (_) @name) @type
(export_statement "default" @name value: (class !name body: (_) @body)) @type
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @function
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(assignment_expression
  left: (member_expression property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(class_body (_ (property_identifier) @name value: (arrow_function body: (_) @body)) @function)
(export_statement
  "default" @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function

(call_expression
  function: [(identifier) @_call (member_expression object: (identifier) @_call)]
  arguments: (arguments . [(string) (template_string)] @name (_))
  (#any-of? @_call "describe" "suite")) @suite
(call_expression
  function: [(identifier) @_call (member_expression object: (identifier) @_call)]
  arguments: (arguments . [(string) (template_string)] @name (_))
  (#any-of? @_call "it" "test")) @test

(program (_ (variable_declarator name: (identifier) @name value: (_) @body) @value))
(export_statement (_ (variable_declarator name: (identifier) @name value: (_) @body) @value))
(export_statement "default" @name value: (_) @body) @value
(program (expression_statement
  (assignment_expression left: (member_expression property: (_) @name) right: (_) @body) @value))
(export_statement source: (_) @name) @export
(export_statement (export_clause) @name) @export
