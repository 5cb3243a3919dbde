"""Statements about terms that allow for their selection."""
