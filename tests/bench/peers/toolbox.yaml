# The same three statements as in orders.yaml, and the same durability.
kind: source
name: orders
type: sqlite
database: "orders.db?_pragma=synchronous(EXTRA)"
---
kind: tool
name: get_order
type: sqlite-sql
source: orders
description: One order.
statement: select id, customer, status, total, items, created, address from orders where id = ?
parameters:
  - { name: id, type: integer, description: The order }
---
kind: tool
name: list_orders
type: sqlite-sql
source: orders
description: A thousand orders.
statement: select id, customer, status, total, items, created, address from orders where id >= ? order by id limit 1000
parameters:
  - { name: id, type: integer, description: The first order }
---
kind: tool
name: add_note
type: sqlite-sql
source: orders
description: Adds a note to an order.
statement: insert into notes (order_id, note) values (?, ?) returning order_id, note
parameters:
  - { name: id, type: integer, description: The order }
  - { name: note, type: string, description: The note }
