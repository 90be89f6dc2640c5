import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import load_diabetes

from lecturepkg.datasets import make_sparse_linear, make_three_of_ten
from lecturepkg.selection import all_subsets, score_subsets, stepwise

R = json.loads((Path(__file__).parent / "reference/diabetes_all_subsets.json").read_text())


@pytest.fixture(scope="module")
def diabetes():
    X, y = load_diabetes(return_X_y=True)
    return pd.DataFrame(X, columns=R["columns"]), y


def by_least_squares(X, y, subset, criterion):
    n, terms = len(y), subset.sum() + 1
    design = np.column_stack([np.ones(n), X[:, subset]])
    rss = np.sum((y - design @ np.linalg.lstsq(design, y)[0]) ** 2)
    if criterion == "gcv":
        return n * np.log(rss / n / (1 - terms / n) ** 2)
    return n * np.log(rss / n) + terms * (2 if criterion == "aic" else np.log(n))


@pytest.mark.parametrize(("criterion", "key"), [("aic", "extractAIC"), ("bic", "bic")])
def test_all_1024_criteria_agree_with_r(diabetes, criterion, key):
    table = all_subsets(*diabetes, criterion=criterion)
    masks = [sum(1 << R["columns"].index(name) for name in subset) for subset in table.variables]
    assert sorted(masks) == list(range(1024))
    assert_allclose(table.score, np.array(R[key])[masks], atol=0.01, rtol=0)
    assert table.score.is_monotonic_increasing
    assert table["size"].tolist() == [mask.bit_count() for mask in masks]
    assert masks[0] == R[f"best_{criterion}"][0]["mask"]


@pytest.mark.parametrize("name", R["step"])
def test_stepwise_makes_the_moves_of_r(diabetes, name):
    criterion, direction, _, start = name.split("_")
    moves = stepwise(
        *diabetes,
        criterion=criterion,
        direction=direction.replace("default", "backward"),
        start=start.replace("null", "empty"),
    )
    subsets, wanted = [set(subset) for subset in moves.variables], R["step"][name]
    changed = [(before ^ after).pop() for before, after in pairwise(subsets)]
    assert changed == [move[2:] for move in wanted["moves"]]
    assert list(moves.variables.iloc[-1]) == wanted["variables"]
    assert_allclose(moves.score, wanted["path"], atol=0.01, rtol=0)


@given(st.integers(0, 10**6), st.integers(1, 5), st.sampled_from(["aic", "bic", "gcv"]))
def test_both_kernels_match_least_squares_under_collinearity(seed, p, criterion):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(15, p)), rng.normal(size=15)
    X = rng.permutation(np.column_stack([X, X @ rng.integers(-1, 2, p) + 3]), axis=1)
    table = all_subsets(X, y, criterion=criterion)
    subsets = np.array([[f"x{j}" in names for j in range(p + 1)] for names in table.variables])
    wanted = [by_least_squares(X, y, subset, criterion) for subset in subsets]
    assert_allclose(table.score, wanted, atol=1e-6)
    assert_allclose(score_subsets(X, y, subsets, criterion=criterion), wanted, atol=1e-6)


@given(st.integers(0, 10**6), st.sampled_from(["empty", "full"]))
def test_each_stepwise_move_is_the_best_and_the_end_is_a_local_minimum(seed, start):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(20, 5)) + rng.normal(size=(20, 1))
    y = X @ rng.integers(-1, 2, 5) + rng.normal(size=20)
    X = rng.permutation(np.column_stack([X, X @ rng.integers(-1, 2, (5, 2))]), axis=1)
    moves, best_neighbours = stepwise(X, y, start=start), []
    for names, score in zip(moves.variables, moves.score, strict=True):
        subset = np.array([f"x{j}" in names for j in range(7)])
        assert score == pytest.approx(by_least_squares(X, y, subset, "aic"))
        best_neighbours.append(score_subsets(X, y, subset ^ np.eye(7, dtype=bool)).min())
    assert_allclose(moves.score[1:], best_neighbours[:-1], atol=1e-6)
    assert best_neighbours[-1] > moves.score.iloc[-1] - 1e-6


def test_large_subsets_are_scored_in_batches():
    X, y = (part.to_numpy() for part in make_sparse_linear(400, n_features=300, random_state=0))
    subsets = np.random.default_rng(0).random((40, 300)) < 0.8
    wanted = [by_least_squares(X, y, subset, "aic") for subset in subsets[::13]]
    assert_allclose(score_subsets(X, y, subsets)[::13], wanted)


def test_only_both_directions_drop_a_decoy_that_entered_first():
    X, y = make_sparse_linear(300, n_features=3, coefficients=[1, 1], noise=0.1, random_state=0)
    X["x3"] = X.x1 + X.x2 + 0.5 * X.x3
    assert stepwise(X, y, criterion="bic").variables.iloc[-1] == ("x1", "x2")
    assert stepwise(X, y, criterion="bic", direction="forward")["size"].tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("start", ["empty", "full"])
def test_duplicate_and_constant_columns_never_win(start):
    X, y = make_three_of_ten(200, random_state=0)
    X = X.assign(copy=-3 * X.x2, constant=0.1)
    assert all_subsets(X, y, criterion="bic").variables[0] == ("x2", "x5", "x8")
    assert stepwise(X, y, criterion="bic", start=start).variables.iloc[-1] == ("x2", "x5", "x8")


@pytest.mark.parametrize("repeats", [1, 3])
def test_no_subset_wins_through_a_zero_residual(repeats):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(6, 8)).repeat(repeats, axis=0), rng.normal(size=6).repeat(repeats)
    table = all_subsets(X, y)
    assert (np.isinf(table.score) == (table["size"] >= 5)).all()


def test_a_noiseless_target_gives_the_smallest_exact_subset():
    table = all_subsets(*make_three_of_ten(noise=0, random_state=0))
    assert table.variables[0] == ("x2", "x5", "x8")
    assert np.isfinite(table.score).all()


def test_stepwise_on_wide_data_warns_and_stops_short_of_an_exact_fit():
    X, y = make_sparse_linear(30, n_features=80, random_state=0)
    with pytest.warns(UserWarning, match="80 columns for 30 rows"):
        chosen = stepwise(X, y).variables.iloc[-1]
    subset = X.columns.isin(chosen)
    assert by_least_squares(X.to_numpy(), y, subset, "aic") > 30 * np.log(1e-12 * y.var(ddof=0))
    with pytest.raises(ValueError, match="start='full' needs fewer columns"):
        stepwise(X, y, start="full")


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e6), (1e300, 0)])
@pytest.mark.parametrize("search", [all_subsets, stepwise])
def test_units_do_not_matter(search, scale, shift):
    X, y = make_three_of_ten(random_state=0)
    moved, plain = search(X * scale + shift, y), search(X, y)
    assert moved.variables.tolist() == plain.variables.tolist()
    assert_allclose(moved.score, plain.score, atol=1e-6)


def test_bad_requests_name_the_cause():
    X, y = make_sparse_linear(50, n_features=40, random_state=0)
    with pytest.raises(ValueError, match="40 columns in all_subsets exceed the limit of 20"):
        all_subsets(X, y)
    with pytest.raises(ValueError, match="Pass start='full'"):
        stepwise(X, y, direction="backward")
    with pytest.raises(ValueError, match="criterion must be one of"):
        stepwise(X, y, criterion="cp")
    with pytest.raises(ValueError, match="y is constant"):
        stepwise(X, np.ones(50))
    with pytest.raises(ValueError, match=r"shape \(m, 40\)"):
        score_subsets(X, y, [[True, False]])
    with pytest.raises(ValueError, match="not column numbers"):
        score_subsets(X, y, [range(40)])
