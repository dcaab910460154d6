# Steps, and how values pass through branches and shared routes.

- from:
    uri: ai-tool:branches?parameter.n=integer&parameter.n.required=true
    steps:
      - choice:
          when:
            - simple: ${header.n} < 0
              steps:
                - setHeader: {name: value, constant: negative}
                - setHeader: {name: sometimes, simple: "${header.n}"}
            - simple: ${header.n} == 0
              steps:
                - setHeader: {name: value, simple: '{"zero": true}'}
            - simple: ${header.n} == 1
              steps:
                - setBody: {constant: stopped}
                - stop: {}
          otherwise:
            steps:
              - setHeader: {name: value, header: n}
      - filter:
          simple: ${header.sometimes} != null
          steps:
            - log: {message: "It was ${header.sometimes}", loggingLevel: DEBUG}
      - transform: {simple: "[${header.value}, ${header.SOMETIMES}]"}
#> branches {"n": -1} => ["negative",-1]
#> branches {"n": 0} => [{"zero":true},null]
#> branches {"n": 1} => stopped
#> branches {"n": 2} => [2,null]

- from:
    uri: ai-tool:stores?parameter.s=string
    steps:
      - transacted: {}
      - setHeaders:
          headers:
            - {name: tmpA, simple: "a${header.s}"}
            - {name: tmpB, simple: "b${header.tmpA}"}
            - {name: tmpKept, constant: kept}
            - {name: s, constant: never, disabled: true}
      - setVariables: {variables: [{name: v, header: tmpB}, {name: V, constant: upper}, {name: gone, constant: x}]}
      - step:
          steps:
            - setProperty: {name: p, variable: v}
            - setProperty: {name: q1, exchangeProperty: p}
            - setProperty: {name: r, constant: x}
      - setHeader: {name: one, constant: x}
      - removeHeader: one
      - removeHeaders: {pattern: "TMP*", excludePattern: tmpKept}
      - removeVariable: gone
      - removeProperty: {name: r}
      - removeProperties: "q*"
      - to: log:stores?level=DEBUG
      - setBody: {header: s}
      - setBody: {tokenize: {token: ";"}}
      - setBody:
          simple: >-
            [${header.tmpA}, ${header.tmpKept}, ${header.one}, ${variable.v}, ${variable.V}, ${variable.gone},
            ${exchangeProperty.p}, ${exchangeProperty.q1}, ${exchangeProperty.r}, ${body}]
#> stores {"s": "x;y"} => [null,"kept",null,"bax;y","upper",null,"bax;y",null,null,["x","y"]]

- from:
    uri: ai-tool:endings?parameter.how.enum=refuse,throw,invalid,nothing,stop
    steps:
      - validate: {simple: "${header.how} != 'invalid'"}
      - to: direct:maybe-end
      - filter:
          simple: ${header.how} == null
          steps:
            - setBody: {constant: went on}
#> endings {"how": "refuse"} => refused: No, refuse
#> endings {"how": "throw"} => fails
#> endings {"how": "invalid"} => fails
#> endings {"how": "nothing"} => No result
#> endings {"how": "stop"} => Stopped inside
#> endings {} => went on

- from:
    uri: direct:maybe-end
    steps:
      - choice:
          when:
            - simple: ${header.how} == 'refuse'
              steps:
                - setHeader: {name: CamelAiToolIsError, constant: true}
                - setBody: {simple: "No, ${header.how}"}
            - simple: ${header.how} == 'throw'
              steps:
                - throwException: {exceptionType: java.lang.IllegalStateException, message: "Secret ${header.how}"}
            - simple: ${header.how} == 'stop'
              steps:
                - setBody: {constant: Stopped inside}
                - stop

- from:
    uri: ai-tool:two_types?parameter.s=string
    steps:
      - setHeader: {name: x, header: s}
      - to: direct:enclose
      - setHeader: {name: first, simple: "${body}"}
      - setHeader: {name: x, simple: "${length(${header.s})}"}
      - toD: direct:enclose
      - setBody: {simple: "[${header.first}, ${body}, ${header.x}]"}
#> two_types {"s": "ab"} => [["ab"],[2],null]
#> two_types {} => [[null],[0],null]

- from:
    uri: direct:enclose
    steps:
      - setBody: {simple: "[${header.x}]"}
      - removeHeader: x

- from:
    uri: ai-tool:settled_early
    steps:
      - setHeader: {name: mode, constant: fast}
      - choice:
          when:
            - {simple: "${header.mode} == 'slow'", steps: [{setBody: {constant: slow}}]}
            - {simple: "${header.mode} in 'fast,faster' && {{threshold}} > 5", steps: [{setBody: {constant: fast}}]}
#> settled_early {} => fast

- from:
    uri: ai-tool:typed_arguments
    parameters:
      parameter.count: int
      parameter.count.default: 3
      parameter.count.minimum: 1
      parameter.count.maximum: 9
      parameter.rate: double
      parameter.rate.default: 1
      parameter.code.pattern: ^[A-Z]+$
      parameter.code.minLength: 2
      parameter.code.maxLength: 3
      parameter.day.format: date
      parameter.level.enum: [low, high]
      parameter.level.default: low
      parameter.ids: array
      parameter.ids.items: integer
      parameter.ids.default: [1, 2]
    steps:
      - setBody: {simple: "[${header.count}, ${header.rate}, ${header.code}, ${header.day}, ${header.level}, ${header.ids}]"}
#> typed_arguments {} => [3,1,null,null,"low",[1,2]]
#> typed_arguments {"count": 4.0, "rate": 0.5, "code": "AB", "day": "2027-01-02", "level": "high", "ids": []} => [4,0.5,"AB","2027-01-02","high",[]]
#> typed_arguments {"count": "7", "level": null} => [7,1,null,null,"low",[1,2]]
#> typed_arguments {"count": 10} => invalid
#> typed_arguments {"code": "ab"} => invalid
#> typed_arguments {"day": "soon"} => invalid

- from:
    uri: ai-tool:by_schema
    parameters:
      argSchema:
        type: object
        required: [address]
        properties:
          address: {type: object, required: [city], properties: {city: {type: string}}}
    steps:
      - setBody: {simple: "${header.address.city}"}
#> by_schema {"address": {"city": "Leeds"}} => Leeds
#> by_schema {"address": {}} => invalid
