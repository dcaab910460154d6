# run: -o OUT --prop cameleer.limits.spec-depth=4
- from:
    uri: ai-tool:greet
    steps:
      - setBody: {constant: Hello}
