"""Neural networks, each written from its equations. Importing any of them loads torch."""
