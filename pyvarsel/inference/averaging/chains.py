"""Two Markov chains from opposite starts, run until they agree."""

from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pyvarsel.arrays import Indices, Mask, Matrix, Vector
from pyvarsel.compiled import kernel
from pyvarsel.inference.averaging.factorisation import (
    Factor,
    coefficients,
    empty_factor,
    rebuild,
    reweigh,
)
from pyvarsel.inference.averaging.moves import draw_variance, jump, redraw_place, redraw_variances
from pyvarsel.inference.averaging.settings import AverageSettings
from pyvarsel.inference.averaging.target import Target
from pyvarsel.progress import progress

LOOKS = 4  # at the model, in each sweep


class Batch(NamedTuple):
    """What some sweeps saw. Each array but the first has a row for each sweep."""

    held: Mask  # the model at each look
    lam: Indices  # its place in the grid, where 0 is no ridge term
    variance: Vector
    mean: Matrix  # of the sparse coefficients, over the sweep
    drawn: Matrix  # one draw of them


@dataclass(frozen=True, eq=False)
class Sample:
    draws: Batch  # of both chains
    error: float  # the largest Monte Carlo standard error of a probability
    mixed: bool
    last: list[State]


class State(NamedTuple):
    held: Mask
    grid: Indices  # the places of lam and tau


class Chain:
    def __init__(self, target: Target, state: State, rng: Generator) -> None:
        self.target, self.state, self.rng = target, state, rng
        self.factor, self.batches = empty_factor(target, state.held), list[Batch]()

    def run(self, sweeps: int, size: float) -> Batch:
        """Each sweep is long enough to redraw the places of a model of `size` terms about once."""
        moves = 2 + round(0.4 * size)
        return Batch(*_run(self.target, self.factor, self.state.grid, sweeps, moves, self.rng))


def sample(
    target: Target, starts: list[State], settings: AverageSettings, rng: Generator
) -> Sample:
    """Run on while the probabilities are too rough. The first quarter of a chain warms it up."""
    chains = [Chain(target, state, rng) for state in starts]
    size, shares = max(float(np.sum(state.held & ~target.kept)) for state in starts), []
    for done in progress(count(1), "Averaging"):
        for chain in chains:
            chain.batches.append(chain.run(settings.batch, size))
        shares.append([chain.batches[-1].held.mean(axis=0) for chain in chains])
        if done in (1, 4, 16):  # the length of a sweep may follow the chain only finitely often
            size = np.mean(shares[-1], axis=0)[~target.kept].sum()
        warm = max(done // 4, 1)
        if done > settings.batches:
            error, gap = _roughness(np.array(shares[warm:]))
            mixed = gap <= settings.disagreement
            settled = error <= settings.error or done >= settings.enough_batches
            if (mixed and settled) or done >= settings.most_batches:
                break
    batches = [batch for chain in chains for batch in chain.batches[warm:]]
    draws = Batch(*map(np.concatenate, zip(*batches, strict=True)))
    return Sample(draws, error, mixed, starts)


def _roughness(shares: Matrix) -> tuple[float, float]:
    """From batches by chains by terms: the largest standard error, and gap between chains."""
    means, pooled = shares.mean(axis=0), shares.reshape(2 * len(shares), -1)
    gap = float(np.abs(means[0] - means[1]).max(initial=0))
    error = pooled.std(axis=0, ddof=1).max(initial=0) / np.sqrt(len(pooled))
    return float(error), gap


@kernel
def _run(
    target: Target, F: Factor, grid: Indices, sweeps: int, moves: int, rng: Generator
) -> tuple[Mask, Indices, Vector, Matrix, Matrix]:
    p, weighed = len(target.owner), -1
    held = np.zeros((sweeps * LOOKS, len(F.held)), np.bool_)
    lams, variances, odds = np.empty(sweeps, np.intp), np.empty(sweeps), np.empty(p)
    mean, drawn = np.zeros((sweeps, p)), np.zeros((sweeps, p))
    for sweep in range(sweeps):
        grid[0], grid[1] = redraw_variances(target, F.held, grid[0], grid[1], rng)
        for _ in range(min(2 * len(target.jumps), 10)):
            jump(target, F.held, grid[0], grid[1], rng)
        lams[sweep], tau = grid[0], target.taus[0, grid[1]]
        if weighed != grid[0]:
            reweigh(target, F, lams[sweep])
            weighed = grid[0]
        rebuild(target, F, tau)
        for look in range(LOOKS):
            for _ in range(moves):
                redraw_place(target, F, tau, odds, rng)
            for at, b in enumerate(coefficients(F, np.zeros(F.counts[0]))):
                mean[sweep, F.order[at]] += b / LOOKS
                held[sweep * LOOKS + look, target.owner[F.order[at]]] = True
        variances[sweep] = draw_variance(target, F, rng)
        noise = np.empty(F.counts[0])
        for at in range(len(noise)):
            noise[at] = rng.standard_normal() * np.sqrt(variances[sweep])
        for at, b in enumerate(coefficients(F, noise)):
            drawn[sweep, F.order[at]] = b
    return held, lams, variances, mean, drawn
