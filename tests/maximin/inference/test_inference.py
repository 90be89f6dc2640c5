"""The test of equal slopes, and the intervals. Simulations allow three Monte Carlo errors."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.optimize import approx_fprime, minimize
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.tree import DecisionTreeRegressor

from lecturepkg.maximin import MaggingRegressor, maximin_effect, minimax_regret
from lecturepkg.maximin._fitting.least_squares import fit_least_squares
from lecturepkg.maximin._inference import intervals
from lecturepkg.maximin._inference.conditions import Conditions, optimality_conditions
from lecturepkg.maximin._inference.heterogeneity import heterogeneity_pvalue

SOLVERS = {"maximin": maximin_effect, "regret": minimax_regret}


def simulate(betas, sizes, noise=1.0, rng=0):
    rng = np.random.default_rng(rng)
    betas = np.asarray(betas)
    groups = np.repeat(np.arange(len(betas)), sizes)
    X = rng.normal(size=(len(groups), betas.shape[1])) + groups[:, None]
    errors = np.broadcast_to(noise, len(betas))[groups] * rng.normal(size=len(groups))
    return X, np.sum(X * betas[groups], axis=1) + 5 * groups + errors, groups


def moments(X, y, groups):
    return [fit_least_squares(np.flatnonzero(groups == b), X, y)[1] for b in np.unique(groups)]


def slack(rate, repeats):
    return 3 * np.sqrt(rate * (1 - rate) / repeats)


@pytest.mark.parametrize(
    ("sizes", "noise"), [([12, 80], [6, 1]), ([12, 80], [1, 6]), ([8] * 8, np.arange(1, 9))]
)
def test_the_test_keeps_its_level_when_the_noise_differs(sizes, noise):
    rng = np.random.default_rng(0)
    samples = (simulate(np.ones((len(sizes), 3)), sizes, noise, rng) for _ in range(400))
    pvalues = np.array([heterogeneity_pvalue(moments(*sample)) for sample in samples])
    for level in (0.05, 0.5):
        assert np.mean(pvalues < level) == pytest.approx(level, abs=slack(level, 400))


def test_the_pvalue_follows_its_definition():
    X, y, groups = simulate([[1, 1], [1, 1.5], [2, 1]], [15, 40, 25], [1, 2, 3])
    parts = [(X[groups == b], y[groups == b]) for b in range(3)]
    n = np.bincount(groups)
    rss = n * np.array([np.var(v - LinearRegression().fit(u, v).predict(u)) for u, v in parts])

    def rss_with(slopes):
        return n * np.array([np.var(v - u @ slopes) for u, v in parts])

    common = minimize(lambda slopes: (n - 1) @ np.log(rss_with(slopes)), [1, 1]).x
    F = (rss_with(common) - rss) / 2 / (rss / (n - 3))
    expected = stats.chi2.sf(stats.chi2.isf(stats.f.sf(F, 2, n - 3), 2).sum(), 4)
    assert expected < 0.5
    for member in (None, Ridge(100)):
        found = MaggingRegressor(member).fit(X, y, groups).heterogeneity_pvalue_
        assert found == pytest.approx(expected, rel=1e-4)
    with pytest.warns(UserWarning, match="constant"):
        padded = MaggingRegressor().fit(np.column_stack([X, groups, 2 * X[:, 0]]), y, groups)
    assert padded.heterogeneity_pvalue_ == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("second", "expected"), [([1, 2], 1), ([1, 2.001], 0)])
def test_without_noise_any_difference_is_certain(second, expected):
    model = MaggingRegressor().fit(*simulate([[1, 2], second], 20, noise=0))
    assert model.heterogeneity_pvalue_ == pytest.approx(expected, abs=1e-6)


def conditions_of(model, tail=0.01):
    return Conditions(model._evidence.moments, model._evidence.fitted, model.criterion, tail)


@given(st.integers(0, 10**6), st.integers(2, 6), st.sampled_from(list(SOLVERS)))
def test_the_best_weights_meet_the_conditions_and_others_do_not(seed, B, criterion):
    rng = np.random.default_rng(seed)
    betas = rng.normal(size=(B, B))
    rho = float(criterion == "regret")
    best = SOLVERS[criterion](betas).weights
    assert optimality_conditions(best, betas @ betas.T, rho).min() > -1e-9
    assert optimality_conditions(rng.dirichlet(np.ones(B)), betas @ betas.T, rho).min() < 0


@pytest.mark.parametrize("criterion", SOLVERS)
@pytest.mark.parametrize("noise", [0.0, 1.5])
def test_the_conditions_are_unbiased_and_have_the_stated_variances(criterion, noise):
    betas = np.pad([[2.0, 0], [1, 2], [0, -1]], [(0, 0), (0, 6)])
    w = np.array([0.5, 0.3, 0.2])
    rng = np.random.default_rng(0)
    found, variances = [], []
    for _ in range(300):
        X, y, groups = simulate(betas, 150, noise, rng)
        parts = moments(X, y, groups)
        fitted = (X - groups[:, None]) @ np.transpose([part.slopes for part in parts])
        each = Conditions(parts, fitted, criterion, 0.4)
        unit = sum(part.total_squares for part in parts) / 450
        found.append(unit * optimality_conditions(w, each.Gamma, each.rho))
        variance = each.variance_from_slopes(w).value + each.variance_from_sigma(w).value
        variances.append(unit**2 * variance)
    variance = np.mean(variances, axis=0)
    # Centring within the three groups costs Sigma three of its 450 degrees of freedom.
    truth = optimality_conditions(w, betas @ betas.T, each.rho) * 447 / 450
    assert np.all(np.abs(np.mean(found, axis=0) - truth) < 3 * np.sqrt(variance / 300))
    assert_allclose(np.var(found, axis=0), variance, rtol=3 * np.sqrt(2 / 300))


@pytest.mark.parametrize("criterion", SOLVERS)
@pytest.mark.parametrize("p", [2, 6])
def test_the_derivatives_of_the_tests_are_right(criterion, p):
    rng = np.random.default_rng(0)
    sample = simulate(2 + rng.normal(size=(4, p)), [20, 30, 40, 50], [1, 2, 3, 1])
    conditions = conditions_of(MaggingRegressor(criterion=criterion).fit(*sample))
    w = rng.dirichlet(np.ones(4))
    numerical = approx_fprime(w, lambda w: conditions.slack(w).value)
    assert_allclose(conditions.slack(w).jacobian, numerical, atol=1e-5)


@pytest.mark.filterwarnings("ignore:The groups share no effect")
@pytest.mark.parametrize(
    ("criterion", "betas"),
    [
        ("maximin", [[1, 0], [1, 0.5], [1.2, -0.5]]),
        ("maximin", [[1, 0], [-0.5, 1], [-0.2, -0.4]]),
        ("regret", [[0, 0], [2, 0], [1, 1]]),
    ],
)
def test_the_search_finds_the_ends_that_a_grid_of_weights_gives(criterion, betas):
    X, y, groups = simulate(betas, 40)
    model = MaggingRegressor(criterion=criterion).fit(X, y, groups)
    conditions = conditions_of(model, tail=0.01 / 3)
    grid = np.array([(i, j, 50 - i - j) for i, j in product(range(51), repeat=2) if i + j <= 50])
    plausible = np.array([w for w in grid / 50 if conditions.slack(w).value.min() >= 0])
    errors = []
    for b, part in enumerate(moments(X, y, groups)):
        errors.append(np.diag(np.linalg.inv(39 * np.cov(X[groups == b].T))) * part.rss / 37)
    centres = plausible @ model.group_coef_
    margins = stats.t.isf(0.02, 37) * np.sqrt(plausible**2 @ errors)
    table = model.conf_int()
    beyond = np.r_[
        (centres - margins).min(0) - table["lower"], table["upper"] - (centres + margins).max(0)
    ]
    # The grid's step of 1/50 moves a mixture by up to this much.
    assert np.all((beyond > -1e-6) & (beyond < 2 * np.ptp(betas) / 50))


def test_the_intervals_of_given_weights_are_joined_as_in_r():
    r = json.loads((Path(__file__).parent / "reference" / "maximin_interval.json").read_text())
    weights = []
    for first, both, second in r["draws"]:
        values, vectors = np.linalg.eigh([[first, both], [both, second]])
        weights.append(maximin_effect(vectors * np.sqrt(np.maximum(values, 0.001))).weights)
    slopes, errors = np.array(r["point"]), np.array(r["se"])
    ends = intervals.joined_intervals(
        np.array(weights), slopes, errors, stats.norm.isf(r["alpha"] / 2)
    )
    assert_allclose(np.transpose(ends), np.squeeze(r["intervals"]), atol=1e-7)


@pytest.mark.parametrize(
    ("criterion", "betas", "repeats", "widest"),
    [
        pytest.param("maximin", [[1]] * 4, 60, 1.1, id="four tied"),
        pytest.param("maximin", [[1]] * 50, 20, 1.5, id="fifty tied"),
        pytest.param("maximin", [[1, 0]] + [[1, 0.5]] * 15, 15, 1.7, id="at the boundary"),
        pytest.param("maximin", [[1]] + [[3]] * 3, 60, 0.6, id="away from it"),
        pytest.param("regret", [[0]] * 7 + [[2]], 20, 1.0, id="regret at the boundary"),
        pytest.param("regret", [[0], [4], [2], [2]], 40, 0.7, id="regret away from it"),
    ],
)
def test_intervals_cover_and_are_not_too_wide(criterion, betas, repeats, widest):
    truth = SOLVERS[criterion](betas).effect
    rng = np.random.default_rng(0)
    model = MaggingRegressor(criterion=criterion)
    tables = [model.fit(*simulate(betas, 50, rng=rng)).conf_int(0.1) for _ in range(repeats)]
    lower, _, upper = np.moveaxis(tables, 2, 0)
    assert np.mean((lower <= truth) & (truth <= upper), axis=0).min() > 0.9 - slack(0.1, repeats)
    assert np.mean(upper - lower) < widest


def test_copied_rows_get_a_fit_but_no_test_and_no_interval():
    X, y, groups = simulate([[1, 0], [1, 1]], 50)
    model = MaggingRegressor().fit(*(each.repeat(3, axis=0) for each in (X, y, groups)))
    assert_allclose(model.coef_, MaggingRegressor().fit(X, y, groups).coef_)
    with pytest.raises(ValueError, match=r"no interval.*repeat another row"):
        model.conf_int()
    assert not hasattr(model, "heterogeneity_pvalue_")


def test_one_group_gets_students_interval():
    X, y, groups = simulate([[2.0]], 12)
    line = stats.linregress(X[:, 0], y)
    expected = line.slope + np.array([-1, 0, 1]) * stats.t.isf(0.05, 10) * line.stderr
    model = MaggingRegressor().fit(pd.DataFrame({"dose": X[:, 0]}), y, groups)
    assert_allclose(model.conf_int(0.1).loc["dose"], expected)
    with pytest.raises(AttributeError, match="only one group"):
        _ = model.heterogeneity_pvalue_


def test_units_and_levels_do_not_matter():
    X, y, groups = simulate([[1, 0], [1, 0.1], [1.1, 0]], 800)
    units = np.array([1e-30, 1e20])
    plain = MaggingRegressor(LinearRegression()).fit(X, y, groups)
    moved = MaggingRegressor().fit((X + 1e4) * units, 1e-9 * (y + 99 * groups), groups)
    assert_allclose(moved.conf_int() * 1e9 * units[:, None], plain.conf_int(), atol=1e-7)
    assert moved.heterogeneity_pvalue_ == pytest.approx(plain.heterogeneity_pvalue_, rel=1e-5)


@pytest.mark.filterwarnings("ignore:Least squares cannot|The groups share no|groups is ignored")
@pytest.mark.parametrize(
    ("options", "change", "reason", "has_test"),
    [
        ({"estimator": DecisionTreeRegressor()}, np.array, "not linear", False),
        ({"grouping": "subsamples", "n_groups": 2}, np.array, "subsamples overlap", False),
        ({}, lambda X: np.tile(X, 5)[:, :9], "group 1 is too small.*11 rows.*has 10", False),
        ({"estimator": Ridge()}, sparse.csr_array, "X is sparse", False),
        ({"estimator": Ridge()}, np.array, r"\(Ridge\) are not plain", True),
        ({"estimator": LinearRegression(positive=True)}, np.array, "biased", True),
        ({}, lambda X: np.tile(X, 2), "group 0, 1 are not determined", True),
    ],
)
def test_a_missing_interval_says_why(options, change, reason, has_test):
    X, y, groups = simulate([[1, 1], [1, 2]], [40, 10])
    model = MaggingRegressor(**options).fit(change(X), y, groups)
    with pytest.raises(ValueError, match=f"no interval.*{reason}"):
        model.conf_int()
    assert hasattr(model, "heterogeneity_pvalue_") == has_test


def test_too_many_groups_are_refused():
    with pytest.raises(ValueError, match="51 groups in an interval"):
        MaggingRegressor().fit(*simulate(np.full((51, 1), 5), 10)).conf_int()


def test_bad_calls_are_named():
    with pytest.raises(NotFittedError):
        MaggingRegressor().conf_int()
    with pytest.raises(ValueError, match="alpha must be"):
        MaggingRegressor().fit(*simulate([[1], [2]], 10)).conf_int(95)
