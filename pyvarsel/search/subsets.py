"""The best set of terms among those in memory."""

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from math import inf
from typing import NamedTuple

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Terms, Vector
from pyvarsel.compiled import kernel
from pyvarsel.linalg.absorbed import fitted
from pyvarsel.linalg.least_squares import LeastSquares
from pyvarsel.linalg.standardised import Standardised
from pyvarsel.problem import Problem
from pyvarsel.search.beam import TIE, forward
from pyvarsel.search.common_factor import factor_proxy
from pyvarsel.search.criteria import Criterion
from pyvarsel.search.settings import SearchSettings


class Subset(NamedTuple):
    """The best model met of one size."""

    score: float
    terms: Terms
    rss: float
    rank: int


_NONE = Subset(inf, (), inf, 0)


class Search:
    """Moves through the models of `data`, recording the best of each size in `by_size`.

    Its methods take the problem's term numbers. Inside, and in `by_size`, they are those of `data`.
    """

    def __init__(
        self,
        problem: Problem,
        data: Standardised,
        kind: Callable[..., Criterion],
        settings: SearchSettings,
        forced: Terms | None = None,
    ) -> None:
        n, self.settings = min(data.distinct_rows(), problem.n_units), settings
        self.data = data = data.compressed()
        self.base = fitted(data, data.local(problem.keep if forced is None else forced))
        df = n - problem.intercept - self.base.rank
        self.criterion = kind(n, df, self.base.rss, data.floor, problem.n_candidates, settings)
        self.most_terms = problem.n_terms if problem.max_terms is None else problem.max_terms
        self.most_rank = self.base.rank + max(min(df - 2, int(data.starts[-1])), 0)
        self.cost = _costs(df + self.base.rank, self.most_rank)
        self.by_size: dict[int, Subset] = {}
        self.best = _NONE
        self._polished: set[frozenset[int]] = set()
        self._widest = 0  # of the searches that `widely` has made
        self._base_score = self._record(self.base)

    def meet(self, terms: Terms) -> None:
        """Score the model `terms`, so that others must beat it."""
        self._record(self._model(self.data.local(terms)))

    def around(self, terms: Terms) -> None:
        """Search on from the model `terms`."""
        self._explore(self._model(self.data.local(terms)), self.settings.beam)

    def widely(self, width: int) -> None:
        """Search from other starts, and along `width` paths.

        With few rows, chance often outranks the truth at first, so many paths are needed.
        """
        if width <= self._widest:
            return
        self._widest = width
        self.from_all()
        if width <= self.settings.beam or not self.needs_paths:
            return
        self._explore(self.base, width)
        if (proxy := factor_proxy(self.data, self.settings.common_factor)) is not None:
            self._explore(self._model([proxy]), self.settings.beam if self.decisive else width // 2)

    @property
    def decisive(self) -> bool:
        """Whether a wider beam is unlikely to find a better model."""
        lead = self._base_score - self.best.score
        return lead > self.settings.decisive or not self.needs_paths

    @property
    def needs_paths(self) -> bool:
        """Whether `from_all` may not be enough. Chance hides no term from a model with them all."""
        return not self._holds_all or self.most_terms < self.data.n_terms

    @property
    def _holds_all(self) -> bool:
        data, most = self.data, self.settings.full_share * self.criterion.n
        return data.n_terms >= self.criterion.candidates and 0 < data.starts[-1] < most

    def from_all(self) -> None:
        """Terms that matter only together show in the model that has them all, if there is one."""
        if self._holds_all:
            rss, n = self._full.removals()[0], self.criterion.n
            self._polish(self._pruned(np.flatnonzero(rss > self._full.rss * n ** (1 / n))))

    def most_f(self) -> float:
        """No term that is added to the base, in any company, has a larger F statistic."""
        if not self._holds_all:
            return inf
        return (self.base.rss / max(self._full.rss, self.data.floor) - 1) * self.criterion.df

    @cached_property
    def _full(self) -> LeastSquares:
        return self._model(range(self.data.n_terms))

    def priced(self, extra: float, most: float = inf) -> Terms:
        """The best model met of at most `most` terms, if each must pay `extra` more."""
        subsets = [subset for size, subset in self.by_size.items() if size <= most]
        return self.terms(min(subsets, key=lambda subset: subset.score + extra * len(subset.terms)))

    def terms(self, subset: Subset) -> Terms:
        """The terms of `subset` in the problem's numbering."""
        return tuple(sorted(map(self.data.terms.item, subset.terms)))

    def nested(self, terms: Terms) -> list[Subset]:
        """The way to `terms`, the most needed first, and then on through the larger models met."""
        model = self._model(local := self.data.local(terms))
        rises = dict(zip(model.members, model.losses[0].tolist(), strict=True))
        model = self._model(sorted(local, key=rises.__getitem__, reverse=True), model)
        subsets = [
            Subset(self._score(rss, rank, size), model.members[:size], rss, rank)
            for size, (rss, rank) in enumerate(zip(*model.prefixes(), strict=True))
            if size >= len(self.base.members)
        ]
        larger = [self.by_size[size] for size in sorted(self.by_size) if size > len(terms)]
        subsets += larger[: self.settings.look_ahead]
        return [Subset(each.score, self.terms(each), each.rss, each.rank) for each in subsets]

    def _explore(self, start: LeastSquares, width: int) -> None:
        """Go forward past the best size, come back, and polish the best model met."""
        lowest, members, settings = self._record(start), start.members, self.settings
        reach, narrow = max(settings.look_ahead, self.criterion.df // 4), width <= settings.beam
        for added, rss, rank in forward(start, width, self.cost):
            members = self.data.with_margins([*start.members, *added])
            score = self._note(members, rss, rank)
            lowest = min(lowest, score)
            beyond = len(members) - max(len(self.best.terms), len(start.members))
            patience = min(settings.patience, settings.noise_climb * beyond if narrow else inf)
            if beyond >= reach or (beyond > 1 and score > lowest + patience):
                break
        model = self._backward(fitted(self.data, members, start), narrow)
        if frozenset(self.best.terms) not in self._polished:
            same = self.best.terms == start.members
            self._polish(start if same else self._model(self.best.terms, model))

    def _backward(self, model: LeastSquares, narrow: bool) -> LeastSquares:
        """Drop the weakest terms, down to the best size. Returns the last model that was fitted."""
        while (spare := len(model.members) - len(self.best.terms)) > 0:
            if narrow and set(self._weakest_first(model)[spare:]) == set(self.best.terms):
                break  # the way back leads to the best model again
            for members, _, rss in model.eliminations(self.base.members):
                self._note(members, rss, len(members))
                if len(members) <= len(self.best.terms):
                    return model
            self._record(model := model.drop(self._weakest_first(model)[0]))
        return model

    def _pruned(self, members: Iterable[int]) -> LeastSquares:
        """The model less its weakest terms, while dropping them pays and takes no refit."""
        model = self._model(members)
        members, score = model.members, self._record(model)
        for fewer, _, rss in model.eliminations(self.base.members):
            if (lower := self._note(fewer, rss, len(fewer))) >= score:
                break
            members, score = fewer, lower
        return self._model(members, model)

    def _polish(self, model: LeastSquares) -> None:
        """Drop, add or swap one term at a time while that lowers the criterion."""
        score = self._record(model)
        while frozenset(model.members) not in self._polished:
            self._polished.add(frozenset(model.members))
            moved = self._improved(model, score)
            if not moved or (lower := self._record(moved)) > score - 1e-7:  # a gain by rounding
                break
            model, score = moved, lower

    def _improved(self, model: LeastSquares, score: float) -> LeastSquares | None:
        """The best drop, else addition, else swap, if it promises to beat `score`."""
        members, forced = model.members, len(self.base.members)

        def best(rss: Matrix, df: Indices, size: int) -> int | None:
            at = _cheapest(rss.ravel(), df.ravel(), model.rank, self.cost)
            return at if self._score(rss.item(at), model.rank + df.item(at), size) < score else None

        if len(members) > forced:
            rise, lost = model.losses
            if (
                at := best(model.rss + rise[forced:], -lost[forced:], len(members) - 1)
            ) is not None:
                return model.drop(members[forced + at])
        if len(members) == self.data.n_terms:
            return None
        rss, df = model.additions()
        for t, margins in self.data.requires.items():
            if len(members) + len(margins) >= self.most_terms < len({t, *margins, *members}):
                rss[t] = inf
        if (term := best(rss, df, len(members) + 1)) is not None:
            return self._model([*members, term], model)
        if len(members) > forced:
            rss, df = model.swaps()
            rss[:forced] = inf
            if (at := best(rss, df, len(members))) is not None:
                row, term = divmod(at, self.data.n_terms)
                return self._model([*members[:row], *members[row + 1 :], term], model)
        return None

    def _weakest_first(self, model: LeastSquares) -> list[int]:
        """The members, by how much each would be missed. Those that cannot leave come last."""
        rise, lost = model.losses
        missed = (model.rss + rise) * self.cost.take(model.rank - lost, mode="clip")
        missed[: len(self.base.members)] = inf
        return [model.members[at] for at in missed.argsort(kind="stable").tolist()]

    def _score(self, rss: float, rank: int, size: int) -> float:
        if size > self.most_terms or rank > self.most_rank or rss == inf:
            return inf
        return self.criterion(rss, rank - self.base.rank, size - len(self.base.members))

    def _model(self, members: Iterable[int], parent: LeastSquares | None = None) -> LeastSquares:
        whole = self.data.with_margins([*self.base.members, *members])
        return fitted(self.data, whole, parent)

    def _record(self, model: LeastSquares) -> float:
        return self._note(model.members, model.rss, model.rank)

    def _note(self, members: Terms, rss: float, rank: int) -> float:
        score = self._score(rss, rank, len(members))
        if score < self.by_size.get(len(members), _NONE).score:
            self.by_size[len(members)] = subset = Subset(score, members, rss, rank)
            if subset < self.best:
                self.best = subset
        return score


@lru_cache(maxsize=8)
def _costs(df: int, most_rank: int) -> Vector:
    """Sets of one size but of unlike rank are compared by generalised cross-validation."""
    return np.maximum(df - np.arange(most_rank + 1.0), 1) ** -2


@kernel
def _cheapest(rss: Vector, df: Indices, rank: int, cost: Vector) -> int:
    """The first of the moves with the least RSS times the cost of the rank that they lead to."""
    best, least = 0, inf
    for at in range(len(rss)):
        value = rss[at] * cost[rank + df[at] if rank + df[at] < len(cost) else -1]
        if value * (1 + TIE) < least:
            best, least = at, value
    return best
