"""Exact recovery by `isis_ael` with one of its parts switched off, on the same draws.

python benchmarks/ablation.py --data FOLDER
"""

from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import numpy as np
from common import arguments, header, repeat, row
from recovery import design, designs, judge, pure_noise

import pyvarsel as pv


def nothing(*_):
    return None


def unchanged(_, terms, rows=1):
    return terms


def unseen(working, space, terms):
    return terms


PARTS = {
    "All": {},
    "Paths": {"screening.search.NARROW": 1, "screening.search.Search.widely": nothing},
    "Hub": {"screening.search._hub": nothing},
    "Ventures": {"screening.isis.VENTURES": 0},
    "Pseudo-responses": {"screening.working._far_from_normal": nothing},
    "Row weights": {"screening.working.error_spread": nothing},
    "Second look": {"screening.isis.second_look": unseen, "likelihood.default.second_look": unseen},
    "Single rows": {"screening.isis.supported": unchanged},
    "AEL": {"likelihood.descent._Likelihood.objection": nothing},
}


def without(patches, X, y):
    with ExitStack() as stack:
        for name, value in patches.items():
            stack.enter_context(patch(f"pyvarsel.{name}", value))
        return pv.isis_ael(X, y).positions


if __name__ == "__main__":
    args = arguments(__doc__, [])
    cases = designs(args) | {
        "II, n=20, p=1000": design("II", n=20, p=1000),
        "note, n=200, p=2000, 30 true": design("note", n=200, p=2000, k=30),
        "lognormal noise, n=50, p=1000": partial(pure_noise, 50, 1000, "lognormal", "lognormal"),
        "hetero, n=100, p=10, none true": design("hetero", n=100, p=10, k=0),
        "rows, n=100, p=10, 3 true": design("rows", n=100, p=10, k=3),
    }
    variants = [partial(without, patches) for patches in PARTS.values()]
    header("Design", *PARTS)
    exact = []
    for label, draw in cases.items():
        exact.append(repeat(args, label, judge, draw, variants)[:, :, 0].mean(axis=0))
        row(label, *(f"{share:.2f}" for share in exact[-1]))
    row("Mean", *np.mean(exact, axis=0))
