"""The best set of terms among those in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from pyvarsel.design.arrays import Indices, Matrix, Vector
from pyvarsel.design.design import Design, Terms
from pyvarsel.screening.criteria import Criterion
from pyvarsel.screening.engine import Model
from pyvarsel.screening.paths import forward
from pyvarsel.screening.space import Space

# A path is followed until its criterion is PATIENCE above the best, which gives many weak effects
# their chance. An ordinary search also ends if it climbs by NOISE a term, as it does on noise.
PATIENCE, NOISE = 30, 6
NARROW = 4  # paths in an ordinary search
FEW_ROWS = 200  # below this, more paths are tried: up to 45 at n = 100, and 512 at n = 38


class Rung(NamedTuple):
    """The best model met of one size."""

    score: float
    terms: Terms
    rss: float
    rank: int


class Search:
    """Moves through the models of a space, recording the best of each size in `ladder`.

    Its methods take the design's term numbers. Inside, and in `ladder`, they are the space's.
    """

    def __init__(
        self,
        design: Design,
        space: Space,
        kind: Callable[..., Criterion],
        forced: Terms | None = None,
    ) -> None:
        n = space.distinct_rows()
        self.space = space = space.compressed()
        self.base = Model(space, space.local(design.keep if forced is None else forced))
        df = n - design.intercept - self.base.rank
        self.criterion = kind(n, df, self.base.rss, space.floor, design.n_candidates)
        self.most_terms = design.n_terms if design.max_terms is None else design.max_terms
        self.most_rank = self.base.rank + max(min(df - 2, len(space.columns)), 0)
        # Among sets of one size, each further column must lower n log RSS by log n.
        self.cost = n ** (np.arange(self.most_rank + 1) / n)
        self.ladder: dict[int, Rung] = {}
        self.best = Rung(np.inf, (), np.inf, 0)
        self._record(self.base)

    def meet(self, terms: Terms) -> None:
        """Score the model `terms`, so that others must beat it."""
        self._record(self._model(self.space.local(terms)))

    def around(self, terms: Terms) -> None:
        """Search on from the model `terms`."""
        self._explore(self._model(self.space.local(terms)), NARROW)

    def widely(self) -> None:
        """Search from other starts, and along more paths until a model with terms in it repeats.

        With few rows, chance often outranks the truth at first, so many paths are needed.
        """
        space, n = self.space, self.criterion.n
        if space.n_terms >= self.criterion.candidates and 0 < 2 * len(space.columns) < n:
            # Terms that matter only together show in the model that has them all.
            full = self._model(range(space.n_terms))
            rss = full.removals()[0]
            self._polish(self._model(np.flatnonzero(rss > full.rss * n ** (1 / n))))
        width, widest = 2 * NARROW, int(min(8 * (FEW_ROWS / n) ** 2.5, 512))
        hub = _hub(space) if width < widest else None
        while width < widest:
            before, width = set(self.best.terms), min(8 * width, widest)
            self._explore(self.base, width)
            if hub is not None:
                self._explore(self._model([hub]), width // 2)
            if set(self.best.terms) == before and self.best.rank > self.base.rank:
                break

    def priced(self, extra: float, most: float = np.inf) -> Terms:
        """The best model met of at most `most` terms, if each must pay `extra` more."""
        rungs = [rung for size, rung in self.ladder.items() if size <= most]
        return self.terms(min(rungs, key=lambda rung: rung.score + extra * len(rung.terms)))

    def terms(self, rung: Rung) -> Terms:
        """The terms of `rung` in the design's numbering."""
        return tuple(sorted(self.space.terms[list(rung.terms)].tolist()))

    def climb(self, terms: Terms) -> list[Rung]:
        """The way to `terms`, the most needed first, and then on through the larger models met."""
        rises = self._model(self.space.local(terms)).removals()[0]
        model = self._model(sorted(self.space.local(terms), key=rises.item, reverse=True))
        ranks = np.bincount(self.space.owner[model.pivots], minlength=self.space.n_terms)
        ranks = np.append(0, ranks[list(model.members)].cumsum()).tolist()
        rss = (model.rss + np.append(model.along**2, 0)[::-1].cumsum()[::-1]).tolist()
        rungs = [
            Rung(self._score(rss[rank], rank, size), model.members[:size], rss[rank], rank)
            for size, rank in enumerate(ranks)
            if size >= len(self.base.members)
        ]
        rungs += [self.ladder[size] for size in sorted(self.ladder) if size > len(terms)][:6]
        return [rung._replace(terms=self.terms(rung)) for rung in rungs]

    def _explore(self, start: Model, width: int) -> None:
        """Go forward past the best size, come back, and polish the best model met."""
        lowest, members = self._record(start), start.members
        reach = max(6, self.criterion.df // 4)
        for added, rss, rank in forward(start, width, self.cost):
            members = self.space.with_margins([*start.members, *added])
            score = self._note(members, rss, rank)
            lowest = min(lowest, score)
            beyond = len(members) - max(len(self.best.terms), len(start.members))
            patience = PATIENCE if width > NARROW else min(PATIENCE, NOISE * beyond)
            if beyond >= reach or (beyond > 1 and score > lowest + patience):
                break
        model = Model(self.space, members, start)
        while len(model.members) > len(self.best.terms):
            weakest_first = sorted(model.members, key=self._rises(model).item)
            spare = len(model.members) - len(self.best.terms)
            if width == NARROW and set(weakest_first[spare:]) == set(self.best.terms):
                break  # the way back leads to the best model again
            model = model.drop(weakest_first[0])
            self._record(model)
        same = self.best.terms == start.members
        self._polish(start if same else self._model(self.best.terms, model))

    def _polish(self, model: Model) -> None:
        """Drop, add or swap one term at a time while that lowers the criterion."""
        score = self._record(model)
        while moved := self._improved(model, score):
            if (lower := self._record(moved)) > score - 1e-7:  # the gain was rounding
                break
            model, score = moved, lower

    def _improved(self, model: Model, score: float) -> Model | None:
        """The best drop, else addition, else swap, if it promises to beat `score`."""
        members, forced = model.members, len(self.base.members)

        def best(rss: Matrix, df: Indices, size: int) -> int | None:
            at = int((rss * self.cost.take(model.rank + df, mode="clip")).argmin())
            return at if self._score(rss.item(at), model.rank + df.item(at), size) < score else None

        if len(members) > forced:
            rss, df = model.removals()
            rss[list(members[:forced])] = np.inf
            if (term := best(rss, -df, len(members) - 1)) is not None:
                return model.drop(term)
        if len(members) == self.space.n_terms:
            return None
        rss, df = model.additions()
        for t, margins in self.space.requires.items():
            if len({t, *margins, *members}) > self.most_terms:
                rss[t] = np.inf
        if (term := best(rss, df, len(members) + 1)) is not None:
            return self._model([*members, term], model)
        if len(members) > forced:
            rss, df = model.swaps()
            rss[:forced] = np.inf
            if (at := best(rss, df, len(members))) is not None:
                row, term = divmod(at, self.space.n_terms)
                return self._model([*members[:row], *members[row + 1 :], term], model)
        return None

    def _rises(self, model: Model) -> Vector:
        """How much each term would be missed; inf for one that cannot be dropped."""
        rss, df = model.removals()
        rss[list(self.base.members)] = np.inf
        return rss * self.criterion.n ** (-df / self.criterion.n)

    def _score(self, rss: float, rank: int, size: int) -> float:
        if size > self.most_terms or rank > self.most_rank or rss == np.inf:
            return np.inf
        return self.criterion(rss, rank - self.base.rank, size - len(self.base.members))

    def _model(self, members: Iterable[int], parent: Model | None = None) -> Model:
        return Model(self.space, self.space.with_margins([*self.base.members, *members]), parent)

    def _record(self, model: Model) -> float:
        return self._note(model.members, model.rss, model.rank)

    def _note(self, members: Terms, rss: float, rank: int) -> float:
        score = self._score(rss, rank, len(members))
        if score < self.ladder.get(len(members), (np.inf,))[0]:
            self.ladder[len(members)] = rung = Rung(score, members, rss, rank)
            self.best = min(self.best, rung)
        return score


def _hub(space: Space) -> int | None:
    """The term most like all the others, if one factor runs through the columns.

    Such a factor, a batch effect for instance, can mask every true term while it is itself not
    correlated with the response. Paths that start from its best proxy see past it.
    """
    columns = space.columns
    likeness = np.vecdot(columns @ (columns.T @ columns), columns) / max(len(columns), 1)
    return int(space.owner[likeness.argmax()]) if likeness.max(initial=0) > 0.25 else None
