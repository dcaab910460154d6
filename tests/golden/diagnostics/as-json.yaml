# run: check --json
- from:
    uri: ai-tool:greet?parameter.name=string
    steps:
      - setBody: {simple: "Grüße, ${header.nmae}"}
      - stop: {}
      - log: Too late
