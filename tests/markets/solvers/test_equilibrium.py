"""Equilibria are checked against the definition, with utilities written out again here."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from lecturepkg.markets import (
    CustomUtility,
    ExponentialUtility,
    IsoelasticUtility,
    LinearUtility,
    LogUtility,
    _market,
    equilibrium,
    mixture_prices,
    product_prices,
)

# Each utility, with u itself and the least wealth that it allows.
KINDS = {
    "log": (LogUtility(), np.log, 1e-9),
    "bold": (IsoelasticUtility(0.4), lambda s: s**0.6 / 0.6, 1e-12),
    "timid": (IsoelasticUtility(3), lambda s: -(s**-2.0) / 2, 1e-3),
    "exponential": (ExponentialUtility(1.5), lambda s: -np.exp(-1.5 * s), -20),
    "linear": (LinearUtility(), lambda s: s, 0),
    "corner": (CustomUtility(lambda s: 1 / (1 + s)), np.log1p, 0),
    "debt": (CustomUtility(lambda s: (s + 1) ** -2, floor=-1), lambda s: -1 / (s + 1), -0.999),
    "satiable": (CustomUtility(lambda s: 6 - s), lambda s: 6 * s - s**2 / 2, 0),
}
SOLVERS = ["auto", "general"]
seeds = st.integers(0, 2**32 - 1)


def random_market(rng, n_players, n_outcomes, spread=1.0, decades=1):
    logits = spread * rng.normal(size=(n_players, n_outcomes))
    beliefs = np.maximum(softmax(logits, axis=1), 1e-300)
    return beliefs, 10 ** rng.uniform(-decades, 0, n_players)


def assert_cleared(result):
    total = result.wealth.sum()
    assert np.abs(result.holdings.sum(axis=0)).max() < 1e-8 * total
    assert result.residual < 1e-8
    assert result.prices.min() >= 0
    assert result.prices.sum() == pytest.approx(1, abs=1e-12)
    assert_allclose(result.holdings @ result.prices, 0, atol=1e-9 * total)


def assert_first_order_conditions(result, utilities):
    """f u'(s) / p is the same for all outcomes that the player buys, and lower for the rest."""
    finals = result.wealth[:, None] + result.holdings
    rows = zip(result.beliefs, result.wealth, finals, utilities, strict=True)
    for belief, wealth, final, utility in rows:
        worth = np.log(belief) - np.log(result.prices)
        if isinstance(utility, ExponentialUtility):
            assert np.ptp(worth - utility.risk_aversion * final) < 1e-7
            continue
        assert final.min() >= 0
        # Below this, w + z has lost the digits that would be checked.
        visible = np.maximum(final, 1e-5 * wealth)
        worth -= getattr(utility, "eta", isinstance(utility, LogUtility)) * np.log(visible)
        assert worth.max() - worth[final >= visible].min() < 1e-7


@pytest.mark.parametrize("names", [*([name] * 3 for name in KINDS), list(KINDS)], ids="-".join)
@pytest.mark.filterwarnings("ignore:Values in x were outside bounds")
def test_a_general_optimiser_finds_no_better_holdings(names):
    beliefs, wealth = random_market(np.random.default_rng(1), len(names), 4, decades=0.4)
    result = equilibrium(beliefs, wealth, [KINDS[name][0] for name in names])
    assert_cleared(result)
    for name, f, w, z in zip(names, beliefs, wealth, result.holdings, strict=True):
        _, u, least = KINDS[name]
        best = optimize.minimize(
            lambda s, f=f, u=u: -f @ u(s),
            np.full(4, w),
            method="SLSQP",
            bounds=[(least, None)] * 4,
            constraints=optimize.LinearConstraint(result.prices, w, w),
            options={"ftol": 1e-13, "maxiter": 500},
        )
        assert (w + z).min() >= min(least, 0) - 1e-12
        # The second bound shows that the optimiser did its job.
        assert -1e-9 < f @ u(w + z) + best.fun < 1e-6


@settings(max_examples=25)
@given(seeds, st.integers(1, 30), st.integers(2, 20), st.sampled_from([0.1, 1, 10]))
def test_the_general_solver_reproduces_the_closed_forms(seed, n_players, n_outcomes, spread):
    rng = np.random.default_rng(seed)
    beliefs, wealth = random_market(rng, n_players, n_outcomes, spread, decades=6)
    aversion = 10 ** rng.uniform(-1, 1, n_players) / wealth.sum()
    product = np.prod(beliefs ** (1 / aversion / np.sum(1 / aversion))[:, None], axis=0)
    assert_allclose(mixture_prices(beliefs, wealth), wealth @ beliefs / wealth.sum(), rtol=1e-12)
    assert_allclose(product_prices([beliefs], aversion)[0], product / product.sum(), rtol=1e-12)
    for utility, expected in [
        (LogUtility(), np.average(beliefs, axis=0, weights=wealth)),
        ([ExponentialUtility(a) for a in aversion], product / product.sum()),
    ]:
        closed, general = (equilibrium(beliefs, wealth, utility, solver=s) for s in SOLVERS)
        assert_allclose(closed.prices, expected, rtol=1e-12)
        assert_allclose(general.prices, expected, rtol=1e-9)
        assert_allclose(general.holdings, closed.holdings, atol=1e-9 * wealth.sum())


@pytest.mark.parametrize(
    ("custom", "built_in"),
    [
        (CustomUtility(np.reciprocal), LogUtility()),
        (CustomUtility(lambda s: s**-0.3), IsoelasticUtility(0.3)),
        (CustomUtility(lambda s: s**-20.0), IsoelasticUtility(20)),
        (CustomUtility(lambda s: np.exp(-2 * s), floor=-30), ExponentialUtility(2)),
    ],
)
def test_custom_utilities_reproduce_the_built_in_ones(custom, built_in):
    beliefs, wealth = random_market(np.random.default_rng(0), 6, 5, spread=2, decades=4)
    found, expected = (equilibrium(beliefs, wealth, u) for u in (custom, built_in))
    assert_allclose(found.prices, expected.prices, rtol=1e-9)
    assert_allclose(found.holdings, expected.holdings, atol=1e-9)


@settings(max_examples=60)
@given(
    seeds,
    st.lists(st.floats(0.1, 50), min_size=1, max_size=4),
    st.integers(1, 200),
    st.integers(2, 50),
    st.sampled_from([0.01, 1, 5, 100]),
    st.sampled_from([0, 6, 12, 30]),
)
def test_isoelastic_markets_clear(seed, etas, n_players, n_outcomes, spread, decades):
    rng = np.random.default_rng(seed)
    beliefs, wealth = random_market(rng, n_players, n_outcomes, spread, decades)
    etas = np.exp(rng.uniform(np.log(min(etas)), np.log(max(etas)), n_players))
    utilities = [IsoelasticUtility(eta) for eta in etas]
    result, general = (equilibrium(beliefs, wealth, utilities, solver=s) for s in SOLVERS)
    assert_cleared(result)
    assert_cleared(general)
    assert_first_order_conditions(result, utilities)
    assert_allclose(result.prices, general.prices, rtol=1e-9)


any_built_in = st.one_of(
    st.floats(-5, 2).map(lambda power: IsoelasticUtility(10**power)),
    st.floats(-1, 4).map(lambda power: ExponentialUtility(10**power)),
    st.just(LinearUtility()),
)


@settings(max_examples=150)
@given(
    seeds,
    st.lists(any_built_in, min_size=1, max_size=12),
    st.integers(2, 10),
    st.sampled_from([0.001, 1, 5, 100]),
    st.sampled_from([0, 3, 12]),
    st.booleans(),
)
def test_mixed_markets_clear(seed, utilities, n_outcomes, spread, decades, tied):
    rng = np.random.default_rng(seed)
    beliefs, wealth = random_market(rng, len(utilities), n_outcomes, spread, decades)
    if tied:
        beliefs = np.ceil(4 * beliefs) / np.ceil(4 * beliefs).sum(axis=1, keepdims=True)
    result = equilibrium(beliefs, wealth / wealth.sum(), utilities)
    assert_cleared(result)
    assert_first_order_conditions(result, utilities)


@settings(max_examples=25)
@given(
    seeds,
    st.lists(st.sampled_from(list(KINDS)[:5]), max_size=8),
    st.sampled_from([0.001, 1, 30]),
    st.sampled_from([0, 12]),
    st.booleans(),
)
def test_many_markets_with_linear_players_clear(seed, names, spread, decades, tied):
    rng = np.random.default_rng(seed)
    utilities = [KINDS[name][0] for name in ["linear", *names]]
    beliefs = softmax(spread * rng.normal(size=(16, len(utilities), 4)), axis=2)
    if tied:
        beliefs = np.ceil(4 * beliefs) / np.ceil(4 * beliefs).sum(axis=2, keepdims=True)
    wealth = softmax(rng.uniform(-2.3 * decades, 0, len(utilities)))
    many, general = (equilibrium(beliefs, wealth, utilities, solver=s) for s in SOLVERS)
    assert_allclose(many.prices, general.prices, rtol=1e-8)
    assert many.residual.max() < 1e-8
    for m in range(4):
        one = replace(many, prices=many.prices[m], holdings=many.holdings[m], beliefs=beliefs[m])
        assert_first_order_conditions(one, utilities)


def test_ordinary_markets_with_linear_players_need_no_general_search(monkeypatch):
    monkeypatch.delattr(_market, "solve_markets")
    beliefs = np.random.default_rng(0).dirichlet(np.ones(6), size=(50, 5))
    utilities = [KINDS[name][0] for name in list(KINDS)[:5]]
    assert equilibrium(beliefs, None, utilities).residual.max() < 1e-12


@settings(max_examples=25)
@given(seeds, st.lists(st.sampled_from(list(KINDS)[:-1]), min_size=2, max_size=8), st.booleans())
def test_markets_with_custom_players_and_zero_beliefs_clear(seed, names, zeros):
    rng = np.random.default_rng(seed)
    beliefs, wealth = random_market(rng, len(names), 5, spread=3, decades=3)
    if zeros:
        beliefs[(beliefs < 0.05) & (np.array(names) != "exponential")[:, None]] = 0
        beliefs /= beliefs.sum(axis=1, keepdims=True)
    assert_cleared(equilibrium(beliefs, wealth, [KINDS[name][0] for name in names]))


def test_linear_prices_solve_the_eisenberg_gale_programme():
    cvxpy = pytest.importorskip("cvxpy")
    beliefs, wealth = random_market(np.random.default_rng(3), 7, 5)
    shares = cvxpy.Variable(beliefs.shape, nonneg=True)
    supply = cvxpy.sum(shares, axis=0) <= 1
    welfare = wealth @ cvxpy.log(cvxpy.sum(cvxpy.multiply(beliefs, shares), axis=1))
    cvxpy.Problem(cvxpy.Maximize(welfare), [supply]).solve(solver="CLARABEL")
    prices = equilibrium(beliefs, wealth, LinearUtility()).prices
    assert_allclose(prices, supply.dual_value / wealth.sum(), atol=1e-4)


@pytest.mark.parametrize("solver", SOLVERS)
class TestKnownAnswers:
    def test_product_of_experts(self, solver):
        result = equilibrium([[0.9, 0.1], [0.5, 0.5]], None, ExponentialUtility(), solver=solver)
        assert_allclose(result.prices, [0.75, 0.25])

    def test_a_certain_exponential_player_sets_the_limiting_price(self, solver):
        with pytest.warns(RuntimeWarning, match="holdings are unbounded"):
            result = equilibrium([[1, 0], [0.5, 0.5]], None, ExponentialUtility(), solver=solver)
        assert_array_equal(result.prices, [1, 0])
        assert_array_equal(result.holdings, [[0, -np.inf], [0, np.inf]])
        assert result.residual == 0

    def test_opposite_certainties(self, solver):
        for utility in [LogUtility(), LinearUtility(), IsoelasticUtility(7)]:
            assert_allclose(equilibrium(np.eye(2), None, utility, solver=solver).prices, 0.5)
        with pytest.raises(ValueError, match=r"No prices exist.*Smooth"):
            equilibrium(np.eye(2), None, ExponentialUtility(), solver=solver)

    def test_linear_players_do_not_give_the_median(self, solver):
        beliefs = [[0.6, 0.4], [0.7, 0.3], [0.9, 0.1]]
        result = equilibrium(beliefs, None, LinearUtility(), solver=solver)
        assert_allclose(result.prices, [2 / 3, 1 / 3], atol=1e-10)
        assert_allclose(result.holdings, [[-1, 2], [0.5, -1], [0.5, -1]], atol=1e-9)

    def test_a_linear_player_at_the_margin_splits_the_stake(self, solver):
        beliefs = [[0.2, 0.8], [0.6, 0.4], [0.9, 0.1]]
        result = equilibrium(beliefs, None, LinearUtility(), solver=solver)
        assert_allclose(result.prices, [0.6, 0.4], atol=1e-10)
        assert_allclose((1 + result.holdings[1]) * result.prices, [0.8, 0.2], atol=1e-9)

    @pytest.mark.parametrize("eta", [0.2, 1, 20])
    def test_beliefs_of_1e_300(self, solver, eta):
        beliefs = [[1, 1e-300, 1e-300], [1e-300, 1, 1e-300], [0.5, 0.5, 1e-300]]
        result = equilibrium(beliefs, None, IsoelasticUtility(eta), solver=solver)
        assert_cleared(result)
        assert 0 < result.prices[2] < 1e-290

    @pytest.mark.parametrize("name", KINDS)
    def test_agreement_means_no_trade(self, solver, name):
        belief = [0.2, 0, 0.8]
        result = equilibrium([belief] * 2, [1, 2], KINDS[name][0], solver=solver)
        assert_allclose(result.prices, belief, atol=1e-10)
        assert_allclose(result.holdings, 0, atol=1e-9)

    @pytest.mark.parametrize("name", ["log", "timid", "linear", "corner"])
    def test_a_player_without_wealth_has_no_say(self, solver, name):
        result = equilibrium([[0.3, 0.7, 0], [0, 0, 1]], [2, 0], KINDS[name][0], solver=solver)
        assert_allclose(result.prices, [0.3, 0.7, 0], atol=1e-10)
        assert_allclose(result.holdings, 0, atol=1e-9)


def test_a_price_below_the_range_of_floats_still_clears():
    result = equilibrium([[1, 0], [0.5, 0.5]], [1, 1e-12], IsoelasticUtility(50))
    assert_cleared(result)
    assert result.holdings[1, 1] == pytest.approx(1)


def test_an_exponential_certainty_among_other_players_has_no_prices():
    beliefs = np.full((3, 2, 2), 0.5)
    beliefs[2, 1] = [1, 0]
    with pytest.raises(ValueError, match="in market 2: the exponential player 1"):
        equilibrium(beliefs, utility=[LogUtility(), ExponentialUtility()])


def test_a_market_that_cannot_clear_warns_with_its_residual():
    beliefs, wealth = random_market(np.random.default_rng(0), 5, 4)
    with pytest.warns(ConvergenceWarning, match="residual is"):
        result = equilibrium(beliefs, wealth, ExponentialUtility(1e-14))
    assert "Not cleared" in repr(result)


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_the_unit_of_money_does_not_matter(scale):
    beliefs, wealth = random_market(np.random.default_rng(0), 3, 4)

    def prices(unit):
        utilities = [ExponentialUtility(2 / unit), LinearUtility(), IsoelasticUtility(3)]
        return equilibrium(beliefs, wealth * unit, utilities).prices

    assert_allclose(prices(scale), prices(1), rtol=1e-9)
