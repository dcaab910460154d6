- from:
    uri: ai-tool:requests?parameter.host=string&parameter.method=string
    steps:
      - toD: https://${header.host}/orders
      - setHeader: {name: CamelHttpUri, header: host}
      - to: https://api.example/orders?soTimeout=5
- from:
    uri: ai-tool:any_method?parameter.method=string
    steps:
      - setHeader: {name: CamelHttpMethod, header: method}
      - to: https://api.example/orders
- from:
    uri: ai-tool:text_as_json?parameter.note=string
    steps:
      - setHeader: {name: Content-Type, constant: application/json}
      - setBody: {header: note}
      - to: https://api.example/notes?httpMethod=POST
- from:
    uri: ai-tool:operation
    steps:
      - to: rest-openapi:../../../specs/library.yaml#lendBok
      - to: rest-openapi:no-tools.yaml#lendBook
