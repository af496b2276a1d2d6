"""The demo projects: model-written texts, simulated annotators, computed figures."""
