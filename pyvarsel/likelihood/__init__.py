"""Empirical likelihood, and the choice of terms within a pool. Arrays only."""
