# run: -o OUT --prop cameleer.datasource.store.migrations=serial.sql
- from:
    uri: ai-tool:orders
