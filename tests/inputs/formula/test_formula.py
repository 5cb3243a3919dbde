import pickle

import numpy as np
import pandas as pd
import patsy
import pytest

from pyvarsel import DataError, FormulaError
from pyvarsel.inputs.prepare import prepare


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    numbers = {name: rng.uniform(1, 2, 48) for name in ["y", "a", "b", "c d"]}
    levels = {"g": list("pqr") * 16, "h": list("uuvv") * 12, "k": rng.integers(1, 5, 48)}
    return pd.DataFrame(numbers | levels)


def model(formula, data, names=None):
    """The printed formula and the labelled model matrix of the terms `names`, or of them all."""
    prepared = prepare(formula, data)
    terms = range(len(prepared.terms)) if names is None else sorted(prepared.find(names, "names"))
    prepared = prepared.as_printed(terms)
    matrix = pd.DataFrame(prepared.problem.matrix(terms), columns=prepared.labels(terms))
    return prepared.formula(terms), matrix


# The expected terms are R's attr(terms(y ~ ...), "term.labels").
@pytest.mark.parametrize(
    ("right", "terms"),
    [
        (". - g - h", ["a", "b", "c d", "k"]),
        ("a*b + k", ["a", "b", "k", "a:b"]),
        ("(a + b + g)^2 - a:g", ["a", "b", "g", "a:b", "b:g"]),
        ("(a + b)**9", ["a", "b", "a:b"]),
        ("a^2", ["a"]),
        ("g/(a + b)", ["g", "g:a", "g:b"]),
        ("(g + h)/a", ["g", "h", "g:h:a"]),
        ("g + a %in% g", ["g", "g:a"]),
        ("b + a:b + b:a", ["b", "b:a"]),
        ("a - a + b + a", ["b", "a"]),
        ("y + a", ["a"]),
        ("poly(a,2) + I(k ^ 2)", ["poly(a, 2)", "I(k^2)"]),
        ("1", []),
    ],
)
def test_expansion(data, right, terms):
    assert list(prepare(f"y ~ {right}", data).terms) == terms


@pytest.mark.parametrize(
    ("right", "intercept"),
    [("a - 1", False), ("0 + a", False), ("-1 + a", False), ("a + -1", False), ("0 + a + 1", True)],
)
def test_intercept(data, right, intercept):
    assert prepare(f"y ~ {right}", data).problem.intercept is intercept


def test_terms_know_all_their_margins(data):
    requires = prepare("y ~ a*b*g + I(a^2) + a:h", data).problem.requires
    assert requires == {4: (0, 1), 5: (0, 2), 6: (1, 2), 7: (0,), 8: (0, 1, 2, 4, 5, 6)}


def own(x, shift=0):
    return x**2 + shift


@pytest.mark.parametrize(
    "right",
    [
        "g*h + g*a",
        "g + h - 1",
        "g + g:a",
        "np.log(a) + own(b, shift=2) + I(a * b ** 2)",
        "C(k) + C(g, Treatment('q')) + C(h, Sum)",
        "C(g, levels=['r', 'q', 'p'])",
        "bs(a, df=4) + center(b) + standardize(k) + cr(b, df=3)",
        "np.log(Q('c d')) + I(a > 1.5)",
    ],
)
def test_a_statsmodels_formula_gives_patsys_matrix(data, right):
    expected = patsy.dmatrix(right, data, return_type="dataframe")
    pd.testing.assert_frame_equal(model(f"y ~ {right}", data)[1], expected, check_like=True)


def test_r_functions():
    x = pd.DataFrame({"y": [1, 3, 2, 5, 4], "x": [1, 2, 3, 4, 5]})
    matrix = model("y ~ poly(x, 2) + scale(x) + log(x, 2) + I(x^2) + I(-x^2) - 1", x)[1]
    tabled = np.array([[-2, -1, 0, 1, 2], [2, -1, -2, -1, 2]]) / np.sqrt([[10], [14]])
    expected = [*tabled, (x.x - 3) / x.x.std(), np.log2(x.x), x.x**2, -(x.x**2)]
    np.testing.assert_allclose(matrix.T, expected, atol=1e-14)


def test_logic_has_rs_precedence_and_counts_in_arithmetic(data):
    p, q = data.a > 1.5, data.b > 1.5
    right = "I(a > 1.5 & !b > 1.5) + I(p + q) + I((a > 1.5) + (b > 1.5)) + I(-(p | q))"
    expected = [p & ~q, 1 * p + q, 1 * p + q, -1 * (p | q)]
    np.testing.assert_array_equal(model(f"y ~ {right}", data.assign(p=p, q=q))[1].T[1:], expected)


def test_the_printed_formula_is_in_rs_spelling(data):
    written = "np.log(y) ~ Q('c d') + C(k) + I(a**2) + C(g, Treatment('q')) + (b > 1.5) + offset(b)"
    assert model(written, data)[0] == (
        "log(y) ~ `c d` + factor(k) + I(a^2) + relevel(factor(g), 'q') + I(b > 1.5) + offset(b)"
    )


@pytest.mark.parametrize(
    ("right", "chosen", "labels"),
    [
        ("g + h - 1", ["h"], ["h[u]", "h[v]"]),
        ("g + h - 1", ["g", "h"], ["g[p]", "g[q]", "g[r]", "h[T.v]"]),
        ("a:g + a:h", ["a:h"], ["Intercept", "a:h[u]", "a:h[v]"]),
        ("a:h + a:g", ["a:g", "a:h"], ["Intercept", "a:h[u]", "a:h[v]", "a:g[T.q]", "a:g[T.r]"]),
        ("h:a + a", ["a", "a:h"], ["Intercept", "a", "a:h[T.v]"]),
    ],
)
def test_a_chosen_model_is_coded_as_its_own_formula_is(data, right, chosen, labels):
    printed, matrix = model(f"y ~ {right}", data, chosen)
    assert list(matrix) == labels
    pd.testing.assert_frame_equal(matrix, model(printed, data)[1])


def test_the_callers_settings_serve_but_not_their_data(data):
    degree, weight, ab = 2, data.a.to_numpy(), 3.0  # noqa: F841
    assert prepare("y ~ poly(a, degree)", data).problem.columns.store.shape == (48, 2)
    for right in ["weight", "log(weight)", "np.maximum(a, weight)", "I(a * ab)", "I(data.a)"]:
        with pytest.raises(FormulaError, match="no column"):
            prepare(f"y ~ {right}", data)


def test_an_encoder_keeps_what_it_learnt_through_pickling(data):
    cube = lambda x: x**3  # noqa: E731, F841
    prepared = prepare("y ~ poly(a, 3)*g + bs(b, df=5) + center(cube(a)) + C(k, Sum)", data)
    terms = range(len(prepared.terms))
    encoder = pickle.loads(pickle.dumps(prepared.encoder(terms)))
    np.testing.assert_allclose(encoder(data[5:7])[0], prepared.problem.matrix(terms)[5:7])


def powers(x):
    return np.vander(x, min(len(x), 3))


def test_a_variable_must_keep_its_width_in_new_data(data):
    encoder = prepare("y ~ powers(a)", data).encoder([0])
    with pytest.raises(DataError, match="as many columns"):
        encoder(data[:2])


def test_an_attribute_is_not_printed_as_another_column(data):
    assert model("y ~ a .T", data.assign(**{"a.T": data.b}))[0] == "y ~ I(`a`.T)"


def test_a_missing_value_stays_missing_through_a_comparison(data):
    data.loc[3, "a"] = np.nan
    assert np.flatnonzero(~prepare("y ~ I(a > 1.5)", data).rows).tolist() == [3]
    assert prepare("y ~ I(a.fillna(0))", data).rows.all()


def test_transforms_also_learn_from_the_rows_that_other_columns_lack(data):
    expected = model("y ~ poly(a, 2) + b", data)[1].drop(3).reset_index(drop=True)
    data.loc[3, "b"] = np.nan
    pd.testing.assert_frame_equal(model("y ~ poly(a, 2) + b", data)[1], expected)


def test_an_infinite_transform_is_refused(data):
    with pytest.raises(DataError, match=r"'log\(k - 1\)' has -inf in row"):
        prepare("y ~ log(k - 1)", data)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("a + b", "needs a response"),
        ("~ a", "needs a response"),
        ("y ~ a +", "needs a term at its end"),
        ("y ~ (a + b", "closing"),
        ("y ~ `a", "unmatched `"),
        ("y ~ c d", "backticks"),
        ("y ~ a^b", "whole number"),
        ("y ~ lgo(a)", "'lgo', which is not a known function"),
        ("y ~ . - A", "did you mean 'a'"),
        ("y ~ I(a * 9^9^9^9)", "cannot evaluate"),
        ("y ~ I(a.mean())", "a value for each row"),
    ],
)
def test_refusals(data, formula, message):
    with pytest.raises(FormulaError, match=message):
        prepare(formula, data)
