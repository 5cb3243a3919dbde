"""Averaging over sparse models, with a ridge term for all the other columns. Start at `average`."""
