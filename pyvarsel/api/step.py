"""R's `step`."""

import math
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.api.labelling import selection
from pyvarsel.arrays import Terms
from pyvarsel.errors import ConvergenceWarning, LimitError, OptionError, SelectionWarning
from pyvarsel.inputs import syntax
from pyvarsel.inputs.formula.resolve import Formula, resolve
from pyvarsel.inputs.limits import MAX_CELLS
from pyvarsel.inputs.model_frame import ModelFrame
from pyvarsel.inputs.prepare import prepare
from pyvarsel.inputs.tables.table import as_table
from pyvarsel.matrices.columns import Columns
from pyvarsel.matrices.dense import Dense
from pyvarsel.matrices.sparse import Sparse
from pyvarsel.matrices.store import Joined
from pyvarsel.options import flag, number, one_of
from pyvarsel.problem import Problem
from pyvarsel.progress import progress
from pyvarsel.results.deferred import Deferred
from pyvarsel.results.selection import Selection
from pyvarsel.results.step_trace import describe
from pyvarsel.selectors.choice import Choice
from pyvarsel.selectors.refitted import has_bounds
from pyvarsel.selectors.stepwise import Visit, stepwise
from pyvarsel.threads import serial_blas

TRACED = 80  # the most terms whose trace is kept unasked: its length grows with their square
_NOTHING_TO_ADD = (
    "There was nothing to add: in a scope, . stands for the starting terms. To go forward through "
    "all the columns, use 'y ~ .' and direction='forward', with no scope."
)
_UNCONVERGED = "Some candidate fits did not converge, so a better move may have been missed."


@serial_blas()
def step(
    formula: Any,
    /,
    data: Any = None,
    *,
    y: Any = None,
    direction: str | None = None,
    scope: str | Mapping[str, str] | None = None,
    start: Any = None,
    k: float = 2,
    trace: bool = False,
    family: str | None = None,
    offset: Any = None,
    keep: Any = None,
    weights: Any = None,
    max_terms: int | None = None,
    missing: str | None = None,
) -> Selection:
    """Add or drop one term at a time while AIC falls, making the moves of R's `step`.

    AIC is `n log(RSS / n) + k rank` for least squares, and `-2 log L + k rank` for a GLM.

    Parameters
    ----------
    formula, data, y
        A formula and a table, or a matrix and a response. With an upper `scope` the formula is
        the starting model. Otherwise it, or the matrix, holds all the candidates.
    direction : {"backward", "forward", "both"}, optional
        "both" if there is an upper scope or a `start`, and otherwise "backward". Given neither,
        "forward" starts from the intercept and `keep`, and the others from all the candidates.
    scope : formula or dict, optional
        The largest model, or `{"lower": ..., "upper": ...}`. As in R, `.` in these formulas
        stands for the starting model's terms.
    start : name or names, optional
        The terms to start from, in place of a scope. `[]` starts from the intercept.
    k : float
        The penalty for each coefficient: 2 for AIC, `log(n)` for BIC.
    trace : bool
        Print each step's table as R does.
    family, offset, weights, missing
        As in `isis_ael`.
    keep : name or names, optional
        Terms that are always in the model, like a lower scope.
    max_terms : int, optional
        The most terms that may be selected, counting `keep`.

    Returns
    -------
    Selection
        Its `path` is R's `$anova`, and `details["order"]` has its `positions` in R's order.
    """
    k, trace = number("k", k), flag("trace", trace)
    if direction is not None:
        one_of("direction", direction, ["backward", "forward", "both"])
    shared: dict[str, Any] = {"keep": keep, "weights": weights, "offset": offset, "family": family}
    shared |= {"max_terms": max_terms, "missing": missing}
    if scope is None:
        frame, first = prepare(formula, data, y, **shared), None
    else:
        frame, first = _within(scope, formula, data, y, shared)
    if start is not None:
        if first is not None:
            raise OptionError("With an upper scope the formula is the start; leave out start=")
        first = frame.find(start, "start")
    problem, cautions = frame.problem, list[Warning]()
    if math.isnan(problem.response.log_likelihood(1.0)):
        raise OptionError(
            f'step compares models by AIC, which family="{problem.response.name}" does not have; '
            "isis_ael takes that family"
        )
    direction = direction or ("backward" if first is None else "both")
    if first is None:
        first = () if direction == "forward" else tuple(range(problem.n_terms))
    elif len(first) == problem.n_terms and (direction == "forward" or not first):
        cautions.append(SelectionWarning(_NOTHING_TO_ADD))
    first = tuple(dict.fromkeys((*first, *problem.with_margins((*first, *problem.keep)))))
    X = problem.columns
    if problem.n * (X.store.shape[1] - X.widths[list(X.large)].sum()) > MAX_CELLS:
        raise LimitError(
            f"step holds its columns in memory, and takes at most {MAX_CELLS:,} cells; "
            "screen them first with isis_ael or sis_ael"
        )

    visits: list[Visit] = []
    text, formulas = [], []
    spellings = _spellings(frame) if trace or problem.n_terms <= TRACED else None
    deferred = not trace and has_bounds(problem.response)  # the trace needs every move's refit
    walk = partial(stepwise, start=first, direction=direction, k=k, degrees=_degrees(frame))
    steps = walk(problem, whole=not deferred)
    for visit in steps if trace else progress(steps, "Stepping"):
        if spellings is not None:
            formulas.append(frame.formula(visit.members))
            if not deferred:
                text.append(describe(visit, not visits, formulas[-1], spellings, problem.response))
        if trace:
            print(text[-1], end="", flush=True)
        visits.append(replace(visit, moves=None))
    if not all(visit.converged for visit in visits):
        cautions.append(ConvergenceWarning(_UNCONVERGED))
    details: Any = {"direction": direction, "k": k, "order": list(visits[-1].members)}
    if text:
        details["trace"] = "".join(text)
    elif spellings is not None:
        copy = _in_memory(problem)
        details = Deferred(details, trace=partial(_retrace, copy, walk, formulas, spellings))
    wide = problem.columns.store.shape[1] + problem.intercept >= problem.n
    choice = Choice(visits[-1].members, "AIC", cautions=cautions, details=details, screened=wide)
    return selection(frame, choice, "step", _anova(visits, frame))


def _within(
    scope: Any, formula: Any, data: Any, y: Any, shared: dict[str, Any]
) -> tuple[ModelFrame, Terms | None]:
    """The problem of the upper model, and the terms to start from if an upper scope is given."""
    if not isinstance(formula, str) or data is None:
        raise OptionError("scope goes with a formula and its data; with X, use start= and keep=")
    bounds = dict(scope) if isinstance(scope, Mapping) else {"upper": scope}
    if set(bounds) - {"lower", "upper"} or not all(isinstance(b, str) for b in bounds.values()):
        raise OptionError(
            f"scope must be a formula, or a dict of 'lower' and 'upper' formulas; got {scope!r}"
        )
    table = as_table(data, "data")
    reserved = [name for name in (shared["weights"], shared["offset"]) if isinstance(name, str)]
    initial = resolve(formula, table, reserved)[1]
    left, right = map(syntax.untokenize, syntax.split(syntax.tokenize(formula), "~"))

    def spelt_out(bound: str) -> str:
        tokens = syntax.split(syntax.tokenize(bound), "~")[-1]
        return syntax.untokenize([f"({right})" if token == "." else token for token in tokens])

    def numbers(model: Formula) -> list[int | None]:
        products = [*((main,) for main in model.mains), *model.interactions]
        names = (":".join(model.source(v).spelling for v in product) for product in products)
        return list(map(frame.terms.number, names))

    if "upper" in bounds:
        intercept = "+ 1" if initial.intercept else "- 1"
        formula = f"{left} ~ ({spelt_out(bounds['upper'])}) + ({right}) {intercept}"
    frame = prepare(formula, data, y, **shared)
    if "lower" in bounds:
        lower = numbers(resolve(f"{left} ~ {spelt_out(bounds['lower'])}", table, reserved)[1])
        if None in lower:
            raise OptionError("The lower scope has a term that the upper model lacks")
        kept = (*frame.problem.keep, *lower)
        frame = prepare(frame, keep=[frame.terms[t] for t in kept])
    # A term has no number if it came through `.` and was then left out as an identifier.
    first = tuple(t for t in numbers(initial) if t is not None)
    return frame, first if "upper" in bounds else None


@serial_blas()
def _retrace(
    problem: Problem, walk: Callable[..., Iterator[Visit]], formulas: list[str], names: list[str]
) -> str:
    pairs = enumerate(zip(walk(problem, whole=True), formulas, strict=True))
    return "".join(describe(v, at == 0, model, names, problem.response) for at, (v, model) in pairs)


def _in_memory(problem: Problem) -> Problem:
    """A copy that stays as it is, whatever becomes of the caller's data."""
    X, response = problem.columns, deepcopy(problem.response)
    full, thin = np.flatnonzero(~X.store.sparse), np.flatnonzero(X.store.sparse)
    parts = [Dense(X.store.take(full)), Sparse(X.store.take_sparse(thin))]
    store = Joined(parts, np.append(full, thin).argsort()) if len(thin) else parts[0]
    columns = Columns(store, X.starts, response.weights, X.intercept)
    return replace(problem, response=response, columns=columns)


def _degrees(frame: ModelFrame) -> list[int]:
    """What orders terms by degree. Of a matrix that R has built, only the margins are known."""
    degrees = [0] * frame.problem.n_terms
    for t, margins in frame.problem.requires.items():
        degrees[t] = len(margins)
    for t, term in frame.terms.built.items():
        degrees[t] = len(term.variables) - 1
    return degrees


def _spellings(frame: ModelFrame) -> list[str]:
    return [frame.terms.term(t).spelling for t in range(frame.problem.n_terms)]


def _anova(visits: list[Visit], frame: ModelFrame) -> pd.DataFrame:
    visits = [visit for visit in visits if visit.listed]
    moves = [f"{'-' if v.move in v.members else '+'} {frame.terms[v.move]}" for v in visits[:-1]]
    response = frame.problem.response
    rows = int(response.size) if response.takes_strata else frame.problem.n  # Cox's are events
    freedom = np.array([rows - visit.rank for visit in visits])
    deviance = np.array([visit.deviance for visit in visits])
    return pd.DataFrame(
        {
            "Step": ["", *moves],
            "Df": np.diff(freedom, prepend=np.nan),
            "Deviance": np.abs(np.diff(deviance, prepend=np.nan)),
            "Resid. Df": freedom,
            "Resid. Dev": deviance,
            "AIC": [visit.aic for visit in visits],
        }
    )
