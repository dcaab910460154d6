# One tool in each notation.

- from:
    uri: ai-tool:short?description=Finds+an%20item&parameter.id=integer&parameter.id.required=true
    steps:
      - to: sql:select name from items where id = :#id?outputType=SelectOne
      - log: Found ${body}
#> short {"id": 2} => Peg

- route:
    id: canonical
    from:
      uri: ai-tool:canonical
      parameters:
        description: RAW(Finds an item & names it)
        parameters:
          id: integer
          id.required: true
      steps:
        - to:
            uri: sql:select name from items where id = :#id
            parameters:
              outputType: SelectOne
        - setBody:
            expression:
              simple:
                expression: ${body}
#> canonical {"id": 2} => Peg

---
- route:
    nodePrefixId: route-a41
    id: route-3153
    description: Finds an item
    autoStartup: "true"
    from:
      id: from-1f0c
      steps:
        - choice:
            id: choice-77aa
            otherwise:
              id: otherwise-1
              steps:
                - to: {id: to-1, uri: direct, parameters: {name: name-item}}
            when:
              - {id: when-1, disabled: "true", steps: [], expression: {simple: {id: simple-1, expression: "true"}}}
              - id: when-2
                disabled: false
                steps: []
                expression:
                  simple:
                    id: simple-cd4b
                    expression: ${header.id}
                      == 0
        - setBody: {id: setBody-1, disabled: true, constant: never}
      uri: ai-tool
      parameters:
        toolName: editor
        readOnlyHint: "true"
        parameter.id: Integer
#> editor {"id": 2} => Peg
#> editor {"id": 0} => No result

- route:
    from: {uri: direct, parameters: {name: name-item}}
    steps:
      - to:
          uri: sql
          parameters: {query: "select name from items where id = :#id", outputType: SelectOne, dataSource: "jdbc:rustsql:mem:store"}

- route:
    autoStartup: false
    from: {uri: "ai-tool:switched_off", steps: []}
