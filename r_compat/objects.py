"""Results as R objects, through rpy2."""

from typing import Any

import numpy as np

from pyvarsel.errors import OptionError
from pyvarsel.interfaces import r as bridge
from pyvarsel.results.selection import Selection
from pyvarsel.results.treatment import TreatmentEffect
from pyvarsel.results.variation import ExplainedVariation
from r_compat.rscript import RError


def to_r(fit: Selection | ExplainedVariation | TreatmentEffect) -> Any:
    """The result as a named R list with the keys of `to_dict()`.

    Tables are data frames, `coef` is a named vector, `formula` is an R formula, and positions
    count from 1. Coefficients keep their Python labels.

    Returns
    -------
    rpy2.robjects.ListVector
    """
    if not isinstance(fit, Selection | ExplainedVariation | TreatmentEffect):
        raise OptionError(
            "to_r takes a selection, an explained variation or a treatment effect; "
            f"got {type(fit).__name__}"
        )
    ro = _robjects()
    stored = bridge.stored(fit) if isinstance(fit, Selection) else fit.to_dict()
    if isinstance(fit, Selection) and not isinstance(fit.refit.Z, np.ndarray):
        del stored["refit"]["x"]  # a large factor's columns are sparse, and may not fit if dense
    if isinstance(fit, TreatmentEffect):
        stored["tidy"] = fit.tidy()
    values = bridge.for_r(stored)
    with ro.default_converter.context():
        if "formula" in values:
            values["formula"] = ro.Formula(values["formula"], ro.globalenv)
        return _convert(ro, values)


def _robjects() -> Any:
    try:
        from rpy2 import robjects
    except ModuleNotFoundError as error:
        raise RError("to_r needs rpy2: install R, then run `pip install rpy2`.") from error
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise RError(
            f"rpy2 cannot start R: {error}\nInstall R and put it on the PATH. If it comes from "
            "conda, set LD_LIBRARY_PATH to its environment's lib folder before starting Python."
        ) from error
    return robjects


def _convert(ro: Any, value: Any) -> Any:
    if isinstance(value, dict):
        items = {key: _convert(ro, item) for key, item in value.items()}
        if "@table" in items:
            return ro.baseenv["list2DF"](items["@table"])
        if "@names" in items:
            return ro.baseenv["names<-"](items["@values"], items["@names"])
        return ro.ListVector(items)
    if not isinstance(value, np.ndarray | str | int | float):
        return ro.NULL if value is None else value
    array = np.asarray(value)
    kinds = {"U": ro.StrVector, "b": ro.BoolVector, "i": ro.IntVector, "f": ro.FloatVector}
    cells = [ro.NA_Real if x != x else x for x in array.ravel("F").tolist()]
    vector = kinds[array.dtype.kind](cells)
    return ro.baseenv["matrix"](vector, *array.shape) if array.ndim == 2 else vector
