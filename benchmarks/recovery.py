"""How often each method finds exactly the true model, on the same draws.

python benchmarks/recovery.py --data FOLDER [designs glm noise small r2]
"""

from functools import partial

import numpy as np
import pandas as pd
from common import METHODS, arguments, header, ours, real, repeat, row, verdict, with_error

import pyvarsel as pv
from pyvarsel.simulation import Simulation


def design(name, **settings):
    return partial(pv.simulate, name, **settings)


def designs(args):
    named = ["normal", "t3", "skew", "outliers", "hetero", "rows", "rare", "null_skew", "twenty"]
    return {
        "I, n=20, p=100": design("I", n=20, p=100),
        "I, n=20, p=1000": design("I", n=20, p=1000),
        "I, n=50, p=1000, rho=0.9": design("I", n=50, p=1000, rho=0.9),
        "II, n=20, p=100": design("II", n=20, p=100),
        "II, n=50, p=1000": design("II", n=50, p=1000),
        **{name: design(name) for name in named},
        "planted": design("planted", X=real(args, "riboflavin")[0]),
    }


def judge(seed, draw, methods, options=None):
    drawn = draw(seed=seed)
    return [verdict(method(drawn.X, drawn.y, **options or {}), drawn) for method in methods]


def beside_peers(args, cases, methods=METHODS):
    header("Design", "Exact (s.e.)", "Covers", "False", *(f"{m}" for m in list(methods)[1:]))
    exact = []
    for label, (draw, options) in cases.items():
        runs = repeat(args, label, judge, draw, list(methods.values()), options)
        mean = runs.mean(axis=0)
        peers = (f"{hit:.2f} / {covers:.2f} / {false:.1f}" for hit, covers, false in mean[1:])
        row(label, with_error(runs[:, 0, 0]), mean[0, 1], f"{mean[0, 2]:.2f}", *peers)
        exact.append(mean[:, 0])
    row("Mean", np.mean(exact, axis=0)[0], "", "", *np.mean(exact, axis=0)[1:])
    print(f"\nMean of each row's best peer: {np.max(np.array(exact)[:, 1:], axis=1).mean():.3f}")


def main_designs(args):
    beside_peers(args, {label: (draw, {}) for label, draw in designs(args).items()})


def glm(args):
    families = {"logistic": "binomial", "poisson": "poisson", "overdispersed": "poisson"}
    cases = {name: (design(name), {"family": family}) for name, family in families.items()}
    beside_peers(args, cases, {name: METHODS[name] for name in ("isis_ael", "abess")})


SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "lognormal": lambda rng, size: rng.lognormal(size=size),
    "t3": lambda rng, size: rng.standard_t(3, size),
}


def pure_noise(n, p, columns, response, seed):
    rng = np.random.default_rng(seed)
    return Simulation(SHAPES[columns](rng, (n, p)), SHAPES[response](rng, n), np.zeros(p))


def noise_factors(seed, n, p):
    """Whether nothing is chosen from `p` numeric columns and six factors."""
    rng = np.random.default_rng(seed)
    data = pv.simulate("note", n=n, p=p, k=0, seed=seed + 10**6).data
    factors = {f"f{k}": pd.Categorical(rng.integers(0, k, n)) for k in (2, 3, 5, 10, 15, 25)}
    return not pv.isis_ael("y ~ .", data.assign(**factors)).selected


def noise(args):
    """The share of empty models when nothing matters."""

    def empty(draw, select=pv.isis_ael):
        return with_error(repeat(args, "noise", judge, draw, [ours(select)])[:, 0, 0])

    header("Columns", "Response", "n=50", "n=200")
    for columns in SHAPES:
        for response in SHAPES:
            draws = (partial(pure_noise, n, 1000, columns, response) for n in (50, 200))
            row(columns, response, *map(empty, draws))
    row("uneven rows", "uneven rows", *(empty(design("rows", n=n, p=1000, k=0)) for n in (50, 200)))
    header("Normal noise", "Empty")
    for select, n, p in (pv.isis_ael, 50, 10), (pv.sis_ael, 100, 5000), (pv.r2_select, 100, 100):
        row(f"{select.__name__}, n={n}, p={p}", empty(design("note", n=n, p=p, k=0), select))
    for n, p in (100, 4), (200, 4), (100, 1000):
        label = f"isis_ael, n={n}, p={p} and six factors of 2 to 25 levels"
        row(label, with_error(repeat(args, "factors", noise_factors, n, p)))


def best_subset(X, y):
    """The subset with the lowest ordinary BIC, by branch and bound."""
    n, both = len(y), np.column_stack([X, y])
    best = (np.inf, ())

    def visit(inverse, columns, fixed):
        """`inverse` is that of the Gram matrix of `columns` and y; the first `fixed` must stay."""
        nonlocal best
        fit = -n * np.log(inverse[-1, -1])
        best = min(best, (fit + len(columns) * np.log(n), columns))
        for at in reversed(range(fixed, len(columns))):
            if fit + at * np.log(n) < best[0]:
                rest = np.delete(np.arange(len(inverse)), at)
                smaller = inverse - np.outer(inverse[at], inverse[at]) / inverse[at, at]
                visit(smaller[np.ix_(rest, rest)], columns[:at] + columns[at + 1 :], at)

    inverse = np.linalg.inv(np.cov(both.T))
    order = np.argsort(-(inverse[-1, :-1] ** 2) / inverse.diagonal()[:-1]).tolist()
    visit(inverse[np.ix_([*order, -1], [*order, -1])], tuple(order), 0)
    return best[1]


def small(args):
    sizes = [(30, 5, 2), (50, 10, 3), (100, 10, 7), (100, 20, 4), (200, 15, 5)]
    cases = {
        f"n={n}, p={p}, k={k}, {errors}": (design("ar", n=n, p=p, k=k, errors=errors), {})
        for n, p, k in sizes
        for errors in ("normal", "t3")
    }
    beside_peers(args, cases, {"isis_ael": METHODS["isis_ael"], "best subset, BIC": best_subset})


def r2(args):
    cases = {
        f"note, n={n}, {k} true": (design("note", n=n, k=k), {})
        for n, k in ((100, 5), (100, 20), (1000, 5))
    }
    beside_peers(args, cases, {"r2_select": ours(pv.r2_select), "abess": METHODS["abess"]})


SUITES = {"designs": main_designs, "glm": glm, "noise": noise, "small": small, "r2": r2}

if __name__ == "__main__":
    given = arguments(__doc__, SUITES)
    for suite in given.suites:
        SUITES[suite](given)
