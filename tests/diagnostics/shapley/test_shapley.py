"""The kernel, held to the definition: a sum over all subsets of the features."""

import tracemalloc
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

from lecturepkg.bagging import RandomForestClassifier
from lecturepkg.boosting import GradientBoostingClassifier
from lecturepkg.datasets import load_glass
from lecturepkg.diagnostics import explain
from lecturepkg.diagnostics._readers.nodes import Nodes, TreeSum
from lecturepkg.diagnostics._shapley import values as _shapley
from lecturepkg.trees import TreeRegressor


def expected_value(tree, sets, x, known, node=0):
    left, right, f = tree.left[node], tree.right[node], tree.feature[node]
    if left < 0:
        return tree.value[node]
    if f in known:
        if np.isnan(x[f]):
            is_left = tree.missing_left[node]
        else:
            is_left = x[f] in sets[node] if node in sets else x[f] <= tree.threshold[node]
        return expected_value(tree, sets, x, known, left if is_left else right)
    total = tree.cover[left] + tree.cover[right]
    share = tree.cover[left] / total if total else 0.5
    sides = [expected_value(tree, sets, x, known, child) for child in (left, right)]
    return share * sides[0] + (1 - share) * sides[1]


def by_subsets(tree, sets, x):
    p = len(x)
    subsets = [frozenset(s) for k in range(p + 1) for s in combinations(range(p), k)]
    v = {s: expected_value(tree, sets, x, s) for s in subsets}
    return [
        sum((v[s | {f}] - v[s]) / (p * comb(p - 1, len(s))) for s in subsets if f not in s)
        for f in range(p)
    ]


def random_tree(rng, n_splits, p, width):
    """With repeated features, sets of categories, and branches of no weight."""
    left = [-1]
    for _ in range(n_splits):
        left[rng.choice(np.flatnonzero(np.array(left) < 0))] = len(left)
        left += [-1, -1]
    left = np.array(left)
    n = len(left)
    cover = rng.choice([0.0, 1, 7, 100], n)
    for node in np.flatnonzero(left >= 0)[::-1]:
        cover[node] = cover[left[node]] + cover[left[node] + 1]
    value = rng.normal(size=(n, width)) * (rng.random((n, width)) < 0.7)
    splits = rng.integers(p, size=n), rng.integers(4, size=n) * 1.0, rng.random(n) < 0.5
    sets = {
        node: rng.choice(5, rng.integers(4), replace=False)
        for node in np.flatnonzero((left >= 0) & (rng.random(n) < 0.3))
    }
    return Nodes(left, left + 1, *splits, value, cover).with_categories(sets), sets


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 2**32 - 1), st.integers(0, 14), st.integers(1, 6), st.sampled_from([1, 3]))
def test_values_equal_brute_force_over_subsets(seed, n_splits, p, width):
    rng = np.random.default_rng(seed)
    trees = [random_tree(rng, n_splits, p, width) for _ in range(2)]
    X = rng.choice([0, 1, 2, 3, 4, np.nan, np.inf, -np.inf], (3, p))
    model = TreeSum(np.ones(width), [tree for tree, _ in trees])
    values, base, used = _shapley.shapley_values(model, X, np.asarray, p, None)
    expected = np.sum([[by_subsets(*tree, x) for x in X] for tree in trees], axis=0)
    assert_allclose(values, expected[:, used], atol=1e-13)
    assert_allclose(np.delete(expected, used, axis=1), 0, atol=1e-13)
    assert_allclose(base, 1 + sum(expected_value(*tree, X[0], ()) for tree in trees), atol=1e-13)


def test_our_tree_on_categories_and_blanks_equals_brute_force():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"job": rng.choice(list("abcde"), 600), "x": rng.random(600)})
    X["age"] = np.where(rng.random(600) < 0.2, np.nan, rng.random(600))
    y = X["job"].isin(["a", "d"]) * (1 + X["x"]) + X["age"].fillna(2)
    model = TreeRegressor(max_depth=4).fit(X, y)
    t = model.tree_
    sets = {i: t.categories_at(i) for i in range(t.node_count) if t.categories_at(i) is not None}
    assert sets
    splits = t.children_left, t.children_right, t.feature, t.threshold, t.missing_go_to_left
    tree = Nodes(*splits, t.value, t.weighted_n_node_samples)
    rows = X[:20].assign(job=["unseen", None, *X["job"][2:20]])
    codes = rows.assign(job=rows["job"].map({c: k for k, c in enumerate("abcde")}))
    expected = [by_subsets(tree, sets, x) for x in codes.to_numpy(float)]
    assert_allclose(explain(model, rows).values, expected, atol=1e-13)


@pytest.mark.parametrize("kind", [DecisionTreeRegressor, TreeRegressor])
def test_values_add_up_at_depth_200(kind):
    X = np.eye(201)
    y = np.random.default_rng(0).normal(size=201)
    model = kind().fit(X, y)
    assert model.get_depth() == 200
    rows = np.vstack([X, np.zeros(201), np.ones(201)])
    result = explain(model, rows)
    assert_allclose(result.base + result.values.sum(axis=1), model.predict(rows), atol=1e-12)


def test_each_value_is_right_at_depth_200():
    # The score is 1 if all 200 features are positive, so by symmetry they share its rise equally.
    p = 200
    node = np.arange(2 * p + 1)
    left = np.where((node % 2 == 0) & (node < 2 * p), node + 1, -1)
    cover = 0.99 ** (node // 2) * np.where(node % 2, 0.01, 1)
    value = 1.0 * (node == 2 * p)[:, None]
    tree = Nodes(left, left + 1, node // 2, np.zeros(len(node)), node < 0, value, cover)
    model = TreeSum(np.zeros(1), [tree])
    values, *_ = _shapley.shapley_values(model, np.ones((1, p)), np.asarray, p, None)
    assert_allclose(values, (1 - 0.99**p) / p, rtol=1e-10)


def test_threads_blocks_and_sparse_rows_change_nothing(monkeypatch):
    X, y = load_glass()
    X = X.to_numpy()
    model = RandomForestClassifier(n_estimators=10, random_state=0).fit(X, y)
    expected = explain(model, X).values
    assert_array_equal(explain(model, X, n_jobs=3).values, expected)
    assert_array_equal(explain(model, X[7:8]).values, expected[7:8])
    monkeypatch.setattr(_shapley, "_BLOCK_ROWS", 5)
    monkeypatch.setattr(_shapley, "_RUN_VALUES", 9 * 33)
    assert_array_equal(explain(model, sparse.csc_array(X)).values, expected)


def test_the_kernels_memory_does_not_grow_with_the_rows(monkeypatch):
    monkeypatch.setattr(_shapley, "_RUN_VALUES", 2**12)
    model = TreeSum(np.zeros(1), [random_tree(np.random.default_rng(0), 9, 8, 1)[0]])

    def beyond_the_result(n):
        X = np.zeros((n, 8), dtype=np.float32)
        tracemalloc.start()
        values, *_ = _shapley.shapley_values(model, X, np.asarray, 8, None)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak - values.nbytes

    _shapley.shapley_values(model, np.zeros((1, 8)), np.asarray, 8, None)
    assert beyond_the_result(50_000) < 1.5 * beyond_the_result(2_000)


def test_a_tree_that_tests_a_missing_column_never_reaches_the_kernel():
    tree, _ = random_tree(np.random.default_rng(0), 9, 8, 1)
    with pytest.raises(ValueError, match="beyond the 2"):
        _shapley.shapley_values(TreeSum(np.zeros(1), [tree]), np.zeros((1, 2)), np.asarray, 2, None)


@pytest.mark.parametrize("kind", [GradientBoostingClassifier, RandomForestClassifier])
@pytest.mark.parametrize("k", [0, 1])
def test_either_of_two_classes_can_be_explained(kind, k):
    X, glass = load_glass()
    y = np.where(glass == glass.iloc[0], "first", "other")
    model = kind(n_estimators=5, random_state=0).fit(X, y)
    one = explain(model, X).of_class(model.classes_[k])
    chance = model.predict_proba(X)[:, k]
    expected = chance if kind is RandomForestClassifier else np.log(chance / (1 - chance))
    assert_allclose(one.score, expected, atol=1e-9)
    assert_allclose(one.base + one.values.sum(axis=1), expected, atol=1e-9)
    assert list(one.classes) == [model.classes_[k]]
