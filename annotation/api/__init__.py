"""The REST API. A handler parses input, calls one workflow function and shapes the reply."""
