file:
  - |
    - route:
        id: &id first
        from:
          uri: ai-tool:t
          parameters: {<<: {title: *id}, parameter.a: "string"}
          steps:
            - choice:
                when:
                  - simple: >-
                      ${header.a} != null
                    steps: [stop]
            - to: 'direct:d'  # Shared.
    ---
    - from: {uri: direct:d, steps: [{log: !!str 1}]}
