import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from lecturepkg._base import simplex as _simplex
from lecturepkg.maximin import explained_variance, maximin_effect


def problem(seed, n_groups, p, rank=None, shift=1.0):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(p, rank or 2 * p))
    return shift + rng.normal(size=(n_groups, p)), root @ root.T / p, root / np.sqrt(p)


def test_explained_variance_is_the_fall_in_variance():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 3)) @ rng.normal(size=(3, 3))
    betas, gammas = rng.normal(size=(4, 3)), rng.normal(size=(2, 3))
    covariance = np.cov(X.T, bias=True)
    fall = np.array([[np.var(X @ b) - np.var(X @ (b - g)) for g in gammas] for b in betas])
    assert_allclose(explained_variance(betas, gammas, covariance), fall)
    assert_allclose(explained_variance(betas, gammas[0], covariance), fall[:, 0])
    assert_allclose(explained_variance(betas[0], gammas, covariance), fall[0])
    single = explained_variance(betas[1], gammas[0], covariance)
    assert type(single) is float
    assert single == pytest.approx(fall[1, 0])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("n_groups", "p"), [(3, 5), (12, 3)])
def test_effect_solves_the_max_min_problem_directly(seed, n_groups, p):
    betas, covariance, _ = problem(seed, n_groups, p)

    def above_the_level(z):
        return 2 * betas @ covariance @ z[1:] - z[1:] @ covariance @ z[1:] - z[0]

    direct = minimize(
        lambda z: -z[0],
        np.r_[-1.0, np.zeros(p)],
        constraints={"type": "ineq", "fun": above_the_level},
        method="SLSQP",
        options={"ftol": 1e-13},
    )
    result = maximin_effect(betas, covariance)
    assert_allclose(result.effect, direct.x[1:], atol=1e-5)
    # SLSQP may end slightly outside its constraints, so take the level that its effect attains.
    attained = above_the_level(np.r_[0.0, direct.x[1:]]).min()
    assert -1e-12 < result.explained_variance.min() - attained < 1e-5


@pytest.mark.parametrize(
    ("n_groups", "p", "rank", "shift"),
    [(5, 8, None, 1), (300, 6, None, 2), (200, 80, None, 0.1), (9, 6, 3, 3), (300, 20, None, 0)],
)
def test_effect_agrees_with_cvxpy(n_groups, p, rank, shift):
    cp = pytest.importorskip("cvxpy")
    betas, covariance, root = problem(1, n_groups, p, rank, shift)
    gamma = cp.Variable(root.shape[1])
    cp.Problem(cp.Maximize(cp.min(2 * betas @ root @ gamma) - cp.sum_squares(gamma))).solve(
        solver=cp.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11
    )
    result = maximin_effect(betas, covariance)
    assert_allclose(result.effect @ root, gamma.value, atol=1e-5)
    assert result.gap < 1e-14


def test_duplicate_groups_share_their_weight():
    result = maximin_effect([[1, 1], [1, 1], [1, -1]])
    assert_allclose(result.effect, [1, 0], atol=1e-15)
    assert_allclose(result.weights, [0.25, 0.25, 0.5])


@pytest.mark.parametrize(
    "betas", [[[1, 0], [-1, 0]], [[0, 0], [1, 2]], [[0, 0]], [[1, 0.1], [-0.7, 2], [-0.3, -3]]]
)
def test_a_hull_that_holds_the_origin_gives_exactly_zero(betas):
    result = maximin_effect(betas)
    assert_array_equal(result.effect, 0)
    assert_array_equal(result.explained_variance, 0)
    assert result.gap == 0
    assert "holds the origin" in repr(result)


def test_a_tiny_effect_is_not_mistaken_for_zero():
    assert_allclose(maximin_effect([[1e-9, 1], [1e-9, -1]]).effect, [1e-9, 0], atol=1e-15)


@pytest.mark.parametrize("scale", [1e-200, 1e-6, 1, 1e6, 1e200])
def test_weights_ignore_the_scale(scale):
    result = maximin_effect(scale * np.array([[1, 0], [0, 2]]))
    assert_allclose(result.weights, [0.8, 0.2])
    assert_allclose(result.effect / scale, [0.8, 0.4])


def test_a_huge_group_costs_the_others_no_digits():
    result = maximin_effect([[1, 0], [0, 2], [1e13, 1e13]])
    assert_allclose(result.effect, [0.8, 0.4], rtol=1e-13)


def test_a_singular_covariance_gets_no_ridge():
    result = maximin_effect([[1, 1e9], [2, 0]], np.diag([1.0, 0.0]))
    assert_array_equal(result.weights, [1, 0])
    assert_array_equal(maximin_effect([[1, 2], [3, 4]], np.zeros((2, 2))).effect, 0)


def test_a_singular_covariance_in_float32_is_accepted():
    betas, covariance, root = problem(0, 4, 6, rank=3, shift=3)
    rough = maximin_effect(betas, covariance.astype(np.float32))
    assert_allclose(rough.effect @ root, maximin_effect(betas, covariance).effect @ root, atol=1e-4)


@st.composite
def lattice_problems(draw):
    """Small integers make ties, copies, dependent groups and singular covariances common."""
    n_groups, p = draw(st.integers(1, 9)), draw(st.integers(1, 4))
    small = st.integers(-3, 3)
    betas = draw(arrays(float, (n_groups, p), elements=small, fill=st.nothing()))
    root = draw(arrays(float, (p, draw(st.integers(1, 5))), elements=small, fill=st.nothing()))
    return betas + draw(st.integers(0, 3)), root @ root.T


@given(lattice_problems())
def test_effect_is_in_the_hull_and_keeps_the_guarantee(case):
    betas, covariance = case
    result = maximin_effect(betas, covariance)
    g = result.effect
    assert result.weights.min() >= 0
    assert result.weights.sum() == pytest.approx(1)
    assert_allclose(covariance @ (result.weights @ betas - g), 0, atol=1e-9)
    omega = 2 * betas @ covariance @ g - g @ covariance @ g
    assert_allclose(result.explained_variance, omega, atol=1e-9)
    assert omega.min() == pytest.approx(g @ covariance @ g, abs=1e-9)


@given(lattice_problems(), st.integers(0, 1000))
def test_order_and_units_do_not_matter(case, seed):
    betas, covariance = case
    rng = np.random.default_rng(seed)
    result, order = maximin_effect(betas, covariance), rng.permutation(len(betas))
    shuffled = maximin_effect(betas[order], covariance)
    assert_allclose(shuffled.weights, result.weights[order], atol=1e-9)
    assert_allclose(shuffled.effect, result.effect, atol=1e-9)
    units = 10.0 ** rng.integers(-9, 10, betas.shape[1])
    rescaled = maximin_effect(betas / units, covariance * np.outer(units, units))
    assert_allclose(covariance @ (rescaled.effect * units - result.effect), 0, atol=1e-8)


def test_the_gap_reports_a_wrong_answer(monkeypatch):
    monkeypatch.setattr(_simplex, "_solve", lambda points, lengths: np.array([0.5, 0.5]))
    with pytest.warns(ConvergenceWarning, match="gap is 0.19"):
        result = maximin_effect([[1, 0], [0, 2]])
    # At g = (1/2, 1), (g - (1, 0))'g = 3/4, and the longest group has squared length 4.
    assert result.gap == pytest.approx(3 / 16)


def test_result_keeps_names_and_its_own_copies():
    betas = pd.DataFrame([[1.0, 0], [0, 2]], index=["<b>north", "south"], columns=["a", "b"])
    result = pickle.loads(pickle.dumps(maximin_effect(betas.convert_dtypes())))
    assert result.features == ("a", "b")
    assert result.summary()["weight"].to_dict() == pytest.approx({"<b>north": 0.8, "south": 0.2})
    assert "<b>" not in result._repr_html_()
    array, covariance = np.eye(2), np.eye(2)
    result = maximin_effect(array, covariance)
    assert not np.shares_memory(result.coefficients, array)
    assert not np.shares_memory(result.covariance, covariance)


@pytest.mark.parametrize(
    ("betas", "covariance", "message"),
    [
        ([1, 2], None, "a row for each group"),
        ([[1, 2], [1]], None, "rows of coefficients"),
        (np.empty((0, 2)), None, "non-empty"),
        (np.array([[1, np.nan]]), None, "coefficients contains NaN"),
        ([[1, 2]], np.array([[1, 0], [0, np.inf]]), "covariance contains infinity"),
        ([[1, 2]], np.eye(3), r"shape \(2, 2\)"),
        ([[1, 2]], [[1, 0.5], [0, 1]], "symmetric"),
        ([[1, 2]], [[1, 2], [2, 1]], "semi-definite"),
        ([[1, 2]], [[1e12, 0], [0, -1e-12]], "semi-definite"),
        ([[1, 2]], [[1, 1e-9], [1e-9, 0]], "semi-definite"),
        (pd.DataFrame({"a": [1], "b": [2]}), pd.DataFrame({"b": [1, 0], "a": [0, 1]}), "Reorder"),
    ],
)
def test_bad_input_is_named(betas, covariance, message):
    with pytest.raises(ValueError, match=message):
        maximin_effect(betas, covariance)


def test_explained_variance_needs_equal_lengths():
    with pytest.raises(ValueError, match="beta has 2 coefficients and gamma has 3"):
        explained_variance([1, 2], [1, 2, 3], np.eye(2))
