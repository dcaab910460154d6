- from:
    uri: ai-tool:peek?readOnlyHint=true
    steps:
      - to: direct:close
- from:
    uri: ai-tool:archive
    steps:
      - to: direct:close
      - to: sql:update orders set status = 'old'?dataSource=archive
- from:
    uri: direct:close
    steps:
      - to: sql:update orders set status = 'closed'?dataSource=store
- from:
    uri: ai-tool:ask_late?parameter.handle=string
    steps:
      - setHeader: {name: CamelAiToolApprovalHandle, header: handle}
      - to: ai-tool:ask_late?operation=approve
      - to: ai-tool:ask_late?operation=elicit
