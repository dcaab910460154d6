- from:
    uri: ai-tool:shapes
    steps:
      - setBody:
        constant: Hello
      - setBody:
          simple: {"id": 1}
      - setHeader: {constant: x}
      - setHeader: {name: a, simpel: x}
      - setHedaer: {name: a, constant: x}
      - setBody: {constant: "resource:file:absent.md"}
      - log: {message: Hello, loggingLevel: LOUD}
- rout:
    from: direct:a
