# The same three statements as in toolbox.yaml.
- route:
    id: get-order
    from:
      uri: ai-tool:get_order
      parameters:
        description: One order.
        parameter.id: integer
        parameter.id.required: true
        readOnlyHint: true
      steps:
        - to: "sql:select id, customer, status, total, items, created, address from orders where id = :#id?dataSource=#orders&outputType=SelectOne"
- route:
    id: list-orders
    from:
      uri: ai-tool:list_orders
      parameters:
        description: A thousand orders.
        parameter.id: integer
        parameter.id.required: true
        readOnlyHint: true
      steps:
        - to: "sql:select id, customer, status, total, items, created, address from orders where id >= :#id order by id limit 1000?dataSource=#orders"
- route:
    id: add-note
    from:
      uri: ai-tool:add_note
      parameters:
        description: Adds a note to an order.
        parameter.id: integer
        parameter.id.required: true
        parameter.note: string
        parameter.note.required: true
      steps:
        - to: "sql:insert into notes (order_id, note) values (:#id, :#note) returning order_id, note?dataSource=#orders&outputType=SelectOne"
