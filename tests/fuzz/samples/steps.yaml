steps:
  - - choice:
        when:
          - {simple: "${header.a} == null", steps: [{setHeader: {name: s, constant: x}}]}
          - {expression: {header: b}, steps: [{setVariable: {name: v, simple: "${header.row}"}}, stop]}
        otherwise: {steps: [{removeHeader: a}, {setHeader: {name: X-Id, header: i}}]}
    - to: {uri: "https://a.example/x", parameters: {httpMethod: POST, q: "${header.e}"}}
  - - split:
        simple: "${header.rows}"
        aggregationStrategy: GroupedBodyAggregationStrategy
        steps:
          - to: "sql:update t set a = :#s where id = :#${body[id]}"
          - filter: {exchangeProperty: CamelSplitComplete, steps: [{setBody: {header: e}}]}
    - marshal: {json: {}}
  - - doTry:
        steps: [{to: "bean:b"}, {validate: {simple: "${body} != null"}}, {unmarshal: {json: {}}}]
        doCatch:
          - exception: [IOException]
            onWhen: {simple: "${exception.message} contains 'x'"}
            steps: [{throwException: {message: "no ${header.a}", exceptionType: Mine}}]
          - {exception: Exception, steps: [{setBody: {constant: caught}}]}
        doFinally: {steps: [{log: {message: done, loggingLevel: DEBUG}}]}
  - - setHeaders: {headers: [{name: j, simple: '{"a": ${header.i}'}, {name: k, constant: {expression: 5, resultType: int}}]}
    - filter: {simple: "${header.row} != null", steps: [{setHeader: {name: j, simple: '${header.j}, "b": ${header.row[a]}'}}]}
    - to: direct:pass
    - transform: {simple: "${header.j}}"}
  - - filter: {simple: "false", steps: [{setProperty: {name: p, constant: 1}}]}
    - split: {tokenize: ",", steps: [{convertBodyTo: Integer}, {log: "${body}"}]}
    - removeHeaders: {pattern: "r*", excludePattern: rows}
    - setHeader: {name: CamelAiToolIsError, simple: "${header.b}"}
  - - setBody: {constant: Sure?}
    - to: ai-tool:t?operation=elicit
    - transacted: {steps: [{to: {uri: "sql:select * from t where a = :#a", variableReceive: v}}]}
    - to: rest-openapi:api.yaml#find
    - setHeader: {name: CamelAiToolContent, variable: v}
