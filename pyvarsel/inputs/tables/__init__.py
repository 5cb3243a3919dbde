"""Frames, matrices and vectors, read as numbers and factors."""
