openapi: 3.1.0
info: {title: Parcels, version: "1"}
servers: [{url: "https://parcels.example"}]
paths:
  /parcels:
    $ref: "#/components/pathItems/absent"
