"""Gradient boosting's default step and penalty, on rare classes and under weights."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier

from lecturepkg.boosting import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
)
from tests.boosting.test_gradient_boosting import Poisson, sample


class CurvedPoisson(Poisson):
    def hessian(self, y, score):
        return np.exp(score)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({}, {"step": "leaf", "l2_regularization": 0}),
        ({"loss": "poisson"}, {"step": "newton", "l2_regularization": 2}),
        ({"loss": CurvedPoisson()}, {"step": "newton", "l2_regularization": 4}),
        ({"loss": Poisson()}, {"step": "leaf", "l2_regularization": 0}),
        ({"loss": "huber"}, {"step": "leaf", "l2_regularization": 0}),
        ({"step": "line"}, {"l2_regularization": 0}),
        ({"estimator": Ridge()}, {"step": "line"}),
    ],
)
def test_what_auto_stands_for(given, meant):
    X, y, _ = sample(n=90)
    counts = np.array([0, 2, 10])[y.argsort().argsort() // 30]
    model = GradientBoostingRegressor(n_estimators=3, **given)
    assert_allclose(
        model.fit(X, counts).predict(X), model.set_params(**meant).fit(X, counts).predict(X)
    )


@pytest.mark.parametrize("weight", [None, 0.001, 1234.5])
def test_a_rare_class_is_predicted_better_than_by_its_rate_at_any_scale_of_weights(weight):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(24_000, 6))
    chance = expit(1.5 * X[:, 2] - 5.5)
    y = rng.random(len(X)) < chance
    weights = weight and np.full(4000, weight)
    q = GradientBoostingClassifier().fit(X[:4000], y[:4000], weights).predict_proba(X[4000:])
    assert log_loss(y[4000:], q) < 0.95 * log_loss(y[4000:], np.full(20_000, y[:4000].mean()))


@settings(max_examples=15)
@given(power=st.integers(-40, 40), edges=st.sampled_from([[1.5], [-1, 1.5]]))
def test_only_the_ratios_of_fractional_weights_and_of_class_weights_matter(power, edges):
    X, y, w = sample(n=120)
    labels = np.digitize(y, edges)

    def scores(unit, class_unit):
        class_weight = {0: class_unit, 1: 50 * class_unit, 2: class_unit}
        model = GradientBoostingClassifier(n_estimators=5, class_weight=class_weight)
        return model.fit(X, labels, unit * w).decision_function(X)

    assert_allclose(scores(2.0**power, 1), scores(1, 1), atol=1e-9)
    assert_allclose(scores(1, 2.0**power), scores(1, 1), atol=1e-9)


@pytest.mark.parametrize(
    "model",
    [
        GradientBoostingClassifier(n_estimators=5),
        GradientBoostingClassifier(n_estimators=5, class_weight={1: 7.5}, min_samples_leaf=25),
        GradientBoostingClassifier(n_estimators=5, step="leaf", min_samples_leaf=25),
    ],
)
def test_counts_fit_as_the_repeated_rows_do(model):
    X, y, _ = sample(n=101)
    counts = np.arange(101) % 5
    repeated = model.fit(X.repeat(counts, axis=0), (y > 0).repeat(counts)).decision_function(X)
    assert_allclose(model.fit(X, y > 0, counts).decision_function(X), repeated, atol=1e-9)


@pytest.mark.parametrize("drawing", [{"subsample": 0.5}, {"n_iter_no_change": 10}])
def test_rows_are_drawn_from_a_table_of_counts_one_copy_at_a_time(drawing):
    X, y, counts = [[0], [0], [1], [1]], [0, 1, 0, 1], [9000, 1000, 3000, 7000]
    model = GradientBoostingClassifier(random_state=0, **drawing).fit(X, y, counts)
    # Stopping can leave a rate as far off as that of the 1,000 copies held out: 3 of its errors.
    assert_allclose(
        model.predict_proba([[0], [1]])[:, 1], [0.1, 0.7], atol=3 * (0.21 / 1000) ** 0.5
    )


def test_adaboost_resamples_as_many_rows_as_the_counts_stand_for():
    model = AdaBoostClassifier(KNeighborsClassifier(), n_estimators=1, random_state=0)
    assert model.fit([[0], [1]], [0, 1], [30, 40]).estimators_[0].n_samples_fit_ == 70


@pytest.mark.parametrize("patience", [None, 4])
def test_rows_of_ones_own_choose_the_round_and_all_the_others_are_fitted(patience):
    X, y, _ = sample()
    model = GradientBoostingRegressor(n_estimators=60, learning_rate=0.7)
    stages = np.array(list(model.fit(X[:300], y[:300]).staged_predict(X[300:])))
    losses = np.mean((stages - y[300:]) ** 2, axis=1) / 2
    model.set_params(n_iter_no_change=patience).fit(X[:300], y[:300], X_val=X[300:], y_val=y[300:])
    ran = model.n_estimators_ + patience if patience else 60
    assert_allclose(model.validation_loss_, losses[:ran])
    assert model.n_estimators_ == losses[:ran].argmin() + 1 < 56
    assert_array_equal(model.predict(X[300:]), stages[model.n_estimators_ - 1])


def test_validation_rows_take_the_class_weights_and_may_lack_a_class():
    X, y, _ = sample()
    labels = np.array(["a", "b", "c"])[np.digitize(y, [-1, 1])]
    later = (np.arange(400) >= 300) & (labels != "a")
    model = GradientBoostingClassifier(n_estimators=3, class_weight={"c": 4.0})
    model.fit(X[:300], labels[:300], X_val=X[later], y_val=labels[later])
    weights = np.where(labels[later] == "c", 4, 1)
    chances = model.predict_proba(X[later])
    expected = log_loss(labels[later], chances, sample_weight=weights, labels=model.classes_)
    assert model.validation_loss_.min() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"X_val": [[0]]}, "given together"),
        ({"X_val": [[0]], "y_val": [5]}, "y_val holds the label 5"),
        ({"X_val": [[0]], "y_val": [0, 1]}, "inconsistent numbers"),
        ({"X_val": [[0, 1]], "y_val": [0]}, "2 features"),
    ],
)
def test_validation_rows_that_do_not_fit_are_refused(rows, message):
    with pytest.raises(ValueError, match=message):
        GradientBoostingClassifier().fit([[0], [1]], [0, 1], **rows)
