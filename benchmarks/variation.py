"""How often the 95% interval of `explained_variation` covers the true share, at n = 200.

python benchmarks/variation.py [--runs 1000]
"""

import argparse

import numpy as np

import pyvarsel as pv
from pyvarsel.progress import progress

N = 200
ERRORS = {  # each with mean 0 and variance 1
    "normal": lambda rng: rng.normal(size=N),
    "exponential": lambda rng: rng.exponential(size=N) - 1,
    "lognormal": lambda rng: (rng.lognormal(size=N) - np.exp(0.5)) / np.sqrt(np.e**2 - np.e),
}
WAYS = [
    ("sample", 3),
    ("sample", 100),
    ("independent", 100),
    ("independent", 400),
    ("known", 100),
    ("extra rows", 3),
    ("extra rows", 100),
]


def coverage(way, p, r2, errors, runs, rng):
    """Columns are independent for "independent", and otherwise have correlation 0.5^|i-j|."""
    rho = 0.0 if way == "independent" else 0.5
    sigma = rho ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    root, covered = np.linalg.cholesky(sigma), 0
    for _ in progress(range(runs), f"{way}, p={p}"):
        X, beta = rng.normal(size=(N, p)) @ root.T, rng.normal(size=p)
        y = X @ beta * np.sqrt(r2 / (beta @ sigma @ beta)) + np.sqrt(1 - r2) * errors(rng)
        covariance = sigma if way == "known" else way
        if way == "extra rows":
            covariance = rng.normal(size=(2 * N, p)) @ root.T
        low, high = pv.explained_variation(X, y, covariance=covariance).conf_int()
        covered += low <= r2 <= high
    return covered / runs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    print("| Covariance | p | r² | " + " | ".join(ERRORS) + " |\n" + "|---" * 6 + "|")
    for r2 in (0.5, 0.8):
        for way, p in WAYS:
            shares = (coverage(way, p, r2, errors, runs, rng) for errors in ERRORS.values())
            cells = " | ".join(f"{share:.1%}" for share in shares)
            print(f"| {way} | {p} | {r2} | {cells} |", flush=True)
