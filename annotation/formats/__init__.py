"""Reading and writing files, one module per format. Nothing here imports Django."""
