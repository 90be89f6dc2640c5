"""The test of equal slopes, and the intervals. Simulations allow three Monte Carlo errors."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.optimize import minimize
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.tree import DecisionTreeRegressor

from lecturepkg.maximin import MaggingRegressor, maximin_effect, minimax_regret
from lecturepkg.maximin._fitting.least_squares import fit_least_squares
from lecturepkg.maximin._inference import intervals as _intervals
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


def test_intervals_match_r():
    r = json.loads((Path(__file__).parent / "reference" / "maximin_interval.json").read_text())
    slopes = np.array(r["point"])
    weights = _intervals.weights_of_draws(np.array(r["draws"]), "maximin")
    ends = _intervals.joined_intervals(weights, slopes, np.array(r["se"]), r["alpha"])
    assert_allclose(np.transpose(ends), np.squeeze(r["intervals"]), atol=1e-7)
    (own,) = _intervals.weights_of_draws(np.array(r["Gamma"])[np.triu_indices(2)][None], "maximin")
    assert_allclose(own, r["weights"], atol=1e-7)
    assert_allclose(own @ slopes, r["estimate"], atol=1e-7)


@pytest.mark.parametrize("criterion", SOLVERS)
def test_draws_solved_together_equal_draws_solved_alone(criterion):
    points = 0.5 + np.random.default_rng(0).normal(size=(60, 4, 6))
    draws = (points @ points.transpose(0, 2, 1))[:, *np.triu_indices(4)]
    alone = [SOLVERS[criterion](each).weights for each in points]
    assert_allclose(_intervals.weights_of_draws(draws, criterion), alone, atol=1e-10)


def test_draws_are_widened_and_trimmed():
    V = np.diag([1.0, 0, 0])
    for smallest_group, added in [(100, 0.2), (2, 0.5)]:
        rng = np.random.default_rng(0)
        draws = _intervals.draw_gammas(np.zeros(3), V, smallest_group, 50_000, rng)
        assert len(draws) / 50_000 == pytest.approx(0.99, abs=slack(0.01, 50_000))
        limit = stats.norm.isf(0.01 / 6)
        assert_allclose(np.abs(draws).max(axis=0), limit * np.sqrt(V.diagonal() + added), rtol=0.01)


def test_gamma_is_unbiased_and_has_the_stated_covariance():
    betas = np.pad([[2.0, 0], [1, 1]], [(0, 0), (0, 4)])
    rng = np.random.default_rng(0)
    estimates = []
    covariances = []
    for _ in range(400):
        X, y, groups = simulate(betas, 200, [1, 2], rng)
        parts = moments(X, y, groups)
        fitted = (X - groups[:, None]) @ np.transpose([part.slopes for part in parts])
        spreads = [_intervals.slope_spread(part) for part in parts]
        Gamma, V = _intervals.estimate_gamma(parts, spreads, fitted)
        variance = sum(part.total_squares for part in parts) / 400
        estimates.append(Gamma * variance)
        covariances.append(V * variance**2)
    V = np.mean(covariances, axis=0)
    sd = np.sqrt(V.diagonal())
    assert np.all(np.abs(np.mean(estimates, axis=0) - [4, 2, 2]) < 3 * sd / np.sqrt(400))
    errors = np.sqrt((np.outer(sd, sd) ** 2 + V**2) / 400)
    assert np.all(np.abs(np.cov(np.transpose(estimates)) - V) < 3 * errors)


@pytest.mark.parametrize(
    ("criterion", "betas"),
    [
        pytest.param("maximin", [[1, 0], [1, 0.5], [1, 0.5]], id="at the boundary"),
        pytest.param("maximin", [[1, 0], [2, 1]], id="one group has all the weight"),
        pytest.param("maximin", [[1, 1], [1, -1]], id="both have weight"),
        pytest.param("regret", [[0, 0], [2, 0], [1, 1]], id="regret at the boundary"),
    ],
)
def test_intervals_cover(criterion, betas):
    truth = SOLVERS[criterion](betas).effect
    rng = np.random.default_rng(0)
    model = MaggingRegressor(criterion=criterion, random_state=rng)
    covered = []
    for _ in range(100):
        table = model.fit(*simulate(betas, 100, rng=rng)).conf_int(0.1, n_draws=200)
        covered.append((table["lower"] <= truth) & (truth <= table["upper"]))
    assert np.mean(covered, axis=0).min() > 0.9 - slack(0.1, 100)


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
    plain = MaggingRegressor(LinearRegression(), random_state=0).fit(X, y, groups)
    moved = MaggingRegressor(random_state=0).fit(
        (X + 1e4) * units, 1e-9 * (y + 99 * groups), groups
    )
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


def test_many_groups_warn_and_too_many_are_refused():
    with pytest.warns(UserWarning, match="With 13 groups"):
        MaggingRegressor().fit(*simulate(np.full((13, 1), 5), 10)).conf_int(n_draws=2)
    with pytest.raises(ValueError, match="51 groups in an interval"):
        MaggingRegressor().fit(*simulate(np.full((51, 1), 5), 10)).conf_int()


def test_bad_calls_are_named():
    with pytest.raises(NotFittedError):
        MaggingRegressor().conf_int()
    with pytest.raises(ValueError, match="alpha must be"):
        MaggingRegressor().fit(*simulate([[1], [2]], 10)).conf_int(95)
