# What `rest-openapi` steps call.
openapi: 3.0.3
servers: [{url: "https://b.example"}]
paths:
  /things/{s}:
    get: {operationId: find, parameters: [{name: i, in: query, schema: {type: integer}}]}
    post: {operationId: add, requestBody: {content: {application/json: {schema: {properties: {a: {}}}}}}}
