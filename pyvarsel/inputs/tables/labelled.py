"""Codes with value labels, as Stata, SPSS, SAS and R's haven store them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pyvarsel.errors import SelectionWarning, warn
from pyvarsel.inputs.syntax import listing


def without_missing_codes(codes: pd.Series, values: Any = None, bounds: Any = None) -> pd.Series:
    """SPSS declares as missing some `values`, and all within two `bounds`."""
    if values is not None:
        codes = codes.mask(codes.isin(values))
    return codes if bounds is None else codes.mask(codes.between(*bounds))


def with_labels(table: pd.DataFrame, labels: Mapping[str, Mapping[Any, str]]) -> pd.DataFrame:
    """A column whose every value has a label becomes a factor, in the order of its codes.

    One with a few labels, such as 99 for "top-coded" among ages, keeps its codes.
    """
    factors, partial = {}, []
    for name, meaning in labels.items():
        used = sorted(table[name].dropna().unique())
        known = [code for code in used if code in meaning]
        if len(known) == len(used):
            levels = pd.unique(pd.Series([meaning[code] for code in used], dtype=object))
            factors[name] = pd.Categorical(table[name].astype(object).map(meaning), levels)
        elif known:
            partial.append(f"{name!r} ({known[-1]} is {meaning[known[-1]]!r})")
    if partial:
        listed = listing(partial, spell=str)
        warn(SelectionWarning(f"Only some values have labels, so the codes are used in {listed}."))
    return pd.DataFrame({name: factors.get(str(name), x) for name, x in table.items()}, table.index)
