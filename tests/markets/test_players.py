"""The market takes the players, tables and metadata that people really have."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, cross_validate
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils import estimator_html_repr
from xgboost import XGBClassifier

from lecturepkg.markets import (
    ExponentialUtility,
    IsoelasticUtility,
    LogUtility,
    MarketClassifier,
    _classifier,
    equilibrium,
    learn_wealth,
)
from tests.releases import needs, needs_columns_of_any_table

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 3))
Y = (X[:, 0] + X[:, 1] * X[:, 2] > 0).astype(int)
PATIENT = np.arange(120) // 6
PLAYERS = [("linear", LogisticRegression()), ("bayes", GaussianNB())]


def market(players=PLAYERS, **settings):
    return MarketClassifier(players, tol=1e-3, **settings)


def test_a_float32_player_gives_the_float64_answer():
    pixels, digit = load_digits(return_X_y=True)
    single = pixels.astype(np.float32)
    model = market([("bayes", GaussianNB()), ("counts", MultinomialNB())], cv=2)
    expected = model.fit(pixels, digit).predict_proba(pixels)
    assert_allclose(model.fit(single, digit).predict_proba(single), expected, atol=1e-3)


@pytest.mark.parametrize("table", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_the_tolerance_of_a_sum_suits_the_dtype(table):
    beliefs = np.array([[0.90002, 0.1], [0.5, 0.5], [0.7, 0.3]])
    single = beliefs.astype(np.float32)
    assert_allclose(equilibrium(table(single)).prices, [0.7, 0.3], atol=1e-5)
    for wrong in (beliefs, single * 1.01):
        with pytest.raises(ValueError, match="sum to 1"):
            equilibrium(table(wrong))
    assert learn_wealth(single[None], [0], update="online").shape == (2, 3)
    assert_allclose(LogUtility().holdings(single[0], [0.5, 0.5]), [0.8, -0.8], atol=1e-4)


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_a_pipelines_last_step(routing):
    weights = 1.0 + 9 * Y
    expected = GaussianNB().fit(StandardScaler().fit_transform(X), Y, weights).class_prior_
    with config_context(enable_metadata_routing=routing):
        scaler, bayes = StandardScaler(), GaussianNB()
        if routing:
            scaler.set_fit_request(sample_weight=False)
            bayes.set_fit_request(sample_weight=True)
        players = [("scaled", make_pipeline(scaler, bayes)), *PLAYERS]
        fitted = market(players).fit(X, Y, sample_weight=weights)
    assert_allclose(fitted.estimators_[0][-1].class_prior_, expected)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    ("cv", "splitter"), [(GroupKFold(4), GroupKFold(4)), (4, StratifiedGroupKFold(4))]
)
def test_groups_reach_the_splitter(routing, cv, splitter):
    expected = market(cv=list(splitter.split(X, Y, PATIENT))).fit(X, Y).wealth_history_
    with config_context(enable_metadata_routing=routing):
        assert_allclose(market(cv=cv).fit(X, Y, groups=PATIENT).wealth_history_, expected)


def test_there_are_no_more_folds_than_groups():
    expected = market(cv=3).fit(X, Y, groups=PATIENT % 3).wealth_history_
    assert_allclose(market(cv=5).fit(X, Y, groups=PATIENT % 3).wealth_history_, expected)


def test_groups_are_routed_through_a_cross_validation():
    model = market(cv=GroupKFold(2))
    with config_context(enable_metadata_routing=True):
        options = {"params": {"groups": PATIENT}, "return_estimator": True}
        found = cross_validate(model, X, Y, cv=GroupKFold(2), **options)["estimator"][0]
    train, _ = next(GroupKFold(2).split(X, Y, PATIENT))
    assert_allclose(found.wealth_, model.fit(X[train], Y[train], groups=PATIENT[train]).wealth_)


@needs_columns_of_any_table
def test_players_pick_columns_by_name_in_any_library(monkeypatch):
    monkeypatch.setattr(_classifier, "_BLOCK", 200)
    columns = {"plan": np.where(X[:, 0] > 0, "paid", "free").tolist(), "age": X[:, 1]}
    steps = [(OneHotEncoder(), ["plan"]), (StandardScaler(), ["age"])]
    model = market(
        [(s[1][0], make_pipeline(make_column_transformer(s), LogisticRegression())) for s in steps]
    )
    expected, *others = (
        model.fit(table(columns), Y).predict_proba(table(columns))
        for table in (pd.DataFrame, pl.DataFrame, pa.table)
    )
    assert model.wealth_[0] > 0.8
    assert_allclose(others, [expected] * 2)


def test_players_read_a_list_of_documents():
    documents = ["warm kind film", "cold dull plot", "kind cast", "dull ending"] * 5
    players = [
        (kind.__name__, make_pipeline(CountVectorizer(), kind()))
        for kind in (BernoulliNB, MultinomialNB)
    ]
    fitted = market(players).fit(documents, ["good", "bad"] * 10)
    assert fitted.predict(["kind", "dull"]).tolist() == ["good", "bad"]


def test_xgboost_plays_with_text_labels_and_a_fold_that_lacks_a_class():
    labels = np.where(Y, "yes", "no").astype(object)
    labels[0] = "perhaps"
    halves = np.arange(60), np.arange(60, 120)
    players = [("trees", XGBClassifier(n_estimators=5, n_jobs=1)), PLAYERS[0]]
    fitted = market(players, cv=[halves, halves[::-1]]).fit(X, labels)
    assert fitted.score(X, labels) > 0.75


def test_only_a_market_without_a_closed_form_limits_its_outcomes():
    beliefs = np.full((2, 6000), 1 / 6000)
    for utility in (LogUtility(), ExponentialUtility()):
        assert_allclose(equilibrium(beliefs, utility=utility).prices, beliefs[0])
    with pytest.raises(ValueError, match="6,000 outcomes"):
        equilibrium(beliefs, utility=IsoelasticUtility(2))


@needs("scikit-learn", "1.7", "scikit-learn's display lists no parameters")
def test_scikit_learn_still_lists_parameters_through_the_method_that_we_override(monkeypatch):
    calls = []
    override = MarketClassifier._get_params_html

    def counted(*args, **kwargs):
        calls.append(args)
        return override(*args, **kwargs)

    monkeypatch.setattr(MarketClassifier, "_get_params_html", counted)
    estimator_html_repr(MarketClassifier([("first", DummyClassifier())]))
    assert calls, (
        "scikit-learn no longer calls _get_params_html. Delete MarketClassifier's override if its "
        "display now escapes parameters' names, or else override whatever replaced it."
    )
