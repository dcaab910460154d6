- from:
    uri: direct:load-thingsN
    steps:
      - to: "sql:select id, name, status, total, note from thingsN where id = :#id?outputType=SelectOne&outputHeader=thing"
      - filter:
          simple: "${header.thing} == null"
          steps:
            - setHeader: {name: CamelAiToolIsError, constant: true}
            - setBody: {simple: "There is no thing ${header.id}."}
            - stop: {}
- from:
    uri: ai-tool:get_thingsN
    parameters:
      description: One thing, by its id.
      parameter.id: integer
      parameter.id.required: true
      readOnlyHint: true
    steps:
      - to: direct:load-thingsN
      - setBody: {simple: '{"thing": ${header.thing}}'}
- from:
    uri: ai-tool:list_thingsN
    parameters:
      description: The things that have a status.
      parameter.status: string
      parameter.status.enum: open,closed
      parameter.status.default: open
      readOnlyHint: true
    steps:
      - to: "sql:select id, name, total from thingsN where status = :#status order by id"
      - setBody: {simple: '{"count": ${body.size()}, "things": ${body}}'}
- from:
    uri: ai-tool:add_thingsN
    parameters:
      description: Adds a thing.
      parameter.name: string
      parameter.name.required: true
      parameter.total: number
      parameter.total.required: true
    steps:
      - to: "sql:insert into thingsN (name, status, total) values (:#name, 'open', :#total) returning id?outputType=SelectOne"
- from:
    uri: ai-tool:close_thingsN
    parameters:
      description: Closes a thing that is open.
      parameter.id: integer
      parameter.id.required: true
      parameter.note: string
      destructiveHint: true
    steps:
      - to: direct:load-thingsN
      - choice:
          when:
            - simple: "${header.thing[status]} == 'open'"
              steps:
                - to: "sql:update thingsN set status = 'closed', note = :#note where id = :#id"
                - setBody: {simple: "${header.thing[name]} is now closed."}
          otherwise:
            steps:
              - setBody: {simple: "${header.thing[name]} was closed already."}
