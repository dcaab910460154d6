- from:
    uri: timer:tick
- from:
    uri: ai-tool:elsewhere?parameter.name=string
    steps:
      - to: kafka:orders
      - toD: direct:${header.name}
      - multicast: {}
      - setBody: {groovy: "1 + 1"}
      - marshal: {csv: {}}
      - setBody: {simple: "${header.name.hashCode()}"}
      - setHeader: {name: CamelAiToolIsEror, constant: true}
- rest:
    path: /orders
