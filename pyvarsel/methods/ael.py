"""SIS+AEL and ISIS+AEL."""

from typing import Any

from pyvarsel.inputs.prepare import prepare
from pyvarsel.likelihood.default import default
from pyvarsel.likelihood.profile import KINDS
from pyvarsel.likelihood.published import published
from pyvarsel.methods.choices import labelled
from pyvarsel.options import flag, one_of, whole
from pyvarsel.results.selection import Selection
from pyvarsel.threads import serial_blas


def isis_ael(
    formula: Any,
    /,
    data: Any = None,
    *,
    y: Any = None,
    criterion: str = "bic",
    algorithm: str = "default",
    screen_size: int | None = None,
    robust: bool = True,
    family: str = "gaussian",
    likelihood: str = "adjusted",
    offset: Any = None,
    keep: Any = None,
    weights: Any = None,
    max_terms: int | None = None,
    missing: str = "drop",
) -> Selection:
    """Select terms by iterated screening and adjusted empirical likelihood.

    This is the recommended selector. It takes any number of columns, finds terms that matter only
    beside others, and does not assume normal errors.

    Parameters
    ----------
    formula, data, y
        A formula and a table, or a matrix (or table) of candidates and a response.
    criterion : {"bic", "aic"}
        What a term must pay in the likelihood step. Screening always uses an extended BIC.
    algorithm : {"default", "published"}
        "published" is the algorithm of Li's thesis, which finds the true model far less often.
    screen_size : int, optional
        How many terms each ranking passes on. By default 100 or more, as the size of the data
        calls for; n / log n for the published algorithm.
    robust : bool
        Adapt the default algorithm to skewed, heavy-tailed and uneven errors. This affects which
        terms are chosen; the coefficients are always the ordinary refit.
    family : {"gaussian", "binomial", "poisson"}
    likelihood : {"adjusted", "empirical", "euclidean"}
    offset, weights : vector or column name, optional
        As in R's `lm` and `glm`.
    keep : name or names, optional
        Terms that are always in the model.
    max_terms : int, optional
        The most terms that may be selected, counting `keep`.
    missing : {"drop", "raise", "mean"}
        What to do about missing values.

    Returns
    -------
    Selection

    Examples
    --------
    >>> import pyvarsel as pv
    >>> pv.isis_ael("weight ~ .", pv.datasets.load("class")).selected
    ['height']
    """
    return _select("isis_ael", **locals())


def sis_ael(
    formula: Any,
    /,
    data: Any = None,
    *,
    y: Any = None,
    criterion: str = "bic",
    algorithm: str = "default",
    screen_size: int | None = None,
    robust: bool = True,
    family: str = "gaussian",
    likelihood: str = "adjusted",
    offset: Any = None,
    keep: Any = None,
    weights: Any = None,
    max_terms: int | None = None,
    missing: str = "drop",
) -> Selection:
    """Select among the terms that `screen` ranks highest, by adjusted empirical likelihood.

    The options are those of `isis_ael`, but there is one ranking, which passes on `screen_size`
    terms: by default n - 1, and at most 1,000. A term that is not correlated with the response on
    its own is missed.
    """
    return _select("sis_ael", **locals())


@serial_blas()
def _select(
    method: str,
    formula: Any,
    criterion: str,
    algorithm: str,
    screen_size: int | None,
    robust: bool,
    likelihood: str,
    **shared: Any,
) -> Selection:
    settings: dict[str, Any] = {
        "iterate": method == "isis_ael",
        "criterion": one_of("criterion", criterion, ["bic", "aic"]),
        "screen_size": None if screen_size is None else whole("screen_size", screen_size, 1),
        "kind": one_of("likelihood", likelihood, KINDS),
    }
    robust, algorithm = (
        flag("robust", robust),
        one_of("algorithm", algorithm, ["default", "published"]),
    )
    prepared = prepare(formula, **shared)
    design = prepared.design
    if algorithm == "published":
        choice, heading = published(design, **settings), f"E{criterion.upper()}"
    else:
        choice, heading = default(design, robust=robust, **settings), criterion.upper()
    return labelled(
        prepared,
        choice,
        method=method,
        criterion=heading,
        intervals="ael",
        details={"algorithm": algorithm, "pool": [prepared.terms[term] for term in choice.pool]},
    )
