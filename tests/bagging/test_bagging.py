import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import parametrize_with_checks

from lecturepkg.bagging import (
    BaggingClassifier,
    BaggingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from lecturepkg.datasets import load_glass
from lecturepkg.diagnostics import margins
from lecturepkg.trees import TreeClassifier, TreeRegressor

ALL = [BaggingClassifier, BaggingRegressor, RandomForestClassifier, RandomForestRegressor]
SHUFFLED = "The check shuffles the weighted rows, so the same seed draws other rows."


@parametrize_with_checks(
    [
        *(kind(n_estimators=5) for kind in ALL),
        # These members judge the input, and one check needs some sample to hold its one bad row.
        BaggingClassifier(DecisionTreeClassifier(), n_estimators=3, random_state=0),
        BaggingRegressor(Ridge(), n_estimators=3, random_state=0),
    ],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": SHUFFLED,
        "check_sample_weight_equivalence_on_sparse_data": SHUFFLED,
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


def sample(n=60, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4))
    return X, np.digitize(X[:, 0] + rng.normal(size=n), [-0.5, 0.5])


@pytest.mark.filterwarnings("ignore:Only .* rows were left out")
@given(seed=st.integers(0, 2**31), kind=st.sampled_from(ALL), size=st.integers(1, 12))
def test_predictions_and_out_of_bag_follow_from_the_members(seed, kind, size):
    X, y = sample(seed=seed)
    weights = np.random.default_rng(seed).choice([0, 1, 1.02], 60) if seed % 2 else np.ones(60)
    model = kind(n_estimators=size, oob_score=True, random_state=seed).fit(X, y, weights)
    each = np.array([member.predict(X) for member in model.estimators_])
    assert_array_equal(model.member_predictions(X), each)
    out = np.array([~np.isin(np.arange(60), rows) for rows in model.estimators_samples_])
    scored = out.any(axis=0) & (weights > 0)
    count = np.where(out.any(axis=0), out.sum(axis=0), np.nan)

    assert_allclose(model.oob_coverage_, np.average(scored, weights=weights))
    if hasattr(model, "classes_"):
        votes = each[..., None] == model.classes_
        assert_allclose(model.predict_proba(X), votes.mean(axis=0))
        assert_array_equal(model.predict(X), model.classes_[votes.sum(axis=0).argmax(axis=1)])
        shares = (votes * out[..., None]).sum(axis=0) / count[:, None]
        assert_allclose(model.oob_decision_function_, shares)
        right = model.classes_[shares[scored].argmax(axis=1)] == y[scored]
        score = np.average(right, weights=weights[scored])
        by_class = [np.average(scored[y == k], weights=weights[y == k]) for k in model.classes_]
        assert_allclose(model.oob_class_coverage_, by_class)
    else:
        assert_allclose(model.predict(X), each.mean(axis=0))
        means = (each * out).sum(axis=0) / count
        assert_allclose(model.oob_prediction_, means)
        score = r2_score(y[scored], means[scored], sample_weight=weights[scored])
    assert model.oob_score_ == pytest.approx(score, abs=1e-12)


@pytest.mark.parametrize("learner", [LinearRegression(), TreeRegressor(max_depth=2)])
@pytest.mark.parametrize("weights", [None, np.arange(60) % 3])
def test_each_member_is_the_learner_fitted_to_its_sample(learner, weights):
    X, _ = sample()
    y = np.sin(X[:, 0]) + X[:, 1]
    model = BaggingRegressor(learner, n_estimators=4, random_state=0).fit(X, y, weights)
    assert not hasattr(learner, "n_features_in_")
    for member, rows in zip(model.estimators_, model.estimators_samples_, strict=True):
        alone = type(learner)(**learner.get_params()).fit(X[rows], y[rows])
        assert_allclose(member.predict(X[rows]), alone.predict(X[rows]))


@pytest.mark.parametrize("weights", [np.ones(6), np.array([0, 1, 2, 0, 5, 0.0])])
def test_rows_are_drawn_independently_in_proportion_to_weight(weights):
    model = RandomForestRegressor(n_estimators=2000, random_state=0)
    samples = np.array(model.fit(np.eye(6), np.arange(6), weights).estimators_samples_)
    assert samples.shape == (2000, weights.sum())
    chances = np.outer(weights, weights).ravel() / weights.sum() ** 2
    pairs = np.bincount(6 * samples[:, 0] + samples[:, 1], minlength=36) / 2000
    assert np.all(np.abs(pairs - chances) <= 4 * np.sqrt(chances * (1 - chances) / 2000))


@pytest.mark.parametrize("kind", [BaggingRegressor, RandomForestRegressor])
def test_rows_in_every_sample_are_nan_and_reported(kind):
    model = kind(n_estimators=2, oob_score=True, random_state=0)
    with pytest.warns(UserWarning, match="of 10 rows were left out"):
        model.fit(np.arange(10)[:, None], np.full(10, 100))
    covered = ~np.isnan(model.oob_prediction_)
    assert 0 < model.oob_coverage_ == covered.mean() < 1
    assert set(model.oob_prediction_[covered]) == {100}
    assert model.oob_score_ == 1


@pytest.mark.parametrize("kind", ALL)
def test_one_row_is_never_out_of_bag(kind):
    with pytest.warns(UserWarning, match="Only 0 of 1"):
        model = kind(n_estimators=3, oob_score=True).fit([[1]], [4])
    assert np.isnan(model.oob_score_)
    assert model.predict([[0]]) == 4


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.3])
def test_balanced_weights_give_a_sound_out_of_bag_score_or_are_refused(rate):
    rng = np.random.default_rng(0)
    y = rng.random(8000) < rate
    X = rng.normal(size=(8000, 3)) + 0.5 * y[:, None]
    weights = compute_sample_weight("balanced", y)
    model = RandomForestClassifier(oob_score=True, random_state=0)
    if rate < 0.3:
        with pytest.raises(ValueError, match=r"oob_score would mislead.*bootstrap=False"):
            model.fit(X[:2000], y[:2000], weights[:2000])
        model.set_params(bootstrap=False, max_samples=0.632)
    model.fit(X[:2000], y[:2000], weights[:2000])
    # Three standard errors of a balanced accuracy, whose two rates have variance at most 1/4 a row.
    slack = 3 * np.sqrt(sum(1 / (16 * n * p) for n in (2000, 6000) for p in (rate, 1 - rate)))
    assert abs(model.oob_score_ - model.score(X[2000:], y[2000:], weights[2000:])) < slack


@pytest.mark.parametrize("model", [RandomForestClassifier(), BaggingRegressor(Ridge())], ids=str)
def test_copied_rows_get_no_out_of_bag_score_and_coinciding_ones_do(model):
    X, y = sample(n=300)
    model.set_params(n_estimators=30, oob_score=True, random_state=0)
    twice = np.tile(np.arange(300), 2)
    with pytest.raises(ValueError, match=r"repeat another row.*oob_score"):
        model.fit(X[twice], y[twice])
    model.fit(X[twice], y[twice], np.arange(600) < 300)
    assert np.isfinite(model.fit(np.sign(X), y).oob_score_)


def test_merged_forests_vote_by_label():
    X, y = sample()
    a = RandomForestClassifier(n_estimators=3, random_state=0).fit(X, y)
    b = RandomForestClassifier(n_estimators=6, random_state=0).fit(X[y > 0], y[y > 0])
    expected = (a.predict_proba(X) + 2 * np.insert(b.predict_proba(X), 0, 0, axis=1)) / 3
    a.estimators_ += b.estimators_
    assert_allclose(a.predict_proba(X), expected)


@pytest.mark.parametrize(
    ("stranger", "cause"),
    [
        (lambda X, y: TreeClassifier().fit(X, y + 1), "holds the label 3"),
        (lambda X, y: TreeClassifier().fit(X.assign(e=y), y), "other columns"),
        (lambda X, y: TreeClassifier().fit(X.iloc[:, ::-1], y), "another order"),
        (lambda X, y: TreeClassifier().fit(X.astype({"a": "M8[ns]"}), y), "other columns"),
        (lambda X, y: TreeRegressor().fit(X, y), "holds only fitted trees"),
        (lambda X, y: DecisionTreeClassifier().fit(X, y), "holds only fitted trees"),
        (lambda X, y: TreeClassifier(), "holds only fitted trees"),
    ],
)
def test_a_tree_that_does_not_belong_reaches_no_kernel(stranger, cause):
    X, y = sample()
    X = pd.DataFrame((9 * X).astype(int), columns=[*"abcd"])
    model = RandomForestClassifier(n_estimators=2, random_state=0).fit(X, y)
    model.estimators_.append(stranger(X, y))
    for method in (model.predict, model.member_predictions, lambda X: margins(model, X, y)):
        with pytest.raises(ValueError, match=f"Member 2 .*{cause}"):
            method(X)


def test_a_constant_member_adds_no_importance():
    X, y = np.column_stack([np.arange(20), np.zeros(20)]), np.arange(20) == 0
    model = BaggingClassifier(DecisionTreeClassifier(), n_estimators=9, random_state=0).fit(X, y)
    assert any(len(member.classes_) == 1 for member in model.estimators_)
    assert model.feature_importances_.tolist() == [1, 0]
    assert model.fit(X, y | True).feature_importances_.tolist() == [0, 0]


def test_votes_are_aligned_by_label_when_a_sample_lacks_a_class():
    X, y = np.arange(11)[:, None], [*"aaaaa", "b", *"ccccc"]
    model = BaggingClassifier(KNeighborsClassifier(1), n_estimators=20, oob_score=True)
    model.set_params(random_state=0).fit(X, y)
    assert any(len(member.classes_) == 2 for member in model.estimators_)
    assert model.oob_decision_function_[[0, 10]].tolist() == [[1, 0, 0], [0, 0, 1]]
    assert model.oob_decision_function_[5, 1] == 0


def test_a_sample_of_one_class_gives_a_constant_member():
    X, y = [[0], [1], [2]], ["no", "no", "yes"]
    model = BaggingClassifier(LogisticRegression(), n_estimators=12, random_state=0).fit(X, y)
    lacking = [2 not in rows for rows in model.estimators_samples_]
    assert set(model.member_predictions(X)[lacking].ravel()) == {"no"}


@pytest.mark.parametrize("kind", [BaggingClassifier, RandomForestClassifier])
def test_the_names_of_classes_do_not_matter(kind):
    X, y = sample()
    numbers, letters = (
        kind(n_estimators=30, oob_score=True, random_state=0).fit(X, names[y])
        for names in (np.array([-1, 0, 1]), np.array(["a", "b", "c"]))
    )
    assert_array_equal(numbers.oob_decision_function_, letters.oob_decision_function_)
    assert_array_equal(list(numbers._member_votes(X)), list(letters._member_votes(X)))
    assert set(letters.estimators_[0].predict(X)) == {"a", "b", "c"}


def test_out_of_bag_is_not_fooled_by_coin_flips():
    X, y = np.arange(1000)[:, None], np.random.default_rng(0).integers(2, size=1000)
    model = RandomForestClassifier(max_bins=None, oob_score=True, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.99
    # Neighbours predict each other, which at most doubles the variance of 1,000 flips.
    assert abs(model.oob_score_ - 0.5) < 3 * np.sqrt(2 * 0.25 / 1000)


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_a_seed_gives_one_result_for_any_workers_and_size(backend):
    X, y = sample(n=6000)
    alone = RandomForestRegressor(n_estimators=6, random_state=1).fit(X, y)
    with parallel_config(backend=backend, max_nbytes=1):
        shared = RandomForestRegressor(n_estimators=6, random_state=1, n_jobs=2).fit(X, y)
    assert_array_equal(shared.predict(X), alone.predict(X))
    fewer = RandomForestRegressor(n_estimators=2, random_state=1).fit(X, y)
    assert_array_equal(fewer.member_predictions(X), alone.member_predictions(X)[:2])


def test_members_read_the_ensembles_columns_and_survive_a_pickle():
    X, y = load_glass()
    model = RandomForestClassifier(n_estimators=5, random_state=0).fit(X, y)
    loaded = pickle.loads(pickle.dumps(model))
    assert_array_equal(loaded.estimators_[3].predict(X), model.member_predictions(X)[3])
    assert_array_equal(loaded.estimators_samples_[-2:], list(model.estimators_samples_)[3:])
    with pytest.raises(ValueError, match="same order"):
        model.predict(X[X.columns[::-1]])


def test_a_pipeline_gets_the_text_columns():
    X = pd.DataFrame({"colour": ["red", "blue"] * 15}, index=range(100, 130))
    encode = make_column_transformer((OneHotEncoder(), ["colour"]))
    model = BaggingRegressor(make_pipeline(encode, LinearRegression()), n_estimators=3, n_jobs=2)
    assert_allclose(model.set_params(random_state=0).fit(X, [1, 5] * 15).predict(X), [1, 5] * 15)


def test_importances_find_the_input_that_matters():
    importances = RandomForestClassifier(random_state=0).fit(*sample(n=500)).feature_importances_
    assert importances.sum() == pytest.approx(1)
    assert importances[0] > 1.5 * importances[1:].max()


def test_verbose_counts_the_members(capsys):
    RandomForestClassifier(n_estimators=7, verbose=True).fit(*sample())
    assert "7/7" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (BaggingClassifier(Ridge()), "must be a scikit-learn classifier"),
        (BaggingRegressor(Ridge), "must be a scikit-learn regressor"),
        (BaggingRegressor(n_estimators=0), "n_estimators"),
        (RandomForestClassifier(oob_score="no"), "oob_score"),
        (RandomForestClassifier(max_features=5), "max_features"),
        (RandomForestRegressor(n_jobs=0), "n_jobs"),
    ],
)
def test_a_bad_parameter_is_named(model, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(*sample())
    assert not hasattr(model, "n_features_in_")
