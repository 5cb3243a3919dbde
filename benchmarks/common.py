"""What the benchmarks share: options, parallel runs, the peers, and Markdown tables."""

import argparse
import os
import time
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import pyvarsel as pv
from pyvarsel.progress import progress

FIRST_SEED = 100_000  # the algorithms were developed on seeds below 1,000
CLOCK = SimpleNamespace(cpu=False)


def arguments(doc, suites, runs=200):
    parser = argparse.ArgumentParser(description=doc, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(suites)}; by default all")
    parser.add_argument("--runs", type=int, default=runs)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("PYVARSEL_DATASETS"),
        help="the folder of real data, as NAME.csv.gz; by default PYVARSEL_DATASETS",
    )
    parser.add_argument("--cpu", action="store_true", help="time by the CPU, on a busy machine")
    args = parser.parse_args()
    CLOCK.cpu = args.cpu
    if unknown := set(args.suites) - set(suites):
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    args.suites = args.suites or list(suites)
    return args


def real(args, name):
    """X and y of a real data set, whose first column is the response."""
    if args.data is None:
        raise SystemExit(f"This needs {name}.csv.gz: pass its folder as --data")
    table = pd.read_csv(args.data / f"{name}.csv.gz").to_numpy(float)
    return np.ascontiguousarray(table[:, 1:]), table[:, 0]


def repeat(args, label, run, *given):
    """The results of `run(seed, *given)` for each run, as an array."""
    seeds = progress(range(FIRST_SEED, FIRST_SEED + args.runs), label)
    return np.array(Parallel(args.jobs)(delayed(_quietly)(run, seed, *given) for seed in seeds))


def _quietly(run, *given):
    with warnings.catch_warnings(action="ignore"):
        return run(*given)


def verdict(chosen, drawn):
    """Whether `chosen` is exact, whether it covers the truth, and its false selections."""
    chosen, true = set(chosen), set(np.flatnonzero(drawn.coef).tolist())
    return chosen == true, chosen >= true, len(chosen - true)


def abess_fit(X, y, family="gaussian", **options):
    import abess

    models = {
        "gaussian": abess.LinearRegression,
        "binomial": abess.LogisticRegression,
        "poisson": abess.PoissonRegression,
    }
    return models[family](**options).fit(X, y)


def ours(select, **options):
    return lambda X, y, **more: select(X, y, **options, **more).positions


def abess(**options):
    def select(X, y, **more):
        varying = np.flatnonzero(X.std(axis=0) > 0)  # abess refuses a constant column
        return varying[abess_fit(X[:, varying], y, **options, **more).coef_ != 0].tolist()

    return select


METHODS = {
    "isis_ael": ours(pv.isis_ael),
    "abess": abess(),
    "abess, GIC": abess(ic_type="gic"),
    "abess, CV": abess(cv=5),
    # By default abess stops at 2 terms when n = 20, and at 13 when n = p = 100.
    "abess, larger": lambda X, y: abess(support_size=range(min(len(y) // 2, 30)))(X, y),
    "lasso": ours(pv.lasso),
}


def cpu_time():
    """Of this process, and of the commands that it has run."""
    return time.process_time() + sum(os.times()[2:4])


def seconds(call, budget=1.0):
    """The least time of `call` over about `budget` seconds."""
    clock = cpu_time if CLOCK.cpu else time.perf_counter
    times, began = [], time.perf_counter()
    while not times or time.perf_counter() - began < budget:
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def duration(value):
    return f"{value:.3g} s" if value >= 0.9995 else f"{value * 1000:.3g} ms"


def ratio(value):
    return f"{value:,.0f}x" if value >= 9.95 else f"{value:.2g}x"


def with_error(values):
    """The mean, and its standard error in brackets."""
    return f"{np.mean(values):.3f} ({np.std(values, ddof=1) / np.sqrt(len(values)):.3f})"


def header(*cells):
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def row(*cells):
    print(
        "| " + " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells) + " |",
        flush=True,
    )
