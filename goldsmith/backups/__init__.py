"""A whole site in one zip, which either database engine can restore."""
