# `split`, `doTry` and `onException`.

- from:
    uri: ai-tool:each_item
    steps:
      - to: sql:select id, name from items where id < 3 order by id
      - split:
          simple: ${body}
          aggregationStrategy: "#class:org.apache.camel.processor.aggregate.GroupedBodyAggregationStrategy"
          steps:
            - setBody:
                simple: >-
                  ${exchangeProperty.CamelSplitIndex}/${exchangeProperty.CamelSplitSize}
                  ${body[name]} ${exchangeProperty.CamelSplitComplete}
#> each_item {} => ["0/2 Tent false","1/2 Peg true"]

- from:
    uri: ai-tool:each_word?parameter.words=string
    steps:
      - setBody: {constant: as before}
      - split:
          header: words
          delimiter: " "
          steps:
            - filter:
                simple: ${body} == 'bad'
                steps:
                  - setHeader: {name: CamelAiToolIsError, constant: true}
                  - stop
#> each_word {"words": "all good"} => as before
#> each_word {"words": "one bad word"} => refused: bad

- from:
    uri: ai-tool:attempt?parameter.s=string
    steps:
      - doTry:
          steps:
            - validate: {simple: "${header.s} != null"}
            - setBody: {simple: "${headerAs(s,Integer)}"}
          doCatch:
            - exception: [org.apache.camel.ValidationException]
              steps: [{setBody: {constant: missing}}]
            - exception: [java.lang.Exception]
              onWhen: {simple: "${header.s} == 'x'"}
              steps: [{setBody: {simple: "${exception.message}"}}]
          doFinally:
            steps: [{setHeader: {name: last, constant: finally}}]
      - setBody: {simple: "${body}, ${header.last}"}
#> attempt {"s": "5"} => 5, finally
#> attempt {} => missing, finally
#> attempt {"s": "x"} => expected a number, found text, finally
#> attempt {"s": "y"} => fails

- from:
    uri: ai-tool:handled
    steps:
      - onException:
          exception: [java.sql.SQLException]
          handled: {constant: true}
          steps:
            - to: sql:select count(*) from notes where id = 100?outputType=SelectOne
            - setBody: {simple: "${body} were kept"}
      - to: sql:insert into notes values (100, 'first')
      - to: sql:insert into notes values (100, 'the same key')
#> handled {} => 0 were kept
