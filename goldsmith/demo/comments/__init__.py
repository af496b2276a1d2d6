"""Guest comments: one choice, from two pilots to a main round with a model."""
