"""Averaging over models."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.errors import ConvergenceWarning, warn
from pyvarsel.inference.averaging.average import Average, average
from pyvarsel.inputs.model_frame import ModelFrame
from pyvarsel.inputs.prepare import prepare
from pyvarsel.options import flag, whole
from pyvarsel.results.average import ModelAverage
from pyvarsel.results.averaged_model import AveragedModel
from pyvarsel.results.notes import column_notes
from pyvarsel.threads import serial_blas


@serial_blas()
def model_average(
    formula: Any,
    /,
    data: Any = None,
    *,
    y: Any = None,
    robust: bool = True,
    seed: int = 0,
    family: str | None = None,
    offset: Any = None,
    keep: Any = None,
    weights: Any = None,
    max_terms: int | None = None,
    missing: str | None = None,
    cluster: Any = None,
) -> ModelAverage:
    """Average over sparse models, to predict well and to learn which findings are safe.

    Each model has a few terms, and a ridge term for all the other columns. Two Markov chains, one
    from the model of `isis_ael` and one from none, draw models until they agree.

    Parameters
    ----------
    formula, data, y
        A formula and a table, or a matrix (or table) of candidates and a response.
    robust : bool
        Adapt to skewed, heavy-tailed and uneven errors, as `isis_ael` does.
    seed : int
        Fixes the draws.
    keep : name or names, optional
        Terms that are in every model. Their coefficients are not shrunk.
    max_terms : int, optional
        The most terms in one model, counting `keep`. The ridge term still has all the columns.
    family, offset, weights, missing, cluster
        As in `isis_ael`.

    Returns
    -------
    ModelAverage
        With `probability`, `groups()`, `coef`, `predict(new)`, `summary()`, `plot()` and `save`.

    Examples
    --------
    >>> import pyvarsel as pv
    >>> pv.model_average("weight ~ .", pv.datasets.load("class")).probability.idxmax()
    'height'
    """
    robust, rng = flag("robust", robust), np.random.default_rng(whole("seed", seed))
    frame = prepare(formula, data, y, keep, weights, offset, family, max_terms, missing, cluster)
    frame.problem.response.require_canonical("model_average")
    frame = replace(frame, problem=frame.problem.with_weights_read())
    found, names = average(frame.problem, robust, rng), list(frame.terms)
    details = {key: getattr(found, key) for key in ("ridge", "sweeps", "error", "mixed")}
    return ModelAverage(
        probability=pd.Series(found.probability, pd.Index(names, name="term"), name="probability"),
        response=frame.response,
        nobs=frame.problem.n,
        notes=(*frame.notes, *column_notes(frame, ()), *_notes(frame, found)),
        details=details | {"devices": list(found.devices)},
        model=AveragedModel.of(frame, names, found.coef, found.root, found.sigma),
        _grown=found.groups,
    )


def _notes(frame: ModelFrame, found: Average) -> list[str]:
    notes, problem = [], frame.problem
    if found.ridge > 0.8:
        notes.append(
            "Many small effects are likely, beyond the terms that can be named "
            f"(probability {found.ridge:.2f}). A term with a low probability may have one."
        )
    if found.devices:
        notes.append(f"Robust devices behind the probabilities: {' and '.join(found.devices)}.")
    if len(problem.keep) < found.shortlist < problem.n_candidates:
        notes.append(
            f"Models were drawn from the {found.shortlist:,} most promising terms. The others have "
            "probability 0, and count only in the ridge term."
        )
    if not found.mixed:
        message = (
            f"The two chains still disagreed after {found.sweeps:,} sweeps, so the probabilities "
            "are rough. Trust only the groups that another seed gives too."
        )
        notes.append(warn(ConvergenceWarning(message)))
    return notes
