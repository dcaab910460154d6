# run: check
- from:
    uri: ai-tool:early?parameter.size.enum=small,large
    steps:
      - filter: {simple: "${header.size} == 'smal'", steps: []}
      - stop: {}
      - log: Too late
- from:
    uri: direct:forgotten
- from:
    uri: ai-tool:refund?parameter.amount=number&parameter.status=string
    steps:
      - filter:
          simple: ${header.amount} > 100
          steps:
            - setHeader: {name: CamelAiToolIsError, constant: true}
            - setBody: {constant: That is too much.}
      - to: sql:select id from orders where status = ':#status'?dataSource=store&outputHeader=found
      - setBody: {simple: "Refunded {{amount}}."}
