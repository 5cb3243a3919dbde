"""`isis_ael` beside abess, and how its time and memory grow. Run it on an idle machine.

python benchmarks/speed.py [--cpu] [peers growth formula startup file]
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from common import FIRST_SEED, abess_fit, arguments, duration, header, row, seconds

import pyvarsel as pv


def draw(n, p, k=8, design="normal", seed=0):
    return pv.simulate(design, n=n, p=p, k=k, seed=FIRST_SEED + seed)


def abess_seconds(drawn, family, largest):
    """abess at the fastest of its settings, searching sizes up to `largest` if that is given."""
    sizes = {} if largest is None else {"support_size": range(largest + 1)}
    golden = {"path_type": "gs"} | ({} if largest is None else {"s_min": 0, "s_max": largest})
    settings = [sizes, golden, {**sizes, "thread": 0}]
    if drawn.X.shape[1] > 1000:
        settings.append({**sizes, "screening_size": 999})
    return min(seconds(lambda s=s: abess_fit(drawn.X, drawn.y, family, **s), 0.1) for s in settings)


def peers(args):
    """Times are medians over the draws."""
    header("Size", "Draws", "isis_ael", "abess", "Ratio", "isis_ael, t3 errors")
    cases = [
        (100, 20, 4, 9, None),
        (50, 1000, 3, 9, None),
        (100, 500, 4, 9, None),
        (200, 2000, 8, 21, None),
        (500, 20_000, 8, 3, None),
        (1000, 100_000, 8, 1, None),
        (200_000, 50, 8, 1, 12),
        (5000, 5000, 100, 1, 110),
    ]
    for n, p, k, draws, largest in cases:
        times = []
        for seed in range(draws):
            drawn = draw(n, p, k, seed=seed)
            heavy = drawn.X @ drawn.coef + np.random.default_rng(seed).standard_t(3, n)
            ours = [own_seconds(drawn.X, y, budget=2 / draws) for y in (drawn.y, heavy)]
            times.append([*ours, abess_seconds(drawn, "gaussian", largest)])
        normal, t3, theirs = np.median(times, axis=0)
        cells = duration(normal), duration(theirs), f"{theirs / normal:.1f}", duration(t3)
        row(f"{n:,} x {p:,}, {k} true", draws, *cells)
    for design, family, n in ("logistic", "binomial", 400), ("poisson", "poisson", 300):
        times = [
            (own_seconds(d.X, d.y, 0.1, family=family), abess_seconds(d, family, None))
            for d in (draw(n, 2000, 5, design, seed) for seed in range(9))
        ]
        ours, theirs = np.median(times, axis=0)
        row(
            f"{n} x 2,000, {design}",
            9,
            duration(ours),
            duration(theirs),
            f"{theirs / ours:.1f}",
            "",
        )


def own_seconds(X, y, budget=1.0, **options):
    pv.isis_ael(X, y, **options)
    return seconds(lambda: pv.isis_ael(X, y, **options), budget)


def own_memory(X, y):
    """The most that a fit allocates at once, in MB."""
    tracemalloc.start()
    pv.isis_ael(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:,.0f} MB"


def growth(args):
    header("From", "To", "Time grows", "X", "Memory beyond X")
    steps = [
        ((1000, 10_000), (1000, 100_000)),
        ((1000, 10_000), (10_000, 10_000)),
        ((20_000, 50), (200_000, 50)),
    ]
    for shapes in steps:
        small, large = (draw(*shape) for shape in shapes)
        growth = own_seconds(large.X, large.y) / own_seconds(small.X, small.y)
        sizes = f"{large.X.nbytes / 1e6:,.0f} MB", own_memory(large.X, large.y)
        row(*(f"{n:,} x {p:,}" for n, p in shapes), f"{growth:.1f}x", *sizes)


def formula(args):
    drawn = draw(500, 20_000)
    matrix, table = own_seconds(drawn.X, drawn.y), own_seconds("y ~ .", drawn.data)
    header("Size", "Time of `y ~ .` over that of a matrix")
    row("500 x 20,000", f"{table / matrix:.2f}")


def startup(args):
    table = Path(__file__).parents[1] / "data" / "restaurant.csv"
    with tempfile.TemporaryDirectory() as cache:

        def run(*words):
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run(
                [sys.executable, *words], env=environment, check=True, capture_output=True
            )

        command = "-m", "pyvarsel", table, "turnover ~ ."
        yardstick = seconds(lambda: run("-c", "import statsmodels.api"), 5)
        times = {"`import statsmodels.api`": yardstick}
        times["Restaurant, first run"] = seconds(lambda: run(*command), 0)
        times["Restaurant, later runs"] = seconds(lambda: run(*command), 5)
        shutil.rmtree(cache)
        wide = "import pyvarsel as pv; d = pv.simulate('t3'); pv.isis_ael(d.X, d.y).summary()"
        times["`t3`, which needs the whole search, first run"] = seconds(lambda: run("-c", wide), 0)
    header("Command", "Time", "Ratio")
    for label, time in times.items():
        row(label, duration(time), f"{time / yardstick:.1f}")


def file(args, n=5000, p=400_000):
    """A memory-mapped file of 8 GB, which is written to the temporary directory."""
    rng = np.random.default_rng(FIRST_SEED)
    with tempfile.TemporaryDirectory() as folder:
        X = np.memmap(Path(folder, "X"), np.float32, "w+", shape=(n, p))
        for values in X:
            rng.random(dtype=np.float32, out=values)
        X.flush()
        y = X[:, :: p // 8].sum(axis=1) + rng.normal(size=n)
        exact = pv.isis_ael(X, y).positions == list(range(0, p, p // 8))
        header("File", "Time", "Memory beyond X", "Exact")
        row(
            f"{n:,} x {p:,}, float32",
            duration(seconds(lambda: pv.isis_ael(X, y))),
            own_memory(X, y),
            exact,
        )


SUITES = {suite.__name__: suite for suite in (peers, growth, formula, startup, file)}

if __name__ == "__main__":
    given = arguments(__doc__, SUITES)
    for name in given.suites:
        SUITES[name](given)
