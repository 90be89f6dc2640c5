"""Certificates, held to their authors' code, to the definitions, and to a known true error."""

import json
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectFromModel, SelectKBest
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from lecturepkg import bagging, boosting
from lecturepkg.datasets import load_adult, load_vehicle
from lecturepkg.diagnostics import (
    breiman_bound_from_votes,
    certify,
    certify_from_votes,
    examine,
    majority_vote_error,
)
from tests.releases import needs

REFERENCE = json.loads((Path(__file__).parent / "reference/vote_bounds.json").read_text("utf-8"))
MARKS = np.array([list(member) for member in REFERENCE["oob_votes"]])
SPAM = {"votes": MARKS == "1", "y": np.array(list(REFERENCE["y"])) == "1", "left_out": MARKS != "."}

X, Y = load_vehicle()
TRAIN = X[:500], Y[:500]
TEST = X[500:], Y[500:]
FEW = {"n_estimators": 15, "random_state": 0}
MODELS = {
    "forest": bagging.RandomForestClassifier(**FEW),
    "soft forest": bagging.RandomForestClassifier(voting="soft", max_depth=4, **FEW),
    "subsamples": bagging.BaggingClassifier(bootstrap=False, max_samples=0.5, **FEW),
    "their forest": ensemble.RandomForestClassifier(**FEW),
    "their soft forest": ensemble.ExtraTreesClassifier(max_depth=4, bootstrap=True, **FEW),
    "their bagging": ensemble.BaggingClassifier(max_features=0.5, **FEW),
    "AdaBoost": boosting.AdaBoostClassifier(n_estimators=15),
    "their AdaBoost": ensemble.AdaBoostClassifier(**FEW),
}


@cache
def fitted(name):
    return MODELS[name].fit(*TRAIN)


def numbers(result):
    return [result.gibbs, result.tandem_risk, result.first_order, result.tandem]


@pytest.mark.parametrize("which", ["uniform", "min_first_order", "min_tandem", "min_CCTND"])
def test_the_authors_figures(which):
    theirs = REFERENCE[which]
    result = certify_from_votes(**SPAM, weights=theirs["rho"], method="pac_bayes")
    expected = [theirs[key] for key in ("gibbs", "tandem", "first_order", "tandem_bound")]
    assert_allclose(numbers(result), expected, rtol=0, atol=1e-4)
    assert result.divergence == pytest.approx(theirs["KL"], abs=1e-12)
    assert result.fewest_rows == REFERENCE["n_min"]
    assert result.fewest_shared_rows == REFERENCE["n2_min"]
    assert np.isnan(result.held_out)


@pytest.mark.parametrize(("name", "key"), [("first_order",) * 2, ("tandem", "tandem_bound")])
def test_minimised_bounds_are_minima_and_no_larger_than_the_authors(name, key):
    def bound(weights):
        return getattr(certify_from_votes(**SPAM, weights=weights, method="pac_bayes"), name)

    best = certify_from_votes(**SPAM, weights=name, method="pac_bayes")
    assert_allclose(certify_from_votes(**SPAM, weights=name).weights, best.weights)
    assert getattr(best, name) <= REFERENCE[f"min_{name}"][key]
    for step in np.random.default_rng(0).normal(scale=0.02, size=(4, len(MARKS))):
        nearby = min(bound(best.weights * np.exp(sign * step)) for sign in (-1, 1))
        assert nearby > getattr(best, name)


def test_the_union_bound_follows_the_definition_and_shares_delta_with_pac_bayes():
    rng = np.random.default_rng(0)
    wrong = rng.random((4, 400)) < rng.beta(1, 4, 400)
    out = rng.random((4, 400)) < 0.6
    w = rng.dirichlet(np.ones(4))

    def limit(b, c, n_limits):
        both = (wrong[b] & wrong[c])[out[b] & out[c]]
        test = stats.binomtest(int(both.sum()), len(both), alternative="less")
        return test.proportion_ci(1 - 0.1 / n_limits).high

    members = [limit(b, b, 4) for b in range(4)]
    pairs = np.array([[limit(b, c, 10) for c in range(4)] for b in range(4)])
    given = {"votes": wrong, "y": np.zeros(400, bool), "left_out": out, "delta": 0.1}
    result = certify_from_votes(**given, weights=w, method="union")
    assert_allclose(numbers(result)[2:], [2 * w @ members, 4 * w @ pairs @ w])

    best = certify_from_votes(**given, weights="first_order", method="union")
    assert best.first_order == pytest.approx(2 * min(members))
    # At a minimum on the simplex no member has a smaller slope than the mean one.
    w = certify_from_votes(**given, weights="tandem", method="union").weights
    assert (pairs @ w).min() == pytest.approx(w @ pairs @ w, rel=1e-6)

    union, pac_bayes = (
        certify_from_votes(**SPAM, delta=0.025, method=method) for method in ("union", "pac_bayes")
    )
    tighter = certify_from_votes(**SPAM)
    assert tighter.first_order == union.first_order < pac_bayes.first_order
    assert tighter.tandem == min(union.tandem, pac_bayes.tandem)
    copies = {"votes": np.tile(wrong, (100, 1)), "y": given["y"]}
    pac_bayes = certify_from_votes(**copies, delta=0.025, method="pac_bayes")
    assert certify_from_votes(**copies).tandem == pytest.approx(pac_bayes.tandem)


def test_a_soft_vote_gets_hoeffdings_limit():
    model = bagging.RandomForestClassifier(n_estimators=1, max_depth=4, random_state=0).fit(*TRAIN)
    result = certify(model, *TEST, method="union")
    q = np.ceil(346 * result.gibbs) / 346
    p = result.first_order / 2
    assert q < p and 346 * stats.entropy([q, 1 - q], [p, 1 - p]) == pytest.approx(np.log(20))


def test_counts_are_repeated_rows():
    counts = np.arange(346) % 3
    rows = np.repeat(np.arange(346), counts)
    model = fitted("forest")
    result = certify(model, *TEST, sample_weight=counts)
    mistakes = (model.predict(TEST[0]) != TEST[1]).iloc[rows].sum()
    assert (result.n_rows, result.error) == (len(rows), mistakes / len(rows))
    assert stats.binom.cdf(mistakes, len(rows), result.held_out) == pytest.approx(0.05)
    kept = counts > 0
    result = certify(model, *TEST, sample_weight=0.5 * kept)
    assert result.limits == certify(model, TEST[0][kept], TEST[1][kept]).limits
    for options, message in [
        ({"sample_weight": counts / 2}, "whole numbers"),
        ({"sample_weight": counts, "oob": True}, "each training row counts once"),
        ({"sample_weight": counts, "weights": "tandem"}, "cannot be combined"),
    ]:
        with pytest.raises(ValueError, match=message):
            certify(model, *TEST, **options)


def test_held_out_rows_follow_the_definitions():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=3000)
    votes = y ^ (rng.random((6, 3000)) < rng.beta(1, 3, 3000))
    w = rng.dirichlet(np.ones(6))
    W = w @ (votes != y)
    result = certify_from_votes(votes, y, weights=7 * w, delta=0.01, fixed_weights=True)
    assert_allclose(numbers(result)[:2], [W.mean(), np.mean(W**2)])
    assert result.error == np.mean(W >= 0.5)
    assert stats.binom.cdf((W >= 0.5).sum(), 3000, result.held_out) == pytest.approx(0.01)
    everywhere = certify_from_votes(votes, y, weights=w, delta=0.01, left_out=votes >= 0)
    assert_allclose(numbers(everywhere), numbers(result))
    # Six equal votes can tie.
    equal = certify_from_votes(votes, y)
    chain = breiman_bound_from_votes(votes, y)
    assert_allclose([equal.error, equal.c_bound], [chain.error, chain.cantelli])


@pytest.mark.parametrize(
    ("weights", "method"), [(None, "tighter"), ("first_order", "union"), ("tandem", "tighter")]
)
def test_certificates_fail_no_more_often_than_delta(weights, method):
    # Each member errs on half of the hard rows, all alike, so one member alone errs on g of all.
    # The vote's true error is then known for any weights, and close to twice the Gibbs risk.
    rng = np.random.default_rng(0)
    n, hard, delta = 300, 0.2, 0.2
    repeats = 300 if weights is None else 40
    patterns = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 0, 0]])
    chances = np.array([hard / 4] * 4 + [1 - hard])
    failures = []
    for _ in range(repeats):
        votes = patterns[rng.choice(5, n, p=chances)].T
        left_out = rng.random(votes.shape) < 0.6 if weights else None
        result = certify_from_votes(
            votes, np.zeros(n, int), left_out=left_out, delta=delta, weights=weights, method=method
        )
        true = chances @ (patterns @ result.weights >= 0.5 - 1e-9)
        failures.append([true > limit for limit in result.limits.values()])
    rates = np.mean(failures, axis=0)
    slack = 3 * np.sqrt(delta * (1 - delta) / repeats)
    assert rates.max() <= delta + slack
    if weights is None:
        # The binomial limit is exact: it fails as often as whole numbers of mistakes allow.
        below = stats.binom.cdf(np.arange(n), n, hard)
        assert rates[0] == pytest.approx(below[below <= delta].max(), abs=slack)


def test_independent_members_have_their_known_error_certified():
    wrong = np.random.default_rng(0).random((11, 20_000)) < 0.2
    result = certify_from_votes(wrong, np.zeros(20_000, bool))
    true = majority_vote_error([0.2] * 11)
    assert true < result.held_out < 1.3 * true < result.tandem < result.first_order


@pytest.mark.parametrize("name", MODELS)
def test_what_is_certified_is_the_models_own_prediction(name):
    model = fitted(name)
    rows, y = TEST
    result = certify(model, rows, y)
    assert numbers(examine(model, rows).certify(y)) == numbers(result)
    scores = getattr(model, "decision_function" if "Boost" in name else "predict_proba")(rows)
    is_true = y.to_numpy()[:, None] == model.classes_
    assert result.error == np.mean(model.predict(rows) != y)
    assert result.summary().loc["error", "meaning"] == "measured: the prediction is wrong"
    if "Boost" in name:
        assert_allclose(result.weights * model.estimator_weights_.sum(), model.estimator_weights_)
        with pytest.raises(ValueError, match="boosted member depends on every row"):
            certify(model, *TRAIN, oob=True)
        return
    W = 1 - scores[is_true]
    assert_allclose(numbers(result)[:2], [W.mean(), np.mean(W**2)], rtol=1e-6)
    with pytest.raises(ValueError, match=r"fitted on.*Use oob=True"):
        certify(model, *TRAIN)
    with pytest.raises(ValueError, match="needs the training rows"):
        certify(model, TRAIN[0][::-1], TRAIN[1][::-1], oob=True)


@pytest.mark.parametrize("name", ["forest", "subsamples", "soft forest", "their soft forest"])
def test_out_of_bag_risks_follow_the_definition(name):
    model = fitted(name)
    rows = X[:500].to_numpy() if "their" in name else X[:500]
    is_true = Y[:500].to_numpy()[:, None] == model.classes_
    shares = np.array([member.predict_proba(rows) for member in model.estimators_])
    if "soft" not in name:
        shares = shares.argmax(axis=2)[:, :, None] == np.arange(4)
    loss = 1.0 - shares[:, is_true]
    out = [~np.isin(np.arange(500), drawn) for drawn in model.estimators_samples_]
    T = [
        [(a * b)[i & j].mean() for a, i in zip(loss, out, strict=True)]
        for b, j in zip(loss, out, strict=True)
    ]
    L = [a[i].mean() for a, i in zip(loss, out, strict=True)]
    result = certify(model, *TRAIN, oob=True)
    assert_allclose(numbers(result)[:2], [np.mean(L), np.mean(T)], rtol=1e-6)


def test_text_columns_polars_and_pickles():
    table, income = (part[:1500] for part in load_adult())
    model = bagging.RandomForestClassifier(**FEW).fit(table, income)
    result = certify(model, table, income, oob=True, weights="tandem")
    other = certify(model, pl.from_pandas(table), list(income), oob=True, weights="tandem")
    assert numbers(pickle.loads(pickle.dumps(other))) == numbers(result)
    assert "No better than always naming the commonest class" in result._repr_html_()


@pytest.mark.parametrize("name", ["first_order", "tandem"])
@pytest.mark.parametrize("model", ["forest", "soft forest"])
def test_weights_tuned_on_the_rows_forfeit_the_binomial_limit(model, name):
    tuned = certify(fitted(model), *TEST, weights=name)
    assert getattr(tuned, name) < getattr(certify(fitted(model), *TEST), name)
    best_three = np.argsort(tuned.weights) >= 12
    for weights in (name, tuned.weights, best_three):
        result = certify(fitted(model), *TEST, weights=weights)
        assert np.isnan(result.held_out) and "tuned on these rows" in repr(result)
    elsewhere = certify(fitted(model), *TRAIN, oob=True, weights=name).weights
    assert certify(fitted(model), *TEST, weights=elsewhere, fixed_weights=True).held_out < 1
    with pytest.raises(ValueError, match="not fixed"):
        certify(fitted(model), *TEST, weights=name, fixed_weights=True)


def test_members_or_pairs_without_rows_are_named():
    votes = np.zeros((3, 4), int)
    left_out = np.array([[1, 1, 1, 1], [1, 1, 0, 0], [0, 0, 1, 1]], bool)
    with pytest.warns(UserWarning, match="Members 1 and 2 left out no common row"):
        result = certify_from_votes(votes, votes[0], left_out=left_out)
    assert list(result.limits) == ["first_order"] and result.vacuous == ("first_order",)
    assert "Vacuous" in repr(result) and "no common row" in repr(result)
    with pytest.raises(ValueError, match="cannot be chosen"):
        certify_from_votes(votes, votes[0], left_out=left_out, weights="tandem")
    left_out[2] = False
    with pytest.warns(UserWarning, match="Member 2 left no row out"):
        assert certify_from_votes(votes, votes[0], left_out=left_out).limits == {}


@pytest.mark.parametrize("weights", [None, "first_order", "tandem"])
def test_members_that_are_always_right_or_always_wrong(weights):
    y = np.arange(50) % 2
    right = certify_from_votes([y, y], y, weights=weights)
    # Half of delta goes to the union bound, and half of that to each member.
    assert right.first_order == pytest.approx(2 * (1 - (0.05 / 4) ** (1 / 50)))
    wrong = certify_from_votes([1 - y, 1 - y], y, weights=weights)
    assert (wrong.error, wrong.first_order, wrong.tandem, wrong.c_bound) == (1, 2, 4, np.inf)


def test_what_is_not_a_vote_gets_the_binomial_limit_alone():
    is_van = Y == "van"
    booster = boosting.GradientBoostingClassifier(n_estimators=5).fit(X[:500], is_van[:500])
    forest = ensemble.RandomForestClassifier(**FEW)
    moved = FixedThresholdClassifier(forest, threshold=0.9).fit(X[:500], is_van[:500])
    for model in (booster, moved):
        result = certify(model, X[500:], is_van[500:])
        mistakes = (model.predict(X[500:]) != is_van[500:]).sum()
        assert list(result.limits) == ["held_out"]
        assert stats.binom.cdf(mistakes, 346, result.held_out) == pytest.approx(0.05)
        for options in ({}, {"oob": True}):
            with pytest.raises(ValueError, match="held-out rows"):
                certify(model, X[:500], is_van[:500], **options)
        with pytest.raises(ValueError, match="without weights"):
            certify(model, X[500:], is_van[500:], weights="tandem")


@pytest.mark.parametrize("kind", [bagging.RandomForestClassifier, ensemble.RandomForestClassifier])
@needs("scikit-learn", "1.9", "weights do not steer the samples of scikit-learn's forests")
def test_out_of_bag_rows_must_be_a_fair_test(kind):
    small = {"n_estimators": 5, "random_state": 0}
    selector = SelectFromModel(DecisionTreeClassifier(max_depth=2))
    inside = make_column_transformer((SelectKBest(k=2), [0, 1, 2]))
    for model, message in [
        (kind(**small).fit(*TRAIN, sample_weight=1 + np.arange(500) % 2), "not a fair sample"),
        (kind(class_weight="balanced", **small).fit(*TRAIN), "not a fair sample"),
        (kind(bootstrap=False, **small).fit(*TRAIN), "No member left any row out"),
        (make_pipeline(inside, kind(**small)).fit(*TRAIN), "SelectKBest learned from y"),
        (make_pipeline(selector, kind(**small)).fit(*TRAIN), "learned from y"),
    ]:
        with pytest.raises(ValueError, match=message):
            certify(model, *TRAIN, oob=True)
    scaled = make_pipeline(StandardScaler(), kind(**small)).fit(*TRAIN)
    assert "taken as fixed" in repr(certify(scaled, *TRAIN, oob=True))
    search = GridSearchCV(kind(**small), {"max_depth": [1, 6]}, cv=2).fit(*TRAIN)
    result = certify(search, *TRAIN, oob=True)
    alone = certify(search.best_estimator_, *TRAIN, oob=True, delta=0.025)
    assert numbers(result) == numbers(alone) and result.delta == 0.05


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"delta": 0}, ValueError, "delta"),
        ({"delta": 95}, ValueError, "delta"),
        ({"method": "least"}, ValueError, "pac_bayes"),
        ({"weights": "best"}, ValueError, "first_order"),
        ({"weights": [1, 1, 1]}, ValueError, "each of the 2 members"),
        ({"weights": [1, -1]}, ValueError, "at least 0"),
        ({"weights": [0, 0]}, ValueError, "not all 0"),
        ({"weights": [1, np.nan]}, ValueError, "weights"),
        ({"left_out": np.ones((3, 2), bool)}, ValueError, "shape of votes"),
        ({"left_out": np.ones((2, 3), int)}, TypeError, "counts == 0"),
        ({"left_out": pd.DataFrame(np.zeros((2, 3), bool))}, ValueError, "False everywhere"),
    ],
)
def test_bad_arguments_are_named(options, error, message):
    with pytest.raises(error, match=message):
        certify_from_votes([[0, 1, 1], [0, 1, 0]], [0, 1, 1], **options)


def test_a_regressor_and_too_many_pairs_are_refused():
    model = bagging.RandomForestRegressor(n_estimators=2).fit(X, np.arange(len(X)))
    with pytest.raises(ValueError, match="prediction_intervals"):
        certify(model, X, np.arange(len(X)))
    votes = np.zeros((5001, 2), int)
    assert certify_from_votes(votes, [0, 0]).error == 0
    for options in ({"weights": "tandem"}, {"method": "union"}):
        with pytest.raises(ValueError, match="limit of 5,000"):
            certify_from_votes(votes, [0, 0], **options)
