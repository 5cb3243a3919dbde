"""The outcome of a check."""

from dataclasses import dataclass

import pandas as pd

from pyvarsel.results import report, text


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """A row for each quantity: `ours`, `R`, their `difference`, its `tolerance` and R's `source`.

    `notes` gives the versions, and says what was not checked and what to install.
    """

    table: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def mismatches(self) -> pd.DataFrame:
        return self.table[~(self.table["difference"] <= self.table["tolerance"])]

    @property
    def passed(self) -> bool:
        return self.mismatches.empty and not self.table.empty

    def __repr__(self) -> str:
        return "\n".join([text.table(self._shown), "", *self.notes, self._verdict])

    def _repr_html_(self) -> str:
        return report.report(
            report.table(self._shown, self._verdict), report.lines(*self.notes)
        ).markup

    @property
    def _shown(self) -> pd.DataFrame:
        def value(x: float | str) -> str:
            return text.shorten(x, 22) if isinstance(x, str) else f"{x:.10g}"

        table = self.table
        cells = {name: table[name].map(value) for name in ("ours", "R")}
        cells |= {name: table[name].map("{:.1e}".format) for name in ("difference", "tolerance")}
        marks = ["MISMATCH" if i in self.mismatches.index else "ok" for i in table.index]
        return table.assign(**cells, result=marks)

    @property
    def _verdict(self) -> str:
        if self.table.empty:
            return "Nothing could be compared."
        if self.passed:
            return f"All {len(self.table)} comparisons agree."
        return f"FAILED: {len(self.mismatches)} of {len(self.table)} comparisons disagree."
