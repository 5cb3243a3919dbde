"""The thesis's six tables and the note's r² curves, run again.

python benchmarks/sources.py [default sis isis curves]

thesis_tables.csv holds the figures of Li (2010): the share of 200 runs that cover the truth.
"""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import arguments, header, ours, repeat, row
from recovery import design, judge

import pyvarsel as pv

CELL = ["table", "design", "errors", "p", "n", "rho"]
THESIS = pd.read_csv(Path(__file__).with_name("thesis_tables.csv")).pivot(
    index=CELL, columns="method", values="coverage"
)


def cells(args, methods):
    """Each cell's description, the thesis's figures, and each method's mean verdict."""
    for (table, name, errors, p, n, rho), printed in THESIS.iterrows():
        label = f"{table}: {name}, {errors}, p={p}, n={n}, rho={rho:g}"
        draw = design(name, errors=errors, p=p, n=n, rho=rho)
        yield label, printed, repeat(args, label, judge, draw, methods).mean(axis=0)


def lead(here, printed, runs):
    """By how many standard errors of the difference `here` is above `printed`."""
    return (here - printed) / np.sqrt(
        here * (1 - here) / runs + printed * (1 - printed) / 200 + 1e-12
    )


def default(args):
    header("Cell", "Thesis's ISIS+AEL", "Covers", "Exact", "False")
    found = []
    for label, printed, ((exact, covers, false),) in cells(args, [ours(pv.isis_ael)]):
        row(label, printed["ISIS+AEL"], covers, exact, f"{false:.2f}")
        found.append((printed["ISIS+AEL"], covers, exact, false))
    row("Mean", *np.mean(found, axis=0))
    level = sum(lead(covers, printed, args.runs) >= -2 for printed, covers, *_ in found)
    print(f"\nAt least level with the thesis, within two standard errors: {level} of {len(found)}")


def top_ranked(X, y):
    return [int(term[1:]) for term in pv.screen(X, y)["term"][: len(y) - 1]]


def published(methods, args):
    header("Cell", *(f"{name}: thesis, here / exact / false" for name in methods))
    leads = []
    for label, printed, found in cells(args, list(methods.values())):
        leads.append(lead(found[:, 1], printed[list(methods)].to_numpy(), args.runs))
        marks = np.select([leads[-1] > 2, leads[-1] < -2], ["↑", "↓"], "")
        texts = (
            f"{printed[name]:.2f}, {covers:.2f}{mark} / {exact:.2f} / {false:.1f}"
            for name, mark, (exact, covers, false) in zip(methods, marks, found, strict=True)
        )
        row(label, *texts)
    header("Cells that differ by two standard errors", *methods)
    row("↑ higher here", *(np.array(leads) > 2).sum(axis=0))
    row("↓ lower here", *(np.array(leads) < -2).sum(axis=0))


SIZES = [1, 2, 3, 4, 5, 10, 15, 19, 20, 21, 40, 60, 80, 95]


def curve(seed, n, k):
    drawn = pv.simulate("note", n=n, k=k, seed=seed)
    return [pv.explained_variation(drawn.X[:, :size], drawn.y).raw for size in SIZES]


def curves(args):
    """The mean and sd of r² on the first so many columns, of which the first k are true."""
    cases = [(100, 20), (100, 5), (1000, 5)]
    runs = [repeat(args, "curves", curve, n, k) for n, k in cases]
    header("Columns", *(f"n={n}, {k} true" for n, k in cases))
    for at, size in enumerate(SIZES):
        row(size, *(f"{r2[:, at].mean():.3f} ({r2[:, at].std():.3f})" for r2 in runs))


PUBLISHED = {"algorithm": "published", "criterion": "aic"}
SUITES = {
    "default": default,
    "sis": partial(published, {"SIS": top_ranked, "SIS+AEL": ours(pv.sis_ael, **PUBLISHED)}),
    "isis": partial(published, {"ISIS+AEL": ours(pv.isis_ael, **PUBLISHED)}),
    "curves": curves,
}

if __name__ == "__main__":
    given = arguments(__doc__, SUITES)
    for suite in given.suites:
        SUITES[suite](given)
