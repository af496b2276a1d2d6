"""Step 1: the project, its questions and labels, its items and its team."""
