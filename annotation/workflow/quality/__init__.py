"""Annotator quality: the quiz, hidden checks, each person's figures, and setting work aside."""
