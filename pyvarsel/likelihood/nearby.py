"""The profile under a hypothesis near the full fit, at O(n k) a step in place of O(n k²).

Let the coefficients b be measured from the full fit, in a basis where its information is I. Near
there the second derivatives of the solver's L hardly change:

    L_ll = -A,    L_lb = -I,    L_bb = 0,    with A the sum of the rows' squared scores

so one A serves every step of every hypothesis, and both levels move at once. Where that is too
rough the steps do not shrink, and the answer is left to Newton's method.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyvarsel.arrays import Mask, Matrix, Vector
from pyvarsel.likelihood.solver import dual
from pyvarsel.linalg.newton import Fit
from pyvarsel.linalg.qr import QR
from pyvarsel.matrices.thin import inner
from pyvarsel.responses.base import Response
from pyvarsel.threads import interruptible

MEMORY = 5  # of Anderson's acceleration
STEPS = 40


class Saddle(NamedTuple):
    statistic: float
    coef: Vector
    slope: Vector  # as `solver.minimise` leaves it
    deviance: float  # of the ordinary fit under the same hypothesis


class Nearby:
    """About the `fit` of `Z`, with the extra row's multiple `a`."""

    def __init__(self, Z: Matrix, response: Response, fit: Fit, a: float) -> None:
        self.response, self.fit, self.a = response, fit, a
        residuals, weights = response.working(fit.eta)
        qr = QR(Z, weights)
        self.X, self.root = qr.orthonormal.T / np.sqrt(weights), qr.covariance_root()
        self.X = np.ascontiguousarray(self.X)
        scores = self.X * (weights * residuals)
        self.A = scores @ scores.T
        values, vectors = interruptible(np.linalg.eigh)(self.A)
        self.unit, self.silent = values.mean() ** 0.5, vectors[:, values < 1e-8 * values[-1]]
        self.last = np.zeros(0, bool), np.zeros(0), np.zeros(0)

    def saddle(self, tested: Mask, values: Vector) -> Saddle | None:
        """With the `tested` coefficients at their `values`."""
        T, R = np.linalg.qr(self.root[tested].T)
        if np.abs(T.T @ self.silent).max(initial=0) > 1e-6:
            return None  # equations without a variance bear on the hypothesis
        away = np.linalg.solve(R.T, (values - self.fit.coef)[tested])
        X, A, unit, response, (k, n) = self.X, self.A, self.unit, self.response, self.X.shape
        pull = np.linalg.solve(T.T @ A @ T, T.T)
        t, slope, curve, value = np.empty(n + 1), np.empty(n + 1), np.empty(n + 1), 0.0

        def step(both: Vector) -> Vector:
            """In lam and b, which are scaled to be free of the response's unit."""
            nonlocal value
            u, move = both[:k] @ X, both[k:] @ X
            residuals, weights = response.working(self.fit.eta + move * unit)
            u *= weights / unit
            t[:n] = u * residuals
            t[n] = -self.a * t[:n].mean()
            value = 2 * dual(t, False, slope, curve)
            c = slope[:n] - self.a / n * slope[n]
            in_lam, in_b = inner(np.array([c * weights * residuals, c * u]), X)
            lam = T @ (pull @ (in_lam + A @ in_b)) - in_b
            return np.concatenate([lam * unit, (in_lam - A @ lam) / unit])

        lam = -pull.T @ away  # to first order
        first = np.concatenate([lam * unit, -A @ lam / unit])
        # The search for a bound tries close values, so the last one's correction carries over.
        before, then, correction = self.last
        again = len(away) == 1 and np.array_equal(before, tested) and then[0]
        guess = first + correction * (away[0] / then[0]) ** 2 if again else first
        if (both := _settled(step, guess)) is None or t.min() < 1 / (n + 1) - 1:
            return None
        self.last = tested, away, both - first
        if (deviance := self._deviance(T, away)) is None:
            return None
        coef = np.where(tested, values, self.fit.coef + self.root @ both[k:] * unit)
        return Saddle(max(value, 0.0), coef, slope, deviance)

    def _deviance(self, T: Matrix, away: Vector) -> float | None:
        """The least, given that T' b is `away`."""
        if self.response.is_linear:
            return self.fit.deviance + float(away @ away)

        def eta(b: Vector) -> Vector:
            return self.fit.eta + self.unit * b @ self.X

        def step(b: Vector) -> Vector:
            score = self.X @ (self.response.weights * self.response.residuals(eta(b)))
            return (score - T @ (score @ T)) / self.unit

        b = _settled(step, T @ away / self.unit)
        return None if b is None else self.response.deviance(eta(b))


@np.errstate(all="ignore")
def _settled(step: Callable[[Vector], Vector], x: Vector) -> Vector | None:
    """Where `step` vanishes, by Anderson's acceleration. None unless it shrinks all the while."""
    steps, ends, limit = list[Vector](), list[Vector](), 1 + x @ x
    for count in range(STEPS):
        change = step(x)
        if (size := change @ change) < 1e-12:
            return x
        if not size < limit * 0.6 ** (count - 2):
            break
        steps, ends = [*steps[-MEMORY:], change], [*ends[-MEMORY:], x + change]
        D = np.array(steps)
        G = D @ D.T
        shares = np.linalg.solve(G + np.diag(1e-10 * G.diagonal()), np.ones(len(G)))
        x = shares @ ends / shares.sum()
    return None
