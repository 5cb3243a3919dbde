"""The descent: from the whole pool, remove terms until each one left pays its price twice.

With G terms in the pool and j still in the model, a term of d columns must pay

    d log n + 2 max(0, log((G - j + 1) / j))          or 2 d, for AIC,

both by the rise in n log RSS (or in deviance) and by the rise in W* when it is removed.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyvarsel.arrays import Indices, Terms, Vector
from pyvarsel.likelihood.pool import Pool
from pyvarsel.likelihood.profile import ceiling
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.problem import Problem
from pyvarsel.search.criteria import search_price
from pyvarsel.search.robust.influence import sandwich_wald
from pyvarsel.search.settings import SearchSettings
from pyvarsel.selectors.choice import Step


@dataclass(frozen=True)
class Descent:
    terms: Terms
    steps: list[Step]  # each with what its term paid, and the BIC or AIC of the model left
    unconverged: int  # terms judged by the fit alone, since their profile failed


def descend(
    problem: Problem, pool: Terms, criterion: str, kind: str, settings: SearchSettings
) -> Descent:
    fits, likelihood = _Fits(problem, pool), _Likelihood(problem, pool, kind, settings)
    per_column = 2.0 if criterion == "aic" else np.log(problem.n)
    kept = [at for at, term in enumerate(pool) if term in problem.keep]
    most = len(pool) if problem.max_terms is None else problem.max_terms
    model = fits.whole

    def step(stage: str, left: Terms, statistic: float) -> Step:
        value = fits.misfit(model) + per_column * (model.rank + problem.intercept)
        return Step(stage, (), left, len(model.members), statistic, value)

    steps = [step("pool", (), np.nan)]
    while len(model.members) > len(kept):
        paid, df = fits.rises(model)
        paid[kept] = np.inf
        price = per_column * df + 1e-9
        if criterion == "bic":
            price += search_price(len(pool) - len(kept), len(model.members) - len(kept))
        # The likelihood can only object to more terms, so it waits until the fit objects to none.
        if (paid < price).any() or len(model.members) > most:
            at = len(pool) - 1 - int((price - paid)[::-1].argmax())
            stage, statistic = "descent", paid[at]
        else:
            prices = {pool[at]: price[at] for at in model.members if paid[at] < np.inf}
            objection = likelihood.objection(tuple(pool[at] for at in model.members), prices)
            if objection is None:
                break
            stage, at, statistic = "likelihood", pool.index(objection[0]), objection[1]
        model = model.drop(at)
        steps.append(step(stage, (pool[at],), statistic))
    return Descent(tuple(pool[at] for at in model.members), steps, len(likelihood.unconverged))


class _Fits:
    """How much worse the ordinary fit is without each term."""

    def __init__(self, problem: Problem, pool: Terms) -> None:
        self.problem, self.pool, self.whole = problem, pool, problem.least_squares(pool)
        self.data = self.whole.data.compressed()
        if self.data is not self.whole.data:
            self.whole = LeastSquares(self.data, self.whole.members)

    def misfit(self, model: LeastSquares) -> float:
        if self.problem.response.is_linear:
            return float(self._log_rss(model.rss))
        return self._deviance(model.members)

    def rises(self, model: LeastSquares) -> tuple[Vector, Indices]:
        rss, df = model.removals()
        misfits = self._log_rss(rss)
        if not self.problem.response.is_linear:
            for term in np.flatnonzero(np.isfinite(rss)):
                misfits[term] = self._deviance(tuple(t for t in model.members if t != term))
        return misfits - self.misfit(model), df

    def _log_rss(self, rss: Any) -> Any:
        return self.problem.n * np.log(np.maximum(rss, self.data.floor) / self.problem.n)

    def _deviance(self, members: Terms) -> float:
        return self.problem.fit(tuple(self.pool[t] for t in members)).deviance


class _Likelihood:
    """How much W* rises without each term, with the equations of the whole pool."""

    def __init__(self, problem: Problem, pool: Terms, kind: str, settings: SearchSettings) -> None:
        self.overwhelming = settings.overwhelming
        self.problem, self.pool, self.kind = problem, pool, kind
        self.room = ceiling(problem.n) / 2 if kind == "adjusted" else np.inf
        self.unconverged: set[int] = set()

    def objection(self, terms: Terms, prices: dict[int, float]) -> tuple[int, float] | None:
        """The most doubtful term that does not pay its price, and what it does pay."""
        doubtful = self._doubtful(terms, prices)
        if not doubtful:
            return None
        pool = Pool(self.problem, self.pool, self.kind)
        now = pool.profile(pool.free(terms), rough=True)
        for term in doubtful:
            if now.statistic + prices[term] >= self.room:  # so near its ceiling, W* cannot judge
                continue
            rest = tuple(t for t in terms if t != term)
            without = pool.profile(pool.free(rest), rough=True)
            if not (now.converged and without.converged):
                self.unconverged.add(term)
            elif without.statistic - now.statistic < prices[term]:
                # The fit needs this term, so its equations cannot be met without it. Left in the
                # pool, they would hold W* on a plateau where removing others costs nothing.
                self.pool = rest
                return term, without.statistic - now.statistic
        return None

    def _doubtful(self, terms: Terms, prices: dict[int, float]) -> list[int]:
        linear = self.problem
        if not linear.response.is_linear:
            if (fit := linear.fit(terms)).separated:  # the equations have no solution
                return []
            linear = linear.linearised(fit)
        wald = dict(zip(terms, sandwich_wald(linear, terms), strict=True))
        margins = {term: wald[term] / price for term, price in prices.items() if price < self.room}
        doubtful = [term for term, margin in margins.items() if margin < self.overwhelming]
        return sorted(doubtful, key=margins.__getitem__)
