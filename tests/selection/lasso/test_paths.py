"""The straight lasso path, against R, scikit-learn and the optimality conditions."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_diabetes
from sklearn.linear_model import lars_path

from lecturepkg.selection import StabilitySelection
from lecturepkg.selection._lasso import path as _lasso_path
from lecturepkg.selection._lasso.adjusted import Adjusted, left_over
from lecturepkg.selection._lasso.path import coefficients_at, entry_ranks
from lecturepkg.selection._lasso.subsample import Subsample

STABS = json.loads((Path(__file__).parent / "reference/stability_diabetes.json").read_text())


@pytest.fixture(scope="module")
def quadratic_diabetes():
    X, y = load_diabetes(return_X_y=True)
    products = [X[:, a] * X[:, b] for a, b in combinations(range(10), 2)]
    return np.ascontiguousarray(np.column_stack([X, np.delete(X, 1, axis=1) ** 2, *products])), y


def unit_columns(X):
    centred = X - X.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > 0, lengths, 1)


def in_order(ranks):
    return sorted(np.flatnonzero(ranks).tolist(), key=ranks.__getitem__)


def correlated(seed, n, p, shared):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + shared * rng.normal(size=(n, 3)) @ rng.normal(size=(3, p))
    return X, X[:, :4] @ [2, -2, 1, 1] + rng.normal(size=n), rng


@pytest.mark.parametrize("case", STABS["exact_subsamples"])
def test_selects_what_r_selects_on_the_same_rows(quadratic_diabetes, case):
    X, y = quadratic_diabetes
    rows = np.array(case["rows_0based"])
    ranks = entry_ranks(Subsample(X, rows), y[rows], STABS["q"])
    assert np.flatnonzero(ranks).tolist() == case["selected_0based"]


def test_frequencies_agree_with_stabs(quadratic_diabetes):
    selector = StabilitySelection(q=8, n_pairs=1000, random_state=0).fit(*quadratic_diabetes)
    names, wanted = np.array(list(STABS["frequency"])), np.array([*STABS["frequency"].values()])
    assert names[selector.support_].tolist() == STABS["selected"]
    # Each side's variance is at most f (1 - f) / 1000; four standard errors allow for 64 tests.
    pooled = (selector.scores_ + wanted) / 2
    assert (abs(selector.scores_ - wanted) <= 4 * np.sqrt(2 * pooled * (1 - pooled) / 1000)).all()


@pytest.mark.parametrize(("n", "p", "q"), [(60, 25, 24), (41, 200, 35), (50, 3000, 30)])
@pytest.mark.parametrize("shared", [0, 1, 5])
def test_entry_order_is_that_of_lars_path(n, p, q, shared):
    X, y, rng = correlated(p + shared, n, p, shared)
    weights = rng.uniform(0.5, 1, p)
    path = lars_path(unit_columns(X) * weights, y - y.mean(), method="lasso", max_iter=4 * q)[2]
    entered = np.flatnonzero(path.any(axis=1))
    wanted = entered[(path[entered] != 0).argmax(axis=1).argsort()][:q]
    assert in_order(entry_ranks(Subsample(X, np.arange(n), weights), y, q)) == wanted.tolist()


def test_a_variable_that_leaves_still_counts():
    X, y = load_diabetes(return_X_y=True)
    X = np.column_stack([X, np.random.default_rng(0).normal(size=len(y))])
    # Made orthogonal to nearly everything, the last column enters after s3 has left.
    basis = np.linalg.qr(np.column_stack([np.ones(len(y)), X[:, :10], y]))[0]
    X[:, 10] -= basis @ (basis.T @ X[:, 10]) - 0.025 * basis[:, -1]
    path = lars_path(unit_columns(X), y - y.mean(), method="lasso")[2]
    assert abs(path[6, (path[10] != 0).argmax()]) < 1e-9 < abs(path[6, 8])
    ranks = entry_ranks(Subsample(np.ascontiguousarray(X), np.arange(len(y))), y, 11)
    assert sorted(ranks) == list(range(1, 12))


def test_short_compiled_calls_give_the_same_path(monkeypatch):
    X, y, _ = correlated(0, 40, 30, 1)
    sample = Subsample(X, np.arange(40))
    whole = entry_ranks(sample, y, 29)
    monkeypatch.setattr(_lasso_path, "_WORK_PER_CALL", 1)
    assert_array_equal(entry_ranks(sample, y, 29), whole)


@given(
    st.integers(0, 10**6), st.integers(3, 25), st.sampled_from([1, 4, 12, 40, 700]), st.booleans()
)
def test_coefficients_are_optimal_even_with_ties(seed, n, p, binary):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n, p)), rng.normal(size=n)
    if binary:
        X, y = (X > 0.5).astype(float), y.round()
    rows, penalties = rng.integers(n, size=n), np.geomspace(5, 0.01, 8)
    slopes = coefficients_at(Subsample(X, rows), y[rows], penalties)
    X, y = X[rows] - X[rows][0], y[rows] - y[rows].mean()
    for beta, penalty in zip(slopes, penalties, strict=True):
        correlations = unit_columns(X).T @ (y - X @ beta)
        assert abs(correlations).max() <= penalty + 1e-6
        active = abs(beta) > 1e-7
        assert_allclose(correlations[active], penalty * np.sign(beta[active]), atol=1e-6)


def test_kept_columns_are_the_limit_of_a_vanishing_penalty():
    X, y, _ = correlated(0, 60, 900, 1)
    # A column that is a million times as long pays a millionth of the penalty.
    lengths = np.where(np.arange(900) < 2, 1e6, 1)
    path = lars_path(unit_columns(X) * lengths, y - y.mean(), method="lasso", max_iter=40)[2][2:]
    entered = np.flatnonzero(path.any(axis=1))
    wanted = 2 + entered[(path[entered] != 0).argmax(axis=1).argsort()][:15]
    sample = Adjusted(X, np.arange(60), lengths == 1, X[:, :2])
    assert in_order(entry_ranks(sample, left_over(y, sample.basis), 15)) == wanted.tolist()
