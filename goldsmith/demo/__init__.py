"""The demo project: model-written texts, simulated annotators, computed figures."""
