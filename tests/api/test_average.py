import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import sparse

import pyvarsel as pv


def wide(n=80, p=300, seed=0):
    """x0 and its near twin x1 share one effect, and x5 has another."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    X[:, 1] = X[:, 0] + 0.02 * X[:, 1]
    return X, X[:, 0] + X[:, 1] - 1.5 * X[:, 5] + rng.normal(size=n)


def table(n=200, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, 4)), columns=["a", "b", "c", "d"])
    data["g"], data["t"] = rng.choice(list("pqr"), n), rng.uniform(1, 3, n)
    eta = data["a"] + (data["g"] == "q") * 1.5
    data["y"], data["count"] = eta + rng.normal(size=n), rng.poisson(data["t"] * np.exp(eta / 2))
    return data.assign(event=rng.random(n) < 1 / (1 + np.exp(-1.5 * eta)))


def found(avg, level=0.95):
    return sorted(map(sorted, avg.groups(level)["terms"]))


def test_twins_share_their_probability_and_form_one_group():
    avg = pv.model_average(*wide())
    assert found(avg) == [["x0", "x1"], ["x5"]]
    assert avg.probability[["x0", "x1"]].between(0.2, 0.8).all()
    assert avg.tidy().set_index("term")["group"].dropna().to_dict() == {"x5": 1, "x0": 2, "x1": 2}
    text = avg.summary()
    assert text.index("Each group") < text.index("x5")


def test_the_seed_fixes_the_answer():
    first, again, other = (pv.model_average(*wide(), seed=seed).to_dict() for seed in (1, 1, 2))
    assert first == again and first["coef"] != other["coef"]


def test_noise_seldom_gives_a_group():
    rngs = map(np.random.default_rng, range(20))
    fits = [pv.model_average(rng.normal(size=(60, 100)), rng.lognormal(size=60)) for rng in rngs]
    assert sum(len(fit.groups()) for fit in fits) <= 2


def test_the_robust_response_finds_more_under_skewed_errors():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 300))
    y = 0.3 * X[:, :4].sum(axis=1) + rng.lognormal(size=200)
    assert found(pv.model_average(X, y)) == [["x0"], ["x1"], ["x2"], ["x3"]]
    assert len(pv.model_average(X, y, robust=False).groups()) < 4


@pytest.mark.parametrize("effects", [3, 200])
def test_prediction_intervals_cover_new_rows(effects):
    inside = []
    for rng in map(np.random.default_rng, range(12)):
        X = rng.normal(size=(400, 200))
        y = X[:, :effects] @ rng.normal(size=effects) * 2 / effects**0.5 + rng.normal(size=400)
        bands = pv.model_average(X[:100], y[:100]).predict(X[100:], interval="prediction")
        inside.append((bands["lower"] < y[100:]) & (y[100:] < bands["upper"]))
    assert 0.92 < np.mean(inside) < 0.98


@pytest.mark.parametrize(
    ("response", "family", "offset"),
    [("y", "gaussian", "t"), ("event", "binomial", None), ("count", "poisson", "exposure")],
)
def test_with_many_rows_and_all_terms_kept_it_is_the_ordinary_fit(response, family, offset):
    data = table(4000).assign(exposure=lambda d: np.log(d["t"]))
    avg = pv.model_average(
        f"{response} ~ a + g", data, family=family, offset=offset, keep=["a", "g"]
    )
    kind, shift = getattr(sm.families, family.title())(), data[offset] if offset else None
    fit = sm.GLM.from_formula(
        f"{response} ~ a + g", data.astype({response: float}), family=kind, offset=shift
    ).fit()
    assert ((avg.coef - fit.params) / fit.bse).abs().max() < 0.2
    ours = avg.predict(data, interval="confidence", which="linear")
    Z = fit.model.exog
    se = np.sqrt(np.vecdot(Z @ fit.cov_params().to_numpy(), Z))
    np.testing.assert_allclose(ours["upper"] - ours["lower"], 2 * 1.96 * se, rtol=0.2)


@pytest.mark.parametrize(
    ("left", "family"), [("y", None), ("event", "binomial"), ("count", "poisson")]
)
def test_a_factor_is_found_as_a_whole_term(left, family):
    avg = pv.model_average(f"{left} ~ a + b + c + d + g", table(400), family=family)
    assert found(avg) == [["a"], ["g"]]


def test_an_interaction_is_found_without_main_effects_and_brings_its_margins():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(150, 15))).add_prefix("x")
    avg = pv.model_average(
        "y ~ (.)^2", data.assign(y=data["x2"] * data["x7"] + rng.normal(size=150))
    )
    chances = avg.probability
    assert chances["x2:x7"] > 0.95 and avg.details["mixed"]
    assert all(chances[t] <= chances[t.split(":")].min() for t in chances.index)


def test_overdispersed_counts_give_no_false_groups():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 40))
    y = rng.poisson(rng.gamma(2, 0.5, 300) * np.exp(3 + 0.5 * X[:, 0]))
    assert found(pv.model_average(X, y, family="poisson")) == [["x0"]]


def test_separated_classes_give_finite_and_right_predictions():
    X = np.random.default_rng(0).normal(size=(260, 30))
    chances = pv.model_average(X[:60], X[:60, 0] > 0, family="binomial").predict(X[60:])
    assert ((chances > 0) & (chances < 1)).all() and np.mean(
        (chances > 0.5) == (X[60:, 0] > 0)
    ) > 0.9


def test_the_model_grows_with_the_need():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 400))
    avg = pv.model_average(X, X[:, :50].sum(axis=1) + rng.normal(size=600))
    assert found(avg) == sorted([f"x{j}"] for j in range(50))


def test_keep_and_max_terms():
    avg = pv.model_average(*wide(), keep="x9", max_terms=2)
    assert avg.probability["x9"] == 1 and avg.probability.sum() == pytest.approx(2)
    assert all("x9" not in terms for terms in found(avg))
    assert not pv.model_average(*wide(), max_terms=0).probability.any()


def test_units_and_the_scale_of_the_weights_do_not_matter():
    (X, y), w = wide(p=20), np.linspace(1, 2, 80)
    first = pv.model_average(X, y, weights=w)
    second = pv.model_average(X * 1024, y * 64, weights=w * 16)
    np.testing.assert_allclose(second.probability, first.probability)
    ours = second.predict(X * 1024, interval="prediction", weights=w * 16)
    np.testing.assert_allclose(ours / 64, first.predict(X, interval="prediction", weights=w))


def test_exact_fits_duplicates_and_constants():
    X = np.random.default_rng(0).normal(size=(50, 8))
    X[:, 1], X[:, 2] = X[:, 0], 7
    avg = pv.model_average(X, 3 * X[:, 0] + X[:, 5])
    assert found(avg) == [["x0", "x1"], ["x5"]] and avg.coef["x2"] == avg.probability["x2"] == 0
    np.testing.assert_allclose(avg.predict(X), 3 * X[:, 0] + X[:, 5], atol=1e-3)


@pytest.mark.parametrize("shape", [(80, 300), (300, 20)])
def test_sparse_and_memory_mapped_input_give_the_dense_answer(shape, tmp_path):
    X, y = wide(*shape)
    np.save(tmp_path / "X.npy", X)
    dense = pv.model_average(X, y)
    for stored in sparse.csr_array(X), np.load(tmp_path / "X.npy", mmap_mode="r"):
        avg = pv.model_average(stored, y)
        assert found(avg) == found(dense)
        np.testing.assert_allclose(avg.predict(stored), dense.predict(X), atol=0.1)


def test_very_wide_data_draws_from_a_shortlist():
    avg = pv.model_average(*wide(120, 40_000))
    assert found(avg) == [["x0", "x1"], ["x5"]] and "most promising" in " ".join(avg.notes)


def test_tall_data_forms_no_square_matrix():
    X, y = wide(30_000, 10)
    pv.model_average(X[:100], y[:100])
    tracemalloc.start()
    avg = pv.model_average(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * X.nbytes and avg.coef["x5"] == pytest.approx(-1.5, abs=0.03)


def test_limits():
    with pytest.raises(pv.LimitError, match="5,000"):
        pv.model_average(sparse.eye_array(6000, format="csc"), np.arange(6000.0))
    with pytest.raises(pv.LimitError, match="merge rare levels"):
        pv.model_average("y ~ g", {"y": np.arange(800.0), "g": [f"l{i % 400}" for i in range(800)]})
    with pytest.raises(pv.DataError, match="no term varies"):
        pv.model_average(np.ones((10, 2)), np.arange(10.0))


@pytest.mark.parametrize(
    "call",
    [
        lambda avg, X: pv.model_average(X, X[:, 0], seed=-1),
        lambda avg, X: pv.model_average(X, X[:, 0], robust="yes"),
        lambda avg, X: avg.groups(0.3),
        lambda avg, X: avg.groups(95),
        lambda avg, X: avg.predict(X, alpha=0.1),
        lambda avg, X: avg.predict(X, weights=2),
        lambda avg, X: avg.predict(X, interval="both"),
        lambda avg, X: avg.predict(X, which="link"),
        lambda avg, X: avg.predict(X[:, :5]),
        lambda avg, X: avg.predict(X * np.inf),
    ],
)
def test_bad_arguments_are_refused(call):
    X, y = wide(p=10)
    with pytest.raises(pv.InputError):
        call(pv.model_average(X, y), X)


def test_new_rows_go_by_name_and_a_missing_value_gives_nan():
    data = table()
    avg = pv.model_average("y ~ a + b + g + log(t)", data)
    new = data.iloc[5:9, ::-1].astype({"b": "Float64"})
    columns = [np.ones(4), new["a"], new["b"], new["g"] == "q", new["g"] == "r", np.log(new["t"])]
    expected = avg.coef.to_numpy() @ np.array(columns, float)
    new.loc[5, "a"], new.loc[6, "b"], expected[:2] = np.nan, pd.NA, np.nan
    pd.testing.assert_series_equal(avg.predict(new), pd.Series(expected, new.index))


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("y ~ a*g + poly(b, 2) + c", None),
        ("count ~ a + g + offset(log(t))", "poisson"),
        (None, None),
    ],
)
def test_a_saved_average_answers_as_before(formula, family, tmp_path):
    X, y = wide()
    given, new = ((formula, table()), table(9, 1)) if formula else ((X, y), X)
    (avg := pv.model_average(*given, family=family)).save(tmp_path / "avg.json")
    loaded = pv.load(tmp_path / "avg.json")
    assert loaded.to_dict() == avg.to_dict() and loaded.summary(0.6) == avg.summary(0.6)
    pd.testing.assert_frame_equal(*(x.predict(new, interval="confidence") for x in (avg, loaded)))


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored.pop("model"),
        lambda stored: stored["coef"].popitem(),
        lambda stored: stored["model"]["plain"].popitem(),
        lambda stored: stored["probability"].update(x0=2),
        lambda stored: stored["grown"].append([[10], [1]]),
    ],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    pv.model_average(*wide(p=10)).save(path := tmp_path / "avg.json")
    damage(stored := json.loads(path.read_text()))
    path.write_text(json.dumps(stored))
    with pytest.raises(pv.DataError, match="damaged"):
        pv.load(path)


def test_names_stay_text_in_the_summary_and_the_plot():
    X, y = wide(p=6)
    avg = pv.model_average(pd.DataFrame(X, columns=["<b>", "$\\bad$", "c", "d", "e", "_f"]), y)
    assert "<b>" not in avg._repr_html_() and "&lt;b&gt;" in avg._repr_html_()
    ax = avg.plot()
    ax.figure.canvas.draw()
    assert [text.get_text()[-4:] for text in ax.get_legend().get_texts()] == ["_f", "more"]


def test_means_fill_the_gaps_of_new_rows_and_an_unseen_level_can_give_nan(tmp_path):
    data = table()
    data.loc[:5, "a"] = np.nan
    pv.model_average("y ~ a + b + g", data, missing="mean").save(tmp_path / "avg.json")
    avg = pv.load(tmp_path / "avg.json")
    new = pd.DataFrame({"a": [np.nan, data["a"].mean(), 0], "b": 1.0, "g": ["p", "p", "new"]})
    with pytest.raises(pv.DataError, match="new"):
        avg.predict(new)
    filled, given, unseen = avg.predict(new, unseen="nan")
    assert filled == pytest.approx(given) and np.isnan(unseen)
