"""The descent: from the whole pool, remove terms until each one left pays its price twice.

With G terms in the pool and j still in the model, a term of d columns must pay

    d log n + 2 max(0, log((G - j + 1) / j))          or 2 d, for AIC,

both by the rise in n log RSS (or in deviance) and by the rise in W* when it is removed.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyvarsel.design.arrays import Indices, Vector
from pyvarsel.design.design import Design, Terms
from pyvarsel.design.families import GAUSSIAN
from pyvarsel.design.regression import regress
from pyvarsel.design.steps import Step
from pyvarsel.likelihood.profile import Profile, ceiling
from pyvarsel.likelihood.subsets import Pool
from pyvarsel.screening.criteria import search_price
from pyvarsel.screening.engine import Model
from pyvarsel.screening.influence import sandwich_wald
from pyvarsel.screening.working import linearised

OVERWHELMING = 4  # a sandwich Wald statistic this many times the price needs no profile


@dataclass(frozen=True)
class Descent:
    terms: Terms
    steps: list[Step]
    statistic: float | None  # W* of the final model, if it was needed
    unconverged: Terms  # judged by fit alone, since their profile failed


def descend(design: Design, pool: Terms, criterion: str, kind: str) -> Descent:
    """Each step records what its term paid, and the BIC or AIC of the model that is left."""
    fits, ael = _Fits(design, pool), _Likelihood(design, pool, kind)
    per_column = 2.0 if criterion == "aic" else np.log(design.n)
    forced = np.array([term in design.keep for term in pool], dtype=bool)
    kept = len(design.keep)
    most = len(pool) if design.max_terms is None else design.max_terms
    model = fits.whole

    def step(stage: str, left: Terms, statistic: float) -> Step:
        value = fits.misfit(model) + per_column * (model.rank + design.intercept)
        return Step(stage, (), left, len(model.members), statistic, value)

    steps, statistic = [step("pool", (), np.nan)], None
    while len(model.members) > kept:
        paid, df = fits.rises(model)
        paid[forced] = np.inf
        price = per_column * df + 1e-9
        if criterion == "bic":
            price += search_price(len(pool) - kept, len(model.members) - kept)
        # The likelihood can only object to more terms, so it waits until the fit objects to none.
        stage = "descent"
        if (paid >= price).all() and len(model.members) <= most:
            stage, (statistic, paid) = "likelihood", ael.rises(model.members, price, paid)
            if (paid >= price).all():
                break
        weakest = len(pool) - 1 - int((price - paid)[::-1].argmax())
        model, statistic = model.drop(weakest), None
        steps.append(step(stage, (pool[weakest],), paid[weakest]))
    terms = tuple(pool[t] for t in model.members)
    return Descent(terms, steps, statistic, tuple(sorted(ael.unconverged)))


class _Fits:
    """How much worse the ordinary fit is without each term."""

    def __init__(self, design: Design, pool: Terms) -> None:
        self.design, self.pool, self.whole = design, pool, Model.of(design, pool)
        self.space = self.whole.space.compressed()
        if self.space is not self.whole.space:
            self.whole = Model(self.space, self.whole.members)

    def misfit(self, model: Model) -> float:
        if self.design.family == GAUSSIAN:
            return float(self._log_rss(model.rss))
        return self._deviance(model.members)

    def rises(self, model: Model) -> tuple[Vector, Indices]:
        rss, df = model.removals()
        misfits = self._log_rss(rss)
        if self.design.family != GAUSSIAN:
            for term in np.flatnonzero(np.isfinite(rss)):
                misfits[term] = self._deviance(tuple(t for t in model.members if t != term))
        return misfits - self.misfit(model), df

    def _log_rss(self, rss: Any) -> Any:
        return self.design.n * np.log(np.maximum(rss, self.space.floor) / self.design.n)

    def _deviance(self, members: Terms) -> float:
        design = self.design
        Z = design.matrix([self.pool[t] for t in members])
        return regress(Z, design.y, design.weights, design.offset, design.family).deviance


class _Likelihood:
    """How much W* rises without each term, always with the whole pool's equations."""

    def __init__(self, design: Design, pool: Terms, kind: str) -> None:
        self.design, self.terms, self.kind = design, np.array(pool, dtype=np.intp), kind
        self.room = ceiling(design.n) / 2 if kind == "adjusted" else np.inf
        self.unconverged: set[int] = set()

    def rises(self, members: Terms, price: Vector, paid: Vector) -> tuple[float | None, Vector]:
        """W* if it was needed, and `paid`, lowered wherever the likelihood pays less."""
        terms = self.terms[list(members)]
        linear = self.design
        if linear.family != GAUSSIAN:
            linear, fit = linearised(self.design, tuple(terms.tolist()))
            if fit.separated:  # the equations have no solution
                return None, paid
        wald = sandwich_wald(linear, tuple(terms.tolist()))
        doubtful = [
            t
            for t, statistic in zip(members, wald, strict=True)
            if paid[t] < np.inf and statistic / OVERWHELMING < price[t] < self.room
        ]
        if not doubtful:
            return None, paid
        now = self._profile(terms)
        for t in doubtful:
            if now.statistic + price[t] < self.room:  # nearer its ceiling, W* cannot judge
                without = self._profile(terms[terms != self.terms[t]])
                if now.converged and without.converged:
                    paid[t] = min(paid[t], without.statistic - now.statistic)
                else:
                    self.unconverged.add(int(self.terms[t]))
        return now.statistic, paid

    def _profile(self, terms: Indices) -> Profile:
        return self._pool.profile(self._pool.free(terms))

    @cached_property
    def _pool(self) -> Pool:
        return Pool(self.design, self.terms.tolist(), self.kind)
