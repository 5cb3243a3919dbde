"""The distribution that the sampler draws from, and the probability of any one model under it.

    y = Z_S b + Z u + e,    b ~ N(0, tau s² I),    Z u ~ N(0, lam s² K),    e ~ N(0, s² I)

K is Z Z' scaled to a mean diagonal of 1 (Zhou, Carbonetto and Stephens 2013). After the rotation
the rows have weights w = 1 / (1 + lam d). With A the model's columns and c = A'Wy,

    2 log p(y | S, lam, tau) = sum(log w) - log|I + tau A'WA| - df log(rss)
    rss = y'Wy - c' (A'WA + I / tau)^-1 c

If s² is known, rss / s² takes the place of the last term.
"""

from typing import NamedTuple

import numpy as np

from pyvarsel.arrays import Indices, Mask, Matrix, Vector
from pyvarsel.compiled import kernel
from pyvarsel.linalg.cholesky import factor, solve

FLAT = 1e-8  # the prior precision of a kept term's coefficients


class Target(NamedTuple):
    Z: Matrix  # a rotated column in each row, and then y; y's last entry is what U does not span
    w: Matrix  # the rows' weights under each lam
    df: float
    variance: float  # s² if it is known, and otherwise 0
    starts: Indices  # of each term's columns
    owner: Indices  # each column's term
    wide: Indices  # the terms of several columns
    kept: Mask
    margins: Indices  # rows of a term and one that it requires
    jumps: Indices  # interactions that are offered together with their margins
    sizes: Vector  # the log prior of one model, by its number of terms; -inf past the limit
    room: int  # the most columns in a model
    lams: Matrix  # the values, and their log priors plus sum(log w) / 2
    taus: Matrix  # the values, and their log priors


@kernel
def columns_of(target: Target, held: Mask) -> Indices:
    return np.flatnonzero(held[target.owner])


@kernel
def precision(target: Target, column: int, tau: float) -> float:
    return FLAT if target.kept[target.owner[column]] else 1 / tau


@kernel
def gram(target: Target, columns: Indices, lam: int) -> Matrix:
    """The inner products under W of `columns` and, last, of y."""
    root = np.sqrt(target.w[lam])
    A = np.empty((len(columns) + 1, len(root)))
    for at in range(len(A)):
        row = target.Z[columns[at] if at < len(columns) else len(target.Z) - 1]
        for i in range(len(root)):
            A[at, i] = row[i] * root[i]
    return A @ A.T


@kernel
def log_determinant(L: Matrix) -> float:
    """That of the matrix which `factor` turned into `L`. It is infinite if that failed."""
    total = 0.0
    for j in range(len(L)):
        total -= 2 * np.log(L[j, j])
    return total


@kernel
def log_posterior(target: Target, columns: Indices, G: Matrix, lam: int, tau: int) -> float:
    """For the model with these `columns` and this `gram`, less the prior of its size."""
    k, total = len(columns), 0.0
    H, c = G[:k, :k].copy(), G[k, :k].copy()
    for at in range(k):
        prior = precision(target, columns[at], target.taus[0, tau])
        H[at, at] += prior
        total += np.log(prior)
    factor(H)
    rss = max(G[k, k] - solve(H, c), 1e-14 * G[k, k])
    misfit = rss / target.variance if target.variance else target.df * np.log(rss)
    total -= misfit + log_determinant(H)
    return total / 2 + target.lams[1, lam] + target.taus[1, tau]
