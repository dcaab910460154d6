openapi: 9.0.0
info: {title: Parcels, version: "1"}
paths: {}
