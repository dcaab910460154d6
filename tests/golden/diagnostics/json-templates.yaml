- from:
    uri: ai-tool:broken?parameter.id=integer
    steps:
      - setHeader: {name: a, simple: '{"id": ${header.id} "next": 2}'}
      - setHeader: {name: b, simple: '{id: ${header.id}}'}
      - setHeader: {name: c, simple: '{"id": RF-${header.id}}'}
      - setHeader: {name: d, simple: '{${header.id}, "id": "${header.id}"}'}
      - setBody: {simple: '{"ids": [${header.id}'}
- from:
    uri: ai-tool:uneven?parameter.id=integer
    steps:
      - setHeader: {name: json, simple: '{"a": 1'}
      - filter:
          simple: ${header.id} != null
          steps:
            - setHeader: {name: json, simple: '${header.json}, "b": ['}
      - setBody: {simple: "${header.json}}"}
