"""Fitting a user's estimator: labels, weights, groups, folds, and who is blamed."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from lecturepkg import _members as members
from tests.releases import is_older

rng = np.random.default_rng(0)
X = rng.normal(size=(60, 2))
CODES = np.digitize(X[:, 0], [-0.5, 0.5])
WEIGHTS = rng.uniform(0.1, 3, 60)
GROUPS = np.arange(60) // 5


@pytest.mark.parametrize("classes", [[0, 1, 2], [-1, 5, 9], ["a", "b", "c"]], ids=str)
def test_a_member_that_needs_codes_speaks_labels_on_a_sample_that_lacks_a_class(classes):
    classes = np.array(classes)
    rows = np.flatnonzero(CODES != 1)
    learner = XGBClassifier(n_estimators=2, n_jobs=1)
    member = members.fit_member(learner, X, classes[CODES], name="it", rows=rows)
    member = pickle.loads(pickle.dumps(member))
    alone = learner.fit(X[rows], CODES[rows] // 2)
    assert_array_equal(members.member_votes(member, X, classes, name="it"), 2 * alone.predict(X))
    found = members.member_probabilities(member, X, classes, name="it")
    assert_array_equal(found, np.insert(alone.predict_proba(X), 1, 0, axis=1))
    assert_array_equal(member.feature_importances_, alone.feature_importances_)


def test_class_weight_may_name_the_users_labels():
    y = np.where(CODES == 0, "no", "yes")
    learner = LogisticRegression(class_weight={"no": 9, "yes": 1})
    assert_array_equal(members.fit_member(learner, X, y, name="it").coef_, learner.fit(X, y).coef_)


def test_the_weight_of_a_class_that_the_sample_lacks_falls_on_no_other():
    rows = np.flatnonzero(CODES != 1)
    learner = LogisticRegression(class_weight={1: 9})
    member = members.fit_member(learner, X, CODES, name="it", rows=rows)
    assert_allclose(member.coef_, LogisticRegression().fit(X[rows], CODES[rows]).coef_)
    assert learner.class_weight == {1: 9}
    with pytest.raises(ValueError, match="class_weight"):
        members.fit_member(learner, X, CODES + 5, name="it")


def test_an_error_keeps_its_type_and_names_the_member():
    with pytest.raises(ValueError, match=r"(?s)NaN.*fitting member 3 \(LogisticRegression\)"):
        members.fit_member(LogisticRegression(), X * np.nan, CODES + 1, name="member 3")


def test_a_missing_prediction_is_blamed_on_the_member_and_not_on_the_rows():
    member = SimpleNamespace(predict=lambda X: np.where(CODES == 1, np.nan, CODES))
    message = f"member 3 .* NaN for {np.sum(CODES == 1)} of 60 rows. Choose a member"
    with pytest.raises(ValueError, match=message):
        members.member_numbers(member, X, name="member 3")
    with pytest.raises(ValueError, match=message):
        members.member_votes(member, X, np.arange(3), name="member 3")


@pytest.mark.parametrize("routing", ["off", "on", "requested"])
def test_weights_reach_the_end_of_a_pipeline(routing):
    # From 1.10, routing gives the weights to every step that takes them, unless it declines.
    scaler_weights = WEIGHTS if routing == "on" and not is_older("scikit-learn", "1.10") else None
    scaled = StandardScaler().fit_transform(X, sample_weight=scaler_weights)
    expected = Ridge().fit(scaled, CODES, WEIGHTS).coef_
    with config_context(enable_metadata_routing=routing != "off"):
        learner = make_pipeline(StandardScaler(), make_pipeline(Ridge()))
        if routing == "requested":
            learner[0].set_fit_request(sample_weight=False)
            learner[-1][-1].set_fit_request(sample_weight=True)
        member = members.fit_member(learner, X, CODES, name="it", sample_weight=WEIGHTS)
    assert_allclose(member[-1][-1].coef_, expected)


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_a_members_splitter_and_no_member_that_has_no_use_for_them(routing):
    search = GridSearchCV(Ridge(), {"alpha": [1, 9]}, cv=GroupKFold(3))
    with config_context(enable_metadata_routing=routing):
        member = members.fit_member(make_pipeline(search), X, CODES, name="it", groups=GROUPS)
        members.fit_member(Ridge(), X, CODES, name="it", groups=GROUPS)
    assert member[-1].best_score_ == search.fit(X, CODES, groups=GROUPS).best_score_


def test_out_of_fold_predictions_are_scikit_learns_and_a_count_keeps_groups_whole():
    folds = members.make_folds(3, X, CODES, GROUPS, stratify=True)
    assert not any(set(GROUPS[train]) & set(GROUPS[test]) for train, test in folds)
    for learner, classes, method in [
        (Ridge(), None, "predict"),
        (LogisticRegression(), np.arange(3), "predict_proba"),
    ]:
        rows, (found,) = members.out_of_fold({"it": learner}, folds, X, CODES, classes=classes)
        assert_array_equal(rows, np.arange(60))
        assert_allclose(found, cross_val_predict(learner, X, CODES, cv=folds, method=method))
