"""The R functions that a formula may call, with R's meaning."""

from typing import Any

import numpy as np
import patsy
from patsy.builtins import C, Treatment

from pyvarsel.arrays import Matrix, Vector
from pyvarsel.options import whole

MAX_DEGREE = 25


class _Learner:
    """patsy's protocol for a transform that must treat new data as it did the old."""

    def memorize_finish(self) -> None:
        """All the data comes in one chunk."""


class Poly(_Learner):
    """Orthonormal polynomials, by P[k + 1] = ((x - a[k]) P[k] - b[k - 1] P[k - 1]) / b[k]."""

    def memorize_chunk(self, x: Any, degree: int = 1, raw: bool = False) -> None:
        x, self.degree = np.asarray(x, dtype=float), whole("degree", degree, 1)
        if self.degree > MAX_DEGREE:
            raise ValueError(f"the degree may be at most {MAX_DEGREE}")
        if raw:
            return
        if self.degree >= len(np.unique(x)):
            raise ValueError("the degree must be less than the number of different values")
        self.first, self.steps = len(x) ** -0.5, []
        before, last, b = np.zeros(len(x)), np.full(len(x), self.first), 0.0
        for _ in range(self.degree):
            a = x @ last**2
            new = (x - a) * last - b * before
            b = float(np.linalg.norm(new))
            before, last = last, new / b
            self.steps.append((a, b))

    def transform(self, x: Any, degree: int = 1, raw: bool = False) -> Matrix:
        x = np.asarray(x, dtype=float)
        if raw:
            return x[:, None] ** np.arange(1, self.degree + 1)
        columns, earlier = [np.zeros(len(x)), np.full(len(x), self.first)], 0.0
        for a, b in self.steps:
            columns.append(((x - a) * columns[-1] - earlier * columns[-2]) / b)
            earlier = b
        return np.column_stack(columns[2:])


class Scale(_Learner):
    """R's `scale`, which divides by n - 1 where patsy's divides by n. Takes both sets of names."""

    def memorize_chunk(
        self, x: Any, center: Any = True, scale: Any = True, *, rescale: bool = True, ddof: int = 1
    ) -> None:
        x = np.asarray(x, dtype=float)
        self.shift = x.mean(axis=0) if center is True else float(center)
        spread = np.sqrt(((x - self.shift) ** 2).sum(axis=0) / (len(x) - ddof))
        self.unit = 1.0 if not (scale and rescale) else spread if scale is True else scale

    def transform(self, x: Any, *_: Any, **__: Any) -> Vector:
        return (np.asarray(x, dtype=float) - self.shift) / self.unit


def log(x: Any, base: float | None = None) -> Any:
    return np.log(x) if base is None else np.log(x) / np.log(base)


def factor(x: Any, levels: Any = None) -> Any:
    return C(x, levels=levels)


def relevel(x: Any, ref: str) -> Any:
    if not isinstance(ref, str):
        raise ValueError("ref must be a level, in quotes")
    return C(x, Treatment(ref))


def _counted(x: Any) -> Any:
    """Truth values as 0 and 1, for arithmetic."""
    return x.astype(float) if getattr(getattr(x, "dtype", None), "kind", "") == "b" else x


def c(*values: Any) -> list[Any]:
    return list(values)


SAME_IN_NUMPY = "log log2 log10 log1p exp expm1 sqrt abs sign floor sin cos tan tanh".split()  # noqa: SIM905

FUNCTIONS: dict[str, Any] = {
    **{name: getattr(patsy.builtins, name) for name in patsy.builtins.__all__ if name != "Q"},
    **{name: getattr(np, name) for name in SAME_IN_NUMPY},
    **{function.__name__: function for function in (log, factor, relevel, c, _counted)},
    "poly": patsy.stateful_transform(Poly),
    "scale": patsy.stateful_transform(Scale),
    "ifelse": np.where,
    "pmin": np.minimum,
    "pmax": np.maximum,
}
