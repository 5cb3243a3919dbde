"""Responses with default weights and offsets, for tests of the numerical code."""

import numpy as np

from pyvarsel.responses.gaussian import Gaussian


def response(y, weights=None, offset=None, family=Gaussian):
    y = np.asarray(y, float)
    weights = np.ones(len(y)) if weights is None else weights
    return family(y, weights, np.zeros(len(y)) if offset is None else offset)
