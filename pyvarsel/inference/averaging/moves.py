"""The sampler's moves. Each leaves the target distribution as it is."""

import numpy as np
from numpy.random import Generator

from pyvarsel.arrays import Mask, Vector
from pyvarsel.compiled import kernel
from pyvarsel.inference.averaging.factorisation import Factor, enter, leave
from pyvarsel.inference.averaging.target import (
    Target,
    columns_of,
    gram,
    log_determinant,
    log_posterior,
)
from pyvarsel.linalg.cholesky import factor, solve

OPENING = 0.3  # the share of moves that offer a new place, and do not vacate one


@kernel
def draw_variance(target: Target, F: Factor, rng: Generator) -> float:
    if target.variance:
        return target.variance
    return max(F.cross[-1], 1e-14 * F.start[1, -1]) / (2 * rng.standard_gamma(target.df / 2))


@kernel
def redraw_place(target: Target, F: Factor, tau: float, odds: Vector, rng: Generator) -> None:
    """Vacate a random term's place, or open a new one, and fill it with any term or with none.

    This is a Gibbs step, in which each outcome is weighed by its chance of offering the same place.
    """
    variance, size, free = draw_variance(target, F, rng), 0, 0
    chosen = int(np.intp(-1))  # a literal would have `leave` compiled twice
    for j in F.order[: F.counts[0]]:
        term = target.owner[j]
        if j == target.starts[term]:
            size += 1
            free += not target.kept[term]
            if not target.kept[term] and rng.random() * free < 1:
                chosen = term
    if rng.random() > OPENING:
        if chosen < 0 or _is_required(target, F.held, chosen):
            return
        leave(target, F, chosen)
        size, free = size - 1, free - 1
    prior = target.sizes[size + 1] - target.sizes[size]
    if prior == -np.inf:
        return
    empty = np.log((free + 1) * OPENING / (1 - OPENING)) - prior
    empty = _fill_odds(target, F, tau, variance, empty, odds)
    left = rng.random() * (empty + odds.sum()) - empty
    for j in range(len(odds) if left >= 0 else 0):
        left -= odds[j]
        if left < 0:
            enter(target, F, target.owner[j], tau)
            return


@kernel
def _fill_odds(
    target: Target, F: Factor, tau: float, variance: float, empty: float, odds: Vector
) -> float:
    """Put each term's Bayes factor at its first column, and return exp(`empty`) on that scale."""
    diagonal, cross, starts, least, at = F.diagonal, F.cross, target.starts, 1 / tau, 0
    for j in range(len(odds)):
        odds[j] = cross[j] * cross[j] / (2 * variance * max(diagonal[j], least))
    if F.counts[0] == target.room:
        odds[:] = -np.inf
    for term in target.wide:
        first, width = starts[term], starts[term + 1] - starts[term]
        odds[first : first + width] = -np.inf
        if not F.held[term] and F.counts[0] + width <= target.room:
            odds[first] = _log_bayes_factor(
                F.blocks[at:], cross[first : first + width], tau, variance
            )
            odds[first] += (
                np.log(tau * max(diagonal[first], least)) / 2
            )  # which is divided out below
        at += width * (width + 1) // 2
    for j in F.order[: F.counts[0]]:
        odds[j] = -np.inf
    for pair in range(len(target.margins)):
        if not F.held[target.margins[pair, 1]]:
            odds[starts[target.margins[pair, 0]]] = -np.inf
    top = max(empty, _largest(odds))
    for j in range(len(odds)):
        odds[j] = _exp(odds[j] - top) / np.sqrt(tau * max(diagonal[j], least))
    return np.exp(empty - top)


@kernel
def _log_bayes_factor(triangle: Vector, cross: Vector, tau: float, variance: float) -> float:
    L, at = np.empty((len(cross), len(cross))), 0
    for a in range(len(L)):
        for b in range(a + 1):
            L[a, b] = tau * triangle[at] + (a == b)
            at += 1
    factor(L)
    return (tau * solve(L, cross.copy()) / variance - log_determinant(L)) / 2


@kernel
def _largest(values: Vector) -> float:
    """Or 0 if that is more. Positive floats are ordered as their bits are, and those vectorise."""
    bits, top = values.view(np.int64), np.zeros(1, np.int64)
    largest = 0
    for j in range(len(bits)):
        largest = max(largest, bits[j])
    top[0] = largest
    return top.view(np.float64)[0]


@kernel
def _exp(x: float) -> float:
    """exp(x) to five digits, for x <= 0. Unlike the library's, it vectorises."""
    z = max(x, -64.0) / 512
    value = 1 + z * (1 + z * (1 / 2 + z * (1 / 6 + z * (1 / 24 + z * (1 / 120)))))
    for _ in range(9):
        value *= value
    return value * (x > -64)


@kernel
def _is_required(target: Target, held: Mask, term: int) -> bool:
    for pair in range(len(target.margins)):
        if target.margins[pair, 1] == term and held[target.margins[pair, 0]]:
            return True
    return False


@kernel
def redraw_variances(
    target: Target, held: Mask, lam: int, tau: int, rng: Generator
) -> tuple[int, int]:
    """Metropolis steps along the grids of lam and tau, and between a ridge term and none."""
    columns, lams, taus = columns_of(target, held), target.lams.shape[1], target.taus.shape[1]
    G = gram(target, columns, lam)
    present = log_posterior(target, columns, G, lam, tau)
    for turn in range(6):
        step = (1 + int(3 * rng.random())) * (1 if rng.random() < 0.5 else -1)
        new_lam, new_tau, asymmetry = lam, tau, 0.0
        if turn % 3 == 2:
            new_tau += step
        elif turn % 3 == 1 and lam > 0:
            new_lam = lam + step if lam + step > 0 else lams
        elif turn % 3 == 0 and lams > 1:
            new_lam = 0 if lam else 1 + int((lams - 1) * rng.random())
            asymmetry = np.log(lams - 1) * (-1 if lam else 1)
        if new_lam >= lams or not 0 <= new_tau < taus or (new_lam == lam and new_tau == tau):
            continue
        new_G = G if new_lam == lam else gram(target, columns, new_lam)
        offered = log_posterior(target, columns, new_G, new_lam, new_tau)
        if np.log(rng.random()) < offered - present + asymmetry:
            lam, tau, G, present = new_lam, new_tau, new_G, offered
    return lam, tau


@kernel
def jump(target: Target, held: Mask, lam: int, tau: int, rng: Generator) -> None:
    """Offer to toggle an interaction and a random half of its margins, by a Metropolis step.

    One place at a time, an interaction could not enter unless its margins paid on their own.
    """
    term, offered = target.jumps[int(len(target.jumps) * rng.random())], held.copy()
    offered[term] = not held[term]
    for pair in range(len(target.margins)):
        margin = target.margins[pair, 1]
        if target.margins[pair, 0] == term and not target.kept[margin] and rng.random() < 0.5:
            offered[margin] = not held[margin]
    for pair in range(len(target.margins)):
        if offered[target.margins[pair, 0]] and not offered[target.margins[pair, 1]]:
            return
    gain = _log_probability(target, offered, lam, tau) - _log_probability(target, held, lam, tau)
    if np.log(rng.random()) < gain:
        for each in range(len(held)):
            held[each] = offered[each]


@kernel
def _log_probability(target: Target, held: Mask, lam: int, tau: int) -> float:
    columns = columns_of(target, held)
    if len(columns) > target.room:
        return -np.inf
    G = gram(target, columns, lam)
    return log_posterior(target, columns, G, lam, tau) + target.sizes[np.count_nonzero(held)]
