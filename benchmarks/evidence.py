"""Whether p.adjusted, rivals, intervals and tests mean what they say.

python benchmarks/evidence.py --data FOLDER [adjusted rivals intervals]
"""

from functools import partial

import numpy as np
from averaging_cases import DESIGNS, planted
from common import arguments, header, repeat, row
from recovery import design, pure_noise

import pyvarsel as pv
from pyvarsel.simulation import ERRORS


def false_alarm(seed, draw, options):
    drawn = draw(seed=seed)
    table = pv.isis_ael(drawn.X, drawn.y, **options).tidy()
    return (table["p.adjusted"][~table["term"].isin(drawn.truth)] < 0.01).any()


def adjusted(args):
    """The share of runs in which some noise term has p.adjusted below 0.01.

    Beside true terms the columns are independent, so that no false term stands in for a true one.
    """
    cases = {
        "noise, n=50, p=10": design("note", n=50, p=10, k=0),
        "noise, n=50, p=1000": design("note", n=50, p=1000, k=0),
        "lognormal noise, n=50, p=1000": partial(pure_noise, 50, 1000, "lognormal", "lognormal"),
        "noise with uneven rows, n=50, p=1000": design("rows", n=50, p=1000, k=0),
        "t3, n=100, p=20, 4 true": design("t3", n=100, p=20, k=4, rho=0),
        "hetero, n=100, p=10, none true": design("hetero", n=100, p=10, k=0),
        **{
            name: design(name, rho=0)
            for name in ("normal", "t3", "skew", "rows", "logistic", "overdispersed")
        },
    }
    families = {"logistic": "binomial", "overdispersed": "poisson"}
    header("Design", "Any below 0.01")
    for label, draw in cases.items():
        row(label, repeat(args, label, false_alarm, draw, {"family": families.get(label)}).mean())


def chosen(seed, folder, design):
    """How many terms were chosen, true, or true or with a true rival; and all their rivals."""
    job = planted(folder, design, seed)
    found, truth = pv.isis_ael(job.X, job.y).rivals, {f"x{j}" for j in job.truth}
    near = sum(not truth.isdisjoint([term, *others]) for term, others in found.items())
    return len(found), len(truth & found.keys()), near, sum(map(len, found.values()))


def rivals(args):
    header("Columns", "Effects", "Errors", "Chosen", "True", "It or a rival true", "Rivals")
    totals = np.zeros(4)
    for case in DESIGNS:
        name, count, low, high, errors = case
        found = repeat(args, name, chosen, args.data, case).sum(axis=0)
        label = f"{count}, {low} to {high}" if count else "none"
        row(name, label, errors, found[0], *(found[1:] / max(found[0], 1)))
        totals += found
    row("All", "", "", int(totals[0]), *(totals[1:] / totals[0]))


def covered(seed, n, errors):
    """Whether each interval holds its coefficient, and whether two true hypotheses are rejected."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    y = X[:, 0] + ERRORS[errors](rng, X)
    lower, upper = pv.isis_ael(X, y, keep=["x0", "x1", "x2"]).conf_int().to_numpy().T
    truth = np.array([0, 1, 0, 0])
    tests = [pv.el_test(X, y, drop=drop).pvalue < 0.05 for drop in ("x1", ["x1", "x2"])]
    return *((lower <= truth) & (truth <= upper)), *tests


def intervals(args):
    header("Errors", "n", "All", "Intercept", "x0", "Rejects x1", "Rejects x1 and x2")
    for errors in "normal", "skew", "hetero":
        for n in 20, 30, 50, 100:
            means = repeat(args, errors, covered, n, errors).mean(axis=0)
            row(errors, n, means[:4].mean(), *means[:2], *means[4:])


SUITES = {"adjusted": adjusted, "rivals": rivals, "intervals": intervals}

if __name__ == "__main__":
    given = arguments(__doc__, SUITES)
    for suite in given.suites:
        SUITES[suite](given)
