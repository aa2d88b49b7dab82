(function_declaration
  name: [
    (identifier) @name
    (dot_index_expression field: (_) @name)
    (method_index_expression method: (_) @name)
  ]) @function
(assignment_statement
  (variable_list . [(identifier) @name (dot_index_expression field: (_) @name)])
  (expression_list . (function_definition parameters: (_) . _ @body))) @function
(field name: (identifier) @name value: (function_definition parameters: (_) . _ @body)) @function
(function_call
  name: (identifier) @_call
  arguments: (arguments . (string) @name)
  (#eq? @_call "describe")) @suite
(function_call
  name: (identifier) @_call
  arguments: (arguments . (string) @name)
  (#eq? @_call "it")) @test
(chunk (variable_declaration
  (assignment_statement (variable_list . (identifier) @name) (expression_list) @body) @value))
