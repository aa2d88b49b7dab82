(class name: [(constant) @name (scope_resolution name: (_) @name)]) @type
(module name: [(constant) @name (scope_resolution name: (_) @name)]) @type
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(assignment left: (constant) @name right: (_) @body) @value
(call
  method: (identifier) @_call
  arguments: (argument_list . (_) @name)
  block: (_)
  (#any-of? @_call "describe" "context")) @suite
(call
  method: (identifier) @_call
  arguments: (argument_list . (string) @name)
  block: (_)
  (#any-of? @_call "it" "test")) @test
