"""Random formulas end in a usable result or in the package's own error.

For a longer run: python tests/inputs/test_fuzz.py SECONDS
"""

import builtins
import itertools
import random
import sys
import time

import numpy as np
import pandas as pd
import pytest

from pyvarsel import InputError
from pyvarsel.inputs.prepare import prepare
from pyvarsel.inputs.syntax import quote

EVALUATED = "pyvarsel_evaluated_a_name"
CODE = f"setattr(__import__('builtins'), '{EVALUATED}', 1)"
NAMES = [CODE, f'") + {CODE} + Q("', f"` + {CODE} + `", f"\\`\n{CODE}", "lambda", "C", "Q", "x.T"]
NAMES += ["Intercept", "体重（kg）", "µg", "900 nm", "_column0", ".", "1", "a:b", "log(x)", "TRUE"]
ATOMS = ["x", "k", "g", "flag", "gaps", "a", "b", ".", "0", "1", "nope", *map(quote, NAMES)]
CALLS = ["log({})", "I({}^2)", "factor({})", "C({}, Sum)", "poly({}, 2)", "np.exp({})", "I({} > 0)"]
CALLS += ["offset({})", "center({})", "bs({}, df=4)", "scale({})", "I({} * x)", "({})^2", "({})"]
CALLS += ["I({} > 1 & !flag)", "ifelse(flag, {}, -a)", "relevel(factor({}), 'q')", "({} > 1.5)"]
OPERATORS = ["+", "+", "+", "-", "*", ":", "/", "%in%"]
DEBRIS = [*"()[]{}`'\"\\~^,.=#|!;\n\0 $%<é9", "**", "^9^9^9", "(" * 60, "-" * 900, "1e400", "Q("]


def table():
    rng = np.random.default_rng(0)
    columns = {name: rng.uniform(1, 2, 24) for name in ["y", "x", "a", "b", *NAMES]}
    columns["k"], columns["g"] = rng.integers(0, 4, 24), rng.choice(["p", "q", CODE], 24)
    columns["flag"], columns["gaps"] = rng.random(24) < 0.5, [np.nan, *rng.normal(size=23)]
    return pd.DataFrame(columns)


def terms(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(ATOMS)
    if rng.random() < 0.4:
        return rng.choice(CALLS).format(terms(rng, depth - 1))
    return f"{terms(rng, depth - 1)} {rng.choice(OPERATORS)} {terms(rng, depth - 1)}"


def check(seed, data):
    """Whether the formula drawn from `seed` was accepted."""
    rng = random.Random(seed)
    formula = f"{rng.choice(['y', 'y', 'log(y)', terms(rng, 1)])} ~ {terms(rng, 3)}"
    for _ in range(rng.choice([0, 0, 1, 3])):
        i = rng.randrange(len(formula) + 1)
        formula = formula[:i] + rng.choice(DEBRIS) + formula[i + rng.randrange(3) :]
    try:
        prepared = prepare(formula, data)
    except InputError:
        return False
    finally:
        assert not hasattr(builtins, EVALUATED), formula
    count = len(prepared.terms)
    chosen = prepared.problem.with_margins(rng.sample(range(count), min(count, 4)))
    prepared, used = prepared.as_printed(chosen), data[prepared.rows]
    matrix = prepared.problem.matrix(chosen)
    assert np.isfinite(matrix).all(), formula
    assert len(set(prepared.labels(chosen))) == matrix.shape[1], formula
    np.testing.assert_allclose(prepared.encoder(chosen)(used)[0], matrix, 1e-7, 1e-9, True, formula)
    again = prepare(prepared.formula(chosen), used)
    everything = range(len(again.terms))
    refit = again.as_printed(everything).problem.matrix(everything)
    np.testing.assert_allclose(refit, matrix, 1e-7, 1e-9, True, formula)
    assert not hasattr(builtins, EVALUATED), formula
    return True


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_random_formulas():
    data = table()
    accepted = sum(check(seed, data) for seed in range(500))
    assert 100 < accepted < 400


if __name__ == "__main__":
    data, end, accepted = table(), time.time() + float(sys.argv[1]), 0
    for seed in itertools.count():
        accepted += check(seed, data)
        if time.time() > end:
            break
    print(f"{seed + 1} formulas, {accepted} accepted")
