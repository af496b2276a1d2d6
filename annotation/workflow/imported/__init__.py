"""Answers that people gave in other tools, as rounds of this project."""
