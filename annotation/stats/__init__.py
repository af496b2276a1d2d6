"""Agreement, intervals and aggregation on NumPy arrays. Start at `report.build_report`."""
