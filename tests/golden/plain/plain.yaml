# A server with no database.

- from:
    uri: ai-tool:greet?description=Greets someone&parameter.name=string&readOnlyHint=true
    steps:
      - setBody: {simple: "Hello, ${header.name ?: 'stranger'}."}
#> greet {"name": "Ada"} => Hello, Ada.

- from:
    uri: ai-resource:page?uriTemplate=page://{number}
    steps:
      - setBody: {simple: "Page ${header.number} at ${header.CamelAiResourceUri}"}

- from:
    uri: ai-prompt:thank?argument.name.required=true
    steps:
      - setBody: {simple: "Thank ${header.name}."}
