"""Running the comparisons, with R's values live or recorded."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from pyvarsel.errors import OptionError
from r_compat.case import Case, examples
from r_compat.quantities import CHECKS
from r_compat.report import Report
from r_compat.rscript import RError, RMissing, ask, how_to_install

RECORDINGS = Path(__file__).with_name("recordings.json")
COLUMNS = ["data", "quantity", "ours", "R", "difference", "tolerance", "source"]


def check(
    formula: str | None = None,
    data: Any = None,
    *,
    family: str = "gaussian",
    weights: Any = None,
    live: bool = True,
) -> Report:
    """Compare pyvarsel with R's `lm` or `glm`, `step`, glmnet and emplik.

    Parameters
    ----------
    formula, data : optional
        Your own model, which needs R. By default the example tables are checked, and recorded
        values stand in for any part of R that is missing.
    family : {"gaussian", "binomial", "poisson"}
    weights : vector or column name, optional
        Precision weights, as in R's `lm`.
    live : bool
        False compares the examples with the recordings, even where R is installed.

    Returns
    -------
    Report
        With `passed`, `table` and `notes`.
    """
    own = formula is not None
    if own != (data is not None) or not (own or (family == "gaussian" and weights is None)):
        raise OptionError("give a formula and its data, or no model at all for the examples")
    if own and not (live and isinstance(formula, str)):
        raise OptionError("your own data needs a formula and live R: it has no recordings")
    cases = examples() if formula is None else [Case("yours", formula, data, family, weights)]
    sources, notes = {}, []
    if live:
        try:
            sources["live"] = found = ask([case.question() for case in cases])
            notes += [how_to_install(name) for name in _absent(found)]
        except RMissing as error:
            if own:
                raise
            notes.append(str(error))
    if not own:
        sources["recorded"] = json.loads(RECORDINGS.read_text(encoding="utf-8"))

    rows, versions = [], {}
    for i, case in enumerate(cases):
        for name, (compare, package) in CHECKS.items():
            source = next((s for s in sources if package in sources[s]["versions"]), None)
            made = list(compare(case, sources[source]["answers"][i][name])) if source else []
            rows += [(case.name, *row, source) for row in made]
            if source and made:
                label = "R" if package == "base" else package
                versions[label] = f"{label} {sources[source]['versions'][package]} ({source})"
            else:
                notes.append(f"Not checked: {name}" + (f", {UNFIT[name]}." if source else "."))
        if not case.folds_are_determined:
            notes.append(
                "Not checked: glmnet's cvm, lambda.min and lambda.1se, since columns are aliased "
                "within a fold, which leaves its predictions open."
            )
        if len(case.terms) < case.whole.problem.n_candidates:
            notes.append(f"lm, step and emplik ran on the {len(case.terms)} top-ranked terms.")
    notes.insert(0, f"Compared with {', '.join(versions.values()) or 'nothing'}.")
    return Report(pd.DataFrame(rows, columns=COLUMNS), tuple(notes))


UNFIT = {
    "lm": "since the full model is empty or separated",
    "step": "since the full model is separated",
    "glmnet": "which needs two columns",
    "emplik": "since the full model is empty, aliased or separated, or fits some row exactly",
}


def record() -> Path:
    """Record R's values for the examples, with the versions that gave them."""
    found = ask([case.question() for case in examples()])
    if absent := _absent(found):
        raise RError(" ".join([*map(how_to_install, absent), "The recordings are unchanged."]))
    lines = ",\n".join(json.dumps(answer) for answer in found["answers"])
    draft = RECORDINGS.with_suffix(".part")
    draft.write_text(f'{{"versions": {json.dumps(found["versions"])}, "answers": [\n{lines}\n]}}\n')
    return draft.replace(RECORDINGS)


def _absent(found: dict[str, Any]) -> list[str]:
    return [package for _, package in CHECKS.values() if package not in found["versions"]]
