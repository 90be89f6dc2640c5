"""margins and breiman_bound on fitted bagging and forests, ours and scikit-learn's."""

import math
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import datasets, ensemble
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from lecturepkg.bagging import BaggingClassifier, RandomForestClassifier, RandomForestRegressor
from lecturepkg.boosting import AdaBoostClassifier
from lecturepkg.datasets import load_breast_cancer
from lecturepkg.diagnostics import (
    StumpList,
    breiman_bound,
    breiman_bound_from_votes,
    margins,
    read,
)
from lecturepkg.trees import TreeClassifier
from tests.releases import is_older

SETTINGS = {"n_estimators": 25, "oob_score": True, "random_state": 1}
TREES = {
    "forest": RandomForestClassifier(**SETTINGS),
    "bagged stumps": BaggingClassifier(TreeClassifier(max_depth=1), voting="hard", **SETTINGS),
    "bagged sklearn trees": BaggingClassifier(DecisionTreeClassifier(), **SETTINGS),
    "sklearn forest": ensemble.RandomForestClassifier(**SETTINGS),
    "sklearn shallow forest": ensemble.RandomForestClassifier(max_depth=2, **SETTINGS),
    "sklearn extra trees": ensemble.ExtraTreesClassifier(bootstrap=True, **SETTINGS),
    "sklearn subspaces": ensemble.BaggingClassifier(max_features=3, **SETTINGS),
    "sklearn repeated columns": ensemble.BaggingClassifier(bootstrap_features=True, **SETTINGS),
    "sklearn pasting": ensemble.BaggingClassifier(
        n_estimators=25, max_samples=0.5, bootstrap=False, random_state=0
    ),
}
OTHERS = {
    "bagged Bayes": BaggingClassifier(GaussianNB(), voting="hard", **SETTINGS),
    "sklearn bagged Bayes": ensemble.BaggingClassifier(GaussianNB(), max_features=4, **SETTINGS),
    "sklearn bagged ridge": ensemble.BaggingClassifier(RidgeClassifier(), **SETTINGS),
}
MODELS = TREES | OTHERS

_inputs, _positions = datasets.make_classification(
    300, 6, n_informative=4, n_classes=3, n_clusters_per_class=1, flip_y=0.1, random_state=0
)
X, X_NEW = _inputs[:150], _inputs[150:]
Y, Y_NEW = np.split(np.array(["a", "b", "c"])[_positions], 2)


@cache
def fitted(name):
    return clone(MODELS[name]).fit(X, Y)


def member_labels(model, X):
    if hasattr(model, "member_predictions"):
        return np.array([member.predict(X) for member in model.estimators_])
    columns = getattr(model, "estimators_features_", [slice(None)] * len(model.estimators_))
    positions = [h.predict(X[:, j]) for h, j in zip(model.estimators_, columns, strict=True)]
    return model.classes_[np.array(positions, dtype=int)]


def out_of_bag_by_definition(model, X, y):
    votes = member_labels(model, X)
    out = np.array([~np.isin(np.arange(len(y)), drawn) for drawn in model.estimators_samples_])
    margin, rival = [], y.copy()
    for i in np.flatnonzero(out.any(axis=0)):
        cast = list(votes[out[:, i], i])
        rival[i] = max((k for k in model.classes_ if k != y[i]), key=cast.count)
        margin.append((cast.count(y[i]) - cast.count(rival[i])) / len(cast))
    m = (votes == y) * 1 - (votes == rival)
    sd = np.array([raw[rows].std() for raw, rows in zip(m, out, strict=True) if rows.any()])
    s, rho = np.mean(margin), np.var(margin) / sd.mean() ** 2
    jensen = rho * np.mean(sd**2) / s**2 if s > 0 else math.inf
    return s, rho, np.mean(np.array(margin) <= 0), jensen


def headline(result):
    return result.strength, result.correlation, result.error, result.jensen


@pytest.mark.parametrize("name", MODELS)
def test_held_out_results_are_those_of_the_members_votes(name):
    model = fitted(name)
    votes = member_labels(model, X_NEW)
    assert breiman_bound(model, X_NEW, Y_NEW) == breiman_bound_from_votes(votes, Y_NEW)
    shares = pd.DataFrame({k: (votes == k).mean(axis=0) for k in model.classes_})
    expected = [
        row[k] - row.drop(k).max() for (_, row), k in zip(shares.iterrows(), Y_NEW, strict=True)
    ]
    np.testing.assert_allclose(margins(model, X_NEW, Y_NEW), expected, atol=1e-12)


@pytest.mark.parametrize("name", ["forest", "sklearn forest", "sklearn subspaces"])
def test_with_pure_leaves_the_scores_are_the_models_own_probabilities(name):
    model = fitted(name)
    np.testing.assert_allclose(read(model).scores(X_NEW) / 25, model.predict_proba(X_NEW))


@pytest.mark.parametrize("name", MODELS)
def test_out_of_bag_results_follow_the_definition(name):
    result = breiman_bound(fitted(name), X, Y, oob=True)
    assert headline(result) == pytest.approx(out_of_bag_by_definition(fitted(name), X, Y))
    assert "Out-of-bag" in repr(result)


def test_the_out_of_bag_bound_is_near_the_held_out_bound():
    X, y = datasets.make_classification(4000, 8, n_informative=5, random_state=1)
    forest = RandomForestClassifier(n_estimators=300, random_state=0).fit(X[:2000], y[:2000])
    oob = breiman_bound(forest, X[:2000], y[:2000], oob=True)
    held_out = breiman_bound(forest, X[2000:], y[2000:])
    # Each strength is a mean of 2,000 margins. Allow four standard errors of their difference.
    assert abs(oob.strength - held_out.strength) < 4 * math.sqrt(2 * oob.margin_variance / 2000)
    assert oob.jensen / oob.chebyshev == pytest.approx(1, abs=0.02)
    assert oob.bound / oob.chebyshev == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("name", ["forest", "sklearn forest", "sklearn subspaces"])
def test_the_names_of_the_classes_do_not_matter(name):
    numbers = np.searchsorted(["a", "b", "c"], Y) - 1
    model = clone(MODELS[name]).fit(X, numbers)
    assert breiman_bound(model, X, numbers, oob=True) == breiman_bound(fitted(name), X, Y, oob=True)


@pytest.mark.parametrize("forest", [RandomForestClassifier, ensemble.RandomForestClassifier])
def test_coin_flips_leave_no_strength(forest):
    X, y = np.arange(1000.0)[:, None], np.random.default_rng(0).integers(2, size=1000)
    result = breiman_bound(forest(n_estimators=50, random_state=0).fit(X, y), X, y, oob=True)
    assert result.error == pytest.approx(0.5, abs=0.08)
    assert abs(result.strength) < 0.1
    assert result.bound == math.inf if result.strength <= 0 else result.bound > 50


def test_alternating_labels_give_no_bound_and_the_display_says_why():
    X, y = np.arange(100.0)[:, None], np.arange(100) % 2
    result = breiman_bound(RandomForestClassifier(random_state=0).fit(X, y), X, y, oob=True)
    assert (result.strength < 0, result.bound) == (True, math.inf)
    assert "strength is not positive" in repr(result)


@pytest.mark.parametrize("bagging", [BaggingClassifier, ensemble.BaggingClassifier])
def test_members_that_never_saw_a_class(bagging):
    X, y = np.arange(11.0)[:, None], np.array(list("aaaaabccccc"))
    model = bagging(KNeighborsClassifier(1), n_estimators=20, random_state=0)
    assert min(len(member.classes_) for member in model.fit(X, y).estimators_) == 2
    result = breiman_bound(model, X, y, oob=True)
    assert headline(result) == pytest.approx(out_of_bag_by_definition(model, X, y))


def test_rows_without_a_vote_are_skipped_with_a_warning():
    forest = RandomForestClassifier(n_estimators=3, random_state=0).fit(X, Y)
    in_all = len(set.intersection(*map(set, forest.estimators_samples_)))
    with pytest.warns(UserWarning, match=f"{in_all} of 150 rows were drawn by every member"):
        result = breiman_bound(forest, X, Y, oob=True)
    assert (result.n_rows, result.coverage) == (150 - in_all, (150 - in_all) / 150)
    assert headline(result) == pytest.approx(out_of_bag_by_definition(forest, X, Y))
    assert f"The other {in_all} of 150 rows had no vote" in repr(result)


@pytest.mark.parametrize("name", MODELS)
def test_out_of_bag_refuses_rows_that_were_not_the_training_rows(name):
    order = np.random.default_rng(0).permutation(150)
    longer = np.arange(151) % 150
    for rows, labels in [
        (X_NEW, Y_NEW),
        (X[order], Y[order]),
        (X[:-1], Y[:-1]),
        (X[longer], Y[longer]),
        (X + 1, Y),
    ]:
        with pytest.raises(ValueError, match="oob=True needs the training rows"):
            breiman_bound(fitted(name), rows, labels, oob=True)


@pytest.mark.parametrize("name", TREES)
def test_trees_reveal_one_changed_label(name):
    labels = Y.copy()
    labels[7] = "a" if Y[7] != "a" else "b"
    with pytest.raises(ValueError, match=r"y does not give the leaves|in 1 of its rows"):
        breiman_bound(fitted(name), X, labels, oob=True)


def test_too_few_rows_are_refused_without_scikit_learns_private_count(monkeypatch):
    model = fitted("sklearn forest")
    monkeypatch.setattr(type(read(model)), "n_training_rows", None)
    with pytest.raises(ValueError, match="X has 100 rows and a member drew row 14"):
        breiman_bound(model, X[:100], Y[:100], oob=True)


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(max_bins=4),
        RandomForestClassifier(max_bins=None, min_samples_leaf=5),
        BaggingClassifier(DecisionTreeClassifier(class_weight="balanced", max_depth=3)),
        ensemble.RandomForestClassifier(class_weight="balanced_subsample", max_depth=2),
        ensemble.RandomForestClassifier(max_samples=0.3, ccp_alpha=0.01),
        ensemble.ExtraTreesClassifier(bootstrap=True),
        ensemble.BaggingClassifier(
            DecisionTreeClassifier(class_weight={0: 1, 1: 0, 2: 3}), max_features=0.5
        ),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_the_true_training_rows_pass_with_weights_ties_and_missing_values(model, weighted):
    rng = np.random.default_rng(0)
    holed = np.where(rng.random(X.shape) < 0.1, np.nan, X.round(1))
    weights = rng.choice([0, 1, 2], size=150) if weighted else None
    model = clone(model).set_params(n_estimators=45, random_state=0)
    model.fit(holed, Y, sample_weight=weights)
    result = breiman_bound(model, holed, Y, oob=True)
    assert headline(result) == pytest.approx(out_of_bag_by_definition(model, holed, Y))
    # Older trees cannot be replayed on missing values, and weights hide their classes' counts.
    if not is_older("scikit-learn", "1.8"):
        with pytest.raises(ValueError, match="oob=True needs the training rows"):
            breiman_bound(model, holed, np.roll(Y, 1), oob=True)


def test_monotonic_trees_whose_leaves_are_clipped_pass():
    model = ensemble.RandomForestClassifier(monotonic_cst=[1] * 6, **SETTINGS).fit(X, Y == "a")
    result = breiman_bound(model, X, Y == "a", oob=True)
    assert headline(result) == pytest.approx(out_of_bag_by_definition(model, X, Y == "a"))


def test_out_of_bag_needs_samples_that_leave_rows_out():
    with pytest.raises(ValueError, match="bootstrap=True"):
        breiman_bound(ensemble.ExtraTreesClassifier(3).fit(X, Y), X, Y, oob=True)
    grown = ensemble.BaggingClassifier(n_estimators=2, warm_start=True).fit(X, Y)
    with pytest.raises(ValueError, match="only 3 of its 5 members"):
        breiman_bound(grown.set_params(n_estimators=5).fit(X, Y), X, Y, oob=True)
    one_each = ensemble.BaggingClassifier(max_samples=149, bootstrap=False, random_state=0)
    with (
        pytest.warns(UserWarning, match="drawn by every member"),
        pytest.raises(ValueError, match="too few rows to estimate a correlation"),
    ):
        breiman_bound(one_each.set_params(n_estimators=30).fit(X, Y), X, Y, oob=True)


@pytest.mark.parametrize("name", ["forest", "sklearn forest", "sklearn subspaces"])
def test_frames_with_missing_values(name):
    X, y = load_breast_cancer()
    model = clone(MODELS[name]).set_params(n_estimators=40).fit(X, y)
    before = pickle.dumps(model)
    result = breiman_bound(model, X, y, oob=True)
    assert result.error < 0.06 < result.bound
    assert breiman_bound(model, X.convert_dtypes(), y.astype("category"), oob=True) == result
    assert pickle.dumps(model) == before
    for diagnostic in (margins, breiman_bound):
        with pytest.raises(ValueError, match="Column 0 of X is"):
            diagnostic(model, X[X.columns[::-1]], y)
        with pytest.raises(ValueError, match="'unknown', which the model never saw"):
            diagnostic(model, X, y.replace("benign", "unknown"))
        with pytest.raises(ValueError, match="698 values for 699 rows"):
            diagnostic(model, X, y[1:])


@pytest.mark.parametrize("name", ["bagged sklearn trees", "sklearn forest", "sklearn subspaces"])
def test_sparse_rows_and_lists(name):
    expected = breiman_bound(fitted(name), X, Y, oob=True)
    for rows in (sparse.csc_array(X), X.tolist()):
        assert breiman_bound(fitted(name), rows, Y, oob=True) == expected


def test_a_search_over_a_pipeline_is_read_as_its_best_last_step():
    pipeline = make_pipeline(PCA(), make_pipeline(RandomForestClassifier(**SETTINGS)))
    search = GridSearchCV(pipeline, {"pca__n_components": [3]}, cv=2).fit(X, Y)
    pca, (forest,) = search.best_estimator_
    expected = out_of_bag_by_definition(forest, pca.transform(X), Y)
    assert headline(breiman_bound(search, X, Y, oob=True)) == pytest.approx(expected)


def test_members_that_encode_text_columns_themselves():
    frame = pd.DataFrame({"x": X[:, 0], "sign": np.where(X[:, 1] > 0, "up", "down")})
    encoder = make_column_transformer((OneHotEncoder(), ["sign"]), remainder="passthrough")
    model = BaggingClassifier(make_pipeline(encoder, GaussianNB()), **SETTINGS).fit(frame, Y)
    result = breiman_bound(model, frame, Y, oob=True)
    assert headline(result) == pytest.approx(out_of_bag_by_definition(model, frame, Y))


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(max_depth=1, voting="hard"),
        BaggingClassifier(DecisionTreeClassifier(max_depth=1), voting="hard"),
        ensemble.RandomForestClassifier(max_depth=1),
        ensemble.BaggingClassifier(DecisionTreeClassifier(max_depth=1), max_features=2),
    ],
)
@pytest.mark.parametrize("n_rows", [4, 150])
def test_a_vote_of_stumps_is_the_sum_of_its_stumps(model, n_rows):
    y = np.where(np.arange(n_rows) % 4 == 0, "yes", "no")
    model = clone(model).set_params(n_estimators=20, random_state=0).fit(X[:n_rows], y)
    scores = np.where(member_labels(model, X_NEW) == "yes", 1, -1).sum(axis=0)
    np.testing.assert_array_equal(read(model).scores(X_NEW), scores)
    np.testing.assert_array_equal(StumpList(read(model).stumps()).scores(X_NEW), scores)


def test_deep_trees_and_three_classes_have_no_stumps():
    with pytest.raises(ValueError, match="two classes, not 3"):
        read(fitted("bagged stumps")).stumps()
    with pytest.raises(ValueError, match="needs stumps"):
        read(RandomForestClassifier(n_estimators=2).fit(X, Y == "a")).stumps()


def test_refuses_models_that_are_not_one_equal_vote():
    regressor = RandomForestRegressor(n_estimators=2).fit(X, Y == "a")
    for model in (AdaBoostClassifier().fit(X, Y), regressor, GaussianNB()):
        with pytest.raises(TypeError, match=f"{type(model).__name__}.*breiman_bound_from_votes"):
            breiman_bound(model, X, Y)
    with pytest.raises(NotFittedError):
        breiman_bound(RandomForestClassifier(), X, Y)
    with pytest.raises(ValueError, match="predicts 2 outputs"):
        margins(ensemble.RandomForestClassifier(2).fit(X, np.column_stack([Y, Y])), X, Y)
    with pytest.raises(TypeError, match="oob must be True or False"):
        breiman_bound(fitted("forest"), X, Y, oob="no")
    with pytest.raises(ValueError, match="too large"):
        breiman_bound(fitted("sklearn forest"), X * 1e300, Y)
