"""The pictures of an explanation hold its numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num
from numpy.testing import assert_allclose

from lecturepkg import plots
from lecturepkg.boosting import GradientBoostingClassifier, GradientBoostingRegressor
from lecturepkg.diagnostics import explain

N = 200


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "dose": np.where(rng.random(N) < 0.1, np.nan, rng.normal(size=N)),
            "site": rng.choice(np.array([*"abcdef", None]), N),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=N), "D"),
            "flag": rng.random(N) < 0.5,
        }
    )
    signal = 3 * X["dose"].fillna(2) + 2 * X["site"].isin(["a", "b"]) + X["day"].dt.month / 4
    return X, signal + X["flag"]


@pytest.fixture(scope="module")
def number(table):
    return explain(GradientBoostingRegressor(n_estimators=40).fit(*table), table[0])


@pytest.fixture(scope="module")
def eight(table):
    X, signal = table
    y = pd.qcut(signal, 8, labels=list("stuvwxyz"))
    return explain(GradientBoostingClassifier(n_estimators=3).fit(X, y), X)


def dots(ax):
    return np.vstack([np.asarray(each.get_offsets()) for each in ax.collections])


def names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_a_rows_steps_lead_from_the_base_to_the_score(number):
    row = int(number.features["dose"].isna().argmax())
    ax = plots.row_explanation(number, row, top=2)
    starts = np.array([bar.get_x() for bar in ax.patches])
    ends = starts + [bar.get_width() for bar in ax.patches]
    assert_allclose([*starts, ends[-1]], [number.base, *ends[:-1], number.score[row]])
    assert (names(ax)[0], names(ax)[-1]) == ("dose = (missing)", "2 more")


@pytest.mark.parametrize("label", [None, "u"])
def test_a_row_of_several_classes_shows_the_likeliest_unless_told(eight, label):
    k = eight.score[5].argmax() if label is None else 2
    ax = plots.row_explanation(eight, 5, label=label)
    assert_allclose(ax.patches[-1].get_x() + ax.patches[-1].get_width(), eight.score[5, k])
    assert ax.get_xlabel().endswith(f" of {eight.classes[k]}")


def test_the_overview_has_every_value_on_its_features_row(number):
    ax = plots.explanation_overview(number, top=3)
    assert names(ax) == list(number.summary().index[:3])
    x, y = dots(ax).T
    for height, name in enumerate(names(ax)):
        values = number.values[:, number.features.columns.get_loc(name)]
        assert_allclose(np.sort(x[y.round() == height]), np.sort(values))


def test_a_strip_is_thickest_where_most_rows_lie_and_grey_is_explained(number):
    values = np.zeros_like(number.values)
    values[:20, 1] = np.arange(1, 21)
    ax = plots.explanation_overview(replace(number, values=values), top=1)
    x, y = dots(ax).T
    assert 0.5 > np.abs(y[x == 0]).max() > 5 * np.abs(y[x > 0]).max()
    assert "grey: a category" in ax.figure.axes[-1].get_ylabel()


def test_the_overview_stacks_all_classes(eight):
    ax = plots.explanation_overview(eight, top=1)
    assert_allclose(sum(bar.get_width() for bar in ax.patches), abs(eight.values[:, 0]).sum() / N)
    assert ax.get_legend().get_texts()[-1].get_text() == "2 more"


def test_missing_numbers_stand_apart_from_the_scale(number):
    ax = plots.feature_dependence(number, "dose")
    dose = number.features["dose"]
    present, missing = (np.asarray(each.get_offsets()) for each in ax.collections)
    assert_allclose(present, np.column_stack([dose, number.values[:, 0]])[dose.notna()])
    assert_allclose(missing[:, 1], number.values[dose.isna(), 0])
    assert max(dose.max(), *ax.get_xticks()) < missing[:, 0].min()
    assert missing[:, 0].max() < ax.get_xlim()[1]


def test_categories_flags_and_dates_appear_as_the_user_knows_them(number):
    ax = plots.feature_dependence(number, "site")
    x, y = dots(ax).T
    assert_allclose(x, number.values[:, 1])
    shown = np.array(names(ax))[y.round().astype(int)]
    assert list(shown) == list(number.features["site"].fillna("(missing)"))
    assert set(names(ax)[:2]) == {"a", "b"}
    few = names(plots.feature_dependence(number, "site", top=2))
    assert "(missing)" in few and sum(name.endswith("others)") for name in few) == 1
    assert names(plots.feature_dependence(number, 3)) == ["True", "False"]
    days = dots(plots.feature_dependence(number, "day"))[:, 0]
    assert_allclose(days, date2num(number.features["day"]))


def test_several_classes_get_a_colour_each(eight):
    ax = plots.feature_dependence(eight, "day")
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert len(labels) == 6
    for label, drawn in zip(labels, ax.collections, strict=True):
        assert_allclose(drawn.get_offsets()[:, 1], eight.of_class(label).values[:, 2])


def test_refusals(number):
    with pytest.raises(TypeError, match="must come from explain"):
        plots.explanation_overview(number.values)
    with pytest.raises(ValueError, match="row must be"):
        plots.row_explanation(number, N)
    with pytest.raises(ValueError, match="'age'"):
        plots.feature_dependence(number, "age")
    with pytest.raises(ValueError, match="needs the columns"):
        plots.reliability_diagram(number.summary())


@pytest.mark.parametrize("top", [1, 2, 5])
def test_the_title_of_the_colour_bar_is_clear_of_its_labels(top):
    X = np.random.default_rng(0).normal(size=(50, 5))
    model = GradientBoostingRegressor(n_estimators=5).fit(X, X.sum(axis=1))
    figure = plots.explanation_overview(explain(model, X), top=top).figure
    figure.draw_without_rendering()
    bar = figure.axes[-1].yaxis
    title = bar.label.get_window_extent()
    assert [title.overlaps(text.get_window_extent()) for text in bar.get_ticklabels()] == [0, 0]
