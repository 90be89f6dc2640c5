import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB

from lecturepkg.markets import IsoelasticUtility, LogUtility, MarketClassifier, run_market

rng = np.random.default_rng(0)
X = rng.normal(size=(90, 2))
codes = (X[:, 0] + rng.normal(size=90) > 0).astype(int)
y = np.array(["no", "yes"])[codes]
PLAYERS = [("bayes", GaussianNB().fit(X[:9], y[:9])), ("prior", DummyClassifier().fit(X, y))]


@pytest.mark.parametrize("utility", [LogUtility(), IsoelasticUtility(3)])
@pytest.mark.parametrize("tax", [0, 0.05])
@pytest.mark.parametrize("weights", [np.ones(90), 1 + np.arange(90) % 3])
def test_batches_give_what_one_pass_gives_across_a_pickle(utility, tax, weights):
    settings = {"utility": utility, "tax": tax, "cv": "prefit"}
    whole = MarketClassifier(PLAYERS, update="online", **settings).fit(X, y, weights)
    market = MarketClassifier(PLAYERS, **settings)
    for rows in np.split(np.arange(90), [1, 2, 40]):
        market.partial_fit(X[rows], y[rows], ["no", "yes"], weights[rows])
        market = pickle.loads(pickle.dumps(market))
    assert_allclose(market.wealth_history_, whole.wealth_history_, rtol=1e-10)
    assert_allclose(market.predict_proba(X), whole.predict_proba(X), rtol=1e-10)
    assert market.n_iter_ == 90


def test_the_tax_is_that_of_run_market_and_goes_on_from_a_fit():
    market = MarketClassifier(PLAYERS, cv=2, tax=0.1).fit(X[:50], y[:50])
    run = run_market(market.beliefs(X[50:]), codes[50:], market.wealth_, tax=0.1)
    assert_allclose(market.partial_fit(X[50:], y[50:]).wealth_history_[-41:], run.wealth)
    market.set_params(update=None).partial_fit(X, y)
    assert_allclose(market.wealth_, run.wealth[-1])


def test_a_player_who_underflows_in_one_batch_recovers_in_the_next():
    sure = [(c, DummyClassifier(strategy="constant", constant=c).fit(X, y)) for c in ("no", "yes")]
    market = MarketClassifier(sure, cv="prefit").partial_fit(X, ["no"] * 90)
    assert market.wealth_[1] < 1e-250
    market = pickle.loads(pickle.dumps(market))
    assert_allclose(market.partial_fit(X, ["yes"] * 90).wealth_, 0.5)


def test_it_needs_fitted_players_and_a_bad_batch_changes_nothing():
    with pytest.warns(UserWarning, match="players were fitted to this first batch"):
        MarketClassifier(PLAYERS, cv=2).partial_fit(X, y)
    market = MarketClassifier(PLAYERS, cv="prefit").partial_fit(X, y)
    before = market.wealth_history_.copy()
    with pytest.raises(ValueError, match="y holds the label 'maybe'"):
        market.partial_fit(X[:2], ["no", "maybe"])
    with pytest.raises(ValueError, match="classes holds the label 'maybe'"):
        market.partial_fit(X, y, classes=["no", "maybe"])
    with pytest.raises(ValueError, match="has no classes_"):
        clone(market).partial_fit(X, y)
    assert_array_equal(market.wealth_history_, before)
