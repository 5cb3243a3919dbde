"""The functions that a formula may call without defining them, with R's meaning."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import patsy

from pyvarsel.inputs.formula import from_r, transforms
from pyvarsel.inputs.tables.dates import holds_dates

APPLY = transforms.APPLY | from_r.APPLY
LEARN = transforms.LEARN | from_r.LEARN | {"ns": transforms.ns}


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
    return C(x, _Reference(ref))


class _Reference(NamedTuple):
    """Treatment contrasts, against the level that R would spell so: "4" may be the number 4."""

    text: str

    def code_without_intercept(self, levels: list[Any]) -> Any:
        level = next((x for x in levels if from_r.as_character(x) == self.text), self.text)
        return patsy.Treatment(level).code_without_intercept(levels)


def log(x: Any, base: float | None = None) -> Any:
    return np.log(x) if base is None else np.log(x) / np.log(base)


def _counted(x: Any) -> Any:
    """Truth values as 0 and 1, and dates in text as days, for arithmetic."""
    kind = getattr(getattr(x, "dtype", None), "kind", "")
    if kind == "O" and isinstance(x, pd.Series) and _is_text(x) and holds_dates(x):
        return pd.Series(transforms.floats(x), x.index)
    return x.astype(float) if kind == "b" else x


def _is_text(x: pd.Series) -> bool:
    return pd.api.types.infer_dtype(x) == "string"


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
    **transforms.LEARN,
    "factor": factor,
    "relevel": relevel,
}
# These have names that users give to things of their own, so they serve only as a last resort.
OTHERWISE: dict[str, Any] = {**LEARN, **from_r.ROW_WISE, **from_r.SUMMARIES, "as_factor": factor}
