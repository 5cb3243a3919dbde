"""The best set of terms among those in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from pyvarsel.design.design import Design, Terms
from pyvarsel.screening.criteria import Criterion
from pyvarsel.screening.engine import Model
from pyvarsel.screening.paths import forward
from pyvarsel.screening.space import Space

# A path is followed until its criterion is this far above the best. Noise takes about five terms
# to get there. Many real effects that are each too weak alone take longer, and so get their chance.
PATIENCE = 30
NARROW = 4  # paths in an ordinary search
WP = 2.5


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
        self.space = space = space.compressed()
        self.base = Model(space, space.local(design.keep if forced is None else forced))
        df = design.n - design.intercept - self.base.rank
        self.criterion = kind(design.n, df, self.base.rss, space.floor, design.n_candidates)
        self.most_terms = min(design.n_terms, len(self.base.members) + design.n)
        if design.max_terms is not None:
            self.most_terms = min(self.most_terms, design.max_terms)
        self.most_rank = self.base.rank + max(min(df - 2, len(space.columns)), 0)
        # Among sets of one size, each further column must lower n log RSS by log n.
        self.cost = design.n ** (np.arange(self.most_rank + 1) / design.n)
        self.ladder: dict[int, Rung] = {}
        self.best = Rung(np.inf, (), np.inf, 0)
        self._record(self.base)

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
        width, widest = 2 * NARROW, int(min(8 * (200 / n) ** WP, 512))
        hub = _hub(space) if width < widest else None
        while width < widest:
            before, width = set(self.best.terms), min(8 * width, widest)
            self._explore(self.base, width)
            if hub is not None:
                self._explore(self._model([hub]), width // 2)
            if set(self.best.terms) == before and self.best.rank > self.base.rank:
                break

    def priced(self, extra: float) -> Terms:
        """The best model met if each term must pay `extra` more."""
        rungs = self.ladder.values()
        return self.rung(min(rungs, key=lambda rung: rung.score + extra * len(rung.terms))).terms

    def rung(self, rung: Rung) -> Rung:
        """`rung` in the design's numbering. Of identical columns, the first is named."""
        space, terms = self.space, list(rung.terms)
        if not space.requires:
            single = np.flatnonzero(space.widths == 1)
            at = [
                i for i in range(len(self.base.members), len(terms)) if space.widths[terms[i]] == 1
            ]
            cosines = space.columns[space.starts[[terms[i] for i in at]]] @ space.columns.T
            for i, alike in zip(at, abs(cosines[:, space.starts[single]]) > 1 - 1e-12, strict=True):
                terms[i] = single[alike.argmax()]
        return rung._replace(terms=tuple(sorted(space.terms[terms].tolist())))

    def climb(self, terms: Terms) -> list[Rung]:
        """The way to `terms`, the most needed first, and then on through the larger models met."""
        whole, models = self._model(self.space.local(terms)), [self.base]
        for term in sorted(whole.members, key=whole.removals()[0].item, reverse=True):
            if term not in models[-1].members:
                models.append(self._model([*models[-1].members, term], models[-1]))
        rungs = [
            Rung(float(self._scores(m.rss, m.rank, len(m.members))), m.members, m.rss, m.rank)
            for m in models
        ]
        rungs += [self.ladder[size] for size in sorted(self.ladder) if size > len(terms)][:6]
        return [r._replace(terms=tuple(self.space.terms[list(r.terms)].tolist())) for r in rungs]

    def _explore(self, start: Model, width: int) -> None:
        """Go forward past the best size, come back, and polish the best model met."""
        lowest, members = self._record(start), start.members
        for added, rss, rank in forward(start, width, self.cost):
            members = self.space.with_margins([*start.members, *added])
            score = self._note(members, rss, rank)
            lowest = min(lowest, score)
            beyond = len(members) - max(len(self.best.terms), len(start.members))
            if beyond >= max(6, self.criterion.df // 4) or (
                beyond > 2 and score > lowest + PATIENCE
            ):
                break
        model = Model(self.space, members, start)
        while len(model.members) > len(self.best.terms):
            model = model.drop(self._weakest(model)[0])
            self._record(model)
        same = set(model.members) == set(self.best.terms)
        self._polish(model if same else self._model(self.best.terms))

    def _polish(self, model: Model) -> None:
        """Drop, add or swap one term at a time while that lowers the criterion."""
        score = self._record(model)
        while (moved := self._improved(model, score)) and (
            lower := self._record(moved)
        ) < score - 1e-7:
            model, score = moved, lower

    def _improved(self, model: Model, score: float) -> Model | None:
        size, forced = len(model.members), len(self.base.members)
        if size > forced and (weakest := self._weakest(model))[1] < score:
            return model.drop(weakest[0])
        rss, df = model.additions()
        if (scores := self._scores(rss, model.rank + df, size + 1)).min(initial=np.inf) < score:
            return self._model([*model.members, int(scores.argmin())], model)
        if size > forced:
            rss, df = model.swaps()
            rss[:forced] = np.inf
            cost = self.cost[np.minimum(model.rank + df, self.most_rank)]
            row, term = divmod(int((rss * cost).argmin()), self.space.n_terms)
            if self._scores(rss[row, term], model.rank + df[row, term], size) < score:
                return self._model([*model.members[:row], *model.members[row + 1 :], term], model)
        return None

    def _weakest(self, model: Model) -> tuple[int, float]:
        """The term that is missed least, and the score without it."""
        rss, df = model.removals()
        rss[list(self.base.members)] = np.inf
        term = int((rss * self.criterion.n ** (-df / self.criterion.n)).argmin())
        return term, self._scores(rss[term], model.rank - df[term], len(model.members) - 1)

    def _scores(self, rss: Any, rank: Any, size: int) -> Any:
        if size > self.most_terms:
            return rss + np.inf
        scores = self.criterion(rss, rank - self.base.rank, size - len(self.base.members))
        return np.where(rank <= self.most_rank, scores, np.inf)

    def _model(self, members: Iterable[int], parent: Model | None = None) -> Model:
        return Model(self.space, self.space.with_margins([*self.base.members, *members]), parent)

    def _record(self, model: Model) -> float:
        return self._note(model.members, model.rss, model.rank)

    def _note(self, members: Terms, rss: float, rank: int) -> float:
        score = float(self._scores(rss, rank, len(members)))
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
