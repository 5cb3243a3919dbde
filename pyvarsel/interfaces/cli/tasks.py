"""What the command can do with a table."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

import pyvarsel
from pyvarsel import options
from pyvarsel.errors import InputError, SelectionWarning, warn
from pyvarsel.inputs.model_frame import ModelFrame
from pyvarsel.inputs.prepare import prepare
from pyvarsel.interfaces.cli.arguments import (
    ANALYSES,
    AVERAGE,
    GLM,
    METHODS,
    OF_ROWS,
    SHARED,
    Given,
    pick,
    refuse,
)
from pyvarsel.results.compare import side_by_side
from pyvarsel.results.plain_data import split_to_dict
from pyvarsel.results.selection import Selection
from pyvarsel.results.summary import split_summary


class Outcome(NamedTuple):
    """A result in each of its forms, made only when asked for."""

    report: Callable[[], str]
    data: Callable[[], dict[str, Any]]
    figure: Callable[[], Any] | None = None
    save: Callable[[Any], None] | None = None


def perform(table: Any, given: Given) -> Outcome:
    if given["analysis"] == "el_test":
        settings = pick(given, ANALYSES["el_test"])
        test = pyvarsel.el_test(given["formula"], table, drop=given["el_test"], **settings)
        return Outcome(test.__repr__, test.to_dict)
    if given["analysis"] == "treatment":
        settings, alpha = pick(given, ("treatment", *SHARED, "offset", "cluster")), _alpha(given)
        effect = pyvarsel.treatment_effect(given["formula"], table, **settings)
        return Outcome(partial(effect.summary, alpha), partial(effect.to_dict, alpha))
    frame = prepare(given["formula"], table, **pick(given, (*SHARED, *OF_ROWS)))
    if given["method"] == "average":
        avg = pyvarsel.model_average(frame, **pick(given, set(AVERAGE) - set(OF_ROWS)))
        return Outcome(avg.summary, avg.to_dict, lambda: avg.plot().figure, avg.save)
    if given["method"] == "all":
        return _every_method(frame, given)
    select = partial(_select, given["method"], given)
    if given["analysis"] == "stability":
        settings = pick(given, ("pairs", "threshold", "seed", "n_jobs"))
        stable = pyvarsel.stability(select, frame, **settings)
        return Outcome(stable.__repr__, stable.to_dict, lambda: stable.plot().figure)
    if given["analysis"] == "split_inference":
        settings = pick(given, ("splits", "seed", "n_jobs")) | {"alpha": _alpha(given)}
        tests = pyvarsel.split_inference(select, frame, **settings)
        return Outcome(partial(split_summary, tests), partial(split_to_dict, tests))
    fit = select(frame)
    return Outcome(partial(fit.summary, "trace" in given), fit.to_dict, fit.plot, fit.save)


def predictions(given: Given, read: Callable[..., Any]) -> str:
    """CSV with a line for each row of the table."""
    fit = pyvarsel.load(given["predict"])
    settings = pick(given, ("interval", "offset", "weights", "unseen"))
    values = fit.predict(read(narrow=True), alpha=_alpha(given), **settings)
    if fit.model.classes:  # with a prefix, so that no spreadsheet takes a label for a formula
        values = values.add_prefix("probability.")
    table = values if isinstance(values, pd.DataFrame) else values.to_frame("fit")
    return table.to_csv(index=False, na_rep="NA", lineterminator="\n")


def _alpha(given: Given) -> float:
    return round(1 - options.share("level", given.get("level", 0.95)), 15)


def _select(method: str, given: Given, frame: ModelFrame) -> Selection:
    function, own = METHODS[method]
    refuse(given, set(GLM if given["analysis"] else OF_ROWS) - set(own), f"--method {method}")
    settings = pick(given, set(own) - set(OF_ROWS))
    if method == "step" and settings.pop("criterion", "aic") == "bic":
        settings["k"] = math.log(frame.problem.n)
    return getattr(pyvarsel, function)(frame, **settings)


def _every_method(frame: ModelFrame, given: Given) -> Outcome:
    """Every method that can take this problem. What the first refuses is wrong for them all."""
    fits: dict[str, Selection] = {}
    for method in METHODS:
        try:
            fits[method] = _select(method, given, frame)
        except InputError as error:
            if not fits:
                raise
            warn(SelectionWarning(f"{method} was left out: {error}"))

    def text() -> str:
        summaries = [fit.summary(trace=True) for fit in fits.values() if "trace" in given]
        return "\n\n".join([*summaries, side_by_side(fits)])

    def figure() -> Any:
        from pyvarsel.results.plots import plot_comparison

        return plot_comparison(fits)

    return Outcome(text, lambda: {method: fit.to_dict() for method, fit in fits.items()}, figure)
