"""What the summary of a selection says."""

import math

import pandas as pd

from pyvarsel.inputs.syntax import listing
from pyvarsel.results import report, text
from pyvarsel.results.record import Record
from pyvarsel.results.report import Block, Report
from pyvarsel.results.text import cell

CAVEAT = (
    "Standard errors, p-values and intervals ignore the selection, so they overstate the "
    "evidence. split_inference gives ones that allow for it."
)
ADJUSTED = (
    "p.adjusted is the chance that noise, picked from as many candidates, has the evidence that "
    "chose the term. Standard errors and intervals ignore the selection; split_inference does not."
)
PENALISED = (
    "The coefficients are penalised and have no standard errors. split_inference gives p-values "
    "and intervals that allow for the selection."
)
PATH_ROWS = 12
RUNNERS_UP = 10


def summary(fit: Record, trace: bool) -> Report:
    chosen = ", ".join(fit.selected) or "nothing"
    return report.report(
        report.lines(headline(fit), f"Selected: {chosen}", f"Formula:  {fit.formula}"),
        report.table(_coefficients(fit), "Coefficients") if fit.model.labels else None,
        report.lines(_measures(fit)),
        _rivals(fit),
        _path(fit, trace) if len(fit.path) and (trace or not fit.support) else None,
        report.notes(_notes(fit)),
    )


def brief_html(fit: Record) -> str:
    table = report.table(_coefficients(fit), f"{headline(fit)}: {fit.formula}")
    return report.report(table, _rivals(fit), report.lines(_measures(fit), *_notes(fit))).markup


def split_summary(tests: pd.DataFrame) -> str:
    """The table of `split_inference`: the terms with a p-value below 1, and some runners-up."""
    chosen = tests[tests["frequency"] > 0]
    ranked = chosen.sort_values(["pvalue", "frequency"], ascending=[True, False])
    shown = ranked.head((ranked["pvalue"] < 1).sum() + RUNNERS_UP)
    notes = [
        f"The p-values allow for the selection and for all {len(tests):,} terms, and the intervals "
        f"hold together with probability {1 - tests.attrs['alpha']:g}.",
        *(["Terms that are not shown have p-value 1."] if len(shown) < len(tests) else []),
        *tests.attrs["notes"],
    ]
    nothing = report.lines("No split chose any term.")
    table = report.table(shown.reset_index()) if len(shown) else nothing
    return report.report(table, report.notes(notes))


def headline(fit: Record) -> str:
    family = "" if fit.model.family.is_linear else f" ({fit.family})"
    terms = f"{len(fit.selected)} of {fit.n_candidates:,} term{'s' * (fit.n_candidates != 1)}"
    return f"{fit.method}{family}, {terms}, {fit.nobs:,} rows"


def caveat(fit: Record) -> str:
    return PENALISED if fit.model.penalised else ADJUSTED if fit.support else CAVEAT


def _notes(fit: Record) -> list[str]:
    return [*fit.notes, caveat(fit)]


def _coefficients(fit: Record) -> pd.DataFrame:
    table = fit.table()
    if fit.model.penalised:
        return table
    table, shown = (
        (table.drop(columns="p.value"), "p.adjusted") if fit.support else (table, "p.value")
    )
    table["statistic"] = table["statistic"].round(2)
    table[shown] = [float(f"{p:.2g}") for p in table[shown]]
    return table.rename(columns={"statistic": "z" if fit.model.df == math.inf else "t"})


def _rivals(fit: Record) -> Block | None:
    listed = [
        f"  {term}: {listing(others, spell=str)}" for term, others in fit.rivals.items() if others
    ]
    return (
        report.lines("Rivals, which would fit nearly as well in a term's place", *listed)
        if listed
        else None
    )


def _measures(fit: Record) -> str:
    value = {name: cell(number) or "undefined" for name, number in fit.source.statistics.items()}
    freedom = f"on {value['df.residual']} degrees of freedom"
    if "nevent" in value:
        gain = cell(fit.source.statistics["null.deviance"] - fit.source.statistics["deviance"])
        return (
            f"{value['nevent']} events; log likelihood {value['logLik']}; likelihood ratio {gain}"
        )
    if not fit.model.family.is_linear:
        return f"Deviance {value['deviance']} {freedom}; null deviance {value['null.deviance']}"
    return (
        f"R-squared {value['r.squared']}, adjusted {value['adj.r.squared']}; "
        f"residual standard error {value['sigma']} {freedom}"
    )


def _path(fit: Record, whole: bool) -> Block:
    """The path under its title; of a long one, the last steps that led to the model."""
    if whole and "trace" in fit.details:
        return report.verbatim(fit.details["trace"])
    path, title = fit.path, "Path"
    if "lambda" in path:
        title = f"Path to lambda = {cell(fit.details['lambda'])}"
    if "lambda" in path and not whole:
        path = path[path["lambda"] >= min(fit.details["lambda"], path["lambda"].max())]
        moved = (path["entered"] != "") | (path["left"] != "")
        path = path[moved | (path.index == path.index[-1])]
    if not whole and len(path := path.tail(PATH_ROWS)) < len(fit.path):
        title += f" ({len(path)} of {len(fit.path)} steps)"
    moves = {
        name: [text.shorten(cell(names), 36) for names in path[name]]
        for name in ("entered", "left")
        if name in path and not whole
    }
    return report.table(path.assign(**moves), title)
