"""Markets over time, against R's opera, a plain loop in logarithms, and the two bounds."""

import json
import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

from lecturepkg.markets import (
    CustomUtility,
    ExponentialUtility,
    IsoelasticUtility,
    LinearUtility,
    LogUtility,
    equilibrium,
    run_market,
)
from lecturepkg.markets._accounts import ledger as _ledger

OPERA = json.loads((Path(__file__).parent / "reference/online_market.json").read_text())
# The same player, by way of the general solver.
LOG_BY_SEARCH = CustomUtility(np.reciprocal)
MIXED = [IsoelasticUtility(3), LinearUtility(), ExponentialUtility(2), LogUtility()]
seeds = st.integers(0, 2**32 - 1)
taxes = st.sampled_from([0, 1e-6, 0.05, 0.9])
few = settings(max_examples=25)


def stream(seed, n_events=40, n_players=4, sharpness=1.0, absent=0.3):
    """Beliefs that have nothing to do with the outcomes. Somebody is always present."""
    rng = np.random.default_rng(seed)
    beliefs = rng.dirichlet(np.ones(3), size=(n_events, n_players)) ** sharpness
    beliefs /= beliefs.sum(axis=2, keepdims=True)
    away = rng.random((n_events, n_players)) < absent
    away[np.arange(n_events), rng.integers(n_players, size=n_events)] = False
    beliefs[away] = np.nan
    return beliefs, rng.integers(3, size=n_events)


def by_loop(beliefs, outcomes, tax):
    log_w = np.full(beliefs.shape[1], -np.log(beliefs.shape[1]))
    prices = []
    wealth = [np.exp(log_w)]
    for f, y in zip(beliefs, outcomes, strict=True):
        here = ~np.isnan(f[:, 0])
        log_p = logsumexp(log_w[here, None] + np.log(f[here]), axis=0) - logsumexp(log_w[here])
        log_w[here] += np.log(f[here, y]) - log_p[y]
        if tax:
            log_w = np.log((1 - tax) * np.exp(log_w) + tax / len(log_w))
        prices.append(np.exp(log_p))
        wealth.append(np.exp(log_w))
    return np.array(prices), np.array(wealth)


@pytest.mark.parametrize("utility", [LogUtility(), LOG_BY_SEARCH])
@pytest.mark.parametrize(("rule", "tax"), [("bayes", 0), ("fixed_share", OPERA["alpha"])])
def test_prices_and_wealth_are_those_of_opera(rule, tax, utility):
    run = run_market(OPERA["P"], np.ones(len(OPERA["P"])), utility=utility, tax=tax)
    assert_allclose(run.wealth[:-1], OPERA[rule]["weights"], rtol=0, atol=1e-9)
    assert_allclose(run.prices[:, 1], OPERA[rule]["price"], rtol=0, atol=1e-9)
    assert_allclose(run.loss, -np.log(OPERA[rule]["price"]), atol=1e-9)
    assert_allclose(run.regret, np.log(OPERA["P"]).sum(axis=0) + run.loss.sum())


@settings(max_examples=15)
@given(seeds, taxes, st.sampled_from([1, 10, 60]))
def test_log_players_follow_the_rule_through_absence_and_extreme_losses(seed, tax, sharpness):
    beliefs, outcomes = stream(seed, sharpness=sharpness)
    prices, wealth = by_loop(beliefs, outcomes, tax)
    run = run_market(beliefs, outcomes, tax=tax)
    assert_allclose(run.prices, prices, rtol=1e-9, atol=1e-150)
    assert_allclose(run.wealth, wealth, rtol=1e-9, atol=1e-260)
    assert_allclose(run.regret, run.regret_table().iloc[-1], atol=1e-9)


@few
@given(seeds, taxes, st.sampled_from([LogUtility(), IsoelasticUtility(0.5), MIXED]))
def test_wealth_is_conserved_and_nothing_looks_ahead(seed, tax, utility):
    beliefs, outcomes = stream(seed, n_events=10)
    beliefs[:, 0] = [0.2, 0.3, 0.5]
    run = run_market(beliefs, outcomes, [1, 2, 3, 4], utility, tax=tax)
    assert_allclose(run.wealth.sum(axis=1), 10, rtol=1e-12)
    assert run.wealth.min() >= 0
    assert_allclose(run.regret, run.regret_table().iloc[-1], atol=1e-9)
    t = seed % 9
    outcomes[t:] = (outcomes[t:] + 1) % 3
    beliefs[t + 1 :] = beliefs[t + 1 :, :, ::-1]
    other = run_market(beliefs, outcomes, [1, 2, 3, 4], utility, tax=tax)
    assert_array_equal(other.prices[: t + 1], run.prices[: t + 1])


@few
@given(seeds, st.sampled_from([1, 30]), st.sampled_from([0, 0.4]))
def test_regret_is_the_log_of_the_growth_of_wealth_and_so_is_bounded(seed, sharpness, absent):
    beliefs, outcomes = stream(seed, sharpness=sharpness, absent=absent)
    start = np.array([0.1, 0.2, 0.3, 0.4])
    run = run_market(beliefs, outcomes, start)
    assert_allclose(start * np.exp(run.regret), run.wealth[-1], rtol=1e-9, atol=1e-260)
    assert (run.regret_table() <= -np.log(start) + 1e-9).all(axis=None)


@few
@given(seeds, taxes.filter(bool), st.sampled_from([1, 30]), st.sampled_from([0, 0.4]))
def test_the_fixed_share_bound_holds_against_the_best_sequence(seed, tax, sharpness, absent):
    run = run_market(*stream(seed, sharpness=sharpness, absent=absent), tax=tax)
    gains = np.diff(run.regret_table(), axis=0, prepend=0)
    # For each last player, the most by which any sequence's regret exceeds its bound.
    excess = gains[0] - np.log(4)
    for gain in gains[1:]:
        excess = gain + np.maximum(excess + np.log(1 - tax), excess.max() - np.log(4 / tax))
    assert excess.max() <= 1e-9


def test_each_event_is_the_equilibrium_of_the_players_present():
    beliefs, outcomes = stream(1, n_events=12)
    beliefs[:, 0] = [0.2, 0.3, 0.5]
    run = run_market(beliefs, outcomes, utility=MIXED, tax=0.1)
    for f, w, p in zip(beliefs, run.wealth, run.prices, strict=False):
        here = np.flatnonzero(~np.isnan(f[:, 0]))
        assert_allclose(p, equilibrium(f[here], w[here], [MIXED[b] for b in here]).prices)
    assert_array_equal(run.wealth[:, 2], 0.25)
    by_search = run_market(beliefs, outcomes, utility=LOG_BY_SEARCH, tax=0.1)
    assert_allclose(by_search.wealth, by_loop(beliefs, outcomes, 0.1)[1], rtol=1e-8)


def test_a_share_below_the_range_of_floats_still_trades_and_recovers(monkeypatch):
    monkeypatch.setattr(_ledger, "_BLOCK", 1000)
    chances = np.tile([0.9, 0.1, 0.1], (2001, 1))
    chances[1000] = [np.nan, 0.3, 0.7]
    outcomes = np.r_[np.ones(1000), np.nan, np.zeros(1000)]
    run = run_market(chances, outcomes)
    assert_allclose(run.wealth[1000, 1:], 1e-260)
    assert run.prices[1000, 1] == pytest.approx(0.5)
    assert_allclose(run.wealth[-1], 1 / 3)


@pytest.mark.parametrize("utility", [LogUtility(), LOG_BY_SEARCH])
class TestZeros:
    def test_a_wrong_certainty_is_ruin_until_a_tax_is_paid(self, utility):
        chances = [[0, 0.5], [0.9, 0.5]]
        run = run_market(chances, [1, 1], utility=utility)
        assert_allclose(run.wealth[1:], [[0, 1], [0, 1]])
        assert run.regret[0] == -np.inf
        assert_allclose(run_market(chances, [1, 1], None, utility, tax=0.2).wealth[1], [0.1, 0.9])

    def test_an_outcome_of_price_zero_is_reported_and_moves_nothing(self, utility):
        with pytest.warns(RuntimeWarning, match="event 1 had price 0"):
            run = run_market([[0.8, 0.2], [0, 0]], [1, 1], utility=utility)
        assert run.loss[1] == np.inf
        assert_allclose(run.wealth[2], [0.8, 0.2])
        assert_allclose([run.regret, run.regret_table().iloc[-1]], np.log([[1.6, 0.4]] * 2))

    def test_an_event_that_nobody_can_bet_on_is_named(self, utility):
        chances = pd.DataFrame([[0, 0.5], [np.nan, np.nan]], ["Mon", "Tue"])
        with pytest.raises(ValueError, match="no players in event 'Tue'"):
            run_market(chances, [1, 1], utility=utility)
        chances.iloc[1, 0] = 0.5
        with pytest.raises(ValueError, match="players in event 'Tue' have no wealth"):
            run_market(chances, [1, 1], utility=utility)

    def test_an_unknown_outcome_is_priced_and_not_taxed(self, utility):
        run = run_market([[0.8, 0.4]], [None], [3, 1], utility, tax=0.5)
        assert_allclose(run.prices, [[0.3, 0.7]])
        assert_allclose(run.wealth, [[3, 1], [3, 1]])
        assert np.isnan(run.loss[0]) and "No outcome" in repr(run)


def test_labels_are_kept_and_every_library_gives_the_same_run():
    days = pd.date_range("2024-03-01", periods=3)
    chances = pd.DataFrame({"<b>": [0.75, 0.5, 0.25], "bo": [np.nan, 0.25, 0.5]}, days)
    rained = pd.Series([True, False, None], days, dtype="boolean")
    wealth = pd.Series({"bo": 3, "<b>": 1})
    before = chances.copy()
    run = pickle.loads(pickle.dumps(run_market(chances, rained, wealth)))
    assert chances.equals(before)
    assert run.price_table().loc["2024-03-02", 1] == pytest.approx(0.3125)
    assert run.wealth_table().loc["2024-03-01"].to_dict() == pytest.approx({"<b>": 1, "bo": 3})
    assert "&lt;b&gt;" in run._repr_html_()
    for table, outcomes in [
        (pl.from_pandas(chances), pl.Series([True, False, None])),
        (pa.Table.from_pandas(chances, preserve_index=False), pa.chunked_array([[1, 0, None]])),
        (chances.astype("Float32"), [1, 0, pd.NA]),
    ]:
        other = run_market(table, outcomes, wealth)
        assert other.summary().equals(run.summary())
    stack = np.stack([1 - chances, chances], axis=2).astype(np.float32)
    assert_array_equal(run_market(stack, rained, [1, 3]).prices, run.prices)
    with pytest.raises(ValueError, match="same index in different orders"):
        run_market(chances, rained[::-1])


@pytest.mark.parametrize("utility", [LogUtility(), LOG_BY_SEARCH])
@pytest.mark.parametrize("tax", [0, 0.01])
def test_a_resumed_run_is_one_longer_run(utility, tax):
    # Without a tax, a log player's share falls to 1e-400 by the break, and then recovers.
    n = 200 if utility == LogUtility() else 4
    days = pd.date_range("2024-01-01", periods=3 * n)
    chances = pd.DataFrame({"a": 0.99, "b": 0.01, "c": 0.97}, days)
    outcomes = pd.Series(np.arange(3 * n) < n, days)
    run = partial(run_market, utility=utility, tax=tax)
    whole, first = run(chances, outcomes), run(chances[:n], outcomes[:n])
    second = run(chances[n:][["c", "a", "b"]], outcomes[n:], pickle.loads(pickle.dumps(first)))
    assert_allclose(second.prices, whole.prices[n:], rtol=1e-8)
    assert_allclose((first.regret + second.regret)[whole.regret.index], whole.regret, rtol=1e-8)
    assert run(chances[n:], outcomes[n:], first.wealth[-1]).wealth[-1].argmax() == 1
    with pytest.raises(ValueError, match="the two runs are not in time order"):
        run(chances[:n], outcomes[:n], second)


DAYS = pd.date_range("2024-01-30", periods=4)


@pytest.mark.parametrize(
    "index",
    [
        DAYS,
        DAYS.tz_localize("Asia/Tokyo"),
        DAYS.to_period(),
        DAYS - DAYS[0],
        pd.Index(DAYS.date),
        DAYS.astype(str),
        DAYS.astype("timestamp[s][pyarrow]"),
        pd.MultiIndex.from_arrays([list("abab"), DAYS]),
    ],
)
def test_dates_must_not_run_backwards(index):
    chances = pd.DataFrame(0.5, index, ["a", "b"])
    outcomes = pd.Series(1, index)
    run_market(chances.iloc[[0, 1, 1, 3]], outcomes.iloc[[0, 1, 1, 3]])
    swapped = [0, 2, 1, 3]
    with pytest.raises(ValueError, match="beliefs are not in time order"):
        run_market(chances.iloc[swapped], outcomes.to_numpy())
    with pytest.raises(ValueError, match="outcomes are not in time order"):
        run_market(chances.to_numpy(), outcomes.iloc[swapped])


FAIR = [[0.5, 0.5], [0.5, 0.5]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"beliefs": [[0.5, 0.5], [0.5, 70]]}, "player 1 in event 1 is 70"),
        ({"beliefs": [[-np.inf, 0.5], [0.5, 0.5]]}, "player 0 in event 0 is -inf"),
        ({"beliefs": [FAIR, [[0.5, 0.4], [0.5, 0.5]]]}, "player 0 in event 1 sum to 0.9"),
        ({"beliefs": [FAIR, [[1, 0], [1.5, -0.5]]]}, "player 1 in event 1 contain the negative"),
        ({"beliefs": [FAIR, [[1, 0], [np.nan, 1]]]}, "player 1 in event 1 contain NaN"),
        ({"beliefs": [0.5, 0.5]}, "beliefs must have shape"),
        ({"outcomes": [0, 2]}, "from 0 to 1, or missing; got 2 in event 1"),
        ({"outcomes": [0.5, 1]}, "got 0.5 in event 0"),
        ({"outcomes": ["rain", "sun"]}, "Code labels first"),
        ({"outcomes": [0]}, "outcomes has 1 values for 2"),
        ({"tax": 1.5}, "tax must be"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        run_market(**{"beliefs": FAIR, "outcomes": [0, 1]} | arguments)
