"""A quick test that some estimating equations hold."""

import numpy as np
from scipy.special import chdtrc

from pyvarsel.arrays import Matrix


def mean_is_zero(scores: Matrix) -> float:
    """The p-value by Euclidean likelihood. `scores` has a column for each sampling unit."""
    total = scores.sum(axis=1)
    return float(chdtrc(len(total), total @ np.linalg.lstsq(scores @ scores.T, total)[0]))
