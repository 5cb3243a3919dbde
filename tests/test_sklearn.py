import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyvarsel import LimitError, isis_ael, model_average
from pyvarsel.sklearn import (
    AELSelector,
    AverageClassifier,
    AverageRegressor,
    R2Selector,
    StepwiseSelector,
)

SELECTORS = [AELSelector, R2Selector, StepwiseSelector]


def draw(n=100, p=6):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    return X, 2 * X[:, 1] - 2 * X[:, 4] + rng.normal(size=n)


def in_two_blocks(X):
    table = pd.DataFrame(X).add_prefix("x")
    return table.assign(count=np.arange(len(X)) % 7)


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks([selector() for selector in SELECTORS])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("selector", SELECTORS)
def test_grid_search_keeps_feature_names(selector):
    X, y = draw()
    pipeline = Pipeline([("select", selector()), ("fit", LinearRegression())])
    search = GridSearchCV(pipeline, {"select__max_terms": [1, 2]}, cv=3, error_score="raise")
    search.fit(pd.DataFrame(X, columns=list("abcdef")), y)
    assert search.best_estimator_[:-1].get_feature_names_out().tolist() == ["b", "e"]


@pytest.mark.parametrize("selector", SELECTORS)
@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array, sparse.csc_matrix, pd.DataFrame])
def test_rows_of_weight_zero_count_for_nothing(selector, kind):
    X, y = draw()
    y[50:] = 100 * X[50:, 0]
    fit = selector(max_terms=2).fit(kind(X), y, sample_weight=np.repeat([1, 0], 50))
    assert fit.get_support(indices=True).tolist() == [1, 4]
    assert sparse.issparse(fit.transform(kind(X))) == sparse.issparse(kind(X))


@pytest.mark.parametrize("selector", [AELSelector, StepwiseSelector])
@pytest.mark.parametrize("classes", [["ill", "well"], [-1, 1], [1, 2], [False, True]])
def test_two_classes_of_any_kind(selector, classes):
    X, y = draw()
    labels = np.array(classes)[(y > 0).astype(int)]
    steps = [("select", selector(family="binomial", max_terms=2)), ("fit", LogisticRegression())]
    select = Pipeline(steps).fit(X, labels)["select"]
    assert select.get_support(indices=True).tolist() == [1, 4]
    assert select.selection_.coef["x1"] > 0


def test_fractional_weights_are_precisions():
    X, y = draw()
    weights = np.linspace(0.1, 3, 100)
    select = StepwiseSelector().fit(X, y, sample_weight=weights)
    peer = LinearRegression().fit(select.transform(X), y, sample_weight=weights)
    assert select.selection_.nobs == 100
    np.testing.assert_allclose(select.selection_.coef[1:], peer.coef_)


def test_huge_counts_are_refused():
    with pytest.raises(LimitError, match="precision weights"):
        StepwiseSelector().fit(*draw(), sample_weight=np.full(100, 10**9))


def test_a_table_keeps_its_factors(pupils):
    X = pupils.drop(columns="weight")
    select = R2Selector(penalty=0).set_output(transform="pandas").fit(X, pupils["weight"])
    pd.testing.assert_frame_equal(select.transform(X), X[["sex", "height"]])


def test_stepwise_goes_forward_on_wide_data():
    X, y = draw(40, 200)
    assert StepwiseSelector(max_terms=2).fit(X, y).get_support(indices=True).tolist() == [1, 4]


@pytest.mark.parametrize("kind", [np.asarray, np.float32, pd.DataFrame, in_two_blocks])
def test_a_wide_matrix_is_not_copied(kind):
    X, y = draw(400, 20_000)
    X = kind(X)
    AELSelector().fit(X, y)
    tracemalloc.start()
    AELSelector().fit_transform(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < np.asarray(X).nbytes / 2


@parametrize_with_checks([AverageRegressor(), AverageClassifier()])
def test_estimator_checks_of_the_averages(estimator, check):
    check(estimator)


def test_the_averages_take_factors_and_agree_with_model_average():
    X, y = draw()
    table = pd.DataFrame(X).add_prefix("x").assign(g=np.resize(["p", "q", "r"], len(y)))
    expected = model_average(table, y, seed=3).predict(table)
    np.testing.assert_allclose(
        AverageRegressor(random_state=3).fit(table, y).predict(table), expected
    )
    fit = AverageClassifier().fit(table, np.where(y > 0, "up", "down"))
    expected = model_average(table, y > 0, family="binomial").predict(table)
    np.testing.assert_allclose(fit.predict_proba(table)[:, 1], expected)
    assert fit.predict(table).tolist() == np.where(expected > 0.5, "up", "down").tolist()


def test_class_labels_are_never_regressed_on_in_silence():
    X, y = draw(150)
    grades = np.digitize(y, [-1, 1])
    for labels in pd.Series(grades, dtype="category"), np.array(["a", "b", "c"])[grades]:
        with pytest.raises(ValueError, match="multinomial"):
            AELSelector().fit(X, labels)
    with pytest.warns(UserWarning, match="multinomial"):
        AELSelector().fit(X, grades)
    select = AELSelector(family="multinomial").fit(X, grades * 10)
    assert select.get_support(indices=True).tolist() == [1, 4]
    assert select.selection_.classes == [0, 10, 20]


@pytest.mark.parametrize("kind", [np.asarray, pd.DataFrame])
def test_survival_targets(kind):
    X, y = draw()
    times, events = np.exp(-y), np.arange(100) % 4 > 0
    structured = np.rec.fromarrays([events, times], names="dead,days")
    fits = (
        AELSelector(max_terms=2).fit(kind(X), structured),
        AELSelector(family="cox", max_terms=2).fit(kind(X), np.column_stack([times, events])),
    )
    assert [fit.get_support(indices=True).tolist() for fit in fits] == [[1, 4], [1, 4]]
    pd.testing.assert_series_equal(*(fit.selection_.coef for fit in fits))


def test_clusters_follow_their_rows():
    X, y = draw()
    labels, counts = np.arange(100) // 5, np.resize([1, 2], 100)
    fit = AELSelector().fit(X, y, sample_weight=counts, cluster=labels).selection_
    rows = np.arange(100).repeat(counts)
    pd.testing.assert_frame_equal(
        fit.tidy(), isis_ael(X[rows], y[rows], cluster=labels[rows]).tidy()
    )
