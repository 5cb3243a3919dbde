"""Checks of pyvarsel against real R."""
