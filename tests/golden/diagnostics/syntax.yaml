- from:
    uri: ai-tool:greet
    steps:
      - log: Hello: world
