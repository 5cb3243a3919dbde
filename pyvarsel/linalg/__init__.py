"""Least squares and its updates, Newton's method, and Cholesky's. Arrays only."""
