# run: check
- from:
    uri: ai-tool:early?parameter.size.enum=small,large
    steps:
      - filter: {simple: "${header.size} == 'smal'", steps: []}
      - stop: {}
      - log: Too late
- from:
    uri: direct:forgotten
