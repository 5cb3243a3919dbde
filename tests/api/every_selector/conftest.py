from functools import partial

import numpy as np
import pytest

import pyvarsel as pv
from tests.api.every_selector.checks import noise


@pytest.fixture
def select(request):
    function = partial(getattr(pv, request.param))
    function.name = request.param
    return function


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def data(rng):
    """y = 3b + e."""
    frame = noise(rng, 60, "abc")
    return frame.assign(y=3 * frame.b + rng.normal(size=60))
