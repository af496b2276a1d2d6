"""Labels that annotators did not give: imported gold, rules on metadata, and predictions."""
