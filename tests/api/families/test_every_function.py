"""Each family through each function, the stored form and the command."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import pyvarsel as pv
from pyvarsel.interfaces.cli import main

FORMULAS = {
    "cox": "Surv(time, seen) ~ .",
    "multinomial": "kind ~ .",
    "gamma": "time ~ .",
    "binomial": "cbind(s, f) ~ .",
}
every_family = pytest.mark.parametrize("family", FORMULAS)


def draw(family, seed=1, n=300, p=6):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, p))).add_prefix("x")
    eta = data["x1"].to_numpy() - data["x4"].to_numpy()
    if family == "multinomial":
        utility = np.outer(eta, [0, 1, -1]) + rng.gumbel(size=(n, 3))
        return data.assign(kind=np.array(["=a", "b", "c"])[utility.argmax(axis=1)])
    if family == "binomial":
        return data.assign(s=rng.binomial(4, 1 / (1 + np.exp(-eta)))).eval("f = 4 - s")
    if family == "gamma":
        return data.assign(time=rng.exponential(np.exp(eta)))
    times, ends = rng.exponential(np.exp(-eta)), rng.exponential(3, n)
    return data.assign(time=np.minimum(times, ends), seen=times <= ends)


@every_family
def test_the_selectors_find_the_terms(family):
    given, true = (FORMULAS[family], draw(family)), ["x1", "x4"]
    assert pv.isis_ael(*given, family=family).selected == true
    assert pv.sis_ael(*given, family=family, screen_size=4).selected == true
    assert pv.step(*given, family=family, k=8).selected == true
    assert sorted(pv.screen(*given, family=family)["term"][:2]) == true
    assert pv.stability("isis_ael", *given, family=family, pairs=4).selected == true
    tests = pv.split_inference("isis_ael", *given, family=family, splits=3)
    assert tests.index[tests["pvalue"] < 0.05].tolist() == true


@pytest.mark.parametrize("family", ["cox", "multinomial", "gamma"])
def test_what_lacks_a_family_says_so(family):
    given = FORMULAS[family], draw(family)
    for function, options in (
        (pv.lasso, {}),
        (pv.model_average, {}),
        (pv.ael_subsets, {}),
        (pv.isis_ael, {"algorithm": "published"}),
    ):
        with pytest.raises(pv.OptionError, match=f'does not take family="{family}"'):
            function(*given, family=family, **options)


def test_functions_without_a_family_refuse_a_survival_time():
    given = FORMULAS["cox"], draw("cox")
    for function, options in (
        (pv.r2_select, {}),
        (pv.explained_variation, {}),
        (pv.treatment_effect, {"treatment": "x1"}),
    ):
        with pytest.raises(pv.OptionError, match=r"linear|numeric"):
            function(*given, **options)


@every_family
def test_an_interval_ends_where_its_test_rejects(family):
    data, formula = draw(family, n=120), FORMULAS[family].replace(".", "x1 + x4")
    bounds = pv.isis_ael(formula, data, family=family).conf_int(0.1)
    for bound in bounds.iloc[-1]:
        test = pv.el_test(formula, data, family=family, coef={bounds.index[-1]: bound})
        assert test.pvalue == pytest.approx(0.1, abs=1e-4)


@every_family
def test_the_likelihood_test_holds_its_level(family):
    formula, runs = FORMULAS[family].replace(".", "x0 + x1 + x4"), range(500)
    tests = [pv.el_test(formula, draw(family, s, 100), family=family, drop="x0") for s in runs]
    assert 0.01 <= np.mean([test.pvalue < 0.05 for test in tests]) <= 0.07
    assert np.mean([test.statistic / test.df for test in tests]) == pytest.approx(1, abs=0.3)


@every_family
def test_a_stored_model_predicts_the_same(family, tmp_path):
    fit = pv.isis_ael(FORMULAS[family], data := draw(family), family=family)
    fit.save(tmp_path / "saved.json")
    (tmp_path / "dict.json").write_text(json.dumps(fit.to_dict()))
    for name in "saved.json", "dict.json":
        loaded = pv.load(tmp_path / name)
        assert loaded.predict(data).equals(fit.predict(data)) and loaded.summary() == fit.summary()
    assert len(fit.plot().axes) >= 2


@every_family
def test_the_command_selects_saves_and_predicts(family, tmp_path, capsys):
    (data := draw(family)).to_csv(file := str(tmp_path / "data.csv"), index=False)
    model, fit = str(tmp_path / "model.json"), pv.isis_ael(FORMULAS[family], data, family=family)
    assert main([file, FORMULAS[family], "--family", family, "--save", model]) == 0
    assert capsys.readouterr().out.strip() == fit.summary()
    assert main([file, "--predict", model]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    np.testing.assert_allclose(printed.squeeze(), fit.predict(data))
    assert not any(name.startswith("=") for name in printed)
