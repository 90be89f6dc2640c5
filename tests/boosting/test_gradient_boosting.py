"""The steps of gradient boosting, against worked cases, identities and other libraries."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss, mean_poisson_deviance
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBClassifier

from lecturepkg.boosting import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HuberLoss,
    Loss,
    QuantileLoss,
)

STEPS = ["line", "leaf", "newton"]


def sample(n=400, seed=0, decimals=4):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 5)).round(decimals).astype(np.float32).astype(float)
    return (
        X,
        np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + rng.normal(0, 0.5, n),
        rng.uniform(0.5, 2, n),
    )


class Poisson(Loss):
    def value(self, y, score):
        return np.exp(score) - y * score

    def gradient(self, y, score):
        return np.exp(score) - y


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("weighted", [False, True])
def test_squared_error_matches_scikit_learn(step, weighted):
    X, y, w = sample()
    w = w if weighted else None
    ours = GradientBoostingRegressor(step=step, max_bins=None).fit(X, y, w)
    theirs = ensemble.GradientBoostingRegressor(random_state=0).fit(X, y, w)
    assert_allclose(ours.predict(X), theirs.predict(X), rtol=0, atol=1e-6)
    assert_allclose(2 * ours.train_loss_, theirs.train_score_)


@pytest.mark.parametrize(
    ("loss", "edges"), [("log_loss", [0]), ("exponential", [0]), ("log_loss", [-1, 0, 1])]
)
def test_leaf_steps_for_classes_match_scikit_learn(loss, edges):
    X, y, w = sample()
    labels = np.digitize(y, edges)
    settings = {"loss": loss, "n_estimators": 20, "min_samples_leaf": 10}
    ours = GradientBoostingClassifier(step="leaf", max_bins=None, **settings).fit(X, labels, w)
    theirs = ensemble.GradientBoostingClassifier(random_state=0, **settings).fit(X, labels, w)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("penalty", [0, 5])
def test_newton_steps_match_xgboost(penalty):
    X, y, w = sample(n=2000, decimals=1)
    X[::7, 0] = np.nan
    settings = {"n_estimators": 10, "learning_rate": 0.3, "max_depth": 3}
    ours = GradientBoostingClassifier(
        step="newton", init="zero", l2_regularization=penalty, **settings
    )
    theirs = XGBClassifier(
        tree_method="exact",
        base_score=0.5,
        reg_lambda=penalty,
        min_child_weight=1e-3,
        n_jobs=1,
        **settings,
    )
    expected = theirs.fit(X, y > 0, sample_weight=w).predict(X, output_margin=True)
    assert_allclose(ours.fit(X, y > 0, w).decision_function(X), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("absolute_error", [2, 200]),
        (QuantileLoss(0.9), [3, 900]),
        (HuberLoss(delta=150), [2, 200 + (-100 + 0 + 150) / 3]),
        ("squared_error", [2, 400]),
        ("poisson", [2, 400]),
    ],
)
def test_each_leaf_takes_its_own_step(loss, expected):
    X, y = [[0], [0], [0], [1], [1], [1]], [1, 2, 3, 100, 200, 900]
    model = GradientBoostingRegressor(
        loss=loss, step="leaf", n_estimators=1, learning_rate=1, max_depth=1
    )
    assert_allclose(model.fit(X, y).predict([[0], [1]]), expected)


@pytest.mark.parametrize("step", STEPS)
def test_a_penalty_shrinks_a_leaf_by_its_weight(step):
    model = GradientBoostingRegressor(step=step, init="zero", l2_regularization=2, n_estimators=1)
    X = [[0], [1], [1]]
    assert_allclose(model.fit(X, [-9, 8, 8]).estimators_[0].predict(X), [-3, 4, 4])


@given(
    seed=st.integers(0, 2**31),
    loss=st.sampled_from(["squared_error", "absolute_error", "quantile"]),
    step=st.sampled_from(["line", "leaf"]),
    init=st.sampled_from(["best", "zero"]),
)
def test_full_steps_never_raise_the_training_loss(seed, loss, step, init):
    X, y, w = sample(n=40, seed=seed, decimals=0)
    model = GradientBoostingRegressor(
        loss=loss, step=step, init=init, learning_rate=1, n_estimators=8
    )
    residuals = y - np.array([np.full(40, model.fit(X, y, w).init_), *model.staged_predict(X)])
    each = {
        "squared_error": residuals**2 / 2,
        "absolute_error": np.abs(residuals),
        "quantile": np.maximum(0.9 * residuals, -0.1 * residuals),
    }
    losses = each[loss] @ w / w.sum()
    assert_allclose(model.train_loss_, losses[1:], atol=1e-12)
    assert np.all(np.diff(losses) <= 1e-12)


@given(
    seed=st.integers(0, 2**31),
    step=st.sampled_from(STEPS),
    edges=st.sampled_from([[0], [-0.5, 0.5]]),
    subsample=st.sampled_from([0.5, 1.0]),
)
def test_the_score_is_the_sum_of_its_published_terms(seed, step, edges, subsample):
    X, y, w = sample(n=60, seed=seed)
    X[::5, 1], labels = np.nan, np.digitize(y, edges)
    model = GradientBoostingClassifier(
        step=step, n_estimators=3, subsample=subsample, random_state=seed
    )
    score = model.fit(X, labels, w).init_
    stages = model.staged_decision_function(X)
    for members, weight, stage in zip(
        model.estimators_, model.estimator_weights_, stages, strict=True
    ):
        trees = members if len(edges) > 1 else [members]
        score = score + weight * np.squeeze(np.transpose([tree.predict(X) for tree in trees]))
        assert_allclose(stage, score, atol=1e-12)
        if subsample == 1:
            in_leaves = np.bincount(trees[0].apply(X), w)
            kept = trees[0].tree_.weighted_n_node_samples
            assert_allclose(kept[in_leaves > 0], in_leaves[in_leaves > 0])
        assert trees[0].tree_.n_node_samples[0] == 60 * subsample
    assert_array_equal(model.decision_function(X), stage)
    assert_array_equal(list(model.staged_predict(X))[-1], model.predict(X))
    chances = list(model.staged_predict_proba(X))[-1]
    if chances.min() > 1e-9:
        assert_allclose(model.train_loss_[-1], log_loss(labels, chances, sample_weight=w))


def test_newton_steps_for_k_classes_are_damped():
    X, y = [[0], [0], [1], [1]], [0, 1, 2, 2]
    model = GradientBoostingClassifier(
        l2_regularization=0, init="zero", n_estimators=1, learning_rate=1
    )
    # At p = 1/3 the step is (2/3) (share - 1/3) / (2/9).
    assert_allclose(model.fit(X, y).decision_function([[0], [1]]), [[0.5, 0.5, -1], [-1, -1, 2]])


# scikit-learn 1.10 prefers a parameter that earlier releases lack.
@pytest.mark.filterwarnings("ignore:'C' was deprecated")
def test_boosted_linear_fits_reach_logistic_regression():
    X, y, w = sample()
    model = GradientBoostingClassifier(LinearRegression(), learning_rate=1, n_estimators=30)
    exact = LogisticRegression(C=np.inf, tol=1e-10).fit(X, y > 0, w)
    assert_allclose(
        model.fit(X, y > 0, w).decision_function(X), exact.decision_function(X), atol=1e-5
    )


def test_any_regressor_gives_the_built_in_trees_line_steps():
    X, y, _ = sample()
    settings = {"loss": HuberLoss(), "step": "line", "n_estimators": 10}
    theirs = GradientBoostingRegressor(DecisionTreeRegressor(max_depth=3), **settings).fit(X, y)
    ours = GradientBoostingRegressor(max_bins=None, **settings).fit(X, y)
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-9)


def test_a_readers_loss_gets_exact_leaves_and_survives_a_leaf_of_zeros():
    X, y = [[0], [0], [1], [1], [2], [2]], [0, 0, 1, 4, 30, 50]
    model = GradientBoostingRegressor(loss=Poisson(), n_estimators=1, learning_rate=1).fit(X, y)
    assert model.init_ == pytest.approx(np.log(np.mean(y)))
    assert_allclose(np.exp(model.predict([[0], [1], [2]])), [0, 2.5, 40], atol=1e-8)


@pytest.mark.parametrize("loss", ["absolute_error", "huber", "quantile"])
@pytest.mark.parametrize("step", ["line", "leaf"])
def test_whole_weights_are_repeated_rows(loss, step):
    X, y, _ = sample(n=101)
    counts = np.arange(101) % 4
    model = GradientBoostingRegressor(loss=loss, step=step, n_estimators=5)
    repeated = model.fit(X.repeat(counts, axis=0), y.repeat(counts)).predict(X)
    assert_allclose(model.fit(X, y, counts).predict(X), repeated, atol=1e-9)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("loss", ["log_loss", "exponential"])
def test_separable_rows_keep_finite_scores(step, loss):
    X, y = [[0], [1], [2], [3]], ["no", "no", "yes", "yes"]
    model = GradientBoostingClassifier(loss=loss, step=step, learning_rate=1, n_estimators=200)
    assert np.isfinite(model.fit(X, y).decision_function(X)).all()
    assert model.predict(X).tolist() == y


@pytest.mark.parametrize(
    ("loss", "step"),
    [("squared_error", "newton"), ("huber", "line"), ("huber", "leaf"), ("quantile", "leaf")],
)
@pytest.mark.parametrize(
    ("unit", "offset"), [(2.0**-700, 0), (2.0**-14, 0), (2.0**700, 0), (1, 1e7)]
)
def test_the_answer_follows_the_units_of_y(loss, step, unit, offset):
    X, y, w = sample(n=200)
    model = GradientBoostingRegressor(
        loss=loss, step=step, n_estimators=8, n_iter_no_change=3, random_state=0
    )
    expected = model.fit(X, y, w).predict(X)
    assert_allclose(
        model.fit(X, unit * y + offset, w).predict(X) / unit - offset, expected, atol=1e-6
    )


@pytest.mark.parametrize("step", ["line", "leaf"])
@pytest.mark.parametrize(("level", "sign"), [(0.25, 1), (0.75, -1)])
def test_quantiles_move_away_from_a_start_at_which_most_rows_tie(step, level, sign):
    X = np.repeat([[0.0], [1.0]], [940, 60], axis=0)
    y = sign * np.append(np.zeros(940), np.linspace(50, 60, 60))
    model = GradientBoostingRegressor(loss=QuantileLoss(level), step=step).fit(X, y)
    assert_allclose(model.predict([[0], [1]]), [0, sign * 52.5], atol=0.2)


@pytest.mark.parametrize("step", ["leaf", "newton"])
@pytest.mark.parametrize(
    ("loss", "rate"), [("log_loss", 0.3), ("log_loss", 1e9), ("exponential", 3)]
)
def test_a_step_that_overshoots_is_shortened(step, loss, rate):
    X, y = make_classification(
        5000, 10, n_informative=4, weights=[0.995], flip_y=0.002, random_state=0
    )
    model = GradientBoostingClassifier(loss=loss, step=step, learning_rate=rate, n_estimators=30)
    losses = model.fit(X, y).train_loss_
    assert (losses[1:] <= 1.1 * losses[:-1]).all()
    assert log_loss(y, model.predict_proba(X)) < log_loss(y, np.full(len(y), y.mean()))


def test_poisson_loss_predicts_means_and_refuses_negative_counts():
    X, y = [[0], [0], [1], [1], [2], [2]], np.array([0, 0, 1, 4, 30, 50])
    model = GradientBoostingRegressor(loss="poisson", step="leaf", n_estimators=1, learning_rate=1)
    model.fit(X, y)
    assert_allclose(model.predict([[0], [1], [2]]), [y.mean() / np.e, 2.5, 40])
    assert_array_equal(next(model.staged_predict(X)), model.predict(X))
    assert 2 * model.train_loss_[0] == pytest.approx(mean_poisson_deviance(y, model.predict(X)))
    for init in ("best", "zero"):
        with pytest.raises(ValueError, match="at least 0"):
            model.set_params(init=init).fit(X, y - 1)


@pytest.mark.parametrize("unit", [1, 1e-9])
def test_newton_steps_for_counts_match_scikit_learn_in_any_units(unit):
    X, y, _ = sample(decimals=1)
    counts = np.random.default_rng(0).poisson(np.exp(y / 2))
    settings = {"loss": "poisson", "max_depth": 3, "min_samples_leaf": 20}
    ours = GradientBoostingRegressor(n_estimators=10, **settings)
    theirs = ensemble.HistGradientBoostingRegressor(max_iter=10, l2_regularization=1, **settings)
    theirs.fit(X, counts)
    assert_allclose(ours.fit(X, unit * counts).predict(X) / unit, theirs.predict(X), rtol=1e-5)


def test_importances_match_scikit_learn():
    X, y, _ = sample()
    settings = {"n_estimators": 10, "min_samples_leaf": 20}
    ours = GradientBoostingRegressor(max_bins=None, **settings).fit(X, y)
    theirs = ensemble.GradientBoostingRegressor(**settings).fit(X, y)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
