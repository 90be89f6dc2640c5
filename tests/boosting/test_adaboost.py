import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context, ensemble
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from lecturepkg.boosting import AdaBoostClassifier
from lecturepkg.datasets import load_breast_cancer, load_spam, load_vehicle, make_ten_gaussians
from lecturepkg.diagnostics import decompose_margins, margins
from lecturepkg.trees import StumpClassifier
from tests.releases import is_older


def column(*values):
    return np.array(values, dtype=float)[:, None]


def expected_failures(model):
    failures = {
        "check_class_weight_classifiers": "Boosting soon moves the weight to the light class, "
        "whose rows are the only mistakes, and then fits them too"
    }
    if getattr(model, "estimator", None) is not None:
        reason = "scikit-learn's trees break ties between equal splits by rounding error"
        for kind in ("dense", "sparse"):
            failures[f"check_sample_weight_equivalence_on_{kind}_data"] = reason
    return failures


@pytest.mark.filterwarnings("ignore:Stopped after")
@parametrize_with_checks(
    [
        StumpClassifier(),
        AdaBoostClassifier(n_estimators=10),
        AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=3),
    ],
    expected_failed_checks=expected_failures,
    **({} if is_older("scikit-learn", "1.8") else {"xfail_strict": False}),
)
def test_estimator_checks(estimator, check):
    check(estimator)


def least_error(X, y, weights):
    """Try every threshold, both routes for missing values, and every class on each side."""
    best = 1.0
    for values in X.T:
        for threshold in [*np.unique(values[~np.isnan(values)]), np.inf]:
            for missing_left in (True, False):
                left = np.where(np.isnan(values), missing_left, values <= threshold)
                sides = [min(weights[s & (y != k)].sum() for k in set(y)) for s in (left, ~left)]
                best = min(best, sum(sides))
    return best


@given(
    seed=st.integers(0, 10**6),
    n_classes=st.integers(2, 4),
    n_features=st.integers(1, 7),
    levels=st.sampled_from([3, 10, 1000]),
    missing=st.sampled_from([0, 0.2]),
    rate=st.sampled_from([0.5, 1.0]),
)
@pytest.mark.filterwarnings("ignore:Stopped after")
def test_each_stump_has_the_brute_force_error(seed, n_classes, n_features, levels, missing, rate):
    rng = np.random.default_rng(seed)
    X = rng.integers(levels, size=(25, n_features)).astype(float)
    X[rng.random(X.shape) < missing] = np.nan
    y, weights = rng.permutation(25) % n_classes, rng.exponential(size=25)
    model = AdaBoostClassifier(n_estimators=6, learning_rate=rate, max_bins=None)
    model.fit(X, y, weights)
    rounds = zip(model.estimators_, model.estimator_weights_, model.estimator_errors_, strict=True)
    for member, alpha, error in rounds:
        weights = weights / weights.sum()
        wrong = member.predict(X) != y
        assert_allclose([weights[wrong].sum(), least_error(X, y, weights)], error, atol=1e-12)
        weights = weights * np.exp(2 * alpha * wrong)


def test_exact_search_with_more_thresholds_than_a_byte_holds():
    X, y = make_ten_gaussians(400, random_state=0)
    model = AdaBoostClassifier(n_estimators=1, max_bins=None).fit(X, y)
    expected = least_error(X.to_numpy(), y.to_numpy(), np.full(400, 1 / 400))
    assert model.estimator_errors_[0] == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_matches_scikit_learn_given_the_same_learner(n_classes):
    X, y = load_vehicle()
    y = y if n_classes == 4 else y == "van"
    settings = {"estimator": DecisionTreeClassifier(max_depth=1), "learning_rate": 0.7}
    ours = AdaBoostClassifier(**settings, n_estimators=20, random_state=0).fit(X, y)
    theirs = ensemble.AdaBoostClassifier(**settings, n_estimators=20, random_state=0).fit(X, y)
    assert_allclose(ours.estimator_errors_, theirs.estimator_errors_)
    assert_allclose(2 * ours.estimator_weights_, theirs.estimator_weights_)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert_allclose(margins(ours, X, y), margins(theirs, X, y), atol=1e-12)


def test_error_on_spam_is_within_a_point_of_scikit_learn():
    X, y = load_spam()
    splits = StratifiedShuffleSplit(10, test_size=1 / 3, random_state=0)
    ours, theirs = (
        cross_val_score(kind(n_estimators=50, random_state=0), X, y == "spam", cv=splits).mean()
        for kind in (AdaBoostClassifier, ensemble.AdaBoostClassifier)
    )
    assert abs(ours - theirs) < 0.01


def test_exponential_loss_is_the_product_of_the_normalisers():
    X, y = make_ten_gaussians(500, random_state=0)
    model = AdaBoostClassifier(n_estimators=100).fit(X, y)
    errors = model.estimator_errors_
    losses = [np.exp(-y * H).mean() for H in model.staged_decision_function(X)]
    assert_allclose(losses, np.cumprod(2 * np.sqrt(errors * (1 - errors))), rtol=1e-11)


def test_a_perfect_first_stump_is_the_whole_model():
    X, y = column(0, 1, 2, 3), ["no", "no", "yes", "yes"]
    model = AdaBoostClassifier(n_estimators=5).fit(X, y)
    assert len(model.estimators_) == len(model.estimator_errors_) == 1
    assert model.estimator_weights_.tolist() == [1.0]
    assert model.stop_reason_ == "perfect"
    assert margins(model, X, y).tolist() == [1, 1, 1, 1]
    assert model.predict(X).tolist() == y


def test_a_later_perfect_learner_outweighs_the_earlier_ones():
    X, y = column(*range(6)), [0, 1, 0, 0, 0, 1]
    model = AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), random_state=0).fit(X, y)
    *earlier, last = model.estimator_weights_
    assert earlier and last > sum(earlier)
    assert model.score(X, y) == 1


def test_xor_suggests_deeper_learners_and_leaves_the_model_unfitted():
    X, model = [[0, 0], [0, 1], [1, 0], [1, 1]], AdaBoostClassifier()
    with pytest.raises(ValueError, match="deeper learners"):
        model.fit(X, [0, 1, 1, 0])
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_a_learner_that_has_nothing_left_to_add_stops_with_the_reason():
    with pytest.warns(ConvergenceWarning, match="after 1 of 50 rounds.*no better than guessing"):
        model = AdaBoostClassifier().fit(column(1, 1, 1), [0, 0, 1])
    assert model.stop_reason_ == "chance"


@pytest.mark.parametrize("estimator", [None, DecisionTreeClassifier(max_depth=1)])
@pytest.mark.parametrize("rate", [3, 23])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_huge_learning_rates_stay_finite(estimator, rate, n_classes):
    X, y = (part[150 - 50 * n_classes :] for part in load_iris(return_X_y=True))
    model = AdaBoostClassifier(estimator, n_estimators=300, learning_rate=rate, random_state=0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(X, y)
    stopped = len(model.estimators_) < 300
    assert [w.category for w in caught] == [ConvergenceWarning] * stopped
    assert model.stop_reason_ == ("underflow" if stopped else "n_estimators")
    for values in (model.estimator_weights_, margins(model, X, y), model.predict_proba(X)):
        assert np.isfinite(values).all()
    if n_classes == 2:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The mean margin is negative")
            assert np.isfinite(decompose_margins(model, X, y).share).all()


def test_five_thousand_rounds_on_noisy_labels_keep_their_weights_exact():
    X, y = make_ten_gaussians(200, random_state=0)
    y = np.where(np.random.default_rng(0).random(200) < 0.2, -y, y)
    model = AdaBoostClassifier(n_estimators=5000).fit(X, y)
    assert model.stop_reason_ == "n_estimators"
    assert np.isfinite(decompose_margins(model, X, y).share).all()
    exponents = -y * model.truncated(4999).decision_function(X)
    weights = np.exp(exponents - exponents.max())
    wrong = model.estimators_[-1].predict(X) != y
    assert model.estimator_errors_[-1] == pytest.approx(np.average(wrong, weights=weights))


def test_a_row_of_weight_zero_is_absent():
    X, y = column(0, 1, 2, 3, 1.2), [0, 0, 1, 1, 1]
    model = AdaBoostClassifier().fit(X, y, [1, 1, 1, 1, 0])
    assert [stump.threshold_ for stump in model.estimators_] == [1.5]
    assert model.stop_reason_ == "perfect"


def test_integer_weights_repeat_rows_even_when_binned():
    X, y = make_ten_gaussians(600, random_state=0)
    counts = np.random.default_rng(0).integers(0, 4, 600)
    weighted = AdaBoostClassifier(max_bins=16).fit(X, y, counts)
    rows = np.repeat(np.arange(600), counts)
    repeated = AdaBoostClassifier(max_bins=16).fit(X.iloc[rows], y.iloc[rows])
    assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-10)


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, -1, 1, 1], "negative"), ([0] * 4, "all zero"), ([1, 1, 0, 0], "one class")],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(ValueError, match=message):
        AdaBoostClassifier().fit(column(0, 1, 2, 3), [0, 0, 1, 1], weights)


@pytest.mark.parametrize(
    "setting",
    [
        {"n_estimators": 0},
        {"n_estimators": 2.5},
        {"learning_rate": 0},
        {"learning_rate": np.nan},
        {"max_bins": 1},
        {"n_jobs": 0},
        {"random_state": "seed"},
        {"estimator": LinearRegression()},
        {"estimator": DecisionTreeClassifier},
    ],
)
def test_bad_parameters_are_named(setting):
    with pytest.raises((TypeError, ValueError), match=next(iter(setting))):
        AdaBoostClassifier(**setting).fit(column(0, 1, 2, 3), [0, 0, 1, 1])


def test_scores_probabilities_and_predictions_agree_at_every_stage():
    X, y = load_vehicle()
    model = AdaBoostClassifier(n_estimators=30).fit(X, y)
    stages = (model.staged_decision_function, model.staged_predict_proba, model.staged_predict)
    outputs = zip(*(list(stage(X)) for stage in stages), model.staged_score(X, y), strict=True)
    for t, (scores, probabilities, labels, accuracy) in enumerate(outputs, 1):
        assert_array_equal(model.classes_[scores.argmax(axis=1)], labels)
        assert_array_equal(model.classes_[probabilities.argmax(axis=1)], labels)
        assert_array_equal(model.truncated(t).decision_function(X), scores)
        assert accuracy == np.mean(labels == y)
    shorter = AdaBoostClassifier(n_estimators=7).fit(X, y)
    assert_array_equal(shorter.predict_proba(X), model.truncated(7).predict_proba(X))


def test_one_round_gives_the_observed_frequency_as_its_probability():
    X, y = column(0, 0, 0, 0, 1, 1, 1, 1), [0, 0, 0, 1, 1, 1, 1, 0]
    model = AdaBoostClassifier(n_estimators=1).fit(X, y)
    assert_allclose(model.predict_proba(column(0, 1)), [[0.75, 0.25], [0.25, 0.75]])


def test_missingness_itself_can_be_the_signal():
    X, y = column(1, 2, 3, np.nan, np.nan), list("aaabb")
    model = AdaBoostClassifier().fit(X, y)
    assert model.predict(column(-5, 1e300, np.nan)).tolist() == list("aab")


def test_unseen_missing_values_follow_the_heavier_side():
    X = column(0, 1, 2, 3, 4)
    assert StumpClassifier().fit(X, list("abbbb")).predict([[np.nan]]) == "b"
    assert StumpClassifier().fit(X, list("aaaab")).predict([[np.nan]]) == "a"


def test_threads_and_chunks_do_not_change_the_result():
    X, y = make_ten_gaussians(60_000, n_features=11, random_state=0)
    one, three = (AdaBoostClassifier(n_estimators=15, n_jobs=n).fit(X, y) for n in (None, 3))
    # The staged scores take all rows at once, and decision_function takes them in chunks.
    *_, staged = three.staged_decision_function(X)
    assert_array_equal(one.decision_function(X), staged)


def test_a_learner_without_weights_is_resampled_reproducibly():
    X, y = make_ten_gaussians(300, random_state=0)
    learner = KNeighborsClassifier(9)
    first, second = (
        AdaBoostClassifier(learner, n_estimators=10, random_state=1).fit(X, y) for _ in range(2)
    )
    assert_array_equal(first.estimator_weights_, second.estimator_weights_)
    assert not hasattr(learner, "classes_")
    assert first.score(X, y) > learner.fit(X, y).score(X, y) + 0.1


@pytest.mark.parametrize("routing", [False, True])
def test_a_pipeline_as_learner_gets_text_columns_and_weights(routing):
    X = pd.DataFrame({"colour": list("rgb") * 10})
    y = X["colour"] == "g"
    y.iloc[0] = True
    with config_context(enable_metadata_routing=routing):
        last = LogisticRegression()
        last = last.set_fit_request(sample_weight=True) if routing else last
        learner = make_pipeline(make_column_transformer((OneHotEncoder(), ["colour"])), last)
        model = AdaBoostClassifier(learner, n_estimators=2).fit(X, y)
    first, second = (member[-1].coef_ for member in model.estimators_)
    assert_allclose(first, learner.fit(X, y)[-1].coef_, atol=1e-8)
    assert np.abs(first - second).max() > 0.5


def test_grid_search_and_pickle():
    X, y = load_breast_cancer()
    pipeline = make_pipeline(StandardScaler(), AdaBoostClassifier())
    search = GridSearchCV(pipeline, {"adaboostclassifier__n_estimators": [1, 30]}, cv=3).fit(X, y)
    assert search.best_params_ == {"adaboostclassifier__n_estimators": 30}
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))
