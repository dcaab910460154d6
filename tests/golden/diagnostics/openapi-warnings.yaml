# run: check
openapi: 3.1.0
info: {title: Parcels, version: "1"}
servers: [{url: "https://parcels.example"}]
paths:
  /parcels:
    get:
      operationId: findParcels
      parameters:
        - {name: code, in: query, schema: {type: string, pattern: "(unclosed"}}
      responses: {"200": {description: Found}}
  /labels:
    get:
      operationId: findLabels
      parameters:
        - $ref: "#/components/parameters/absent"
      responses: {"200": {description: Found}}
