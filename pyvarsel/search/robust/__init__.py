"""What adapts the search to skewed, heavy-tailed and uneven errors."""
