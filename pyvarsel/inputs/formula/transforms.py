"""Transforms that learn from the data of the fit, such as `poly`, `scale` and splines.

Each returns a `Learnt`: a plain function, and the constants with which it treats new rows as it
did the old. Those take the call's place in the fitted model, as by R's `makepredictcall`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import patsy

from pyvarsel.arrays import Matrix, Vector
from pyvarsel.inputs.tables.columns import as_numbers, read
from pyvarsel.options import whole

MAX_DEGREE = 25


class Learnt(NamedTuple):
    function: str  # in APPLY
    constants: dict[str, Any]
    inputs: int = 1  # the leading arguments that are data


def poly(x: Any, degree: int = 1, raw: bool = False) -> Learnt:
    """Orthonormal polynomials, by P[k + 1] = ((x - a[k]) P[k] - b[k - 1] P[k - 1]) / b[k]."""
    x, degree = _present(x), _degree(degree, 1)
    if raw:
        return Learnt("_poly", {"first": 1.0, "steps": [[0.0, 1.0, 0.0]] * degree})
    if degree >= len(np.unique(x)):
        raise ValueError("the degree must be less than the number of different values")
    first, steps = len(x) ** -0.5, []
    before, last, earlier = np.zeros(len(x)), np.full(len(x), first), 0.0
    for _ in range(degree):
        a = x @ last**2
        new = (x - a) * last - earlier * before
        b = float(np.linalg.norm(new))
        steps.append([a, b, earlier])
        before, last, earlier = last, new / b, b
    return Learnt("_poly", {"first": first, "steps": steps})


def _poly(x: Any, first: float, steps: list[list[float]]) -> Matrix:
    x = floats(x)
    columns = [np.zeros(len(x)), np.full(len(x), first)]
    for a, b, earlier in steps:
        columns.append(((x - a) * columns[-1] - earlier * columns[-2]) / b)
    return np.column_stack(columns[2:])


def scale(
    x: Any, center: Any = True, scale: Any = True, *, rescale: bool = True, ddof: int = 1
) -> Learnt:
    """R's `scale`, which divides by n - 1 where patsy's divides by n. Takes both sets of names."""
    x = _present(x)
    shift = x.mean(axis=0) if center is True else float(center)
    spread = np.sqrt(((x - shift) ** 2).sum(axis=0) / (len(x) - ddof))
    unit = 1.0 if not (scale and rescale) else spread if scale is True else scale
    return Learnt("_scale", {"shift": shift, "unit": unit})


def center(x: Any) -> Learnt:
    return scale(x, scale=False)


def standardize(x: Any, center: bool = True, rescale: bool = True, ddof: int = 0) -> Learnt:
    """patsy's, which measures the spread about the mean even if it does not centre."""
    constants = scale(x, rescale=rescale, ddof=ddof).constants
    return Learnt("_scale", constants | ({} if center else {"shift": 0.0}))


def _scale(x: Any, shift: Any, unit: Any) -> Any:
    x = x if np.ndim(x) == 2 else pd.Series(floats(x), getattr(x, "index", None))
    return (x - np.asarray(shift, dtype=float)) / np.asarray(unit, dtype=float)


def bs(
    x: Any,
    df: int | None = None,
    knots: Any = None,
    degree: int = 3,
    include_intercept: bool = False,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
    *,
    intercept: bool = False,
    Boundary_knots: Any = None,
) -> Learnt:
    """A B-spline basis, with patsy's or R's arguments and R's values, also beyond the bounds."""
    x, degree, skip = _present(x), _degree(degree, 0), int(not (include_intercept or intercept))
    if Boundary_knots is not None:
        lower_bound, upper_bound = sorted(Boundary_knots)
    inner = None if df is None else whole("df", df, degree + 1 - skip) - degree - 1 + skip
    inner = 0 if df is None and knots is None else inner
    inside = _within(x, lower_bound, upper_bound)
    low, *knots, high = _knots(x, inside, inner, knots, lower_bound, upper_bound)
    ends = [low] * degree, [high] * degree
    return Learnt(
        "_bs", {"knots": [*ends[0], low, *knots, high, *ends[1]], "degree": degree, "skip": skip}
    )


def _bs(x: Any, knots: list[float], degree: int, skip: int) -> Matrix:
    from scipy.interpolate import BSpline

    x, degree = floats(x), _degree(degree, 0)
    basis = BSpline.design_matrix(np.nan_to_num(x), knots, degree, extrapolate=True).toarray()
    return np.where(np.isnan(x)[:, None], np.nan, basis[:, skip:])


def ns(
    x: Any,
    df: int | None = None,
    knots: Any = None,
    intercept: bool = False,
    Boundary_knots: Any = None,
) -> Learnt:
    """Natural cubic splines: the combinations of B-splines that do not bend at the bounds."""
    x, skip = _present(x), int(not intercept)
    inner = None if df is None else whole("df", df, 2 - skip) - 2 + skip
    inner = 0 if df is None and knots is None else inner
    bounds = (None, None) if Boundary_knots is None else sorted(Boundary_knots)
    low, *knots, high = _knots(x, _within(x, *bounds), inner, knots, *bounds)
    if low in knots or high in knots:
        raise ValueError("a knot falls on a bound; give the knots, or a lower df")
    return Learnt("_ns", {"knots": [*[low] * 4, *knots, *[high] * 4], "skip": skip})


def _ns(x: Any, knots: list[float], skip: int) -> Matrix:
    from scipy.interpolate import BSpline

    x, splines = floats(x), BSpline(knots, np.eye(len(knots) - 4)[:, skip:], 3)
    inside = x.clip(knots[0], knots[-1])
    straight = np.linalg.qr(splines([knots[0], knots[-1]], nu=2).T, mode="complete").Q[:, 2:]
    return (splines(inside) + (x - inside)[:, None] * splines(inside, nu=1)) @ straight


def _cubic(name: str, cyclic: bool) -> Callable[..., Learnt]:
    """mgcv's cubic regression splines, which patsy evaluates once the knots are known."""

    def learn(
        x: Any,
        df: int | None = None,
        knots: Any = None,
        lower_bound: float | None = None,
        upper_bound: float | None = None,
        constraints: Any = None,
    ) -> Learnt:
        x, lost = floats(x), 0 if constraints is None else len(np.atleast_2d(constraints))
        inner = None if df is None else whole("df", df, 1) - 2 + lost + cyclic
        inside = _within(x, lower_bound, upper_bound)
        low, *knots, high = _knots(x, np.unique(inside), inner, knots, lower_bound, upper_bound)
        constants = {"knots": knots, "lower_bound": low, "upper_bound": high}
        return Learnt(name, constants | _constraints(constraints, APPLY[name](x, **constants)))

    return learn


def te(*bases: Any, constraints: Any = None) -> Learnt:
    return Learnt("_te", _constraints(constraints, patsy.te(*bases)), len(bases))


def _constraints(given: Any, basis: Any) -> dict[str, Any]:
    centred = isinstance(given, str) and given == "center"
    return {"constraints": np.asarray(basis).mean(axis=0) if centred else given}


def _knots(x: Vector, sample: Vector, inner: int | None, knots: Any, low: Any, high: Any) -> Vector:
    """The bounds around the given knots, or around `inner` quantiles of `sample`."""
    if knots is None:
        if inner is None or not 0 <= inner <= len(x):
            raise ValueError("give knots, or a df that the rows allow")
        knots = np.quantile(sample, np.linspace(0, 1, inner + 2)[1:-1])
    elif inner not in (None, np.size(knots)):
        raise ValueError(f"df asks for {inner} knots, but {np.size(knots)} were given")
    every = np.concatenate(
        [[_given(low, x.min())], np.sort(knots, axis=None), [_given(high, x.max())]]
    )
    if not ((np.diff(every) >= 0).all() and every[0] < every[-1]):
        raise ValueError("the bounds must differ, and the knots must lie between them")
    return every


def _within(x: Vector, low: Any, high: Any) -> Vector:
    return x[(x >= _given(low, -np.inf)) & (x <= _given(high, np.inf))]


def _given(value: Any, default: float) -> float:
    return default if value is None else float(value)


def _degree(degree: object, least: int) -> int:
    if (degree := whole("degree", degree, least)) > MAX_DEGREE:
        raise ValueError(f"the degree may be at most {MAX_DEGREE}")
    return degree


def floats(x: Any) -> Any:
    """A column or a basis as numbers. Dates become days."""
    if isinstance(x, pd.Series) and x.dtype.kind in "OMm" and x.dtype != "category":
        x = as_numbers(read(x, "the argument"), "the argument")
    x = np.asarray(x, dtype=float)
    return x[:, 0] if x.shape[1:] == (1,) else x


def _present(x: Any) -> Any:
    """The rows to learn from."""
    x = floats(x)
    return x[~np.isnan(x.reshape(len(x), -1)).any(axis=1)]


LEARN: dict[str, Callable[..., Learnt]] = {
    **{function.__name__: function for function in (poly, scale, center, standardize, bs, te)},
    "cr": _cubic("_cr", cyclic=False),
    "cc": _cubic("_cc", cyclic=True),
}
APPLY: dict[str, Callable[..., Any]] = {
    **{function.__name__: function for function in (_poly, _scale, _bs, _ns)},
    **{f"_{name}": getattr(patsy, name) for name in ("cr", "cc", "te")},
}
