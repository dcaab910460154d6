- from:
    uri: ai-tool:unsure
    steps:
      - doTry:
          steps:
            - to: sql:select count(*) from orders?dataSource=store&outputHeader=before
            - to: sql:update orders set status = 'closed'?dataSource=store
          doCatch:
            - exception: [java.sql.SQLException]
              steps:
                - log: There were ${header.before}
- from:
    uri: ai-tool:lost_refusal
    steps:
      - doTry:
          steps:
            - to: sql:update orders set status = 'open'?dataSource=store
            - setHeader: {name: CamelAiToolIsError, simple: "${header.CamelSqlUpdateCount == 0}"}
            - to: sql:update orders set total = 0?dataSource=store
          doCatch:
            - exception: [java.sql.SQLException]
      - setBody: {constant: Done}
- from:
    uri: ai-tool:stop_in_split?parameter.ids=array
    steps:
      - split: {header: ids, steps: [stop]}
