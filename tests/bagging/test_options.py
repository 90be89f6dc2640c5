"""Soft votes, class weights, and samples of other sizes or without replacement."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression, LogisticRegression, Perceptron
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils.class_weight import compute_sample_weight

from lecturepkg.bagging import (
    BaggingClassifier,
    BaggingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from lecturepkg.trees import TreeRegressor

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 3))
Y = X[:, 0] + RNG.normal(size=300)
LABELS = np.array(["a", "b", "c"])[np.digitize(Y, [-0.5, 1.5])]


def test_soft_votes_give_the_risks_that_hard_votes_round_to_zero():
    groups = np.repeat([[0], [1]], 1000, axis=0)
    y = np.append(np.arange(1000) < 50, np.arange(1000) < 300)
    forest = RandomForestClassifier(n_estimators=50, random_state=0).fit(groups, y)
    assert_allclose(forest.predict_proba([[0], [1]])[:, 1], [0.05, 0.3], atol=0.01)
    assert forest.set_params(voting="hard").predict_proba([[0], [1]])[:, 1].tolist() == [0, 0]


def test_members_without_probabilities_cast_hard_votes():
    model = BaggingClassifier(Perceptron(), n_estimators=5).fit(X, LABELS)
    votes = model.member_predictions(X)[..., None] == model.classes_
    assert_allclose(model.predict_proba(X), votes.mean(axis=0))


def test_a_model_that_was_stored_with_no_choice_of_voting_votes_hard():
    forest = RandomForestClassifier(n_estimators=2).fit(X, LABELS).set_params(voting=None)
    assert pickle.loads(pickle.dumps(forest)).voting == "hard"
    del forest.voting
    assert pickle.loads(pickle.dumps(forest)).voting == "hard"


@pytest.mark.parametrize(
    "model", [RandomForestClassifier(max_depth=3), BaggingClassifier(LogisticRegression())]
)
def test_soft_votes_average_the_members_probabilities_also_out_of_bag(model):
    model.set_params(n_estimators=25, oob_score=True, random_state=0).fit(X, LABELS)
    each = np.array([member.predict_proba(X) for member in model.estimators_])
    assert_allclose(model.predict_proba(X), each.mean(axis=0))
    assert_array_equal(model.predict(X), model.classes_[each.mean(axis=0).argmax(axis=1)])
    out = np.array([~np.isin(np.arange(300), rows) for rows in model.estimators_samples_])[
        ..., None
    ]
    assert_allclose(model.oob_decision_function_, (each * out).sum(axis=0) / out.sum(axis=0))


@pytest.mark.parametrize("class_weight", ["balanced", {"c": 5, "a": 0.5}])
def test_class_weights_are_row_weights(class_weight):
    forest = RandomForestClassifier(n_estimators=5, random_state=0)
    expected = forest.fit(X, LABELS, compute_sample_weight(class_weight, LABELS)).predict_proba(X)
    found = forest.set_params(class_weight=class_weight).fit(X, LABELS).predict_proba(X)
    assert_array_equal(found, expected)


@pytest.mark.parametrize("bootstrap", [True, False])
@pytest.mark.parametrize(("max_samples", "size"), [(0.25, 50), (70, 70)])
def test_each_tree_is_grown_on_its_published_sample(bootstrap, max_samples, size):
    w = np.arange(300) % 3 / 4
    model = BaggingRegressor(
        n_estimators=60, max_samples=max_samples, bootstrap=bootstrap, random_state=0
    ).fit(X, Y, w)
    for member, rows in zip(model.estimators_, model.estimators_samples_, strict=True):
        assert len(rows) == size
        assert bootstrap or len(set(rows)) == size
        root = np.average(Y[rows], weights=None if bootstrap else w[rows])
        assert member.tree_.value[0] == pytest.approx(root)
    assert set(np.concatenate(model.estimators_samples_)) == set(np.flatnonzero(w))


@pytest.mark.parametrize("member", [TreeRegressor(max_depth=2), LinearRegression()])
def test_without_a_bootstrap_every_member_is_the_weighted_fit_to_all_rows(member):
    w = np.arange(300) % 3
    model = BaggingRegressor(member, n_estimators=2, bootstrap=False).fit(X, Y, w)
    assert_allclose(model.predict(X), member.fit(X, Y, w).predict(X))


def test_a_forest_limits_its_leaves():
    forest = RandomForestRegressor(n_estimators=3, max_leaf_nodes=7).fit(X, Y)
    assert [tree.get_n_leaves() for tree in forest.estimators_] == [7, 7, 7]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (RandomForestClassifier(voting="mean"), "voting must be one of"),
        (BaggingClassifier(voting=None), "voting must be one of"),
        (RandomForestClassifier(class_weight="even"), "class_weight must be"),
        (RandomForestClassifier(class_weight={7: 2}), "names the label 7"),
        (RandomForestClassifier(class_weight={1: -2}), r"class_weight\[1\]"),
        (RandomForestRegressor(max_samples=601), "max_samples"),
        (RandomForestRegressor(max_samples=0.0), "max_samples"),
        (RandomForestRegressor(bootstrap=False, oob_score=True), "leave out"),
        (BaggingRegressor(KNeighborsRegressor(), bootstrap=False), "takes no sample_weight"),
    ],
)
def test_a_bad_option_is_named(model, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(X, (Y > 0).astype(int), 0.5 + np.arange(300) % 3)
