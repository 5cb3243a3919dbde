"""From all the candidate terms to the best few."""
