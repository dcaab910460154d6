# Templates that build JSON.

- from:
    uri: ai-tool:by_position?parameter.s=string&parameter.n=number
    steps:
      - setBody:
          simple: '{"in": "<${header.s}>", "out": ${header.s}, "k${header.s}": [${header.n}, "${header.n}", 1.50], "set": "{{greeting}}", "o": {"a": null} }'
#> by_position {"s": "a\"\\\n", "n": 20.0} => {"in":"<a\"\\\n>","out":"a\"\\\n","ka\"\\\n":[20,"20",1.50],"set":"Hello","o":{"a":null}}
#> by_position {} => {"in":"<>","out":null,"k":[null,"",1.50],"set":"Hello","o":{"a":null}}
#> by_position {"s": "{\"a\": 1}", "n": 9007199254740993} => {"in":"<{\"a\": 1}>","out":"{\"a\": 1}","k{\"a\": 1}":[9007199254740993,"9007199254740993",1.50],"set":"Hello","o":{"a":null}}

- from:
    uri: ai-tool:json_stays_json?parameter.s=string
    steps:
      - setHeader: {name: inner, simple: '{"s": ${header.s}}'}
      - setBody: {header: s}
      - marshal: {json: {}}
      - setHeader: {name: marshalled, simple: "${bodyAs(String)}"}
      - to: direct:wrap
#> json_stays_json {"s": "x\""} => {"inner":{"s":"x\""},"quoted":"{\"s\":\"x\\\"\"}","marshalled":"x\""}

- from:
    uri: direct:wrap
    steps:
      - setBody: {simple: '{"inner": ${header.inner}, "quoted": "${header.inner}", "marshalled": ${header.marshalled}}'}

- from:
    uri: ai-tool:unfinished?parameter.s=string
    steps:
      - setHeader: {name: json, simple: '{"list": ["first"'}
      - filter:
          simple: ${header.s} != null
          steps:
            - setHeader: {name: json, simple: "${header.json}, ${header.s}"}
      - to: direct:begin-note
      - setBody: {simple: '${header.json} and ${header.s}"}'}
#> unfinished {"s": "\""} => {"list":["first","\""],"note":"\" and \""}
#> unfinished {} => {"list":["first"],"note":" and "}

- from:
    uri: direct:begin-note
    steps:
      - setHeader: {name: json, simple: '${header.json}], "note": "${header.s}'}

- from:
    uri: ai-tool:escaped_anywhere?parameter.s=string
    steps:
      - setHeader: {name: typed, simple: {expression: '{"s": "${header.s}"}', resultType: String}}
      - setHeader: {name: trimmed, simple: {expression: '{"s": "${header.s}"}', trimResult: true}}
      - setHeader:
          name: chosen
          simple: >-
            ${header.s != null ? '["${header.s}"]' : '[]'}
      - setBody: {simple: "=${header.typed} ${header.trimmed} ${header.chosen}"}
#> escaped_anywhere {"s": "\""} => ={"s":"\""} {"s":"\""} ["\""]

- from:
    uri: ai-tool:prose?parameter.s=string
    steps:
      - setHeader: {name: a, simple: "[${header.s}] disk full"}
      - setHeader: {name: b, constant: '{not: "JSON" ${header.s}'}
      - setBody: {simple: "{${header.a}} ${header.b}"}
#> prose {"s": "\"w\""} => {["w"] disk full} {not: "JSON" ${header.s}

- from:
    uri: ai-tool:parse?parameter.text=string
    steps:
      - setBody: {header: text}
      - unmarshal: {json: {library: Jackson}}
#> parse {"text": "{\"z\": [1.5, null], \"a\": 18446744073709551615}"} => {"z":[1.5,null],"a":18446744073709551615}
#> parse {"text": "[123456789012345678901234567890]"} => [123456789012345678901234567890]
#> parse {"text": "null"} => No result
#> parse {"text": "{"} => fails
