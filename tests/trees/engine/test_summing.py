"""The compiled sum over an ensemble has the same bits as the plain sum, tree after tree."""

import copy
import gc
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from lecturepkg._runtime import threads
from lecturepkg.bagging import RandomForestClassifier, RandomForestRegressor
from lecturepkg.trees import TreeClassifier, TreeRegressor
from lecturepkg.trees.engine import BuiltInTrees, _summing, add_trees, leaves_of


def problem(rng, n_rows, n_levels):
    """Two columns of codes, and three of numbers, of which one is told only by its blanks."""
    X = np.column_stack([rng.integers(n_levels, size=(n_rows, 2)), rng.normal(size=(n_rows, 3))])
    X[:, 2:] = X[:, 2:].round(1) * [1, 1, 0]
    X[rng.random(X.shape) < 0.1] = np.nan
    return X, np.nansum(X % 3, axis=1) + 2 * np.isnan(X[:, 4]) + rng.normal(size=n_rows)


# One row walks the trees, 30 pack only the small ones, and 700 fill several blocks.
@pytest.mark.parametrize("n_rows", [1, 30, 700])
@settings(max_examples=10)
@given(
    seed=st.integers(0, 2**31),
    n_classes=st.sampled_from([0, 1, 2, 5]),
    n_levels=st.sampled_from([4, 90]),
    coded=st.sampled_from([None, [0, 1]]),
    blanks=st.booleans(),
    hard=st.booleans(),
)
def test_the_sum_is_the_plain_sum(n_rows, seed, n_classes, n_levels, coded, blanks, hard):
    rng = np.random.default_rng(seed)
    X, y = problem(rng, 400, n_levels)
    kind, y = (TreeClassifier, y.astype(int) % n_classes) if n_classes else (TreeRegressor, y)
    members = [
        kind(
            max_depth=depth,
            min_samples_leaf=leaf,
            max_features=2,
            categorical_features=coded,
            random_state=0,
        )
        for depth, leaf in [(1, 1), (None, 1), (None, 400), (8, 1), (9, 1), (4, 1)]
    ]
    trees = [member.fit(X, y).tree_ for member in members]
    new = BuiltInTrees().read_new(members[0], problem(rng, n_rows, n_levels + 2)[0])
    new = new if blanks else np.nan_to_num(new)
    factors = rng.normal(size=6)

    expected = rng.normal(size=(n_rows, n_classes or 3))
    found = expected.copy()
    for t, tree in enumerate(trees):
        values = tree.value[leaves_of(tree, new)]
        if not n_classes:
            expected[:, t % 3] += factors[t] * values
        elif hard:
            expected[np.arange(n_rows), values.argmax(axis=1)] += factors[t]
        else:
            expected += factors[t] * values
    add_trees(found, trees, factors, new, None, hard=hard and n_classes > 0)
    assert_array_equal(found, expected)


@pytest.mark.parametrize("form", [np.asfortranarray, sparse.csc_array])
def test_chunks_threads_and_layout_change_nothing(form, monkeypatch):
    X, y = problem(np.random.default_rng(0), 500, 9)
    X[:300] = np.nan_to_num(X[:300])
    forest = RandomForestRegressor(n_estimators=5, random_state=0).fit(X, y)
    expected = sum(member.predict(X) for member in forest.estimators_) / 5
    monkeypatch.setattr(_summing, "_VALUES_IN_CACHE", 1)
    monkeypatch.setattr(_summing, "_VALUES_IN_SECOND_CACHE", 300)
    monkeypatch.setattr(_summing, "_MOST_VALUES", 300)
    monkeypatch.setattr(threads, "_LEAST_WORK_PER_THREAD", 1)
    assert_array_equal(forest.set_params(n_jobs=3).predict(form(X)), expected)


@pytest.mark.parametrize("n_rows", [1, 200])
def test_edits_and_copies_of_a_model_that_has_predicted_take_effect(n_rows):
    X, y = problem(np.random.default_rng(0), 200, 9)
    forest = RandomForestClassifier(n_estimators=2, max_depth=3, categorical_features=[0])
    before = forest.fit(X, y > 4).predict_proba(X[:n_rows])
    copies = [copy.deepcopy(forest), pickle.loads(pickle.dumps(forest))]
    tree = forest.estimators_[0].tree_
    tree.value[:] = tree.value[:, ::-1].copy()
    tree.threshold[tree.threshold > 0] = 0.0
    forest.estimators_.append(forest.estimators_[0])
    expected = sum(member.predict_proba(X[:n_rows]) for member in forest.estimators_) / 3
    assert_array_equal(forest.predict_proba(X[:n_rows]), expected)
    del forest, tree
    gc.collect()
    for each in copies:
        assert_array_equal(each.predict_proba(X[:n_rows]), before)


@pytest.mark.parametrize("n_rows", [1, 200])
def test_a_tree_that_tests_a_column_beyond_the_last_is_refused(n_rows):
    tree = TreeRegressor(max_leaf_nodes=9).fit(np.arange(40).reshape(20, 2) * [0, 1], range(20))
    with pytest.raises(ValueError, match="beyond the 1"):
        add_trees(np.zeros((n_rows, 1)), [tree.tree_], np.ones(1), np.zeros((n_rows, 1)), None)
