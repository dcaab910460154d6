- from: {uri: "ai-tool:source", steps: [{to: "sql:select 1?dataSource=stroe"}]}
- from: {uri: "ai-tool:syntax", steps: [{to: "sql:select id form orders?dataSource=store"}]}
- from: {uri: "ai-tool:table", steps: [{to: "sql:select id from ordres?dataSource=store"}]}
- from:
    uri: ai-tool:column
    steps:
      - to: >-
          sql:select id, totl
          from orders?dataSource=store
- from:
    uri: ai-tool:unbound?parameter.orderId=integer
    steps:
      - to: sql:select id from orders where id = :#order_id?dataSource=store
      - to: sql:select id from orders where id = :orderId?dataSource=store
- from:
    uri: ai-tool:ambiguous?parameter.id=integer
    steps:
      - to: sql:select id, status from orders?dataSource=store&outputType=SelectOne
      - to: sql:select total from orders where id = :#id?dataSource=store
- from:
    uri: ai-tool:spliced?parameter.status=string
    steps:
      - toD: sql:select id from orders where status = '${header.status}'?dataSource=store
      - setHeader: {name: CamelSqlQuery, header: status}
