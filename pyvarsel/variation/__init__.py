"""Explained variation, and selection by it. Arrays only."""
