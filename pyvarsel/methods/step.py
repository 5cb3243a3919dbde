"""R's `step`."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyvarsel.baselines.stepwise import Visit, stepwise
from pyvarsel.baselines.trace import describe
from pyvarsel.design.design import Terms
from pyvarsel.design.families import GAUSSIAN
from pyvarsel.errors import ConvergenceWarning, LimitError, OptionError, SelectionWarning
from pyvarsel.inputs import syntax
from pyvarsel.inputs.coding import MAX_CELLS
from pyvarsel.inputs.formula import Formula, resolve
from pyvarsel.inputs.prepare import prepare
from pyvarsel.inputs.prepared import Prepared
from pyvarsel.inputs.tables import as_table
from pyvarsel.options import flag, number, one_of
from pyvarsel.progress import progress
from pyvarsel.results.build import selection
from pyvarsel.results.selection import Selection

TRACED = 80  # the most terms whose trace is kept unasked: its length grows with their square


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
    family: str = "gaussian",
    offset: Any = None,
    keep: Any = None,
    weights: Any = None,
    max_terms: int | None = None,
    missing: str = "drop",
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
    family : {"gaussian", "binomial", "poisson"}
    offset, weights : vector or column name, optional
        As in R's `lm` and `glm`.
    keep : name or names, optional
        Terms that are always in the model, like a lower scope.
    max_terms : int, optional
        The most terms that may be selected, counting `keep`.
    missing : {"drop", "raise", "mean"}
        What to do about missing values. The rows are settled once, for the largest model.

    Returns
    -------
    Selection
        Its `path` is R's `$anova`.
    """
    k, trace = number("k", k), flag("trace", trace)
    if direction is not None:
        one_of("direction", direction, ["backward", "forward", "both"])
    shared: dict[str, Any] = {"keep": keep, "weights": weights, "offset": offset, "family": family}
    shared |= {"max_terms": max_terms, "missing": missing}
    if scope is None:
        prepared, first = prepare(formula, data, y, **shared), None
    else:
        prepared, first = _within(scope, formula, data, y, shared)
    if start is not None:
        if first is not None:
            raise OptionError("With an upper scope the formula is the start; leave out start=")
        first = prepared.find(start, "start")
    design, notes = prepared.design, []
    direction = direction or ("backward" if first is None else "both")
    if first is None:
        first = () if direction == "forward" else tuple(range(design.n_terms))
    elif len(first) == design.n_terms and (direction == "forward" or not first):
        notes.append(
            "There was nothing to add: in a scope, . stands for the starting terms. To go "
            "forward through all the columns, use 'y ~ .' and direction='forward', with no scope."
        )
        warnings.warn(notes[-1], SelectionWarning, stacklevel=2)
    first = tuple(dict.fromkeys((*first, *design.with_margins((*first, *design.keep)))))
    if design.n * design.store.shape[1] > MAX_CELLS:
        raise LimitError(
            f"step holds its columns in memory, and takes at most {MAX_CELLS:,} cells; "
            "screen them first with isis_ael or sis_ael"
        )

    visits: list[Visit] = []
    text = []
    spellings = _spellings(prepared) if trace or design.n_terms <= TRACED else None
    walk = stepwise(design, first, direction, k, _degrees(prepared))
    for visit in walk if trace else progress(walk, "Stepping"):
        if spellings is not None:
            model = prepared.formula(visit.members)
            text.append(describe(visit, not visits, model, spellings, design.family == GAUSSIAN))
        if trace:
            print(text[-1], end="", flush=True)
        visits.append(replace(visit, moves=None))
    if not all(visit.converged for visit in visits):
        notes.append("Some candidate fits did not converge, so a better move may have been missed.")
        warnings.warn(notes[-1], ConvergenceWarning, stacklevel=2)
    return selection(
        prepared,
        visits[-1].members,
        method="step",
        path=_anova(visits, prepared),
        criterion="AIC",
        notes=notes,
        details={"direction": direction, "k": k} | ({"trace": "".join(text)} if text else {}),
    )


def _within(
    scope: Any, formula: Any, data: Any, y: Any, shared: dict[str, Any]
) -> tuple[Prepared, Terms | None]:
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
        return list(map(prepared.terms.number, names))

    if "upper" in bounds:
        intercept = "+ 1" if initial.intercept else "- 1"
        formula = f"{left} ~ ({spelt_out(bounds['upper'])}) + ({right}) {intercept}"
    prepared = prepare(formula, data, y, **shared)
    if "lower" in bounds:
        lower = numbers(resolve(f"{left} ~ {spelt_out(bounds['lower'])}", table, reserved)[1])
        if None in lower:
            raise OptionError("The lower scope has a term that the upper model lacks")
        kept = (*prepared.design.keep, *lower)
        prepared = prepare(prepared, keep=[prepared.terms[t] for t in kept])
    # A term has no number if it came through `.` and was then left out as an identifier.
    first = tuple(t for t in numbers(initial) if t is not None)
    return prepared, first if "upper" in bounds else None


def _degrees(prepared: Prepared) -> list[int]:
    """What orders terms by degree. Of a matrix that R has built, only the margins are known."""
    degrees = [0] * prepared.design.n_terms
    for t, margins in prepared.design.requires.items():
        degrees[t] = len(margins)
    for t, term in prepared.terms.built.items():
        degrees[t] = len(term.variables) - 1
    return degrees


def _spellings(prepared: Prepared) -> list[str]:
    return [prepared.terms.term(t).spelling for t in range(prepared.design.n_terms)]


def _anova(visits: list[Visit], prepared: Prepared) -> pd.DataFrame:
    moves = [f"{'-' if v.move in v.members else '+'} {prepared.terms[v.move]}" for v in visits[:-1]]
    freedom = np.array([prepared.design.n - visit.rank for visit in visits])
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
