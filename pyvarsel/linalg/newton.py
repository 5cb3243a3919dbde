"""Maximum likelihood by Newton's method, for a likelihood that depends on a linear predictor."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pyvarsel.arrays import Mask, Vector
from pyvarsel.linalg.qr import QR

# Under the logit and log links, a Newton step that moves no linear predictor by more than m
# lowers the deviance if exp(m) - m - 1 < m^2. Only longer steps need to be checked.
SAFE_MOVE = 1.75
STRIDE = 4  # under separation this many steps at once halve the iterations
FAR = 20  # a linear predictor past this gives its row no weight


@dataclass(frozen=True)
class Fit:
    """If `separated`, `deviance` is the limit, and `coef` and `eta` are on the way there."""

    coef: Vector  # zero where aliased
    aliased: Mask  # the columns that earlier ones already span, as in R's lm
    eta: Vector  # the linear predictor, with the offset
    deviance: float  # the weighted RSS for the Gaussian family
    converged: bool = True
    separated: bool = False  # the likelihood has no finite maximum

    @property
    def rank(self) -> int:
        return len(self.aliased) - int(np.count_nonzero(self.aliased))


class Likelihood(Protocol):
    def loss(self, eta: Vector) -> float: ...
    def deviance(self, eta: Vector) -> float: ...
    def observed(self, eta: Vector) -> tuple[Vector, Vector]: ...
    def separated_by(self, linear: Vector) -> bool: ...


def newton(
    model: Likelihood, qr: QR, weights: Vector, offset: Vector, start: Vector, tiny: float
) -> Fit:
    """Iterate from the linear predictor `start`. A fall in deviance of `tiny` is none."""
    X, loss = qr.X, model.loss

    def direction(eta: Vector, outside: Vector | float = 0.0) -> tuple[Vector, Vector]:
        """Newton's step and the working weights. `outside` is the part of eta yet to be fitted."""
        residual, information = model.observed(eta)
        return qr.regress(outside + residual, information), information

    coef = direction(start, start - offset)[0]
    linear = X @ coef
    # From a poor start the first fit can overshoot by far.
    while np.abs(linear).max() > FAR and not loss(linear + offset) < loss(linear / 2 + offset):
        coef, linear = coef / 2, linear / 2

    converged = separated = False
    for _ in range(100):
        eta = linear + offset
        if model.separated_by(linear):
            return Fit(qr.restore(coef), qr.aliased, eta, 0.0, separated=True)
        step, information = direction(eta)
        move = X @ step
        row = np.abs(move).argmax()
        longest = abs(move[row])
        # Rows that run on towards a mean of 0 or 1, with nothing left to gain.
        if longest > 0.1 and information[row] < 1e4 * tiny * weights[row]:
            separated = bool(information @ move**2 < tiny * weights.mean())
        # Each step takes such rows only one unit further, so a longer one is tried.
        running = longest > 0.9 and information[row] < 0.01 * weights[row] and not separated
        if running and loss(eta + STRIDE * move) < min(loss(eta + move), loss(eta)):
            step, move = STRIDE * step, STRIDE * move
        elif longest > SAFE_MOVE:
            shrink, before = 1.0, loss(eta)
            while shrink * longest > SAFE_MOVE and not loss(eta + shrink * move) <= before:
                shrink /= 2
            step, move = shrink * step, shrink * move
        coef, linear = coef + step, linear + move
        if converged := separated or bool(longest < 1e-5):
            break
    eta = linear + offset
    return Fit(qr.restore(coef), qr.aliased, eta, model.deviance(eta), converged, separated)
