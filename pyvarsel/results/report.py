"""What the summary of a selection says, once for both text and HTML."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import pandas as pd

from pyvarsel.results import html, text
from pyvarsel.results.text import cell, visible

if TYPE_CHECKING:
    from pyvarsel.results.selection import Selection

CAVEAT = (
    "Standard errors, p-values and intervals ignore the selection, so they overstate the "
    "evidence. split_inference gives ones that allow for it."
)
PENALISED = (
    "The coefficients are penalised and have no standard errors. split_inference gives p-values "
    "and intervals that allow for the selection."
)
PATH_ROWS = 12
RUNNERS_UP = 10


class Report(str):
    """Text that shows as itself at a prompt, and as tables in a notebook."""

    markup: str

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.markup


def summary(fit: Selection, trace: bool) -> Report:
    opening = [
        headline(fit),
        f"Selected: {', '.join(fit.selected) or 'nothing'}",
        f"Formula:  {fit.formula}",
    ]
    blocks = [("\n".join(map(visible, opening)), html.paragraphs(opening))]
    if fit.refit.labels:
        blocks.append(_block("Coefficients", _coefficients(fit)))
    blocks.append((_measures(fit), html.paragraphs([_measures(fit)])))
    if trace and "trace" in fit.details:
        lines = "\n".join(map(visible, fit.details["trace"].rstrip().split("\n")))
        blocks.append((lines, html.preformatted(lines)))
    elif len(fit.path):
        blocks.append(_block(*_path(fit, trace)))
    blocks.append((f"Notes\n{_bullets(_notes(fit))}", html.paragraphs(_notes(fit))))

    report = Report("\n\n".join(words for words, _ in blocks))
    report.markup = "".join(markup for _, markup in blocks)
    return report


def brief_html(fit: Selection) -> str:
    caption = f"{headline(fit)}: {fit.formula}"
    return html.table(_coefficients(fit), caption, [_measures(fit), *_notes(fit)])


def side_by_side(fits: Mapping[str, Selection]) -> str:
    """The comparison of several fits, their formulas, and each note with the fits that make it."""
    from pyvarsel.results.compare import compare

    table = compare(**fits).reset_index(names="")
    formulas = pd.DataFrame({"method": list(fits), "formula": [f.formula for f in fits.values()]})
    sources: dict[str, list[str]] = {}
    for name, fit in fits.items():
        for note in fit.notes:
            sources.setdefault(note, []).append(name)
    notes = [
        note if len(names) == len(fits) else f"{', '.join(names)}: {note}"
        for note, names in sources.items()
    ]
    notes.append("The measures of fit are on the rows that were fitted, and ignore the selection.")
    return f"{text.table(table)}\n\n{text.table(formulas)}\n\nNotes\n{_bullets(notes)}"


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
    table = text.table(shown.reset_index()) if len(shown) else "No split chose any term."
    return f"{table}\n\nNotes\n{_bullets(notes)}"


def headline(fit: Selection) -> str:
    family = "" if fit.family == "gaussian" else f" ({fit.family})"
    terms = f"{len(fit.selected)} of {fit.n_candidates:,} term{'s' * (fit.n_candidates != 1)}"
    return f"{fit.method}{family}, {terms}, {fit.nobs:,} rows"


def _bullets(notes: Iterable[str]) -> str:
    wrapper = textwrap.TextWrapper(88, "- ", "  ", break_long_words=False, break_on_hyphens=False)
    return "\n".join(wrapper.fill(visible(note)) for note in notes)


def _block(title: str, frame: pd.DataFrame) -> tuple[str, str]:
    return f"{title}\n{text.table(frame)}", html.table(frame, title)


def _notes(fit: Selection) -> list[str]:
    return [*fit.notes, PENALISED if fit.refit.penalised else CAVEAT]


def _coefficients(fit: Selection) -> pd.DataFrame:
    table = fit.tidy()
    if fit.refit.penalised:
        return table
    table["statistic"] = table["statistic"].round(2)
    table["p.value"] = [float(f"{p:.2g}") for p in table["p.value"]]
    return table.rename(columns={"statistic": "t" if fit.family == "gaussian" else "z"})


def _measures(fit: Selection) -> str:
    value = {name: cell(number) or "undefined" for name, number in fit.refit.statistics.items()}
    freedom = f"on {value['df.residual']} degrees of freedom"
    if fit.family != "gaussian":
        return f"Deviance {value['deviance']} {freedom}; null deviance {value['null.deviance']}"
    return (
        f"R-squared {value['r.squared']}, adjusted {value['adj.r.squared']}; "
        f"residual standard error {value['sigma']} {freedom}"
    )


def _path(fit: Selection, whole: bool) -> tuple[str, pd.DataFrame]:
    """The path under its title; of a long one, the last steps that led to the model."""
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
    return title, path.assign(**moves)
