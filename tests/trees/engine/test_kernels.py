"""Each part of the engine alone. Those that use no intrinsic also run as plain Python."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from numpy.testing import assert_allclose, assert_array_equal

from lecturepkg._runtime.threads import ThreadTeam
from lecturepkg.boosting import AdaBoostClassifier
from lecturepkg.trees import TreeClassifier, TreeRegressor
from lecturepkg.trees.engine import (
    BuiltInTrees,
    Grower,
    TreeFactory,
    _blocks,
    _grower,
    _heap,
    _histograms,
    _stump_search,
    goes_left,
    leaves_of,
    split_gain,
)
from lecturepkg.trees.engine._binning import uncommon_bits
from lecturepkg.trees.engine._nodes import sum_rows
from lecturepkg.trees.engine._noise import noise_by_subtraction, noise_sums, sums_in_parent
from lecturepkg.trees.engine._partition import move_left_rows
from lecturepkg.trees.engine._sorting import sort_by_keys
from lecturepkg.trees.engine._split_search import NO_SPLIT, scan, sqrt_of_gain
from lecturepkg.trees.engine._workspace import CLASSES, MASS, NODE, NONE

seeds = st.integers(0, 2**31)


def node_of(rng, n_rows, n_classes):
    """Some rows of a larger set: their positions, target vectors, weights, terms and total."""
    rows = np.sort(rng.choice(2 * n_rows, n_rows, replace=False)).astype(np.uint32)
    w = rng.uniform(0.1, 3, 2 * n_rows)
    y = rng.integers(n_classes, size=len(w)) * 1.0 if n_classes else rng.normal(size=len(w))
    copies = rng.integers(1, 3, len(w)) * 1.0
    terms = np.empty((n_rows, 3))
    total = np.empty(CLASSES + n_classes)
    sum_rows(rows, y, w, copies, terms, total)
    Y = np.eye(n_classes)[y[rows].astype(int)] if n_classes else y[rows, None]
    return SimpleNamespace(rows=rows, y=y, w=w, copies=copies, Y=Y, terms=terms, total=total)


def histogram_of(codes, node, n_bins):
    w = node.w[node.rows]
    sums = [np.bincount(codes, w * column, n_bins) for column in node.Y.T]
    zeros = np.zeros(n_bins)
    numeric, by_class = (sums[0], []) if len(sums) == 1 else (zeros, sums)
    weight, count = (
        np.bincount(codes, w, n_bins),
        np.bincount(codes, node.copies[node.rows], n_bins),
    )
    return np.column_stack([weight, numeric, count, zeros, *by_class])


@njit
def fill(*arguments):
    _histograms.fill_column_block(*arguments)


@njit
def listed(*arguments):
    return _histograms.list_occupied(*arguments)


# The sizes reach the listing by count, by marks and by insertion.
@pytest.mark.parametrize(("n_rows", "n_bins"), [(60, 9), (20, 200), (4, 5000)])
@given(seed=seeds, n_classes=st.sampled_from([0, 4]), count=st.integers(1, 4))
def test_a_histogram_holds_the_sums_of_its_bins(n_rows, n_bins, seed, n_classes, count):
    rng = np.random.default_rng(seed)
    node = node_of(rng, n_rows, n_classes)
    width = len(node.total)
    codes = np.maximum(rng.integers(-n_bins, n_bins, size=(4, 2 * n_rows)), 0)
    cells = np.zeros((4, n_bins * width))
    offsets = n_bins * np.arange(4)
    fill(cells.ravel(), np.arange(count), offsets, codes, node.rows, node.terms, width)
    expected = [histogram_of(column[node.rows], node, n_bins).ravel() for column in codes[:count]]
    assert_allclose(cells[:count], expected, atol=1e-12)
    assert not cells[count:].any()

    marks = np.zeros(n_bins // 64 + 1, np.uint64)
    occupied = np.empty(n_bins + 1, np.uint32)
    found = listed(cells[0], n_bins, width, codes[0], node.rows, marks, occupied)
    assert_array_equal(occupied[:found], np.unique(codes[0, node.rows]))
    assert not marks.any()


@given(seed=seeds)
def test_the_marked_features_are_those_that_leave_their_commonest_bin(seed):
    rng = np.random.default_rng(seed)
    codes = (rng.random((70, 30)) < 0.1).astype(np.uint8)
    rows = np.sort(rng.choice(30, 5, replace=False))
    marks = np.empty(2, np.uint64)
    _histograms.mark_uncommon(rows, uncommon_bits(codes, np.zeros(70, int)), marks)
    assert [_histograms.is_marked(j, marks) for j in range(70)] == list(codes[:, rows].any(axis=1))


@given(seed=seeds, n_classes=st.sampled_from([0, 4]))
def test_the_scan_finds_the_largest_split_gain(seed, n_classes):
    rng = np.random.default_rng(seed)
    node = node_of(rng, 30, n_classes)
    codes, w = np.arange(30) % 6, node.w[node.rows]
    gains = []
    for last in range(5):
        sides = codes <= last, codes > last
        means = [np.average(node.Y[side], axis=0, weights=w[side]) for side in sides]
        errors = [w[side] @ (node.Y[side] - m) ** 2 for side, m in zip(sides, means, strict=True)]
        before = w @ (node.Y - np.average(node.Y, axis=0, weights=w)) ** 2
        gains.append(split_gain(*(w[side].sum() for side in sides), *means))
        assert gains[-1] == pytest.approx(np.sum(before - sum(errors)), abs=1e-12)

    rules = SimpleNamespace(l2=0.0, min_leaf_rows=1, min_leaf_weight=0.0, width=len(node.total))
    cells, classes = histogram_of(codes, node, 6).ravel(), np.arange(CLASSES, len(node.total))
    arguments = node.total, classes, np.empty(4), rules, NO_SPLIT
    score, last, _ = scan(cells, np.arange(6), NONE, *arguments)
    assert last == np.argmax(gains)
    assert sqrt_of_gain(score, node.total, 0.0) ** 2 == pytest.approx(max(gains))


@pytest.mark.parametrize("n_classes", [0, 4])
def test_noise_is_the_mean_score_of_random_splits(n_classes):
    node = node_of(np.random.default_rng(0), 7, n_classes)
    copies = node.copies[node.rows].astype(int)
    w, Y = np.repeat(node.w[node.rows] / copies, copies), np.repeat(node.Y, copies, axis=0)
    residuals = Y - np.average(Y, axis=0, weights=w)
    every_half = (np.arange(2 ** len(w))[:, None] >> np.arange(len(w))) & 1
    scores = ((every_half * w @ residuals / node.total[MASS]) ** 2).sum(axis=1) / (1 / 2 * 1 / 2)
    noise, impurity, *_ = noise_sums(node.terms, node.total)
    assert noise == pytest.approx(scores.mean())
    assert sqrt_of_gain(impurity, node.total, 0.0) ** 2 == pytest.approx((w @ residuals**2).sum())


@given(seed=seeds, n_other=st.integers(1, 15))
def test_a_childs_noise_by_subtraction_is_that_of_its_own_rows(seed, n_other):
    node = node_of(np.random.default_rng(seed), 30, 0)
    terms, total = np.empty((30 - n_other, 3)), np.empty(CLASSES)
    sum_rows(node.rows[n_other:], node.y, node.w, node.copies, terms, total)
    names = ["noise", "impurity", "cross", "weight_squares"]
    parent = SimpleNamespace(**dict(zip(names, noise_sums(node.terms, node.total), strict=True)))
    child = SimpleNamespace()
    of_sibling = noise_sums(node.terms[:n_other], node.total)
    noise_by_subtraction(child, total, parent, node.total, of_sibling)
    assert_allclose([getattr(child, name) for name in names], noise_sums(terms, total), atol=1e-12)
    in_parent = noise_sums(node.terms[n_other:], node.total)
    assert_allclose(sums_in_parent(child, total, node.total), in_parent, atol=1e-12)


def test_the_partition_of_the_overview():
    rows, column = np.arange(8, dtype=np.uint32), np.array([0, 2, 2, 3, 1, 2, 0, 2])
    is_left = np.array([1, 1, 0, 1])
    assert move_left_rows(rows, column, is_left, np.empty_like(rows)) == 4
    assert rows.tolist() == [0, 3, 4, 6, 1, 2, 5, 7]


@given(keys=st.lists(st.integers(-9, 9), max_size=60))
def test_the_sort_and_the_heap_put_keys_in_order(keys):
    bins = np.arange(len(keys))
    sort_by_keys(bins, np.array(keys) / 7, np.empty(2 * len(keys), np.int64))
    assert_array_equal(bins, np.argsort(keys, kind="stable"))

    records, heap = np.zeros(len(keys), NODE).view(np.recarray), np.empty(len(keys), int)
    records.priority, progress = keys, SimpleNamespace(n_open=0)
    for index in range(len(keys)):
        _heap.push(index, heap, records, progress)
    assert [keys[_heap.pop(heap, records, progress)] for _ in keys] == sorted(keys, reverse=True)


def test_the_rule_that_routes_a_row():
    values = np.array([0, 1, 2, 3, 7, np.nan])
    assert goes_left(values, 2, True).tolist() == [True, True, True, False, False, True]
    assert goes_left(values, np.inf, False).tolist() == [True] * 5 + [False]
    assert goes_left(values, np.nan, False, [7, 1, 2]).tolist() == [0, 1, 1, 0, 1, 0]


def mixed_problem(n_classes, n=1500):
    """Five numbers, two columns of categories and twenty mostly zero, with missing values."""
    rng = np.random.default_rng(n_classes)
    mostly_zero = rng.integers(-2, 4, (n, 20)) * (rng.random((n, 20)) < 0.2)
    X = np.hstack([rng.normal(size=(n, 5)).round(1), rng.integers(30, size=(n, 2)), mostly_zero])
    y = X[:, 0] * X[:, 1] + X[:, 5] % 3 + X[:, 7] + X[:, 8] + rng.normal(size=n)
    X[rng.random(X.shape) < 0.03] = np.nan
    if n_classes:
        y = np.digitize(y, np.linspace(0, 3, n_classes - 1))
    return X, y, rng.uniform(0.1, 2, n)


@pytest.mark.parametrize("n_classes", [0, 2, 5])
@pytest.mark.parametrize(
    "changes",
    [
        {"n_slots": 99, "min_stored_rows": 2},
        {"n_slots": 3, "min_stored_rows": 2, "max_effort": 1},
        {"n_slots": 65, "min_stored_rows": 0, "stores_all": True},
        {"n_slots": 0, "compact_rows": 300},
        {"n_slots": 99, "min_stored_rows": 200, "best_first": True},
    ],
    ids=["subtraction", "few slots and pauses", "all stored", "compact rows", "best first"],
)
def test_every_way_of_working_grows_the_same_tree(n_classes, changes, monkeypatch):
    X, y, w = mixed_problem(n_classes)
    kind = TreeClassifier if n_classes else TreeRegressor
    template = kind(min_samples_leaf=8, max_depth=7, categorical_features=[5, 6]).fit(X, y, w)
    X = BuiltInTrees().read_new(template, X)
    problem = y.astype(float), w, np.arange(len(y)), None
    copies = np.ceil(w)
    with ThreadTeam(3) as team:
        factory = TreeFactory(template, X, w, team)
        plain = Grower(factory.rules._replace(n_slots=0), factory.data, factory.blocks)
        expected = plain.grow(*problem, copies=copies)

        monkeypatch.setattr(_grower, "_FIRST_FLOATS", 1)
        monkeypatch.setattr(_blocks, "_SHARED_BINS", 1)
        monkeypatch.setattr(_blocks, "_FEW_BINS", 40)
        blocks = _blocks.make_blocks(factory.data, team.size)
        assert np.diff(blocks.starts).tolist() == [8, 7, 7, 4, 1]
        grower = Grower(factory.rules._replace(**changes), factory.data, blocks)
        grower.grow(*problem[:2], np.arange(0, len(y), 2), 0, team)  # must leave nothing behind
        tree = grower.grow(*problem, team, copies)

    assert tree.node_count == expected.node_count > 64
    assert tree.left_categories.size
    leaves = leaves_of(tree, X)
    assert_allclose(tree.value[leaves], expected.value[leaves_of(expected, X)], atol=1e-12)
    # The partition, which works on bins, has sent each row where the rule sends it.
    assert_array_equal(grower.label_rows(np.arange(tree.node_count)), leaves)


def test_a_tree_that_tests_a_column_beyond_the_last_is_refused():
    tree = TreeRegressor().fit([[0, 0], [0, 1]], [0, 1]).tree_
    with pytest.raises(ValueError, match="beyond the 1"):
        leaves_of(tree, np.zeros((3, 1)))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_rescaling_the_stumps_histograms_finds_what_refilling_them_does(monkeypatch, n_classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 4))
    y = np.digitize((X**2).sum(axis=1), [3, 6][: n_classes - 1])
    X[rng.random(X.shape) < 0.01] = np.nan
    set_apart = []
    add_rows = _stump_search._add_rows
    monkeypatch.setattr(
        _stump_search, "_add_rows", lambda *args: set_apart.append(len(args[1])) or add_rows(*args)
    )
    quick = AdaBoostClassifier(n_estimators=150).fit(X, y)
    assert np.count_nonzero(set_apart) > 20
    monkeypatch.setattr(_stump_search.StumpSearch, "_set_apart", lambda *_: None)
    plain = AdaBoostClassifier(n_estimators=150).fit(X, y)
    np.testing.assert_array_equal(quick.decision_function(X), plain.decision_function(X))
