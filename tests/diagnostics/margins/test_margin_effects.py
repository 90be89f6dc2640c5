"""A feature's effect on the margins, against silencing it by hand and against sorting."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from lecturepkg import plots
from lecturepkg.boosting import AdaBoostClassifier, GradientBoostingClassifier
from lecturepkg.diagnostics import Stump, decompose_margins, margin_effects

N = 120


@pytest.fixture(scope="module")
def case():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2 * N, 3)), columns=["a", "b", "c"])
    y = np.where(2 * X["a"] + X["b"] + rng.normal(size=2 * N) > 1, 1, -1)
    return AdaBoostClassifier(n_estimators=40).fit(X[:N], y[:N]), X[N:], y[N:]


def test_silencing_is_averaging_the_model_over_the_features_values(case):
    model, X, y = case
    effects = margin_effects(model, X, y)
    votes = list(zip(model.estimators_, model.estimator_weights_, strict=True))
    every_pair = X.iloc[np.tile(np.arange(N), N)].assign(b=np.repeat(X["b"].to_numpy(), N))
    H = sum(alpha * stump.predict(every_pair) for stump, alpha in votes)
    silenced = y * H.reshape(N, N).mean(axis=0) / np.abs(model.estimator_weights_).sum()
    assert_allclose(effects.without["b"], silenced, atol=1e-12)
    assert effects.without.index.equals(X.index)

    line = effects.summary().loc["b"]
    added = (silenced <= 0).astype(float) - (model.predict(X) != y)
    assert_allclose(line[["added_error", "std_error"]], [added.mean(), stats.sem(added, ddof=0)])
    assert_allclose(line["mean"], np.mean(effects.margin - silenced))
    assert repr(pickle.loads(pickle.dumps(effects))) == repr(effects)


def test_groups_are_means_of_rows_sorted_by_the_silenced_margin_with_ties_averaged(case):
    effects = margin_effects(*case, n_bands=7)
    for name, C in decompose_margins(*case, center=True).contribution.items():
        silenced = (effects.margin - C.to_numpy()).round(12)
        averaged = C.groupby(silenced).transform("mean").to_numpy()
        # Seven copies of each row divide evenly into seven groups.
        copies = np.repeat(averaged[np.argsort(silenced)], 7)
        assert_allclose(effects.by_band[name], copies.reshape(7, N).mean(axis=1), atol=1e-12)


def test_a_feature_does_not_lift_its_own_rows_into_the_top_groups():
    # Given the label, "rare" is independent of "usual". It helps the hard rows as much as the easy.
    rows = [
        (y * usual, y * rare, y) for y in (-1, 1) for usual in (-1, 1) for rare in (1, 0, 0, 0, 0)
    ]
    table = pd.DataFrame(rows, columns=["usual", "rare", "y"])
    model = [Stump("usual", 0, -1, 1), Stump("rare", -0.5, -2, 2), Stump("rare", 0.5, -2, 2)]
    effects = margin_effects(model, table[["usual", "rare"]], table["y"])
    assert_allclose(effects.by_band["rare"], (1 / 5) * (4 / 5))


def test_weights_are_repeated_rows_and_a_group_is_silenced_whole(case):
    model, X, y = case
    counts = np.arange(N) % 3
    again = np.repeat(np.arange(N), counts)
    groups = {"rest": ["b", "c"]}
    weighted = margin_effects(model, X, y, sample_weight=counts, feature_groups=groups)
    repeated = margin_effects(model, X.iloc[again], y[again])
    together = repeated.without["b"] + repeated.without["c"] - repeated.margin
    assert_allclose(weighted.without["rest"].iloc[again], together, atol=1e-12)
    assert_allclose(weighted.by_band["a"], repeated.by_band["a"], atol=1e-12)
    assert_allclose(weighted.summary().loc["a"][:4], repeated.summary().loc["a"][:4], atol=1e-12)


def test_the_shaded_areas_add_up_to_the_mean_contribution(case):
    effects = margin_effects(*case, sample_weight=np.arange(N) % 3)

    def area(shading):
        x, y = shading.get_paths()[0].vertices.T
        return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2

    for feature, mean in effects.summary()["mean"].items():
        blue, red = plots.margin_shift(effects, feature).collections
        assert_allclose(area(blue) - area(red), mean, atol=1e-12)
    lines = plots.contribution_by_band(effects, ["c", 0]).lines[:2]
    assert_allclose([line.get_ydata() for line in lines], effects.by_band[["c", "a"]].T)


def test_refusals_name_the_cause(case):
    model, X, y = case
    with pytest.raises(ValueError, match="n_bands"):
        margin_effects(model, X, y, n_bands=0)
    with pytest.raises(ValueError, match="one class"):
        margin_effects([Stump(0, 0, -1, 1)], [[1], [-1]], [1, 1])
    with pytest.raises(ValueError, match="stump"):
        margin_effects(GradientBoostingClassifier(n_estimators=2).fit(X, y), X, y)
    with pytest.raises(ValueError, match="'d'"):
        plots.margin_shift(margin_effects(model, X, y), "d")
    with pytest.raises(TypeError, match="margin_effects"):
        plots.contribution_by_band(decompose_margins(model, X, y))
