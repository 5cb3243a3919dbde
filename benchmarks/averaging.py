"""`model_average` beside glmnet and susieR, which must be installed in R.

python benchmarks/averaging.py --data FOLDER [prediction logistic groups variation speed large]

With PYVARSEL_PEERS naming a folder, the peers' answers are kept there. `speed` always asks afresh.
"""

import os
import time
import tracemalloc
import warnings

import numpy as np
from averaging_cases import (
    CLASSIFICATIONS,
    DESIGNS,
    REGRESSIONS,
    ask,
    folds,
    planted,
    standardised,
    table,
)
from common import FIRST_SEED, arguments, duration, header, repeat, row

import pyvarsel as pv

PENALISED = ("lasso", "elastic net", "ridge")
FOLDS = 2 * FIRST_SEED  # the hedges were chosen on the folds of seeds 1 and FIRST_SEED
KEPT = os.environ.get("PYVARSEL_PEERS")


def geometric(values):
    return np.exp(np.log(values).mean(axis=0))


def predictions(peer, jobs):
    return np.concatenate([each["answer"] for each in ask(peer, jobs, KEPT)])


def prediction(args):
    """Squared error over that of the lasso, and the coverage of 95% prediction intervals."""
    header("Data", "Average", *PENALISED[1:], "Covered")
    ratios, inside = [], []
    for name in REGRESSIONS:
        jobs = list(folds(*table(args.data, name), FOLDS))
        truth = np.concatenate([job.truth for job in jobs])
        bands = [
            pv.model_average(X, y).predict(new, interval="prediction") for X, y, new, *_ in jobs
        ]
        fit, lower, upper = np.vstack(bands).T
        lasso, *others = (predictions(peer, jobs) for peer in PENALISED)
        ratios.append(((truth - [fit, *others]) ** 2).sum(axis=1) / ((truth - lasso) ** 2).sum())
        inside.append(np.mean((lower <= truth) & (truth <= upper)))
        row(name, *ratios[-1], inside[-1])
    row("Geometric mean; mean", *geometric(ratios), np.mean(inside))


def logistic(args):
    """Log loss over that of the lasso."""
    header("Data", "Lasso's log loss", "Average", *PENALISED[1:])
    ratios = []
    for name in CLASSIFICATIONS:
        jobs = list(folds(*table(args.data, name), FOLDS, "binomial"))
        truth = np.concatenate([job.truth for job in jobs])
        ours = [pv.model_average(X, y, family="binomial").predict(new) for X, y, new, *_ in jobs]
        lasso, *others = (predictions(peer, jobs) for peer in PENALISED)
        chances = np.array([lasso, np.concatenate(ours), *others])
        losses = -np.log(np.where(truth, chances, 1 - chances)).mean(axis=1)
        ratios.append(losses[1:] / losses[0])
        row(name, losses[0], *ratios[-1])
    row("Geometric mean", "", *geometric(ratios))


def our_groups(job):
    found = pv.model_average(job.X, job.y).groups()["terms"]
    return [[int(name[1:]) for name in terms] for terms in found]


def groups(args):
    """False groups, power, and the median and mean size of a group: ours, and then susieR's."""
    header("Columns", "True", "Errors", *["False", "Power", "Size"] * 2)
    totals = []
    for design in DESIGNS:
        jobs = [planted(args.data, design, FIRST_SEED + run) for run in range(args.runs)]
        cells, true = [], args.runs * design[1]
        for found in map(our_groups, jobs), (each["answer"] for each in ask("susie", jobs, KEPT)):
            pairs = [(group, job) for some, job in zip(found, jobs, strict=True) for group in some]
            hits = sum(not set(group).isdisjoint(job.truth) for group, job in pairs)
            sizes, power = [len(group) for group, _ in pairs], hits / true if true else np.nan
            totals.append((len(pairs) - hits, len(pairs), power))
            size = f"{np.median(sizes):g}, {np.mean(sizes):.1f}" if sizes else ""
            cells += [f"{len(pairs) - hits} of {len(pairs)}", power if true else "", size]
        row(design[0], design[1], design[4], *cells)
    cells = []
    for false, made, power in np.reshape(totals, (-1, 2, 3)).transpose(1, 2, 0):
        cells += [f"{false.sum() / made.sum():.1%}", np.nanmean(power), ""]
    row("All", "", "", *cells)


def one_share(seed, X, effects, share):
    """The error of the estimate, and whether its interval covers."""
    rng, p = np.random.default_rng([seed, X.shape[1], len(effects), round(10 * share)]), X.shape[1]
    if effects == "150 of one sign":  # on the columns that go most with a random one
        chosen, coef = np.argsort(X[:, rng.integers(p)] @ X)[-150:], np.abs(rng.normal(size=150))
    else:
        chosen = rng.choice(p, int(effects.split()[0]), replace=False)
        coef = rng.normal(size=len(chosen))
    signal = X[:, chosen] @ coef
    y = signal * np.sqrt(share) / signal.std(ddof=1) + np.sqrt(1 - share) * rng.normal(size=len(X))
    found = pv.explained_variation(X, y)
    low, high = found.conf_int()
    return found.estimate - share, low <= share <= high, high - low


def variation(args):
    """Bias, coverage and the interval's width."""
    header("Columns", "Effects", "Share 0.3", "Share 0.6")
    for name in "riboflavin", "eyedata", "gasoline", "wheat":
        X = standardised(args.data, name)
        for effects in "4", "150 of random sign", "150 of one sign":
            means = (
                repeat(args, name, one_share, X, effects, r2).mean(axis=0) for r2 in (0.3, 0.6)
            )
            row(name, effects, *("{:+.3f}, {:.0%}, {:.2f}".format(*each) for each in means))


def race(title, cases, ours, peer):
    """CPU seconds for a fit and its answer, once compiled."""
    header(title, "Average", peer, "Ratio")
    times = []
    for name, jobs in cases:
        ours(jobs[0])
        start = time.process_time()
        for job in jobs:
            ours(job)
        mine = (time.process_time() - start) / len(jobs)
        times.append((mine, np.mean([each["seconds"] for each in ask(peer, jobs)])))
        row(name, *map(duration, times[-1]), f"{times[-1][1] / mine:.1f}")
    for name, (mine, theirs) in (
        ("Total", np.sum(times, axis=0)),
        ("Geometric mean", geometric(times)),
    ):
        row(name, duration(mine), duration(theirs), f"{theirs / mine:.1f}")


def speed(args):
    designs = (
        (
            f"{each[0]}, {each[1]}, {each[4]}",
            [planted(args.data, each, FIRST_SEED + k) for k in range(5)],
        )
        for each in DESIGNS
    )
    race("Design", designs, our_groups, "susie")


def large(args):
    """Independent columns, of which ten have effects of 0.3."""
    header("Rows x columns", "X", "CPU time", "Peak memory beyond X", "True groups", "False")
    rng = np.random.default_rng(FIRST_SEED)
    for n, p in (50, 100), (100_000, 200), (1000, 100_000):  # the first only compiles
        X = rng.normal(size=(n, p))
        y = 0.3 * X[:, :10].sum(axis=1) + rng.normal(size=n)
        tracemalloc.start()
        start, found = time.process_time(), pv.model_average(X, y).groups()["terms"]
        seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        hits = sum(int(terms[0][1:]) < 10 for terms in found)
        if n > 50:
            sizes = f"{X.nbytes / 1e6:.0f} MB", duration(seconds), f"{peak / 1e6:.0f} MB"
            row(f"{n:,} x {p:,}", *sizes, hits, len(found) - hits)


SUITES = {each.__name__: each for each in (prediction, logistic, groups, variation, speed, large)}

if __name__ == "__main__":
    given = arguments(__doc__, SUITES, runs=100)
    if given.data is None and given.suites != ["large"]:
        raise SystemExit("This needs the real data: pass its folder as --data")
    warnings.simplefilter("ignore", pv.SelectionWarning)
    for suite in given.suites:
        SUITES[suite](given)
