"""The subsets of a pool of terms, each judged by all the pool's equations."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pyvarsel.design.arrays import Indices, Mask, Matrix, Vector
from pyvarsel.design.design import Design, Terms
from pyvarsel.design.regression import regress
from pyvarsel.likelihood.profile import Equations, Profile


class Pool:
    """Some terms of a design. Their columns may be aliased."""

    def __init__(self, design: Design, terms: Iterable[int], kind: str) -> None:
        self.design, self.terms, self.kind = design, tuple(terms), kind
        self.Z = design.matrix(self.terms)
        self.owner = owners(design, self.terms)
        self.equations = None if aliased(self.Z, design).any() else self._equations(self.Z)

    def free(self, subset: Iterable[int]) -> Mask:
        """The columns of `subset`, and the intercept."""
        inside = np.zeros(self.design.n_terms + 1, bool)
        inside[[*subset, -1]] = True
        return inside[self.owner]

    def size(self, subset: Iterable[int]) -> int:
        """The k of the criteria: the columns of `subset`."""
        return int(self.design.widths[list(subset)].sum())

    def profile(self, free: Mask, start: Vector | None = None, **options: Any) -> Profile:
        """W* with the coefficients outside `free` at zero."""
        if self.equations is not None:
            return self.equations.profile(free, start=start, **options)
        equations, used = self.full_rank(free)
        found = equations.profile(
            free[used], None, None if start is None else start[used], **options
        )
        coef = np.zeros(len(free))
        coef[used] = found.coef
        return replace(found, coef=coef)

    def full_rank(self, free: Mask) -> tuple[Equations, Indices]:
        """The equations without aliased columns, and the columns used. `free` keeps its span."""
        if self.equations is not None:
            return self.equations, np.arange(len(free))
        order = np.argsort(~free, kind="stable")
        used = order[~aliased(self.Z[:, order], self.design)]
        return self._equations(self.Z[:, used]), used

    def _equations(self, Z: Matrix) -> Equations:
        d = self.design
        return Equations(
            Z, d.y, weights=d.weights, offset=d.offset, family=d.family, kind=self.kind
        )


def owners(design: Design, terms: Iterable[int]) -> Indices:
    """The term of each column of `design.matrix(terms)`, with -1 for the intercept."""
    numbers = np.fromiter(terms, np.intp)
    return np.append(np.full(int(design.intercept), -1), numbers.repeat(design.widths[numbers]))


def aliased(Z: Matrix, design: Design) -> Mask:
    """The columns of `Z` that earlier ones span."""
    return regress(Z, design.y, design.weights, design.offset).aliased


def allowed(design: Design, subset: Terms) -> bool:
    """Whether `subset` holds its terms' margins, within `max_terms`."""
    if design.max_terms is not None and len(subset) > design.max_terms:
        return False
    return all(margin in subset for term in subset for margin in design.requires.get(term, ()))


def subsets(design: Design, terms: Iterable[int]) -> Iterator[Terms]:
    """Every allowed subset of `terms` that holds `keep`, the smallest first."""
    optional = [term for term in terms if term not in design.keep]
    optional.sort(key=lambda term: len(design.requires.get(term, ())))  # margins come first
    level = [(tuple(sorted(design.keep)), 0)]
    yield level[0][0]
    while level and len(level[0][0]) != design.max_terms:
        smaller, level = level, []
        for subset, first in smaller:
            for at in range(first, len(optional)):
                if allowed(design, larger := tuple(sorted((*subset, optional[at])))):
                    level.append((larger, at + 1))
                    yield larger


def profiles(pool: Pool, smallest_first: Iterable[Terms]) -> Iterator[tuple[Terms, Profile]]:
    """Each subset with its profile.

    The best subset with one term fewer gives a second start, so W* never rises with a term.
    """
    solved: dict[Terms, tuple[float, Vector]] = {}
    for subset in smallest_first:
        below = (subset[:at] + subset[at + 1 :] for at in range(len(subset)))
        known = [solved[each] for each in below if each in solved]
        lowest, start = min(known, key=lambda each: each[0], default=(np.inf, None))
        found = pool.profile(pool.free(subset))
        if found.statistic > lowest or not found.converged:
            found = pool.profile(pool.free(subset), start)
        solved[subset] = found.statistic, found.coef
        yield subset, found
