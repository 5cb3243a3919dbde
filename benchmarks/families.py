"""Survival times and classes beside abess, the new families on noise, and two real data sets.

python benchmarks/families.py --runs 100 --jobs 1 --data FOLDER [peers noise real]
"""

import time

import numpy as np
import pandas as pd
from common import arguments, duration, header, repeat, row, verdict

import pyvarsel as pv


def draw(seed, family, n, p, k=5):
    """`ar` columns with `k` true terms, and a response of the family."""
    drawn, rng = pv.simulate("ar", n=n, p=p, k=k, seed=seed), np.random.default_rng([seed, 1])
    true, signs = drawn.X[:, drawn.coef != 0], rng.choice([-1, 1], k)
    if family == "multinomial":
        coef = np.eye(4)[rng.integers(4, size=k)] * (signs * rng.uniform(1.2, 2, k))[:, None]
        return drawn, (true @ coef + rng.gumbel(size=(n, 4))).argmax(axis=1)
    mean = np.exp(true @ (signs * rng.uniform(0.6, 1.2, k)))
    if family == "gamma":
        return drawn, rng.gamma(2, mean / 2)
    if family == "binomial":  # beta-binomial counts of 20 trials
        successes = rng.binomial(20, rng.beta(10 * mean / (1 + mean), 10 / (1 + mean)))
        return drawn, np.column_stack([successes, 20 - successes])
    times, ends = rng.exponential(1 / mean), rng.exponential(size=n)
    ends *= np.quantile(times / ends, 2 / 3)  # a third is censored
    return drawn, np.column_stack([np.minimum(times, ends), times <= ends])


def by_abess(X, y, family):
    import abess

    model = abess.CoxPHSurvivalAnalysis if family == "cox" else abess.MultinomialRegression
    return np.flatnonzero(model().fit(X, y).coef_.reshape(X.shape[1], -1).any(axis=1))


def side_by_side(seed, family, n, p):
    drawn, y = draw(seed, family, n, p)
    found = []
    for select in (lambda *given, family: pv.isis_ael(*given, family=family).positions), by_abess:
        began = time.perf_counter()
        chosen = select(drawn.X, y, family=family)
        found += [verdict(chosen, drawn)[0], time.perf_counter() - began]
    return found


def peers(args):
    header("Design", "Exact", "abess", "Time", "abess", "Ratio")
    for cell in ("cox", 200, 2000), ("cox", 100, 1000), ("multinomial", 400, 2000):
        runs = repeat(args, cell[0], side_by_side, *cell)
        (exact, theirs), (ours, peer) = runs[:, ::2].mean(axis=0), np.median(runs[:, 1::2], axis=0)
        times = duration(ours), duration(peer), f"{peer / ours:.1f}"
        row("{}, {:,} x {:,}".format(*cell), exact, theirs, *times)


def is_empty(seed, family, n, p):
    drawn, y = draw(seed, family, n, p, k=0)
    return not pv.isis_ael(drawn.X, y, family=family).selected


def noise(args):
    sizes = (100, 10), (100, 1000), (400, 2000)
    header("Empty on noise", *(f"{n:,} x {p:,}" for n, p in sizes))
    for family in "cox", "multinomial", "gamma", "binomial":
        row(family, *(repeat(args, family, is_empty, family, *size).mean() for size in sizes))


def concordance(times, events, risks):
    """Harrell's: the share of comparable pairs in which the earlier failure has the higher risk."""
    comparable = (times[:, None] < times) & (events[:, None] == 1)
    return (1 + np.sign(risks[:, None] - risks)[comparable].mean()) / 2


def real(args):
    train, test, sorlie = (
        pd.read_csv(args.data / f"{name}.csv.gz") for name in ("khan_train", "khan_test", "sorlie")
    )
    fit = pv.isis_ael("y ~ .", train, family="multinomial")
    missed = (fit.predict(test).idxmax(axis=1) != test["y"]).sum()
    print(f"\nkhan: {missed} of {len(test)} test errors with {len(fit.selected)} genes")
    header("sorlie", "Five-fold concordance", "Terms")
    found = {"isis_ael": [], "stability": []}
    for seed in range(5):
        folds = np.random.default_rng(seed).permutation(len(sorlie)) % 5
        for fold in range(5):
            used, held = sorlie[folds != fold], sorlie[folds == fold]
            fits = (
                pv.isis_ael("Surv(time, status) ~ .", used),
                pv.stability("isis_ael", "Surv(time, status) ~ .", used, pairs=25),
            )
            for name, fit in zip(found, fits, strict=True):
                given = held["time"], held["status"], fit.predict(held)
                found[name].append((concordance(*map(np.asarray, given)), len(fit.selected)))
    for name, scores in found.items():
        row(name, *np.mean(scores, axis=0))


SUITES = {"peers": peers, "noise": noise, "real": real}

if __name__ == "__main__":
    given = arguments(__doc__, SUITES, runs=100)
    for suite in given.suites:
        SUITES[suite](given)
