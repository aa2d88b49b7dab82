(class_specifier name: (_) @name body: (_)) @type
(alias_declaration name: (_) @name) @type
(concept_definition name: (_) @name . (_) @body) @type
(declaration declarator: (reference_declarator (function_declarator)) @name) @function
(field_declaration
  declarator: [
    (function_declarator)
    (pointer_declarator declarator: (function_declarator))
    (reference_declarator (function_declarator))
  ] @name) @function
(function_definition declarator: (_) @name (field_initializer_list) @body) @function
