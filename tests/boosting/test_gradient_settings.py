"""Gradient boosting as an estimator: early stopping, threads, sampling and refused settings."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import parametrize_with_checks

from lecturepkg.boosting import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    LogLoss,
    SquaredLoss,
)
from tests.boosting.test_gradient_boosting import Poisson, sample
from tests.releases import is_older


@parametrize_with_checks(
    [
        GradientBoostingRegressor(n_estimators=10, learning_rate=0.5),
        GradientBoostingRegressor(Ridge(solver="lsqr", tol=1e-12), n_estimators=3, learning_rate=1),
        GradientBoostingClassifier(n_estimators=5),
        GradientBoostingClassifier(n_estimators=5, loss="exponential", step="newton"),
    ]
)
def test_estimator_checks(estimator, check):
    has_two_classes_only = estimator.loss == "exponential"
    if is_older("scikit-learn", "1.7") and has_two_classes_only and "equivalence" in repr(check):
        pytest.skip("This release merges other classes in the repeated rows than in the weighted.")
    check(estimator)


def test_early_stopping_keeps_the_best_round_of_rows_that_it_never_fits():
    X, y, _ = sample()
    model = GradientBoostingRegressor(
        n_estimators=500,
        learning_rate=0.5,
        n_iter_no_change=6,
        validation_fraction=0.25,
        random_state=0,
    ).fit(X, y)
    kept = model.validation_loss_.argmin() + 1
    assert model.n_estimators_ == len(model.estimators_) == len(model.train_loss_) == kept
    assert len(model.validation_loss_) == kept + 6 < 500
    assert model.estimators_[0].tree_.n_node_samples[0] == 300
    everything = 300 * model.train_loss_[-1] + 100 * model.validation_loss_[kept - 1]
    assert_allclose(everything, ((y - model.predict(X)) ** 2).sum() / 2)


def test_early_stopping_keeps_rounds_that_gain_less_than_tol():
    X, y, _ = sample()
    model = GradientBoostingRegressor(n_iter_no_change=5, tol=0.9, random_state=0).fit(X, y)
    assert model.n_estimators_ == model.validation_loss_.argmin() + 1 > 1
    assert len(model.validation_loss_) == 6


def test_early_stopping_may_be_given_any_number_of_rounds():
    X, y, _ = sample(n=100)
    model = GradientBoostingRegressor(n_iter_no_change=2, subsample=0.5, random_state=0)
    expected = model.fit(X, y).predict(X)
    assert_array_equal(model.set_params(n_estimators=10**15).fit(X, y).predict(X), expected)


def test_early_stopping_leaves_a_rare_class_its_row():
    X, _, _ = sample(n=41)
    model = GradientBoostingClassifier(n_iter_no_change=2, validation_fraction=0.9, random_state=0)
    assert_allclose(np.exp(model.fit(X, [0] * 20 + [1] * 20 + [2]).init_), [0.4, 0.4, 0.2])


@pytest.mark.parametrize("limits", [{"max_depth": 6}, {"max_depth": None, "max_leaf_nodes": 20}])
def test_threads_do_not_change_the_result(limits):
    X, y, _ = sample(n=30_000)
    X = np.hstack([X, X[:, ::-1]])
    model = GradientBoostingClassifier(
        step="newton", n_estimators=4, subsample=0.9, random_state=0, **limits
    )
    alone = model.fit(X, y > 0).decision_function(X)
    assert_array_equal(model.set_params(n_jobs=3).fit(X, y > 0).decision_function(X), alone)


def test_threads_that_take_whole_trees_do_not_change_the_result():
    X, y, _ = sample(n=8000)
    labels = np.digitize(y, np.linspace(-2, 2, 9))
    model = GradientBoostingClassifier(n_estimators=3, max_features=3, random_state=0)
    alone = model.fit(X, labels).decision_function(X)
    assert_array_equal(model.set_params(n_jobs=3).fit(X, labels).decision_function(X), alone)


@pytest.mark.parametrize("drawn", [1, 4])
def test_max_features_sets_the_chance_of_seeing_the_best_input(drawn):
    X = np.random.default_rng(0).integers(9, size=(200, 8))
    model = GradientBoostingRegressor(
        n_estimators=300, learning_rate=1e-3, max_depth=1, max_features=drawn, random_state=0
    )
    share = np.mean([tree.tree_.feature[0] == 5 for tree in model.fit(X, X[:, 5]).estimators_])
    chance = drawn / 8
    assert abs(share - chance) < 4 * np.sqrt(chance * (1 - chance) / 300)


@pytest.mark.parametrize("kind", [GradientBoostingClassifier, AdaBoostClassifier])
@pytest.mark.parametrize("class_weight", ["balanced", {2: 4.5}])
def test_class_weights_are_row_weights(kind, class_weight):
    X, y, _ = sample()
    labels = np.digitize(y, [0, 1.5])
    weighted = kind(n_estimators=5).fit(X, labels, compute_sample_weight(class_weight, labels))
    found = kind(n_estimators=5, class_weight=class_weight).fit(X, labels)
    assert_allclose(found.decision_function(X), weighted.decision_function(X), atol=1e-12)


class OneNumber(SquaredLoss):
    def gradient(self, y, score):
        return (score - y).sum()


class Concave(SquaredLoss):
    def hessian(self, y, score):
        return -np.ones(len(y))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"loss": "absolute_error", "step": "newton"}, "piecewise linear"),
        ({"loss": "quantile", "step": "newton"}, "piecewise linear"),
        ({"loss": "huber", "step": "newton"}, "every large residual"),
        ({"loss": Poisson(), "step": "newton"}, "Poisson defines no hessian"),
        ({"loss": Concave(), "step": "newton"}, "convex"),
        ({"loss": OneNumber()}, "OneNumber.gradient must return the shape"),
        ({"loss": "log_loss"}, "loss must be one of 'squared_error'"),
        ({"loss": LogLoss()}, "for classification"),
        ({"loss": Poisson}, "instance of Loss"),
        ({"estimator": Ridge(), "step": "leaf"}, "built-in trees"),
        ({"estimator": LogisticRegression()}, "regressor"),
        ({"estimator": KNeighborsRegressor()}, "sample_weight"),
        ({"n_estimators": 10**9}, "n_estimators: 1,000,000,000 members exceed"),
        ({"n_iter_no_change": 2, "validation_fraction": 0.001}, "holds out no row"),
        *(
            ({name: -1}, name)
            for name in sorted(
                GradientBoostingRegressor().get_params().keys() - {"n_jobs", "verbose"}
            )
        ),
    ],
)
def test_nonsense_is_refused_with_its_reason(settings, message):
    model = GradientBoostingRegressor(**settings)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(*sample(n=40))
    assert not hasattr(model, "init_")
