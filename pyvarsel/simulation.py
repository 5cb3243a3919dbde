"""Data with a known true model, for judging selectors."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from pyvarsel import options
from pyvarsel.arrays import Matrix, Vector
from pyvarsel.errors import OptionError

Draw = tuple[Matrix, Vector, Vector]  # X, y and the true coefficients


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """One draw of a design. It unpacks as `data, truth`."""

    X: Matrix
    y: Vector
    coef: Vector

    @cached_property
    def data(self) -> pd.DataFrame:
        """The columns y, x0, x1, ..."""
        names = ["y", *(f"x{j}" for j in range(self.X.shape[1]))]
        return pd.DataFrame(np.column_stack([self.y, self.X]), columns=names)

    @property
    def truth(self) -> list[str]:
        """The true terms, as `Selection.selected` would list them."""
        return [f"x{j}" for j in np.flatnonzero(self.coef)]

    def __iter__(self) -> Iterator[Any]:
        return iter((self.data, self.truth))

    def __repr__(self) -> str:
        return f"<Simulation: {len(self.y)} rows, {len(self.coef)} columns, truth {self.truth}>"


def simulate(design: str, *, seed: int = 0, **settings: Any) -> Simulation:
    """Draw one data set from a named design.

    Parameters
    ----------
    design
        "I", "II", "note", "twenty", "ar", "normal", "t3", "skew", "outliers", "hetero", "rows",
        "rare", "null_skew", "planted", "logistic", "poisson" or "overdispersed".
        docs/simulation.md defines each.
    seed
        The same seed gives the same draw.
    **settings
        Those that the design has, among `n`, `p`, `rho`, `k` (the number of true columns) and
        `errors`. "planted" needs `X`, the real columns among which to plant a signal.

    Examples
    --------
    >>> data, truth = simulate("II", n=50, p=1000)
    >>> truth
    ['x0', 'x1', 'x2', 'x3']
    """
    draw = DESIGNS[options.one_of("design", design, DESIGNS)]
    known = list(inspect.signature(draw).parameters)[1:]
    for name, value in settings.items():
        if name not in known:
            raise OptionError(f"design {design!r} has no {name}; it has {', '.join(known)}")
        settings[name] = _CHECKS[name](name, value)
    return Simulation(*draw(np.random.default_rng(options.whole("seed", seed)), **settings))


def _thesis_i(
    rng: Generator, n: int = 50, p: int = 1000, rho: float = 0.5, errors: str = "normal"
) -> Draw:
    X = np.sqrt(rho) * rng.normal(size=(n, 1)) + np.sqrt(1 - rho) * rng.normal(size=(n, p))
    return _linear(X, _leading(p, [5, 5, 5]), ERRORS[errors](rng, X))


def _thesis_ii(
    rng: Generator, n: int = 50, p: int = 1000, rho: float = 0.5, errors: str = "normal"
) -> Draw:
    coef = _leading(p, [5, 5, 5, -15 * np.sqrt(rho)])
    common = rng.normal(size=n)
    X = np.sqrt(rho) * common[:, None] + np.sqrt(1 - rho) * rng.normal(size=(n, p))
    X[:, 3] = common
    return _linear(X, coef, ERRORS[errors](rng, X))


def _note(
    rng: Generator,
    n: int = 100,
    p: int = 100,
    k: int = 5,
    errors: str = "normal",
    signs: bool = False,
) -> Draw:
    X = rng.normal(size=(n, p))
    sizes = rng.uniform(1, 2, k) * (rng.choice([-1, 1], k) if signs else 1)
    return _linear(X, _leading(p, sizes), ERRORS[errors](rng, X))


def _ar(
    rng: Generator,
    n: int = 200,
    p: int = 2000,
    rho: float = 0.5,
    k: int = 8,
    errors: str = "normal",
) -> Draw:
    X = _autoregressive(rng, n, p, rho)
    return _linear(X, _scattered(rng, p, k, 0.4, 1), ERRORS[errors](rng, X))


def _rows(rng: Generator, n: int = 200, p: int = 2000, rho: float = 0.5, k: int = 8) -> Draw:
    X, y, coef = _ar(rng, n, p, rho, k)
    size = np.sqrt(2 / rng.chisquare(4, n))
    return X * size[:, None], y * size, coef


def _rare(rng: Generator, n: int = 200, p: int = 2000) -> Draw:
    X = np.hstack([rng.random((n, p // 2)) < 0.03, rng.normal(size=(n, p - p // 2))])
    X[:, 0] = rng.permutation(n) < 5
    return _linear(X, _leading(p, [8, *np.zeros(p // 2 - 1), 0.7]), rng.normal(size=n))


def _null_skew(rng: Generator, n: int = 100, p: int = 1000, rho: float = 0.5) -> Draw:
    return np.exp(_autoregressive(rng, n, p, rho)), rng.lognormal(size=n), np.zeros(p)


def _planted(rng: Generator, X: Matrix | None = None, k: int = 4) -> Draw:
    if X is None or X.ndim != 2 or not (X.std(axis=0) > 0).all():
        raise OptionError("design 'planted' needs X: a finite matrix with no constant column")
    coef = rng.permutation(_scattered(rng, X.shape[1], k, 1, 2))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    return _linear(X, coef, 0.5 * rng.standard_t(3, len(X)))


def _logistic(rng: Generator, n: int = 400, p: int = 2000, rho: float = 0.5, k: int = 5) -> Draw:
    X, coef = _autoregressive(rng, n, p, rho), _scattered(rng, p, k, 0.8, 1.5)
    return X, (X @ coef > rng.logistic(size=n)).astype(float), coef


def _poisson(
    rng: Generator, n: int = 300, p: int = 2000, rho: float = 0.5, k: int = 5, shape: float = 0
) -> Draw:
    X, coef = _autoregressive(rng, n, p, rho), _scattered(rng, p, k, 0.25, 0.5)
    frailty = rng.gamma(shape, 1 / shape, n) if shape else 1
    return X, rng.poisson(np.exp(1 + X @ coef) * frailty).astype(float), coef


def _linear(X: Matrix, coef: Vector, errors: Vector) -> Draw:
    return X, X @ coef + errors, coef


def _autoregressive(rng: Generator, n: int, p: int, rho: float) -> Matrix:
    """Standard normal columns with correlation rho^|i - j|."""
    columns = rng.normal(size=(p, n))
    for j in range(1, p):
        columns[j] = rho * columns[j - 1] + np.sqrt(1 - rho**2) * columns[j]
    return np.ascontiguousarray(columns.T)


def _leading(p: int, values: Any) -> Vector:
    """`p` coefficients that begin with `values`."""
    if len(values) > p:
        raise OptionError(f"p must be at least {len(values)} for this design; got {p}")
    return np.concatenate([values, np.zeros(p - len(values))])


def _scattered(rng: Generator, p: int, k: int, low: float, high: float) -> Vector:
    """`k` coefficients with random signs: the first column's, and the rest at random."""
    coef = _leading(p, rng.uniform(low, high, k) * rng.choice([-1, 1], k))
    rng.shuffle(coef[1:])
    return coef


ERRORS: dict[str, Callable[[Generator, Matrix], Vector]] = {
    "normal": lambda rng, X: rng.normal(size=len(X)),
    "uniform": lambda rng, X: rng.uniform(-1, 1, len(X)),
    "clipped_normal": lambda rng, X: rng.normal(size=len(X)).clip(-2, 2),
    "t3": lambda rng, X: rng.standard_t(3, len(X)),
    "skew": lambda rng, X: rng.lognormal(size=len(X)) - np.exp(0.5),
    "outliers": lambda rng, X: rng.normal(0, np.where(rng.random(len(X)) < 0.05, 10, 1)),
    "hetero": lambda rng, X: rng.normal(0, 0.7 * np.exp(0.7 * X[:, 0].clip(-3, 3))),
}

DESIGNS: dict[str, Callable[..., Draw]] = {
    "I": _thesis_i,
    "II": _thesis_ii,
    "note": _note,
    "twenty": partial(_note, k=20, signs=True),
    "ar": _ar,
    **{name: partial(_ar, errors=name) for name in ("normal", "t3", "skew", "outliers", "hetero")},
    "rows": _rows,
    "rare": _rare,
    "null_skew": _null_skew,
    "planted": _planted,
    "logistic": _logistic,
    "poisson": _poisson,
    "overdispersed": partial(_poisson, shape=2),
}

_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "n": partial(options.whole, low=1),
    "p": partial(options.whole, low=1),
    "k": options.whole,
    "rho": partial(options.number, high=1),
    "shape": options.number,
    "signs": options.flag,
    "errors": partial(options.one_of, choices=ERRORS),
    "X": lambda _, X: np.asarray(X, dtype=float),
}
