- from:
    uri: ai-tool:refund
    parameters:
      aproval: always
      redact: creditCards
      timeout: soon
      parameter.amount: money
      parameter.id: integer
      parameter.id.requird: true
      parameter.id.minLength: 1
      parameter.size.enum: S,M
      parameter.size.default: L
- from:
    uri: ai-tool:refund
