import itertools
import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from lecturepkg import bagging, boosting
from lecturepkg.datasets import load_adult
from lecturepkg.trees import StumpClassifier, TreeClassifier, TreeRegressor

CLASSIFIERS = [
    TreeClassifier(max_depth=6),
    bagging.RandomForestClassifier(n_estimators=15, voting="soft", random_state=0),
    bagging.BaggingClassifier(n_estimators=10, voting="hard", random_state=0),
    boosting.AdaBoostClassifier(n_estimators=40),
    boosting.GradientBoostingClassifier(n_estimators=30, learning_rate=0.3),
]
every_classifier = pytest.mark.parametrize("model", CLASSIFIERS, ids=lambda m: type(m).__name__)


def text(codes):
    return pd.DataFrame({"kind": [None if k < 0 else f"k{k}" for k in codes]})


def divisions(codes):
    """Every way to put some categories, missing values being one, on the left."""
    values = np.unique(codes)
    for size in range(1, len(values)):
        for left in itertools.combinations(values, size):
            yield np.isin(codes, left)


def squared_error(Y, w):
    return w @ ((Y - np.average(Y, axis=0, weights=w)) ** 2).sum(axis=1)


@given(seed=st.integers(0, 2**31), n=st.sampled_from([8, 120]), binary=st.booleans())
def test_ordering_by_the_mean_finds_the_best_of_all_divisions(seed, n, binary):
    rng = np.random.default_rng(seed)
    codes = np.append([0, 1], rng.integers(-1, 6, n))
    y = np.append([0, 1], rng.integers(2, size=n) if binary else rng.normal(size=n))
    # With very unequal weights, the categories' means and their sums come in different orders.
    w = rng.uniform(0.1, 3, len(y)) * rng.lognormal(0, 2, 7)[codes]
    model = (TreeClassifier if binary else TreeRegressor)(max_depth=1).fit(text(codes), y, w)

    def error(left):
        return sum(squared_error(y[side, None], w[side]) for side in (left, ~left))

    found = error(model.apply(text(codes)) == 1)
    assert found == pytest.approx(min(map(error, divisions(codes))), abs=1e-9)


def test_with_many_classes_the_order_comes_close_to_the_best_division():
    ratios = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        codes = rng.integers(7, size=400)
        y = (rng.normal(size=(7, 5))[codes] + rng.gumbel(size=(400, 5))).argmax(axis=1)

        def gain(left, Y=np.eye(5)[y]):  # noqa: B008
            return left.sum() * (~left).mean() * ((Y[left].mean(0) - Y[~left].mean(0)) ** 2).sum()

        found = TreeClassifier(max_depth=1).fit(text(codes), y).apply(text(codes)) == 1
        ratios.append(gain(found) / max(map(gain, divisions(codes))))
    assert np.mean(ratios) > 0.97


@given(seed=st.integers(0, 2**31), n_classes=st.integers(2, 4))
def test_a_stump_has_the_least_error_of_all_divisions(seed, n_classes):
    rng = np.random.default_rng(seed)
    codes = np.append([0, 1], rng.integers(-1, 5, 40))
    y, w = rng.integers(n_classes, size=42), rng.uniform(0.1, 3, 42)
    stump = StumpClassifier().fit(text(codes), y, w)
    most = max(sum(np.bincount(y[s], w[s]).max() for s in (d, ~d)) for d in divisions(codes))
    assert w @ (stump.predict(text(codes)) == y) == pytest.approx(most)


def test_a_split_names_its_categories():
    X, y = text([0, 1, 2, 2, 3, 3]), [1, 0, 0, 0, 1, 0]
    assert StumpClassifier().fit(X, y, [3, 1, 1, 1, 2, 1]).categories_ == ("k1", "k2")
    tree = TreeRegressor(max_depth=1).fit(X, [9, 0, 0, 0, 0, 0]).tree_
    assert (tree.categories_at(0).tolist(), tree.categories_at(1)) == ([0], None)


@every_classifier
@pytest.mark.parametrize("label_of_missing", [0, 1])
def test_unseen_categories_go_the_way_of_missing_values(model, label_of_missing):
    codes = np.repeat(np.arange(-1, 20), 20)
    y = np.where(codes < 0, label_of_missing, codes % 2)
    model = clone(model).fit(text(codes), y)
    assert_array_equal(model.predict(text(codes)), y)
    missing, unseen = model.predict_proba(text([-1, 99, 0]))[:2].tolist()
    assert missing == unseen


@every_classifier
@pytest.mark.parametrize("rows_each", [1, 2, 4])
def test_blanks_stay_apart_from_rare_categories(model, rows_each):
    codes = np.concatenate([np.repeat(np.arange(150), rows_each), [-1] * 40, [999] * 300])
    model = clone(model).fit(text(codes), codes < 0)
    assert model.predict(text([-1, 0, 999])).tolist() == [True, False, False]


@every_classifier
def test_a_new_category_is_predicted_like_the_many_that_had_one_row(model):
    codes = np.concatenate([np.arange(150), [-1] * 40, [999] * 300])
    model = clone(model).fit(text(codes), (codes >= 0) & (codes < 150))
    assert model.predict(text([500, -1, 999])).tolist() == [True, False, False]


@every_classifier
@pytest.mark.parametrize(("n_kinds", "rows_each"), [(16, 4), (17, 4), (120, 4), (300, 3)])
def test_thin_categories_are_learned_however_many_there_are(model, n_kinds, rows_each):
    codes = np.repeat(np.arange(n_kinds), rows_each)
    y = np.random.default_rng(0).permutation(n_kinds)[codes] % 2
    # Dummies would get every row right too, as each category has one label.
    assert clone(model).fit(text(codes), y).score(text(codes), y) > 0.97


@pytest.mark.parametrize("rows_each", [2, 10])
def test_a_forest_that_draws_one_input_is_not_misled_by_meaningless_categories(rows_each):
    rng = np.random.default_rng(rows_each)
    X = text(rng.permutation(3000) // (2 * rows_each)).assign(
        x=rng.normal(size=3000), z=rng.normal(size=3000)
    )
    signal = X["x"] + X["z"]
    y = signal + rng.normal(size=3000)
    forest = bagging.RandomForestRegressor(n_estimators=20, max_features=1, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        alone, beside = (
            (forest.fit(rows[:1500], y[:1500]).predict(rows[1500:]) - signal[1500:]) ** 2
            for rows in (X[["x", "z"]], X)
        )
    assert (beside - alone).mean() < 3 * (beside - alone).sem()


@every_classifier
def test_a_column_of_many_meaningless_categories_costs_little(model):
    rng = np.random.default_rng(0)
    X = text(rng.integers(300, size=6000)).assign(x=rng.normal(size=6000), z=rng.normal(size=6000))
    y = X["x"] + X["z"] + rng.logistic(size=6000) > 0
    alone, beside = (
        clone(model).fit(rows[:3000], y[:3000]).score(rows[3000:], y[3000:])
        for rows in (X[["x", "z"]], X)
    )
    # Three standard errors of a difference between two such accuracies.
    assert beside > alone - 0.02


@every_classifier
def test_thousands_of_categories(model):
    rng = np.random.default_rng(0)
    codes = np.repeat(np.arange(2000), 12)
    y = rng.integers(2, size=2000)[codes]
    assert clone(model).fit(text(codes), y).score(text(codes[::12]), y[::12]) == 1


@every_classifier
def test_an_id_is_named_and_never_used(model):
    X = text(np.arange(200)).assign(x=np.arange(200) % 7)
    with pytest.warns(UserWarning, match="'kind'.*looks like an ID"):
        model = clone(model).fit(X, np.arange(200) < 60 + 5 * X["x"])
    assert model.feature_importances_[0] == 0


@every_classifier
def test_the_census_as_loaded_in_any_table_library(model):
    X, y = load_adult()
    model = clone(model).fit(X[:3000], y[:3000])
    # Always naming the commoner class scores 0.76.
    assert model.score(X[3000:6000], y[3000:6000]) > 0.8
    new = X[3000:3500]
    expected = model.predict_proba(new)
    declared = new.astype(dict.fromkeys(new.select_dtypes(exclude="number"), "category"))
    for table in (declared, pl.from_pandas(new)):
        assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(table), expected)


@every_classifier
def test_codes_in_an_array_are_categories_if_named(model):
    codes = np.random.default_rng(0).integers(10, size=300)
    y = np.isin(codes, [1, 4, 5, 8]) ^ (np.arange(300) % 9 == 0)
    expected = clone(model).fit(text(codes), y).predict_proba(text(codes))
    named = clone(model).set_params(categorical_features=[0]).fit(10 * codes[:, None], y)
    assert_allclose(named.predict_proba(10 * codes[:, None]), expected)
