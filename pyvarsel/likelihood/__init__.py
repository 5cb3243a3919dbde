"""Empirical likelihood: its profile, tests and intervals."""
