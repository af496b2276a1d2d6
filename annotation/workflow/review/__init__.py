"""Step 5: agreement, and the way from answers to gold."""
