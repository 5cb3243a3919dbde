import os
import shutil
import subprocess
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

import pyvarsel as pv
from vignettes.render import install_r_package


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


@pytest.fixture(scope="session")
def needs_r():
    """Skip without R, the named R packages or rpy2. In CI fail, unless only emplik is absent."""

    @cache
    def installed():
        command = ["Rscript", "-e", "cat(.packages(all.available = TRUE))"]
        return subprocess.check_output(command, text=True).split()

    def require(*packages, rpy2=False):
        absent = ["R"]
        if shutil.which("Rscript"):
            absent = [name for name in packages if name not in installed()]
        if rpy2 and not find_spec("rpy2"):
            absent.append("rpy2")
        if absent:
            fatal = os.environ.get("CI") and absent != ["emplik"]
            (pytest.fail if fatal else pytest.skip)(f"not installed: {', '.join(absent)}")

    return require


@pytest.fixture(scope="session")
def r_environment(needs_r, tmp_path_factory):
    needs_r("reticulate", "generics", "jsonlite")
    return install_r_package(tmp_path_factory.mktemp("library"))
