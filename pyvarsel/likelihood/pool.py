"""The subsets of a pool of terms, each judged by all the pool's equations."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from pyvarsel.arrays import Indices, Mask, Matrix, Terms, Vector
from pyvarsel.likelihood.efficient import AnyEquations, equations_of
from pyvarsel.likelihood.profile import Profile
from pyvarsel.problem import Problem


class Pool:
    """Some terms of a problem. Their columns may be aliased."""

    def __init__(self, problem: Problem, terms: Iterable[int], kind: str) -> None:
        self.problem, self.terms, self.kind = problem, tuple(terms), kind
        self.Z = problem.matrix(self.terms)
        self.owner = owners(problem, self.terms)
        singular = aliased(self.Z, problem).any()
        self.equations = None if singular else self._equations(self.Z)

    def free(self, subset: Iterable[int]) -> Mask:
        """The columns of `subset`, and the intercept."""
        inside = np.zeros(self.problem.n_terms + 1, bool)
        inside[[*subset, -1]] = True
        return inside[self.owner]

    def profile(self, free: Mask, start: Vector | None = None, rough: bool = False) -> Profile:
        """W* with the coefficients outside `free` at zero."""
        if self.equations is not None:
            return self.equations.profile(free, None, start, rough)
        equations, used = self.full_rank(free)
        found = equations.profile(free[used], None, None if start is None else start[used], rough)
        coef = np.zeros(len(free))
        coef[used] = found.coef
        return replace(found, coef=coef)

    def full_rank(self, free: Mask) -> tuple[AnyEquations, Indices]:
        """Equations without aliased columns, and the coefficients used. `free` keeps its span."""
        if self.equations is not None:
            return self.equations, np.arange(len(free))
        places = np.arange(len(free)).reshape(-1, self.Z.shape[1])
        order = np.argsort(~free[places].any(axis=0), kind="stable")
        used = order[~aliased(self.Z[:, order], self.problem)]
        return self._equations(self.Z[:, used]), places[:, used].ravel()

    def _equations(self, Z: Matrix) -> AnyEquations:
        return equations_of(Z, self.problem.response, self.kind, self.problem.units)


def owners(problem: Problem, terms: Iterable[int]) -> Indices:
    """The term of each coefficient of `terms`, with -1 for the intercept."""
    numbers = np.fromiter(terms, np.intp)
    owner = numbers.repeat(problem.columns.widths[numbers])
    return np.tile(
        np.append(np.full(int(problem.intercept), -1), owner), problem.response.predictors
    )


def aliased(Z: Matrix, problem: Problem) -> Mask:
    """The columns of `Z` that earlier ones span."""
    return problem.response.aliased(Z)


def allowed(problem: Problem, subset: Terms) -> bool:
    """Whether `subset` holds its terms' margins, within `max_terms`."""
    if problem.max_terms is not None and len(subset) > problem.max_terms:
        return False
    return all(margin in subset for term in subset for margin in problem.requires.get(term, ()))


def subsets(problem: Problem, terms: Iterable[int]) -> Iterator[Terms]:
    """Every allowed subset of `terms` that holds `keep`, the smallest first."""
    optional = [term for term in terms if term not in problem.keep]
    optional.sort(key=lambda term: len(problem.requires.get(term, ())))  # margins come first
    level = [(tuple(sorted(problem.keep)), 0)]
    yield level[0][0]
    while level and len(level[0][0]) != problem.max_terms:
        smaller, level = level, []
        for subset, first in smaller:
            for at in range(first, len(optional)):
                if allowed(problem, larger := tuple(sorted((*subset, optional[at])))):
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
