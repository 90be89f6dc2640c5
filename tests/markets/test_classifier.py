import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from lecturepkg.markets import (
    CustomUtility,
    ExponentialUtility,
    IsoelasticUtility,
    LinearUtility,
    LogUtility,
    MarketClassifier,
    _classifier,
    equilibrium,
)

X, codes = load_iris(return_X_y=True)
X, y = X[:, :2], np.array(["setosa", "versicolor", "virginica"])[codes]


def players():
    return [("bayes", GaussianNB()), ("tree", DecisionTreeClassifier(max_depth=3, random_state=0))]


def trees():
    return [(f"depth {d}", DecisionTreeClassifier(max_depth=d, random_state=0)) for d in (3, 4)]


@pytest.mark.filterwarnings("ignore:The players were fitted to this first batch")
@parametrize_with_checks(
    [
        MarketClassifier(trees(), cv=2),
        MarketClassifier(trees(), utility=[LinearUtility(), ExponentialUtility()], update="online"),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_equal_wealth_and_log_utility_are_soft_voting():
    market = MarketClassifier(players(), update=None, smoothing=0).fit(X, y)
    vote = VotingClassifier(players(), voting="soft").fit(X, y)
    assert_allclose(market.predict_proba(X), vote.predict_proba(X))
    assert_array_equal(market.predict(X), vote.predict(X))
    assert_array_equal(market.wealth_history_, [[0.5, 0.5]])


@pytest.mark.parametrize("cv", [5, KFold(4, shuffle=True, random_state=0)])
def test_online_wealth_is_the_posterior_of_out_of_fold_beliefs_in_row_order(cv):
    market = MarketClassifier(players(), update="online", cv=cv, smoothing=0.03).fit(X, y)
    held_out = [cross_val_predict(p, X, y, cv=cv, method="predict_proba") for _, p in players()]
    likelihoods = 0.97 * np.array(held_out)[:, np.arange(len(y)), codes].T + 0.01
    assert_allclose(market.wealth_history_[1:], softmax(np.log(likelihoods).cumsum(axis=0), axis=1))
    assert_array_equal(market.wealth_, market.wealth_history_[-1])


def test_memorising_the_training_rows_earns_no_wealth():
    rng = np.random.default_rng(0)
    noise, coins = rng.normal(size=(400, 2)), rng.integers(2, size=400)
    pairs = [("memory", DecisionTreeClassifier(random_state=0)), ("prior", DummyClassifier())]
    assert MarketClassifier(pairs).fit(noise, coins).wealth_[0] < 0.15


def test_running_out_of_rounds_is_recorded():
    assert MarketClassifier(players(), tol=1e-3).fit(X, y).converged_
    with pytest.warns(ConvergenceWarning, match="still moving"):
        market = MarketClassifier(players(), max_iter=2, tol=0).fit(X, y)
    assert (market.converged_, market.n_iter_) == (False, 2)


def test_prefit_players_are_aligned_by_label():
    first, last = GaussianNB().fit(X[:100], y[:100]), GaussianNB().fit(X[50:], y[50:])
    market = MarketClassifier([("a", first), ("b", last)], cv="prefit", smoothing=0, update=None)
    expected = np.zeros((len(X), 3))
    expected[:, :2] += first.predict_proba(X) / 2
    expected[:, 1:] += last.predict_proba(X) / 2
    assert_allclose(market.fit(X[:3], y[:3]).predict_proba(X), expected)
    assert market.set_params(update="batch").fit(X[:50], y[:50]).wealth_[0] == pytest.approx(1)
    assert market.estimators_[0] is first
    with pytest.raises(ValueError, match="'rose', which the model never saw"):
        market.fit(X[:2], ["setosa", "rose"])


def test_folds_may_lack_a_class_or_leave_rows_out():
    market = MarketClassifier(players(), cv=TimeSeriesSplit(2), update="online").fit(X, y)
    # Each fold holds a class that no player has seen, so nobody wins.
    assert_allclose(market.wealth_history_, np.full((101, 2), 0.5))


def test_a_frame_reaches_the_players_whole():
    frame = pd.DataFrame({"size": X[:, 0], "name": y})

    def reader(transformer, column):
        return make_pipeline(make_column_transformer((transformer, [column])), LogisticRegression())

    pairs = [("size", reader("passthrough", "size")), ("name", reader(OneHotEncoder(), "name"))]
    market = MarketClassifier(pairs).fit(frame, pd.Categorical(y), sample_weight=1 + codes)
    assert market.wealth_[1] > 0.99
    assert market.score(frame, y) == 1
    with pytest.raises(ValueError, match="Reorder the columns"):
        market.predict(frame[["name", "size"]])


def test_prediction_in_blocks_gives_the_equilibrium_prices_and_pickles(monkeypatch):
    utilities = [IsoelasticUtility(3), CustomUtility(np.reciprocal)]
    market = MarketClassifier(players(), utility=utilities, tol=1e-3).fit(X, y)
    expected = equilibrium(market.beliefs(X), market.wealth_, utilities).prices
    monkeypatch.setattr(_classifier, "_BLOCK", 100)
    assert_allclose(pickle.loads(pickle.dumps(market)).predict_proba(X), expected)
    full = market.equilibrium(X)
    assert (full.players, list(full.outcomes)) == (("bayes", "tree"), list(market.classes_))


def test_exponential_players_keep_equal_wealth_and_need_smoothing():
    sure = [(label, DummyClassifier(strategy="constant", constant=label)) for label in y[::50]]
    market = MarketClassifier(sure, utility=ExponentialUtility()).fit(X, y)
    assert_allclose(market.wealth_history_, [[1 / 3] * 3])
    assert_allclose(market.predict_proba(X), 1 / 3)
    with pytest.raises(ValueError, match="smoothing"):
        market.set_params(smoothing=0).fit(X, y).predict(X)


def test_nested_parameters_replacement_and_drop():
    given = players()
    market = MarketClassifier(given, utility=[LogUtility(), LinearUtility()])
    assert clone(market).set_params(tree__max_depth=1).get_params()["tree"].max_depth == 1
    market.set_params(bayes="drop").fit(X, y)
    assert (list(market.named_estimators_), market.utilities_) == (["tree"], [LinearUtility()])
    assert isinstance(given[0][1], GaussianNB)
    assert not hasattr(given[1][1], "tree_")
    grid = {"bayes": ["drop"], "tree__max_depth": [1, 3], "utility": [IsoelasticUtility(2)]}
    search = GridSearchCV(MarketClassifier(players()), grid, cv=3).fit(X, y)
    assert search.best_params_["tree__max_depth"] == 3


def test_a_seed_gives_the_same_result_for_any_n_jobs(capsys):
    pairs = [(name, ExtraTreeClassifier(max_depth=3)) for name in "ab"]
    serial = MarketClassifier(pairs, update="online", random_state=0).fit(X, y)
    threaded = clone(serial).set_params(n_jobs=2, verbose=True).fit(X, y)
    assert_array_equal(serial.wealth_history_, threaded.wealth_history_)
    assert_array_equal(serial.predict_proba(X), threaded.predict_proba(X))
    assert "folds" in capsys.readouterr().err


class Overconfident(GaussianNB):
    def predict_proba(self, X):
        return 2 * super().predict_proba(X)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"estimators": [GaussianNB()]}, ValueError, r"\(name, estimator\) pairs"),
        ({"estimators": players() * 2}, ValueError, "Rename 'bayes', 'tree'"),
        ({"estimators": [("cv", GaussianNB())]}, ValueError, "Rename 'cv'"),
        ({"estimators": [("a", "drop")]}, ValueError, "at least one"),
        ({"estimators": [("svm", LinearSVC())]}, TypeError, "'svm' .* predict_proba"),
        ({"estimators": [*players(), ("odd", Overconfident())]}, ValueError, "'odd' .* sum to 2"),
        ({"utility": [LogUtility()]}, ValueError, "1 entries for 2 players"),
        ({"tax": -0.1}, ValueError, "tax"),
        ({"update": "em"}, ValueError, "update"),
        ({"cv": "fitted"}, ValueError, "cv must be"),
        ({"cv": 1}, ValueError, "cv must be"),
        ({"cv": 2.5}, ValueError, "cv must be"),
        ({"cv": []}, ValueError, "cv gave no splits"),
        ({"cv": "prefit"}, ValueError, "'bayes' has no classes_"),
        ({"smoothing": 1.5}, ValueError, "smoothing"),
        ({"max_iter": 2.5}, TypeError, "max_iter"),
    ],
)
def test_bad_settings_are_named(settings, error, message):
    market = MarketClassifier(**{"estimators": players()} | settings)
    with pytest.raises(error, match=message):
        market.fit(X, y)
    assert not hasattr(market, "utilities_")


@pytest.mark.parametrize("cv", [3, KFold(3, shuffle=True, random_state=0)])
def test_a_row_of_weight_zero_counts_nowhere(cv):
    weights = np.arange(150) % 4
    used = weights > 0
    labels = np.where(used, y, "unused")
    weighted = MarketClassifier(players(), cv=cv).fit(
        np.where(used[:, None], X, 1e3), labels, weights
    )
    if not isinstance(cv, int):
        rows = np.flatnonzero(used)
        cv = [[np.isin(rows, part) for part in split] for split in cv.split(X)]
    dropped = MarketClassifier(players(), cv=cv).fit(X[used], y[used], weights[used])
    assert_allclose(weighted.wealth_history_, dropped.wealth_history_)
    assert_allclose(weighted.predict_proba(X), dropped.predict_proba(X))


def test_a_taxed_market_needs_its_dates_in_order():
    backwards = pd.DataFrame(X, pd.date_range("2024-01-01", periods=150)[::-1])
    market = MarketClassifier(players(), update="online", cv=2).fit(backwards, y)
    for fit in (market.set_params(tax=0.1).fit, market.partial_fit):
        with pytest.raises(ValueError, match="X are not in time order"):
            fit(backwards, y)
