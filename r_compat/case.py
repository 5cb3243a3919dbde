"""One model and its data, as both sides get them."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

import pyvarsel as pv
from pyvarsel.api.labelling import selection
from pyvarsel.arrays import Indices, Mask, Terms, Vector
from pyvarsel.inputs.model_frame import ModelFrame
from pyvarsel.inputs.prepare import prepare
from pyvarsel.inputs.syntax import tokenize, unquote
from pyvarsel.inputs.tables.columns import Factor, Reading
from pyvarsel.inputs.tables.table import as_table
from pyvarsel.inputs.tables.vectors import numbers
from pyvarsel.likelihood.pool import allowed
from pyvarsel.linalg.qr import QR
from pyvarsel.responses.base import Response
from pyvarsel.results.el_test import ELTest
from pyvarsel.results.plain_data import plain
from pyvarsel.selectors.choice import Choice

MOST_COLUMNS = 60  # in the model for lm, step and emplik, past which R takes minutes
SCREENED = 10
ALL_SUBSETS = 5  # of up to this many terms; otherwise those that lack one


@dataclass(frozen=True)
class Case:
    name: str
    formula: str
    data: Any
    family: str | None = None
    weights: Any = None
    cluster: Any = None

    @cached_property
    def given(self) -> ModelFrame:
        return prepare(
            self.formula, self.data, family=self.family, weights=self.weights, cluster=self.cluster
        )

    @cached_property
    def whole(self) -> ModelFrame:
        """All the terms, as the lasso gets them. Like R's functions, it knows of no clusters."""
        return replace(self.given, problem=replace(self.given.problem, units=None))

    @property
    def response(self) -> Response:
        return self.given.problem.response

    @property
    def fitter(self) -> str:
        """R's function for the model."""
        names = {"gaussian": "lm", "cox": "coxph", "multinomial": "multinom"}
        return names.get(self.response.name, "glm")

    @cached_property
    def row_weights(self) -> Vector:
        """The caller's, which the response may have multiplied by its trials."""
        if self.weights is None:
            return np.ones(self.whole.problem.n)
        return numbers(self.weights, "weights", as_table(self.data, "data"))[self.whole.rows]

    @cached_property
    def terms(self) -> Terms:
        """The terms for lm, step and emplik: all of them, or the top of the screening."""
        problem = self.whole.problem
        if problem.columns.store.shape[1] <= min(MOST_COLUMNS, problem.n // 2):
            return tuple(np.flatnonzero(~problem.columns.constant).tolist())
        terms: Terms = ()
        for name in pv.screen(self.whole)["term"].head(SCREENED):
            more = problem.with_margins((*terms, *self.whole.find(name, "terms")))
            terms = more if problem.width(more) <= problem.n // 4 else terms
        return terms

    @cached_property
    def table(self) -> dict[str, Reading]:
        """The columns that `terms` and the response read, on the rows that are used."""
        table, rows = as_table(self.data, "data"), self.whole.rows
        text = self.whole.formula(self.terms)
        names = {unquote(token) for token in tokenize(text)}.intersection(table.names)
        readings = {name: table.read(name) for name in sorted(names)}
        return {
            name: Factor(x.codes[rows], x.levels) if isinstance(x, Factor) else x[rows]
            for name, x in readings.items()
        }

    @cached_property
    def model(self) -> ModelFrame:
        """The model of `terms`, read from the very formula and columns that R gets."""
        columns = {
            name: pd.Categorical.from_codes(x.codes, pd.Index(x.levels))
            if isinstance(x, Factor)
            else x
            for name, x in self.table.items()
        }
        text, family = self.whole.formula(self.terms), self.response.name
        return prepare(text, pd.DataFrame(columns), family=family, weights=self.row_weights)

    @cached_property
    def full(self) -> pv.Selection:
        return _all_terms(self.model)

    @cached_property
    def clustered(self) -> pv.Selection:
        problem = replace(self.model.problem, units=self.given.problem.units)
        return _all_terms(replace(self.model, problem=problem))

    @property
    def folds(self) -> Indices:
        """Over the caller's rows."""
        return (np.cumsum(self.whole.rows) - 1) % 5 + 1

    @cached_property
    def folds_are_determined(self) -> bool:
        """Whether held-out rows have one prediction, however aliased columns share a coefficient.

        They do if they add no rank to the columns that vary in the other rows. With more columns
        than rows they always add some, but there the lasso's few columns leave nothing open.
        """
        problem, folds = self.whole.problem, self.folds[self.whole.rows]
        if problem.columns.store.shape[1] >= problem.n:
            return True
        Z = problem.matrix(range(problem.n_terms))

        def is_determined(rows: Mask) -> bool:
            used = Z[:, (np.ptp(Z[rows], axis=0) > 0) | (np.arange(Z.shape[1]) < problem.intercept)]
            return QR(used, rows.astype(float)).rank == QR(used, np.ones(problem.n)).rank

        return all(is_determined(folds != fold) for fold in set(folds))

    @cached_property
    def subsets(self) -> list[Terms]:
        """The subsets for emplik. None if the equations are dependent, or one rests on one row."""
        problem, fit = self.model.problem, self.full.refit.fit
        leverage = (np.linalg.qr(self.full.refit.Z).Q ** 2).sum(axis=1)
        if fit.aliased.any() or fit.separated or leverage.max() > 1 - 1e-9:
            return []
        count = problem.n_terms
        sizes = range(count + 1) if count <= ALL_SUBSETS else [0, count - 1]
        listed = (s for size in sizes for s in combinations(range(count), size))
        return [subset for subset in listed if allowed(problem, subset)]

    @cached_property
    def profiles(self) -> list[ELTest]:
        """Our test of each term."""
        return [pv.el_test(self.model, drop=name) for name in self.model.terms]

    def question(self, checks: list[str]) -> dict[str, Any]:
        """What reference.R needs. It codes the formula itself, but glmnet gets our columns."""
        problem = self.whole.problem
        question: dict[str, Any] = {
            "formula": self.whole.formula(self.terms),
            "family": self.response.name,
            "fitter": self.fitter,
            "checks": checks,
            "weights": self.row_weights,
            "data": {name: _column(x) for name, x in self.table.items()},
        }
        if "sandwich" in checks:
            question["cluster"] = self.given.problem.units
        if "glmnet" in checks and problem.columns.store.shape[1] > 1:
            question["lasso"] = {
                "x": problem.columns.store.take(np.arange(problem.columns.store.shape[1])),
                "y": problem.response.y,
                "weights": problem.response.weights,
                "foldid": self.folds[self.whole.rows],
                "intercept": problem.intercept,
            } | ({"offset": problem.response.offset} if problem.response.offset.any() else {})
        if "emplik" in checks and self.subsets and self.terms:
            question["subsets"] = [{"terms": np.add(subset, 1)} for subset in self.subsets]
            question["profiled"] = [test.coef for test in self.profiles]
        return plain(question)


def _all_terms(frame: ModelFrame) -> pv.Selection:
    return selection(frame, Choice(tuple(range(frame.problem.n_terms)), ""), "refit")


def _column(reading: Reading) -> dict[str, Any]:
    if not isinstance(reading, Factor):
        return {"values": reading}
    logical = all(isinstance(level, bool) for level in reading.levels)
    levels = reading.levels if logical else [{"text": str(level)} for level in reading.levels]
    return {"values": np.where(reading.codes < 0, np.nan, reading.codes + 1), "levels": levels}
