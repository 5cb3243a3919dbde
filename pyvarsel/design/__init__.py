"""What the numerical code sees: a response, a column store and terms. Arrays only."""
