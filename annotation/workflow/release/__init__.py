"""Step 6: exports at any time, and frozen releases."""
