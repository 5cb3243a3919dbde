"""From all the columns to a small pool of terms. Arrays only."""
