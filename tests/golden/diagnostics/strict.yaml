# run: -o OUT --strict
- from:
    uri: ai-tool:early
    steps:
      - stop: {}
      - log: Too late
