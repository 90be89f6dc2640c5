import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lecturepkg import plots
from lecturepkg.diagnostics import certify_from_votes


@pytest.fixture
def ax():
    return plt.Figure().subplots()


def test_bars_show_the_certificates_that_were_given(ax):
    result = certify_from_votes([[0, 1, 1, 0]] * 2, [0, 1, 1, 1], weights="tandem")
    plots.certificate_bars(result, ax=ax)
    assert_allclose(
        [bar.get_width() for bar in ax.patches], [0.25, result.first_order, result.tandem]
    )
    assert sum("vacuous" in text.get_text() for text in ax.texts) == 2


def test_curves_keep_their_names_as_text(ax):
    curve = pd.Series([4.0, 2.0], [1, 2], name="mean_squared_error")
    plots.error_curve({"_a": curve, "$b$": 2 * curve}, ax=ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_a", r"\$b\$"]
    assert list(ax.lines[1].get_ydata()) == [8, 4] and ax.get_ylabel() == "mean squared error"


def test_intervals_are_thinned_and_all_are_counted(ax):
    middle = np.arange(1000.0)[::-1]
    table = pd.DataFrame({"lower": middle - 1, "prediction": middle, "upper": middle + 1})
    table.loc[0, ["lower", "upper"]] = -np.inf, np.inf
    plots.interval_coverage(table, middle + 2 * (middle < 123), ax=ax)
    assert [len(lines.get_segments()) for lines in ax.collections] == [199, 1]
    assert ax.get_legend().get_texts()[-1].get_text() == "outside (12.3%)"
    assert (np.diff(ax.lines[0].get_ydata()) > 0).all() and np.isfinite(ax.get_ylim()).all()


def test_sets_are_split_into_alone_with_others_and_missed(ax):
    sets = pd.DataFrame({"$a$": [1, 1, 0, 0, 1], "b": [0, 1, 1, 1, 1], "c": 0}).astype(bool)
    plots.set_coverage(sets, ["$a$", "$a$", "$a$", "$a$", "b"], ax=ax)
    widths = [[bar.get_width() for bar in bars] for bars in ax.containers]
    assert_allclose(widths, [[0.25, 0], [0.25, 1], [0.5, 0]])
    assert [label.get_text() for label in ax.get_yticklabels()] == [r"\$a\$", "b"]
    with pytest.raises(TypeError, match="booleans"):
        plots.set_coverage(sets.astype(float), ["b"] * 5)


@pytest.mark.parametrize(
    "plot", [plots.certificate_bars, plots.error_curve, plots.interval_coverage]
)
def test_other_things_are_refused(plot):
    with pytest.raises(TypeError, match="must be"):
        plot([0.1, 0.2])
