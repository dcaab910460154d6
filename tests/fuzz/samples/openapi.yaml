file:
  - openapi: 3.0.3
    servers: [{url: "https://a.example/{v}", variables: {v: {default: "1", enum: ["1"]}}}]
    security: [{key: []}, {machine: [read]}]
    paths:
      /a/{id}?view=x#y:
        parameters: [{$ref: "#/components/parameters/Id"}]
        get:
          operationId: get a
          summary: "<b>Reads</b> one. ```"
          tags: [t]
          deprecated: true
          x-mcp: {redact: [email], timeout: 1s}
          parameters:
            - {name: "q[x]", in: query, style: deepObject, explode: true, allowReserved: true, schema: {type: object}}
            - {name: X-H, in: header, schema: {type: string, enum: [a, "", A], nullable: true, default: a}}
            - {name: c, in: cookie, content: {application/json: {schema: {type: array, items: {type: number}}}}}
          responses: {200: {content: {text/csv: {}}}}
    components:
      parameters: {Id: {name: id, in: path, style: matrix, schema: {type: integer, format: uint64}}}
      securitySchemes:
        key: {type: apiKey, in: header, name: X-Key}
        basic: {type: http, scheme: basic}
        machine: {type: oauth2, flows: {clientCredentials: {tokenUrl: /token}}}
  - openapi: 3.0.0
    paths:
      /refunds:
        post:
          parameters: [{name: Idempotency-Key, in: header}]
          requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/B"}}}}
    components:
      schemas:
        A:
          type: object
          required: [id, kind]
          discriminator: {propertyName: kind, mapping: {b: B}}
          properties:
            id: {type: integer, readOnly: true}
            kind: {type: string, pattern: "^\\w{1,3}$", maxLength: 3, description: What it is}
        B:
          allOf:
            - $ref: "#/components/schemas/A"
            - properties:
                weight: {type: number, minimum: 0, exclusiveMinimum: true, multipleOf: 0.5}
                parts: {type: array, uniqueItems: true, items: {$ref: "#/components/schemas/B"}}
                any: {oneOf: [{$ref: "#/components/schemas/A"}, {type: boolean}], nullable: true}
  - openapi: 3.1.0
    paths:
      /files:
        put:
          requestBody:
            content:
              multipart/form-data:
                encoding: {meta: {contentType: application/json}, ids: {style: pipeDelimited}}
                schema:
                  required: [file]
                  properties:
                    file: {contentMediaType: image/png}
                    meta: {additionalProperties: {type: [string, "null"]}, patternProperties: {^x: false}}
                    ids: {prefixItems: [{const: 1}], items: {enum: [1, 2]}, not: {maxItems: 0}}
        patch: {requestBody: {content: {"image/*": {schema: {type: string, format: binary}}}}}
  - openapi: 3.2.0
    $self: https://a.example/api
    paths:
      /events:
        query:
          parameters: [{name: f, in: querystring, content: {application/x-www-form-urlencoded: {schema: {$ref: "s#n"}}}}]
          requestBody: {content: {application/jsonl: {itemSchema: {anyOf: [{const: a}, {const: b}]}}}}
        additionalOperations: {COPY: {servers: [{url: /other}], security: []}}
    components:
      schemas:
        S: {$id: s, $defs: {N: {$anchor: n, type: object, if: {required: [a]}, then: false, dependentRequired: {a: [b]}}}}
  - swagger: "2.0"
    host: a.example
    basePath: /api
    schemes: [http]
    securityDefinitions: {o: {type: oauth2, flow: application, tokenUrl: /t}}
    paths:
      /lists/{x}:
        get:
          produces: [application/hal+json]
          parameters: [{name: tsv, in: query, type: array, items: {type: string}, enum: [a], collectionFormat: tsv}]
        post: {parameters: [{name: b, in: body, schema: {$ref: "#/definitions/D"}}]}
        put:
          consumes: [multipart/form-data]
          parameters: [{name: f, in: formData, type: file, required: true}, {name: n, in: formData, type: integer}]
    definitions:
      D: {properties: {port: {format: int-or-string}, t: {items: [{type: string}], additionalItems: false, x-nullable: true}}}
