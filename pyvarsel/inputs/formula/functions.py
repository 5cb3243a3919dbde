"""The functions that a formula may call without defining them, with R's meaning."""

from typing import Any, NamedTuple

import numpy as np
import patsy

from pyvarsel.inputs.formula.transforms import APPLY, LEARN


class Levels(NamedTuple):
    """Values to be taken as a factor."""

    data: Any
    contrast: Any
    levels: Any


def C(data: Any, contrast: Any = None, levels: Any = None) -> Levels:
    if not isinstance(data, Levels):
        return Levels(data, contrast, levels)
    contrast = data.contrast if contrast is None else contrast
    return Levels(data.data, contrast, data.levels if levels is None else levels)


def factor(x: Any, levels: Any = None) -> Levels:
    return C(x, levels=levels)


def relevel(x: Any, ref: str) -> Levels:
    if not isinstance(ref, str):
        raise ValueError("ref must be a level, in quotes")
    return C(x, patsy.Treatment(ref))


def log(x: Any, base: float | None = None) -> Any:
    return np.log(x) if base is None else np.log(x) / np.log(base)


def _counted(x: Any) -> Any:
    """Truth values as 0 and 1, for arithmetic."""
    return x.astype(float) if getattr(getattr(x, "dtype", None), "kind", "") == "b" else x


def c(*values: Any) -> list[Any]:
    return list(values)


SAME_IN_NUMPY = "log log2 log10 log1p exp expm1 sqrt abs sign floor sin cos tan tanh".split()  # noqa: SIM905

# Each of these treats a row the same whatever the other rows are.
ROW_WISE: dict[str, Any] = {
    **{name: getattr(np, name) for name in SAME_IN_NUMPY},
    **{function.__name__: function for function in (log, C, c, _counted)},
    **APPLY,
    "I": patsy.builtins.I,
    "ifelse": np.where,
    "pmin": np.minimum,
    "pmax": np.maximum,
}
CONTRASTS = ("ContrastMatrix", "Treatment", "Poly", "Sum", "Helmert", "Diff")
FUNCTIONS: dict[str, Any] = {
    **{name: getattr(patsy, name) for name in CONTRASTS},
    **ROW_WISE,
    **LEARN,
    "factor": factor,
    "relevel": relevel,
}
