# The same operation as in api.json.
kind: source
name: orders
type: http
baseUrl: URL
allowPrivateNetworks: true
---
kind: tool
name: get_order
type: http
source: orders
description: One order.
method: GET
path: /orders/{{.id}}
pathParams:
  - { name: id, type: integer, description: The order }
