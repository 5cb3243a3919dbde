"""What is compared with each of R's functions, and how closely it must agree."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

import pyvarsel as pv
from pyvarsel.inputs.syntax import split, tokenize, unquote
from pyvarsel.responses.dispersion import Quasi
from r_compat.case import Case

Answer = dict[str, Any]


class Row(NamedTuple):
    quantity: str
    ours: float | str
    theirs: float | str
    difference: float
    tolerance: float


def worst(quantity: str, ours: Any, theirs: Any, tolerance: Any) -> Row:
    """Of several values, the one that comes closest to its tolerance, or is furthest past it."""
    ours, theirs = np.atleast_1d(np.asarray(ours, float)), np.asarray(theirs, float)
    if ours.shape != theirs.shape:
        return Row(f"{quantity}: how many", len(ours), len(theirs), abs(len(ours) - len(theirs)), 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
        gaps = np.where(same, 0, np.nan_to_num(np.abs(ours - theirs), nan=np.inf, posinf=np.inf))
        allowed = np.broadcast_to(np.nan_to_num(tolerance), gaps.shape)
        i = np.argmax(np.where(same, 0, gaps / allowed))
    name = f"{quantity} (worst of {len(ours)})" if len(ours) > 1 else quantity
    return Row(name, ours[i], theirs[i], gaps[i], allowed[i])


def by_lm(case: Case, answer: Answer) -> Iterator[Row]:
    refit, name = case.full.refit, case.fitter
    if refit.fit.separated or not refit.labels or not answer:
        return
    se = np.array(answer["se"], float)
    coef = np.where(refit.fit.aliased, np.nan, refit.fit.coef)
    size = np.abs(np.array(answer["coef"], float)) + se
    yield worst(f"{name} coefficients", coef, answer["coef"], 1e-8 * size)
    yield worst(f"{name} standard errors", refit.model.std_error, se, 1e-7 * se)
    if has_likelihood(case):
        yield worst(f"{name} AIC", refit.statistics["AIC"], answer["AIC"], 1e-8)


def has_likelihood(case: Case) -> bool:
    return not isinstance(case.response, Quasi)


def by_sandwich(case: Case, answer: Answer) -> Iterator[Row]:
    if answer and not case.full.refit.fit.separated:
        ours, se = case.clustered.model.std_error, np.array(answer["se"], float)
        yield worst(f"vcovCL {answer['type'][0]} standard errors", ours, se, 1e-7 * se)


def by_step(case: Case, answer: Answer) -> Iterator[Row]:
    if case.full.refit.fit.separated or not answer:
        return
    path, names = pv.step(case.model, direction="both").path, set(case.table)

    def key(move: str) -> tuple[str, list[list[str]]]:
        """R backticks odd names, and writes a:b as b:a once b comes first in the model."""
        runs = [[move[2:]]] if move[2:] in names else split(tokenize(move[2:]), ":")
        return move[:1], sorted([unquote(token) for token in run] for run in runs)

    ours, theirs = list(path["Step"])[1:], answer["moves"][1:]
    differ = list(map(key, ours)) != list(map(key, theirs))
    yield Row("step moves", " ".join(ours) or "none", " ".join(theirs) or "none", differ * 1.0, 0)
    # Within step, multinom keeps its own stopping rule.
    yield worst("step AIC", path["AIC"], answer["AIC"], 1e-6 if case.fitter == "multinom" else 1e-8)


def by_glmnet(case: Case, answer: Answer) -> Iterator[Row]:
    if not answer:
        return
    fit, problem = pv.lasso(case.whole, lam="min", folds=case.folds, exact=True), case.whole.problem
    compared = [
        ("lambda", fit.path["lambda"], 1e-7),
        ("cvm", fit.path["cvm"], 1e-5),
        ("lambda.min", fit.details["lambda_min"], 1e-7),
        ("lambda.1se", fit.details["lambda_1se"], 1e-7),
    ]
    if not case.folds_are_determined:
        compared, fit = compared[:1], pv.lasso(case.whole, lam=answer["lambda.min"][0])
    for name, ours, share in compared:
        yield worst(f"glmnet {name}", ours, answer[name], share * np.abs(answer[name]))

    coef = np.zeros(1 + problem.columns.store.shape[1])
    coef[[0] * problem.intercept + list(1 + problem.columns.of(fit.positions))] = fit.coef
    theirs = np.array(answer["coef"])
    used = np.flatnonzero((coef != 0)[1:] | (theirs != 0)[1:])
    X, size = (
        problem.columns.store.take(used),
        problem.response.y.std() if problem.response.is_linear else 1,
    )
    # 1e-5 on the scale where the response and the columns have unit variance.
    spread = np.sqrt(problem.columns.squares[used] / problem.response.weights.sum())
    coef, theirs = coef[np.append(0, used + 1)], theirs[np.append(0, used + 1)]
    if len(used) and np.linalg.matrix_rank(problem.columns.centred(X) / spread, rtol=1e-7) < len(
        used
    ):
        # Aliased columns may share a coefficient in any way, but the fit is unique.
        Z = np.column_stack([np.ones(problem.n), X])
        yield worst("glmnet fitted values", Z @ coef, Z @ theirs, 1e-5 * size)
    else:
        units = np.append(1 + np.abs(problem.columns.moments.mean[used]) @ (1 / spread), 1 / spread)
        yield worst("glmnet coefficients", coef, theirs, 1e-5 * size * units)


def by_emplik(case: Case, answer: Answer) -> Iterator[Row]:
    """At R's fit of each subset, and at the minimum that we find with each term held at zero."""
    if not answer:
        return

    def at_fits(kind: str) -> list[float]:
        return [pv.el_test(case.model, coef=b, likelihood=kind).statistic for b in answer["coef"]]

    for name, key, ours in [
        ("AEL at subsets' fits", "adjusted", at_fits("adjusted")),
        ("EL at subsets' fits", "empirical", at_fits("empirical")),
        ("AEL profiled", "profiled", [test.statistic for test in case.profiles]),
    ]:
        theirs = np.array(answer[key], float)
        # emplik has no value outside the convex hull, or where it did not converge.
        if (known := ~np.isnan(theirs)).any():
            yield worst(f"emplik {name}", np.array(ours)[known], theirs[known], 1e-6)
