"""Time `step` and cross-validated `lasso` beside R's `step` and `cv.glmnet` on the same data.

python benchmarks/baselines.py    # needs Rscript, with glmnet
"""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import pyvarsel as pv

R = """
arguments <- commandArgs(TRUE)
n <- as.integer(arguments[2])
values <- matrix(readBin(arguments[1], "double", file.size(arguments[1]) / 8), n)
y <- values[, 1]
X <- values[, -1]
d <- data.frame(y, X)
invisible(glmnet::glmnet(X[, 1:3], y))
times <- replicate({repeats}, system.time({call}))
cat(min(times["elapsed", ]), min(times["user.self", ] + times["sys.self", ]))
"""
CV = "glmnet::cv.glmnet(X, y, family = '{}', foldid = (seq_len(n) - 1) %% 10 + 1)"


def cross_validate(X, y, family):
    return pv.lasso(X, y, family=family, folds=np.arange(len(y)) % 10)


CASES = [
    ("step", "gaussian", 2000, 100, pv.step, "step(lm(y ~ ., d), trace = 0)", 1),
    ("lasso", "gaussian", 100, 20, cross_validate, CV, 5),
    ("lasso", "gaussian", 200, 2000, cross_validate, CV, 5),
    ("lasso", "binomial", 200, 2000, cross_validate, CV, 5),
    ("lasso", "gaussian", 500, 20000, cross_validate, CV, 1),
]


def in_r(call, X, y, repeats):
    with tempfile.TemporaryDirectory() as folder:
        data, script = Path(folder, "data.bin"), Path(folder, "time.R")
        np.column_stack([y, X]).T.tofile(data)
        script.write_text(R.format(call=call, repeats=repeats))
        output = subprocess.check_output(["Rscript", script, data, str(len(y))])
    return np.array(output.split(), dtype=float)


def in_python(function, X, y, family):
    """The best wall time and the best CPU time of five calls."""
    times = []
    for _ in range(5):
        wall, cpu = time.perf_counter(), time.process_time()
        function(X, y, family=family)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return np.min(times, axis=0)


if __name__ == "__main__":
    print("| Method | Family | Size | Clock | pyvarsel | R | Ratio |\n" + "|---" * 7 + "|")
    for name, family, n, p, function, call, repeats in CASES:
        rng = np.random.default_rng(0)
        X = rng.normal(size=(n, p))
        y = X[:, :8] @ rng.uniform(0.4, 1, 8) + rng.normal(size=n)
        y = (y > 0) * 1.0 if family == "binomial" else y
        both = in_python(function, X, y, family), in_r(call.format(family), X, y, repeats)
        for clock, ours, theirs in zip(("wall", "CPU"), *both, strict=True):
            times = f"{ours:.3f} s | {theirs:.3f} s | {theirs / ours:.1f}"
            print(f"| `{name}` | {family} | {n:,} x {p:,} | {clock} | {times} |", flush=True)
