"""A survival time, under Cox's proportional hazards. The deviance is -2 log partial likelihood."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyvarsel.arrays import Design, Indices, Mask, Matrix, Vector, dense, scaled
from pyvarsel.errors import DataError, OptionError
from pyvarsel.linalg import gram
from pyvarsel.linalg.orthonormal import Span, Unformed
from pyvarsel.matrices.columns import Columns
from pyvarsel.matrices.mapped import Groups, Regrouped
from pyvarsel.matrices.sparse import Sparse
from pyvarsel.responses.base import Given
from pyvarsel.responses.dispersion import RelativeWeights
from pyvarsel.responses.joint import Joint
from pyvarsel.responses.risk_sets import RiskSets


@dataclass(frozen=True, eq=False)
class Cox(RelativeWeights, Joint):
    """`y` is the time. Each stratum has its own baseline hazard, in place of an intercept."""

    event: Mask = field(kw_only=True)
    strata: Indices = field(kw_only=True)
    by_chances: bool = False  # whether the working weights are expected, and not observed

    name = "cox"
    rule = (
        "needs a status of 0 and 1, or 1 and 2, with the higher for an event "
        "(for other codes, write a condition, as in Surv(time, status == 2))"
    )
    pair, widths = "a time and a status, as in Surv(time, status)", (2,)
    has_intercept, takes_strata = False, True

    @staticmethod
    def recoded(y: Matrix) -> Matrix:
        status = y[:, 1][~np.isnan(y[:, 1])]
        return y - [0, 1] if (status == 2).any() and np.isin(status, (1, 2)).all() else y

    @staticmethod
    def admits(y: Matrix, weights: Vector) -> Mask:
        return np.column_stack([np.ones(len(y), bool), (y[:, 1] == 0) | (y[:, 1] == 1)])

    @classmethod
    def of(cls, given: Given) -> Self:
        time, status = given.y.T.copy()
        strata = np.zeros(len(time), np.intp) if given.strata is None else given.strata
        return cls(time, given.weights, given.offset, event=status == 1, strata=strata)

    def subsample(self, rows: Indices | Mask) -> Self:
        return replace(super().subsample(rows), event=self.event[rows], strata=self.strata[rows])

    @property
    def size(self) -> float:
        return max(int(self.event.sum()), 2)

    def overshoot(self, rank: int) -> float:
        """As in least squares, n / (n - k), with the events as the rows."""
        return 1 / max(1 - rank / self.size, 0.1)

    def may_count(self) -> bool:
        return False

    def kinds(self) -> Indices:
        return self.event.astype(np.intp)

    def varying(self) -> Vector:
        return self.residuals(self.offset)

    @staticmethod
    def mean(eta: Vector) -> Vector:
        """Without the baseline hazard, the linear predictor is all that the model predicts."""
        return eta

    @cached_property
    def _sets(self) -> RiskSets:
        if not self.event.any():
            raise DataError("every time is censored, so there is no event to explain")
        return RiskSets(self.y, self.event, self.strata)

    @cached_property
    def _event_weights(self) -> Vector:
        return self._sets.tied_means(self.weights[self._sets.events])

    @cached_property
    def _groups(self) -> Groups:
        return Groups(np.unique(self.strata, return_inverse=True)[1], self.weights)

    @np.errstate(all="ignore")  # a step that overshoots gives a deviance that is not finite
    def _at(self, eta: Vector) -> tuple[float, Matrix, Matrix, Vector]:
        """The deviance, the rows' risks, each risk set's total, and the events a row expects."""
        sets, weights, eta = self._sets, self._event_weights, eta - (eta.max() + eta.min()) / 2
        risks = (self.weights * np.exp(eta))[:, None]
        totals = sets.sums(risks)
        deviance = 2 * float(weights @ np.log(totals[:, 0]) - (self.weights * self.event) @ eta)
        expected = (risks * sets.spread(weights[:, None] / totals))[:, 0]
        return deviance if np.isfinite(expected.sum()) else np.inf, risks, totals, expected

    def deviance(self, eta: Vector) -> float:
        return self._at(eta)[0]

    def log_likelihood(self, deviance: float) -> float:
        return -deviance / 2

    def residuals(self, eta: Vector) -> Vector:
        """The martingale residuals."""
        return self.event - self._at(eta)[3] / self.weights

    def working(self, eta: Vector) -> tuple[Vector, Vector]:
        """Those of Poisson counts with the baseline held fixed, which overstate the information."""
        expected = self._at(eta)[3]
        weights = self._chances(eta) if self.by_chances else expected / self.weights
        weights = np.maximum(weights, 1e-13) * self.weights
        return (self.weights * self.event - expected) / weights, weights

    def for_whitening(self) -> Self:
        """A row's own exposure gives an early event next to no weight, and a huge residual."""
        return replace(self, by_chances=True)

    def _chances(self, eta: Vector) -> Vector:
        """Each row's chance of an event, if all had one follow-up: its residual's variance."""
        risks, events = np.exp(np.maximum(eta - eta.max(), -700)), self.weights @ self.event
        target = events / (1 + 0.5 / len(eta))  # so that no chance is 1
        scale = target / (self.weights @ risks)
        for _ in range(100):  # Newton's method, from below on a concave function
            chances = scale * risks / (1 + scale * risks)
            if (total := self.weights @ chances) > 0.99 * target:
                break
            scale *= 1 + (target - total) / (self.weights @ (chances * (1 - chances)))
        return chances

    def linearised(self, columns: Columns, eta: Vector) -> tuple[Vector, Columns]:
        residuals, weights = self.working(eta)
        y, count = eta - self.offset + residuals, len(self._groups.sizes)
        if count == 1:
            return y, columns.reweighted(weights)
        store = Regrouped(columns.store, Groups(self._groups.codes, weights), 0, np.ones(count))
        return store.map(y[:, None])[:, 0], replace(columns.reweighted(weights), store=store)

    def scores(self, Z: Matrix, eta: Vector) -> Matrix:
        """The score residuals of Lin and Wei (1989), times the weights."""
        sets, Z, (_, risks, totals, expected) = self._sets, Z - Z[0], self._at(eta)
        means = sets.sums(risks * Z) / totals
        scores = risks * sets.spread(means * self._event_weights[:, None] / totals)
        scores -= expected[:, None] * Z
        scores[sets.events] += self.weights[sets.events, None] * (
            Z[sets.events] - sets.tied_means(means)
        )
        return scores

    @cached_property
    def _at_risk(self) -> Groups:
        """The strata, and apart from them the rows that are in no risk set."""
        ever = self._sets.spread(np.ones((len(self._sets.events), 1)))[:, 0] > 0
        codes = np.where(ever, self._groups.codes, len(ever) + np.arange(len(ever)))
        return Groups(np.unique(codes, return_inverse=True)[1], self.weights)

    def basis(self, Z: Design) -> Span:
        groups = self._at_risk
        if isinstance(Z, np.ndarray):
            return Span.of(groups.split(Z)[1], self.weights)
        within = Regrouped(Sparse(Z), groups, 0, np.ones(len(groups.sizes)))
        return Span.of(within.take_sparse(np.arange(Z.shape[1])), self.weights, Z)

    @np.errstate(all="ignore")
    def derivatives(self, X: Matrix | Unformed, eta: Vector) -> tuple[float, Vector, Matrix]:
        sets, (deviance, risks, totals, expected) = self._sets, self._at(eta)
        if isinstance(X, Unformed):
            F, full, shares = X.sparse, X.full, self._event_weights[:, None] / totals
            inner = dense(gram.of(scaled(F, np.sqrt(expected))))
            inner -= sets.products(
                scaled(F, risks[:, 0]), np.sqrt(self._event_weights) / totals[:, 0]
            )
            means = sets.sums(risks * full) / totals
            information = X.form(
                inner, scaled(full, expected) - risks * sets.spread(means * shares)
            )
        else:
            means = sets.sums(risks * X) / totals
            information = X.T * expected @ X - means.T * self._event_weights @ means
        return deviance, (self.weights * self.event - expected) @ X, information

    def prior_score(self, X: Matrix, eta: Vector, root: Matrix) -> Vector:
        """Half the third moment of x times its squared length, added over the risk sets."""
        sets, (_, risks, totals, expected) = self._sets, self._at(eta)
        U, shares = X @ root, self._event_weights[:, None] / totals
        squares = np.vecdot(U, U)
        lengths, centres = np.hsplit(sets.sums(risks * np.column_stack([squares, U])) / totals, [1])
        crossed = np.vecdot(U, risks * sets.spread(centres * shares))
        by_event = shares * (2 * np.vecdot(centres, centres)[:, None] - lengths)
        return (expected * squares - 2 * crossed + (risks * sets.spread(by_event))[:, 0]) @ X / 2

    def to_statsmodels(self, endog: Any, exog: Any) -> Any:
        from statsmodels.duration.hazard_regression import PHReg

        if (self.weights != 1).any():
            raise OptionError("statsmodels has no Cox model with weights")
        given = {"status": self.event, "strata": self.strata, "offset": self.offset}
        return PHReg(endog, exog, ties="efron", **given).fit()
