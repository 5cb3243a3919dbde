"""Newton's method on both levels of the empirical likelihood.

    min over b  of  max over lam  of  L = sum_{i=1..n+1} f(t_i)

    t_i = (lam' q_i) r_i        r_i = y_i - mean(eta_i + x_i' b)        t_{n+1} = -a mean(t)

`f(t)` is log(1 + t), continued below 1 / (n + 1) by Owen's parabola. Plain likelihood has
a = 0, and Euclidean likelihood has the parabola at 1 throughout. The q_i and x_i are the
columns of `Q` and `X`, so that sums over the data run along memory.
"""

import math

import numpy as np

from pyvarsel.arrays import Matrix, Vector
from pyvarsel.compiled import heed_interrupt, kernel
from pyvarsel.linalg.cholesky import factor, solve
from pyvarsel.responses.links import inverse_link

CONVERGED, OUTSIDE, ASTRAY, ENOUGH, STALLED, EXHAUSTED = range(6)


@kernel
def _combine(A: Matrix, x: Vector) -> Vector:
    """A' x"""
    out = np.empty(A.shape[1])
    for i in range(A.shape[1]):
        out[i] = 0.0
    for j in range(A.shape[0]):
        for i in range(A.shape[1]):
            out[i] += x[j] * A[j, i]
    return out


@kernel
def _sums(A: Matrix, u: Vector, v: Vector) -> Vector:
    """A (u * v)"""
    out = np.empty(A.shape[0])
    for j in range(A.shape[0]):
        total = 0.0
        for i in range(A.shape[1]):
            total += A[j, i] * u[i] * v[i]
        out[j] = total
    return out


@kernel
def _cross(A: Matrix, w: Vector, B: Matrix, s: Vector, e: float, t: Vector) -> Matrix:
    """A diag(w) B' + e s t'"""
    scaled, out = np.empty(A.shape), np.empty((len(A), len(B)))
    for j in range(A.shape[0]):
        for i in range(A.shape[1]):
            scaled[j, i] = A[j, i] * w[i]
    np.dot(scaled, B.T, out)
    if A.size * len(B) > 10**8:
        heed_interrupt()
    for j in range(len(A)):
        for h in range(len(B)):
            out[j, h] += e * s[j] * t[h]
    return out


@kernel
def dual(t: Vector, euclidean: bool, slope: Vector, curve: Vector) -> float:
    """sum f(t_i), leaving f' in `slope` and -f'' in `curve`."""
    knot = 1.0 if euclidean else 1.0 / len(t)
    total, product = 0.0, 1.0
    for i in range(len(t)):
        z = 1 + t[i]
        if euclidean or z < knot:
            past = z / knot - 1
            total += past - past * past / 2
            z, slope[i], curve[i] = knot, (1 - past) / knot, 1 / (knot * knot)
        else:
            slope[i] = 1 / z
            curve[i] = slope[i] * slope[i]
        product *= z  # one logarithm serves many rows
        if not 1e-100 < product < 1e100:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


@kernel
def minimise(
    Q: Matrix,
    X: Matrix,
    y: Vector,
    eta: Vector,
    link: int,
    a: float,
    euclidean: bool,
    reach: float,
    tolerance: float,
    enough: float,
    b: Vector,
    slope: Vector,
) -> tuple[float, int, bool]:
    """Descend from `b` to a minimum of 2 max L, while the residuals stay within `reach`.

    Above `enough`, it stops where the profile is not convex and all but level: there minima are
    many, and hundreds of steps would gain a few percent.

    Returns the value, a status, and whether the start lay on a ridge. Leaves the minimiser in
    `b`, and in `slope` the n + 1 values of f', to which the probabilities are proportional.
    """
    (m, n), k = Q.shape, len(X)
    r, v, bend, ones = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    c, w, t, curve = np.empty(n), np.empty(n), np.empty(n + 1), np.empty(n + 1)
    lam, held, move = np.empty(m), np.empty(m), np.empty(m)
    trial, step, drift = np.empty(k), np.empty(k), np.empty((k, m))
    for j in range(k):
        step[j] = 0.0
    for j in range(m):
        held[j] = move[j] = 0.0
    best, length, gain, ridge, first = math.inf, 1.0, 0.0, False, 0.0

    for _ in range(500):
        for j in range(k):
            trial[j] = b[j] + length * step[j]
        fit = _combine(X, trial)
        for i in range(n):
            mu, v[i], bend[i] = inverse_link(link, eta[i] + fit[i])
            r[i], ones[i] = y[i] - mu, 1.0
        total = _sums(Q, r, ones)

        # The inner level climbs in lam, from where the last Hessian expects its maximum.
        # If that is worse than lam = 0, whose value is 0, the line search falls back towards 0.
        for j in range(m):
            lam[j] = held[j] + length * move[j]
        value, rise, status = 0.0, math.inf, EXHAUSTED
        ascent, A, u, e = np.empty(m), drift, fit, 0.0
        for j in range(m):
            ascent[j] = lam[j]
        for _ in range(300):
            u = _combine(Q, lam)
            t[n] = 0.0
            for i in range(n):
                t[i] = u[i] * r[i]
                t[n] -= a / n * t[i]
            reached = dual(t, euclidean, slope, curve)
            if rise > 0.01 and not reached >= value:  # shorter steps always rise
                for j in range(m):
                    ascent[j] *= 0.5 if rise < math.inf else 1.0
                    lam[j] -= ascent[j]
                continue
            value, e = reached, curve[n] * (a / n) ** 2
            for i in range(n):
                c[i] = slope[i] - a / n * slope[n]
                w[i] = curve[i] * r[i] * r[i]
            if rise < tolerance or value > best + 1e-9:
                status = CONVERGED
                break
            A = _cross(Q, w, Q, total, e, total)
            factor(A)
            ascent = _sums(Q, c, r)
            rise = solve(A, ascent)
            for j in range(m):
                lam[j] += ascent[j]

        if a == 0 and not euclidean:  # outside the hull, lam runs away and some mass is lost
            mass = 0.0
            for i in range(n):
                mass += slope[i]
            if not abs(mass - n) < 0.1:
                status = OUTSIDE
        if status != CONVERGED or value > best - 1e-4 * length * gain:
            if best == math.inf:
                return (math.inf if status == OUTSIDE else 2 * value), status, ridge
            if length < 1e-9:
                return 2 * best, STALLED, ridge
            length *= 0.3
            continue
        best = value
        for j in range(k):
            b[j] = trial[j]
        if k == 0:
            return 2 * best, CONVERGED, ridge

        # The outer level. With A = -L_ll, the Hessian of the profile is L_bb + L_bl A^-1 L_lb.
        pull = _sums(X, u, v)
        for i in range(n):
            w[i] = v[i] * (curve[i] * t[i] - c[i])
        mixed = _cross(X, w, Q, pull, e, total)
        for i in range(n):
            w[i] = u[i] * v[i] * (curve[i] * u[i] * v[i] + c[i] * bend[i])
            c[i] *= v[i]
        concave = _cross(X, w, X, pull, e, pull)
        for j in range(k):
            for h in range(m):
                drift[j, h] = mixed[j, h]
            solve(A, drift[j])
            if m > 500:
                heed_interrupt()
        H, share = np.empty((k, k)), 1.0
        while True:  # where the profile is not convex, lean towards Gauss-Newton
            np.dot(mixed, drift.T, H)
            for j in range(k):
                for h in range(k):
                    H[j, h] -= share * concave[j, h]
            if m > 500:
                heed_interrupt()
            if factor(H) or share == 0:
                break
            share = share * 0.7 if share > 0.1 else 0.0
        ridge = ridge or (share < 1 and first == 0)
        step = _sums(X, u, c)
        gain = solve(H, step)
        if gain < tolerance * (1 + best):
            return 2 * best, CONVERGED, ridge
        if 2 * best > enough and share < 1 and gain < 0.03 * best:
            return 2 * best, ENOUGH, ridge

        # A step as long as the residuals could leap over the nearest valley.
        fit, moved, size = _combine(X, step), 0.0, 0.0
        for i in range(n):
            moved += (v[i] * fit[i]) ** 2
            size += r[i] * r[i]
        first = first or size
        if size > reach**2 * first:
            return 2 * best, ASTRAY, ridge
        # Where the profile is not convex the step is too timid, so its length may grow.
        length = min(1.0 if share == 1 else max(1.0, 2 * length), 0.5 * math.sqrt(size / moved))
        move = _combine(drift, step)
        for j in range(m):
            held[j] = lam[j]
    return 2 * best, EXHAUSTED, ridge
