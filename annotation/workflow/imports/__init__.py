"""Files come in: stored, previewed, staged unseen, and committed all at once."""
