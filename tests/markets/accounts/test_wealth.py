from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from lecturepkg.markets import (
    CustomUtility,
    ExponentialUtility,
    IsoelasticUtility,
    LinearUtility,
    LogUtility,
    equilibrium,
    learn_wealth,
)
from lecturepkg.markets._accounts import ledger


def cases(n, weights=(0.6, 0.3, 0.1)):
    """Beliefs, outcomes drawn from their mixture, and the beliefs in those outcomes."""
    rng = np.random.default_rng(0)
    beliefs = rng.dirichlet(np.full(3, 0.7), size=(n, len(weights)))
    outcomes = rng.multinomial(1, np.array(weights) @ beliefs).argmax(axis=1)
    return beliefs, outcomes, beliefs[np.arange(n), :, outcomes]


@pytest.mark.parametrize("utility", [LogUtility(), CustomUtility(np.reciprocal)])
def test_online_log_wealth_is_the_posterior(utility):
    beliefs, outcomes, likelihoods = cases(60)
    prior = np.array([0.2, 0.3, 0.5])
    history = learn_wealth(beliefs, outcomes, prior, utility, update="online")
    posterior = softmax(np.log(prior) + np.log(likelihoods).cumsum(axis=0), axis=1)
    assert_allclose(history, [prior, *posterior], rtol=1e-8, atol=1e-25)


def test_a_player_recovers_from_a_loss_below_rounding_error():
    beliefs = [[[1e-30, 1], [0.5, 0.5]], [[0.5, 0.5], [1e-30, 1]]]
    assert_allclose(learn_wealth(beliefs, [0, 0], update="online")[-1], 1)


def test_batch_log_wealth_climbs_to_the_maximum_likelihood_weights():
    beliefs, outcomes, likelihoods = cases(400)
    history = learn_wealth(beliefs, outcomes, max_iter=5000, tol=1e-15) / 3
    responsibilities = likelihoods / likelihoods.sum(axis=1, keepdims=True)
    assert_allclose(history[1], responsibilities.mean(axis=0))
    assert np.diff(np.log(likelihoods @ history.T).mean(axis=0)).min() > -1e-14
    best = minimize(lambda v: -np.log(likelihoods @ softmax(v)).sum(), np.zeros(3))
    assert_allclose(history[-1], softmax(best.x), atol=1e-4)


def test_a_batch_round_stakes_an_equal_part_of_wealth_on_each_market():
    beliefs, outcomes, _ = cases(20)
    wealth = np.array([1.0, 2, 3])
    utilities = [IsoelasticUtility(0.5), LinearUtility(), IsoelasticUtility(4)]
    gains = equilibrium(beliefs, wealth / 20, utilities).holdings[np.arange(20), :, outcomes]
    with pytest.warns(ConvergenceWarning, match="still moving after 1 rounds, by"):
        history = learn_wealth(beliefs, outcomes, wealth, utilities, max_iter=1)
    assert_allclose(history, [wealth, wealth + gains.sum(axis=0)])


@pytest.mark.parametrize("eta", [0.2, 20])
def test_many_online_updates_conserve_wealth(eta):
    beliefs, outcomes, _ = cases(1000)
    beliefs[::50, 2] = [1, 1e-300, 1e-300]
    history = learn_wealth(beliefs, outcomes, utility=IsoelasticUtility(eta), update="online")
    assert history.min() >= 0
    assert_allclose(history.sum(axis=1), 3, rtol=1e-12)
    assert history[-1, 2] < 1e-6


@pytest.mark.parametrize("update", ["online", "batch"])
def test_linear_players_can_be_ruined_and_exponential_wealth_stays(update):
    beliefs = [[[0.9, 0.1], [0.1, 0.9], [0.5, 0.5]]] * 4
    utilities = [LinearUtility(), LinearUtility(), ExponentialUtility()]
    history = learn_wealth(beliefs, [0] * 4, utility=utilities, update=update)
    assert_array_equal(history[-1], [2, 0, 1])
    unmoved = learn_wealth(beliefs, [0] * 4, utility=ExponentialUtility(), update=update)
    assert_array_equal(unmoved, 1)


@pytest.mark.parametrize("utility", [LogUtility(), IsoelasticUtility(3)])
@pytest.mark.parametrize("tax", [0, 0.1])
@pytest.mark.parametrize("update", ["online", "batch"])
def test_weights_count_as_repeats(update, tax, utility, monkeypatch):
    monkeypatch.setattr(ledger, "_BLOCK", 5)
    beliefs, outcomes, _ = cases(30)
    counts = np.arange(30) % 4
    learn = partial(learn_wealth, utility=utility, update=update, tax=tax, tol=1e-4)
    repeated = learn(beliefs.repeat(counts, axis=0), outcomes.repeat(counts))
    steps = np.r_[0, counts.cumsum()] if update == "online" else slice(None)
    assert_allclose(learn(beliefs, outcomes, sample_weight=counts), repeated[steps])


@pytest.mark.parametrize("utility", [LogUtility(), CustomUtility(np.reciprocal)])
def test_the_tax_follows_each_round_and_compounds_with_a_weight(utility):
    beliefs = [[[0.8, 0.2], [0.2, 0.8]]]
    batch = learn_wealth(beliefs, [0], utility=utility, tax=0.5, tol=1)
    assert_allclose(batch[1], [1.3, 0.7])
    online = partial(learn_wealth, beliefs, [0], None, utility, update="online", tax=0.75)
    assert_allclose(online(sample_weight=[0.5])[1], 0.5 * np.array([4, 2]) / 3 + 0.5)
    # A whole market leaves (1.15, 0.85), and half of one then doubles the odds.
    assert_allclose(online(sample_weight=[1.5])[1], np.array([2.3, 0.85]) / 3.15 + 0.5)


def test_an_outcome_that_nobody_expected_moves_no_wealth():
    assert_allclose(learn_wealth([[[0.9, 0.1, 0], [0.2, 0.8, 0]]], [2], update="online"), 1)


def test_wealth_stays_above_a_floor():
    beliefs, outcomes, _ = cases(200)
    careful = CustomUtility(lambda s: 1 / (s - 0.5), floor=0.5)
    history = learn_wealth(beliefs, outcomes, utility=careful, update="online")
    assert_allclose(history, 0.5 + learn_wealth(beliefs, outcomes, update="online") / 2, atol=1e-8)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"outcomes": [0, 3]}, r"outcomes must be columns of beliefs, 0\.\.2"),
        ({"outcomes": [0]}, "outcomes has 1 values"),
        ({"beliefs": np.eye(2)}, "beliefs must have shape"),
        ({"update": None}, "update"),
        ({"update": "online", "tax": 0.1, "sample_weight": [1e9, 1]}, "exceed the limit"),
        ({"update": "online", "outcomes": pd.Series([0, 1], ["2024-02", "2024-01"])}, "time order"),
        ({"outcomes": pd.Series([0, 1]), "sample_weight": pd.Series([1, 2], [1, 0])}, "same index"),
        ({"max_iter": 0}, "max_iter"),
        ({"tol": -1}, "tol"),
        ({"utility": CustomUtility(lambda s: 1 / (s + 1), -1)}, "Player 0 has a negative floor"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        learn_wealth(**{"beliefs": cases(2)[0], "outcomes": [0, 1]} | arguments)
