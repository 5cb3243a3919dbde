import io

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyvarsel as pv
from pyvarsel.results import canvas
from pyvarsel.results.plots import plot_comparison, plot_frequency

matplotlib.use("agg")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def render(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    return [text.get_text() for text in figure.findobj(matplotlib.text.Text)]


def names(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


@pytest.mark.parametrize("name", ["isis_ael", "r2_select", "step", "lasso"])
def test_awkward_names_and_empty_models_are_drawn(restaurant, name):
    data = restaurant.rename(columns={"spend": r"$\nonsense$", "residents": "long " * 60})
    fit = getattr(pv, name)("turnover ~ .", data)
    assert any(r"$\nonsense$" in text for text in render(fit.plot()))
    noise = pd.DataFrame({"x": np.tile([1.0, -1], 20), "y": np.repeat(np.arange(20.0), 2)})
    noise.loc[0, "y"] += 0.1
    assert "No term was selected" in render(getattr(pv, name)("y ~ x", noise).plot())


def test_chinese_names_find_a_font():
    if canvas.as_typed()["fontfamily"] == plt.rcParams["font.family"]:
        pytest.skip("no Chinese font is installed")
    assert "居民数" in render(plot_frequency(pd.Series({"居民数": 0.9}), 0.6).figure)


def test_coefficients_are_drawn_per_standard_deviation(restaurant):
    fit = pv.step("turnover ~ .", restaurant)
    ax, spread = fit.plot("coef"), restaurant[fit.selected].std(ddof=0)
    assert names(ax) == fit.selected
    assert_allclose(ax.lines[1].get_xdata(), fit.coef[1:] * spread)
    ends = np.array(ax.collections[0].get_segments())[:, :, 0]
    assert_allclose(ends, fit.conf_int()[1:].mul(spread, axis=0))


def test_the_path_goes_into_the_given_axes(restaurant):
    _, ax = plt.subplots()
    assert pv.step("turnover ~ .", restaurant).plot(ax=ax) is ax
    assert_allclose(ax.lines[0].get_xdata(), [123.39, 121.81, 120.69], atol=0.005)


def test_a_picture_that_the_method_lacks_is_refused(restaurant):
    with pytest.raises(pv.OptionError, match="'path', 'coef'"):
        pv.step("turnover ~ .", restaurant).plot("r2")


def test_frequencies_are_sorted_and_cut():
    frequency = pd.Series(np.linspace(0, 1, 100), [f"x{j}" for j in range(100)])
    assert names(plot_frequency(frequency, 0.8)) == [f"x{j}" for j in range(99, 69, -1)]
    assert "No subsample chose any term" in render(plot_frequency(0 * frequency, 0.8).figure)


def test_the_comparison_has_a_dot_for_each_choice(restaurant):
    fits = {f"{k}": pv.step("turnover ~ .", restaurant, k=k) for k in (0, 2)}
    (ax,) = plot_comparison(fits).axes
    assert [names(ax)[row] for row in ax.lines[1].get_ydata()] == fits["2"].selected
