import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from lecturepkg.boosting import GradientBoostingClassifier, GradientBoostingRegressor
from lecturepkg.datasets import load_breast_cancer, load_glass
from lecturepkg.diagnostics import decompose_margins, margins


@pytest.mark.parametrize("step", ["line", "leaf", "newton"])
def test_margins_divide_by_the_start_and_each_trees_largest_leaf(step):
    X, y = load_breast_cancer()
    model = GradientBoostingClassifier(step=step, n_estimators=15).fit(X, y)
    scores = np.array([np.full(len(y), model.init_), *model.staged_decision_function(X)])
    # Every leaf holds a training row, so the largest change in a round is its largest leaf.
    total = abs(model.init_) + np.abs(np.diff(scores, axis=0)).max(axis=1).sum()
    assert_allclose(margins(model, X, y), np.where(y == "malignant", 1, -1) * scores[-1] / total)


@pytest.mark.parametrize("estimator", [None, DecisionTreeRegressor(max_depth=1)])
def test_stumps_decompose_into_the_models_own_score(estimator):
    X, y = load_breast_cancer()
    model = GradientBoostingClassifier(estimator, max_depth=1, n_estimators=40).fit(X, y)
    parts = decompose_margins(model, X, y)
    assert_allclose(parts.feature_scores.sum(axis=1), model.decision_function(X), atol=1e-12)
    assert_allclose(parts.contribution.sum(axis=1), margins(model, X, y), atol=1e-12)
    assert parts.weight.sum() == pytest.approx(1)


def test_k_class_margins_divide_by_the_largest_possible_lead():
    X, y = load_glass()
    model = GradientBoostingClassifier(n_estimators=8).fit(X, y)
    start = np.tile(model.init_, (len(y), 1))
    scores = np.array([start, *model.staged_decision_function(X)])
    reach = np.abs(model.init_) + np.abs(np.diff(scores, axis=0)).max(axis=1).sum(axis=0)
    is_true = y.to_numpy()[:, None] == model.classes_
    lead = scores[-1][is_true] - np.where(is_true, -np.inf, scores[-1]).max(axis=1)
    assert_allclose(margins(model, X, y), lead / np.sort(reach)[-2:].sum())


def test_what_cannot_be_read_says_why():
    X, y = load_glass()
    with pytest.raises(ValueError, match="predicts a number"):
        margins(GradientBoostingRegressor(n_estimators=1).fit(X, y), X, y)
    with pytest.raises(ValueError, match="of type Ridge"):
        margins(GradientBoostingClassifier(Ridge(), n_estimators=1).fit(X, y > 2), X, y > 2)
    with pytest.raises(ValueError, match="needs stumps"):
        decompose_margins(GradientBoostingClassifier(n_estimators=1).fit(X, y > 2), X, y > 2)
