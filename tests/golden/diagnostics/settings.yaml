- from:
    uri: ai-tool:refund?tags=shop
