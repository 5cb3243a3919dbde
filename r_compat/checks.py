"""Running the comparisons, with R's values live or recorded."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from pyvarsel.errors import OptionError
from r_compat.case import Case
from r_compat.examples import examples
from r_compat.plan import checks_of, remarks
from r_compat.report import Report
from r_compat.rscript import RError, RMissing, ask, how_to_install

RECORDINGS = Path(__file__).with_name("recordings.json")
COLUMNS = ["data", "quantity", "ours", "R", "difference", "tolerance", "source"]


def check(
    formula: str | None = None,
    data: Any = None,
    *,
    family: str | None = None,
    weights: Any = None,
    live: bool = True,
    cluster: Any = None,
) -> Report:
    """Compare pyvarsel with R's `lm`, `glm`, `coxph` or `multinom`, `step`, glmnet and emplik.

    Parameters
    ----------
    formula, data : optional
        Your own model, which needs R. By default the example tables are checked, and recorded
        values stand in for any part of R that is missing.
    family : str, optional
        As in `isis_ael`. The report names the checks that it rules out.
    weights : vector or column name, optional
        Precision weights, as in R's `lm`.
    live : bool
        False compares the examples with the recordings, even where R is installed.
    cluster : vector or column name, optional
        Adds a check of the clustered standard errors against sandwich's `vcovCL`.

    Returns
    -------
    Report
        With `passed`, `table` and `notes`.
    """
    own = formula is not None
    plain = family in (None, "gaussian") and weights is None and cluster is None
    if own != (data is not None) or not (own or plain):
        raise OptionError("give a formula and its data, or no model at all for the examples")
    if own and not (live and isinstance(formula, str)):
        raise OptionError("your own data needs a formula and live R: it has no recordings")
    cases = (
        examples() if formula is None else [Case("yours", formula, data, family, weights, cluster)]
    )
    sources, notes = {}, list[str]()
    if live:
        try:
            sources["live"], notes = _ask(cases)
        except RMissing as error:
            if own:
                raise
            notes.append(str(error))
    if not own:
        sources["recorded"] = json.loads(RECORDINGS.read_text(encoding="utf-8"))

    rows, versions = [], dict[str, None]()
    for i, case in enumerate(cases):
        for each in checks_of(case):
            needed = each.packages(case)
            source = next((s for s in sources if set(needed) <= set(sources[s]["versions"])), None)
            if source is None:
                notes.append(each.not_made(case))
            elif made := list(each.compare(case, sources[source]["answers"][i][each.name])):
                rows += [(case.name, *row, source) for row in made]
                for package in needed:
                    label = "R" if package == "base" else package
                    versions[f"{label} {sources[source]['versions'][package]} ({source})"] = None
            else:
                notes.append(each.not_made(case, each.unfit))
        notes += remarks(case)
    notes.insert(0, f"Compared with {', '.join(versions) or 'nothing'}.")
    return Report(pd.DataFrame(rows, columns=COLUMNS), tuple(dict.fromkeys(notes)))


def record() -> Path:
    """Record R's values for the examples, with the versions that gave them."""
    found, absent = _ask(examples())
    if absent:
        raise RError(" ".join([*absent, "The recordings are unchanged."]))
    lines = ",\n".join(json.dumps(answer) for answer in found["answers"])
    draft = RECORDINGS.with_suffix(".part")
    draft.write_text(f'{{"versions": {json.dumps(found["versions"])}, "answers": [\n{lines}\n]}}\n')
    return draft.replace(RECORDINGS)


def _ask(cases: list[Case]) -> tuple[dict[str, Any], list[str]]:
    """R's answers, and how to install each package that it lacks for them."""
    found = ask([case.question([each.name for each in checks_of(case)]) for case in cases])
    needed = (name for case in cases for each in checks_of(case) for name in each.packages(case))
    return found, [how_to_install(x) for x in dict.fromkeys(needed) if x not in found["versions"]]
