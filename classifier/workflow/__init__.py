"""All of the classifier's writes and queries."""
