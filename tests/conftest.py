import os
from pathlib import Path

import pandas as pd
import pytest

import pyvarsel as pv


@pytest.fixture
def restaurant():
    return pv.datasets.load("restaurant")


@pytest.fixture
def pupils():
    return pv.datasets.load("class")


@pytest.fixture(scope="session")
def dataset():
    """Load public data that the project may not ship, from the folder in PYVARSEL_DATASETS."""

    def load(name):
        path = Path(os.environ.get("PYVARSEL_DATASETS", "")) / f"{name}.csv.gz"
        if not path.exists():
            pytest.skip(f"{path.name} is not in the folder that PYVARSEL_DATASETS names")
        return pd.read_csv(path, keep_default_na=False, na_values=["NA"])

    return load
