"""Groups of correlated terms, each of which probably holds a true one."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pyvarsel.arrays import Indices, Mask, Matrix, Vector, spans
from pyvarsel.compiled import kernel
from pyvarsel.inference.averaging.posterior import Posterior
from pyvarsel.options import number

LOWEST = 0.5  # the lowest level: below it a group is more likely false than true


class Group(NamedTuple):
    """Terms, and the share of the draws that hold the first, one of the first two, and so on."""

    terms: list[int]
    cover: list[float]


def grow(posterior: Posterior, purity: float) -> list[Group]:
    """From each likely term, keep adding the correlated one that covers the most further draws."""
    target, held = posterior.target, posterior.sample.draws.held
    share = posterior.probability[posterior.terms] * ~target.kept
    seen = np.flatnonzero(share)
    seeds = seen[np.argsort(-share[seen], kind="stable")][: 20 + int(5 * share.sum())]
    near = _correlated(posterior, seeds, seen, purity)
    hopeful = near @ share[seen] >= LOWEST
    seeds, seen = seeds[hopeful], seen[near[hopeful].any(axis=0)]
    linked, held = _correlated(posterior, seen, seen, purity), held[:, seen]
    by_draw, by_term = _lists(held), _lists(held.T)
    paths = (_grow(seed, linked, *by_draw, *by_term) for seed in seen.searchsorted(seeds))
    return [
        Group(posterior.terms[seen[terms]].tolist(), cover.tolist())
        for terms, cover in paths
        if cover[-1] >= LOWEST
    ]


def at_level(grown: Iterable[Group], level: float) -> list[Group]:
    """The groups that reach `level` and do not overlap, smallest first."""
    level = number("level", level, LOWEST, 1)
    reached = [_cut(group, level) for group in grown if group.cover[-1] >= level]
    chosen, used = [], set[int]()
    for group in sorted(reached, key=lambda group: (len(group.terms), -group.cover[-1])):
        if used.isdisjoint(group.terms):
            chosen.append(group)
            used.update(group.terms)
    return chosen


def _cut(group: Group, level: float) -> Group:
    """Stop at `level`, but not between terms so nearly tied that only chance has ordered them."""
    gains, last = np.diff(group.cover, prepend=0), int(np.searchsorted(group.cover, level))
    size = last + 1 + np.count_nonzero(gains[last + 1 :] >= gains[last] / 2)
    return Group(group.terms[:size], group.cover[:size])


def _correlated(posterior: Posterior, some: Indices, others: Indices, purity: float) -> Mask:
    """For wider terms, the root mean square of the canonical correlations must reach `purity`."""
    if not len(some):
        return np.zeros((0, len(others)), bool)
    (A, a), (B, b) = _unit(posterior, some), _unit(posterior, others)
    squares = np.square(A @ B.T)
    if squares.shape != (len(some), len(others)):
        squares = np.add.reduceat(np.add.reduceat(squares, a.cumsum() - a), b.cumsum() - b, axis=1)
        squares /= np.maximum.outer(a, b)
    return (squares >= purity**2) | (some[:, None] == others)


def _unit(posterior: Posterior, terms: Indices) -> tuple[Matrix, Indices]:
    """The columns of `terms` at unit length, and the terms' widths."""
    target = posterior.target
    columns = target.Z[spans(target.starts, terms)]
    columns /= np.maximum(np.sqrt(np.vecdot(columns, columns)), 1e-300)[:, None]
    return columns.astype(np.float32), np.diff(target.starts)[terms]


def _lists(mask: Mask) -> tuple[Indices, Indices]:
    """The columns that each row marks, one row after another, and where each row starts."""
    return np.nonzero(mask)[1].copy(), np.append(0, mask.sum(axis=1).cumsum())


@kernel
def _grow(
    term: int, linked: Mask, terms: Indices, of_draw: Indices, draws: Indices, of_term: Indices
) -> tuple[Indices, Vector]:
    gains, covered = of_term[1:] - of_term[:-1], np.zeros(len(of_draw) - 1, np.bool_)
    members, cover = np.empty(len(gains), np.intp), np.empty(len(gains))
    size = total = 0
    while gains[term] > 0:
        total += gains[term]
        members[size], cover[size] = term, total / len(covered)
        size += 1
        for draw in draws[of_term[term] : of_term[term + 1]]:
            if not covered[draw]:
                covered[draw] = True
                for other in terms[of_draw[draw] : of_draw[draw + 1]]:
                    gains[other] -= 1
        for other in range(len(gains)):
            gains[other] *= linked[term, other]
        term = int(gains.argmax())
    return members[:size], cover[:size]
