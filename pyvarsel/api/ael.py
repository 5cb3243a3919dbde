"""SIS+AEL and ISIS+AEL."""

from dataclasses import replace
from typing import Any

from pyvarsel.api.labelling import selection
from pyvarsel.errors import OptionError
from pyvarsel.inputs.model_frame import ModelFrame
from pyvarsel.inputs.prepare import prepare
from pyvarsel.likelihood.profile import KINDS
from pyvarsel.options import flag, one_of, whole
from pyvarsel.results.selection import Selection
from pyvarsel.selectors import ael, published
from pyvarsel.threads import serial_blas


@serial_blas()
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
    family: str | None = None,
    likelihood: str = "adjusted",
    offset: Any = None,
    keep: Any = None,
    weights: Any = None,
    max_terms: int | None = None,
    missing: str | None = None,
    cluster: Any = None,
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
    family : {"gaussian", "binomial", "poisson", "gamma", "cox", "multinomial"}
        Or R's "quasibinomial" or "quasipoisson". `Surv(time, status)` implies "cox", and
        "binomial" also takes `cbind(successes, failures)`. As `y`, either is two columns.
    likelihood : {"adjusted", "empirical", "euclidean"}
    offset, weights : vector or column name, optional
        As in R's `lm` and `glm`.
    keep : name or names, optional
        Terms that are always in the model.
    max_terms : int, optional
        The most terms that may be selected, counting `keep`.
    missing : {"drop", "raise", "mean"}, optional
        What to do about missing values. By default rows are dropped, unless over half would go.
    cluster : vector or column name, optional
        A label for each row, if rows with the same label are not independent. The choice, the
        standard errors and the intervals then allow for that.

    Returns
    -------
    Selection

    Examples
    --------
    >>> import pyvarsel as pv
    >>> pv.isis_ael("weight ~ .", pv.datasets.load("class")).selected
    ['height']
    """
    options = _checked(True, criterion, algorithm, screen_size, likelihood, robust)
    frame = prepare(formula, data, y, keep, weights, offset, family, max_terms, missing, cluster)
    return _select(frame, options)


@serial_blas()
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
    family: str | None = None,
    likelihood: str = "adjusted",
    offset: Any = None,
    keep: Any = None,
    weights: Any = None,
    max_terms: int | None = None,
    missing: str | None = None,
    cluster: Any = None,
) -> Selection:
    """Select among the terms that `screen` ranks highest, by adjusted empirical likelihood.

    The options are those of `isis_ael`, but there is one ranking, which passes on `screen_size`
    terms: by default n - 1, and at most 1,000. A term that is not correlated with the response on
    its own is missed.
    """
    options = _checked(False, criterion, algorithm, screen_size, likelihood, robust)
    frame = prepare(formula, data, y, keep, weights, offset, family, max_terms, missing, cluster)
    return _select(frame, options)


def _checked(
    iterate: bool, criterion: Any, algorithm: Any, size: Any, likelihood: Any, robust: Any
) -> ael.AelOptions:
    return ael.AelOptions(
        iterate,
        one_of("criterion", criterion, ["bic", "aic"]),
        one_of("algorithm", algorithm, ["default", "published"]),
        None if size is None else whole("screen_size", size, 1),
        one_of("likelihood", likelihood, KINDS),
        flag("robust", robust),
    )


def _select(frame: ModelFrame, options: ael.AelOptions) -> Selection:
    if (problem := frame.problem.with_weights_read()) is not frame.problem:
        frame = replace(frame, problem=problem)
    if options.algorithm != "default":
        frame.problem.response.require_canonical('algorithm="published"')
    usual = options.algorithm == "default" and options.likelihood == "adjusted"
    if frame.problem.units is not None and not usual:
        raise OptionError("cluster goes with the default algorithm and likelihood")
    choice = (ael if options.algorithm == "default" else published).choose(frame.problem, options)
    details = {"algorithm": options.algorithm, "pool": list(map(frame.terms.name, choice.pool))}
    choice = replace(choice, details=details | choice.details)
    return selection(frame, choice, "isis_ael" if options.iterate else "sis_ael", intervals="ael")
