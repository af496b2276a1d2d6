"""Models that a lead trains by hand."""
