"""The example tables."""

from pathlib import Path

import pandas as pd

from pyvarsel.options import one_of

_PACKAGE = Path(__file__).parent
# The wheel holds the tables inside the package; a checkout holds them beside it.
_FOLDER = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"


def load(name: str) -> pd.DataFrame:
    """The daily `turnover` of 25 restaurants ("restaurant"), or 19 pupils' `weight` ("class")."""
    return pd.read_csv(_FOLDER / f"{one_of('name', name, ('restaurant', 'class'))}.csv")
