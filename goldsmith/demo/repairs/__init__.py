"""Repair notes: spans with levels, links and an attribute."""
