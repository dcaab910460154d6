- from:
    uri: ai-tool:expressions?parameter.orderId=integer
    steps:
      - setHeader: {name: a, simple: "Order ${header.oderId}"}
      - setHeader: {name: b, simple: "${uppercas(${header.orderId})}"}
      - setHeader: {name: c, simple: "Order ${header.orderId"}
      - filter: {simple: "${header.orderId} = 1", steps: []}
      - filter: {simple: "${header.orderId} regex '(a'", steps: []}
      - to: sql:select id, status from orders?dataSource=store
      - setHeader: {name: d, simple: "${body[status]}"}
      - setHeader: {name: e, simple: "${body[0][stauts]}"}
      - to: direct:shared
- from:
    uri: direct:shared
    steps:
      - setBody: {simple: "${header.customerId}"}
