- from:
    uri: ai-tool:misspelt
    steps:
      - to: direct:frist
- from:
    uri: ai-tool:circular
    steps:
      - to: direct:first
- from:
    uri: direct:first
    steps:
      - to: direct:second
- from:
    uri: direct:second
    steps:
      - to: direct:first
