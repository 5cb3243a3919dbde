"""An average over models, as the R package stores it."""

from typing import Any

import numpy as np

from pyvarsel.inference.averaging.groups import Group, at_level
from pyvarsel.results.average import ModelAverage


def averaged(result: ModelAverage) -> dict[str, Any]:
    """R predicts from the coefficients and their covariance, and asks for `term_groups`."""
    model, grown = result.model, result._grown
    keys = ("probability", "coef", "family", "response", "nobs", "notes", "details")
    return {key: getattr(result, key) for key in keys} | {
        **{key: getattr(model, key) for key in ("root", "df", "sigma", "weighted")},
        "means": model.encoder.means,
        "grown": _flat(grown),
    }


def term_groups(terms: Any, cover: Any, sizes: Any, level: float) -> dict[str, Any]:
    """The groups at `level`, from and in the form of `_flat`."""
    ends = np.cumsum(np.ravel(sizes), dtype=int)
    pieces = (np.split(np.ravel(values), ends)[:-1] for values in (terms, cover))
    grown = [Group([int(t) - 1 for t in a], b.tolist()) for a, b in zip(*pieces, strict=True)]
    return _flat(at_level(grown, level))


def _flat(groups: list[Group]) -> dict[str, Any]:
    """All the groups' terms, counted from 1, one group after another."""
    return {
        "terms": np.array([t + 1 for group in groups for t in group.terms], int),
        "cover": np.array([share for group in groups for share in group.cover], float),
        "sizes": np.array([len(group.terms) for group in groups], int),
    }
