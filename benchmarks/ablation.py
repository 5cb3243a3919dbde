"""Exact recovery by `isis_ael` with one of its parts switched off, on the same draws.

python benchmarks/ablation.py --data FOLDER
"""

from dataclasses import replace
from functools import partial

import numpy as np
from common import arguments, header, repeat, row
from recovery import design, designs, judge, pure_noise

from pyvarsel.inputs.prepare import prepare
from pyvarsel.search.settings import DEFAULTS
from pyvarsel.selectors import ael
from pyvarsel.threads import serial_blas

PARTS = {
    "All": {},
    "Beam": {"beam": 1, "widest_beam": 1},
    "Common factor": {"common_factor": np.inf},
    "Restarts": {"restarts": 0},
    "Pseudo-responses": {"score_gain": np.inf},
    "Row weights": {"variance_drivers": 0, "alike_sizes": np.inf},
    "Second look": {"second_look": False},
    "Single rows": {"single_rows": False, "influential": np.inf},
    "Likelihood": {"uneven": np.inf},
}


def without(changes, X, y):
    settings = replace(DEFAULTS, **changes)
    with serial_blas():
        return ael.choose(prepare(X, y).problem, ael.AelOptions(), settings).terms


if __name__ == "__main__":
    args = arguments(__doc__, [])
    cases = designs(args) | {
        "II, n=20, p=1000": design("II", n=20, p=1000),
        "note, n=200, p=2000, 30 true": design("note", n=200, p=2000, k=30),
        "lognormal noise, n=50, p=1000": partial(pure_noise, 50, 1000, "lognormal", "lognormal"),
        "hetero, n=100, p=10, none true": design("hetero", n=100, p=10, k=0),
        "rows, n=100, p=10, 3 true": design("rows", n=100, p=10, k=3),
    }
    variants = [partial(without, changes) for changes in PARTS.values()]
    header("Design", *PARTS)
    exact = []
    for label, draw in cases.items():
        exact.append(repeat(args, label, judge, draw, variants)[:, :, 0].mean(axis=0))
        row(label, *(f"{share:.2f}" for share in exact[-1]))
    row("Mean", *np.mean(exact, axis=0))
