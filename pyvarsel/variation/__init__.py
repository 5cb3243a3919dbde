"""The share of the response's variance that the columns explain."""
