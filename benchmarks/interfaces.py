"""Every public function through each interface. Run it on an idle machine.

python benchmarks/interfaces.py [small wide tall]

The R columns need the R package. A dash means that the interface lacks the function, or that the
function refuses data of that shape.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from common import FIRST_SEED, arguments, duration, header, row, seconds

import pyvarsel as pv
from pyvarsel.sklearn import AELSelector, AverageRegressor, R2Selector, StepwiseSelector

SHAPES = {"small": (100, 10), "wide": (300, 10_000), "tall": (30_000, 40)}
COMMANDS = {
    "sis_ael": ["--method", "sis-ael"],
    "isis_ael": [],
    "r2_select": ["--method", "r2"],
    "step": ["--method", "step"],
    "lasso": ["--method", "lasso"],
    "model_average": ["--method", "average"],
    "treatment_effect": ["--treatment", "x1"],
}


def functions(n):
    """Each function, and its scikit-learn form. interfaces.R makes the same calls."""
    forward = {"direction": "forward", "k": np.log(n), "max_terms": 20}
    return {
        "screen": (pv.screen, None),
        "sis_ael": (pv.sis_ael, None),
        "isis_ael": (pv.isis_ael, AELSelector()),
        "r2_select": (pv.r2_select, R2Selector()),
        "step": (partial(pv.step, **forward), StepwiseSelector(**forward)),
        "lasso": (pv.lasso, None),
        "model_average": (pv.model_average, AverageRegressor()),
        "treatment_effect": (partial(pv.treatment_effect, treatment="x1"), None),
        "explained_variation": (pv.explained_variation, None),
        "el_test": (partial(pv.el_test, drop="x1"), None),
        "ael_subsets": (pv.ael_subsets, None),
        "stability": (partial(pv.stability, pv.isis_ael), None),
        "split_inference": (partial(pv.split_inference, pv.isis_ael), None),
    }


def timed(call, *given, **options):
    try:
        call(*given, **options)  # so that it is compiled
        return duration(seconds(partial(call, *given, **options), 0.5))
    except pv.InputError, subprocess.CalledProcessError:
        return "-"


def in_r(drawn, folder):
    np.column_stack([drawn.y, drawn.X]).T.tofile(folder / "data.bin")
    script = Path(__file__).with_suffix(".R")
    command = ["Rscript", script, folder / "data.bin", *map(str, drawn.X.shape)]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    cells = (line.split(",") for line in lines.splitlines())
    return {(name, interface): duration(float(time)) for name, interface, _, time in cells}


def one_shape(n, p, folder):
    drawn = pv.simulate("ar", n=n, p=p, k=4, rho=0, seed=FIRST_SEED)
    drawn.data.to_csv(folder / "data.csv", index=False, float_format="%.6g")
    command = [sys.executable, "-m", "pyvarsel", folder / "data.csv", "y ~ ."]
    r = in_r(drawn, folder)
    header(
        f"{n:,} x {p:,}", "Matrix", "Formula", "scikit-learn", "R matrix", "R formula", "CSV file"
    )
    for name, (function, selector) in functions(n).items():
        row(
            f"`{name}`",
            timed(function, drawn.X, drawn.y),
            timed(function, "y ~ .", drawn.data),
            timed(selector.fit, drawn.X, drawn.y) if selector is not None else "-",
            r.get((name, "R matrix"), "-"),
            r.get((name, "R formula"), "-"),
            timed(subprocess.run, command + COMMANDS[name], check=True, capture_output=True)
            if name in COMMANDS
            else "-",
        )


if __name__ == "__main__":
    for shape in arguments(__doc__, SHAPES).suites:
        with tempfile.TemporaryDirectory() as scratch:
            one_shape(*SHAPES[shape], Path(scratch))
