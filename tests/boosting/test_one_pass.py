"""The kernels of the default losses, held to the losses' own formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lecturepkg._runtime.threads import ThreadTeam
from lecturepkg.boosting import GradientBoostingClassifier, LogLoss, SquaredLoss
from lecturepkg.boosting._function_classes import Batch
from lecturepkg.boosting._scores import NewtonScores, Scores
from lecturepkg.boosting._steps import newton_problem
from lecturepkg.datasets import load_adult


@pytest.mark.parametrize("size", [1, 30])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_one_pass_gives_the_loss_and_newtons_problem(n_classes, weighted, size):
    rng = np.random.default_rng(0)
    n = 700
    y = {
        0: rng.normal(size=n),
        2: rng.choice([-1.0, 1.0], n),
        4: np.asfortranarray(np.eye(4)[rng.integers(4, size=n)]),
    }[n_classes]
    w = rng.choice([0.5, 1, 3], n) if weighted else np.ones(n)
    loss = LogLoss() if n_classes else SquaredLoss()
    # With the larger size, every row is right by so much that its loss is tiny.
    f = rng.normal(size=y.shape) + (size - 1) * y
    with ThreadTeam() as team:
        plain, quick = (kind(y, w, 0.25, loss, team) for kind in (Scores, NewtonScores))
        (F, expected), (found_F, found) = plain.trial(0.7, f), quick.trial(0.7, f)
        problem = newton_problem(loss, Batch(np.arange(n), y, F, w, None, 0), team)
    assert_array_equal(found_F, F)
    assert found == pytest.approx(expected, rel=1e-12, abs=1e-15 * (n_classes > 2))
    # Where a chance is nearly 1, the plain 1 - p has few digits.
    assert_allclose(quick.newton, problem, rtol=1e-5 if n_classes > 2 and size > 1 else 1e-12)


class Subclass(LogLoss):
    """It takes the plain way, as a user's loss does."""


def test_a_fit_is_the_same_by_either_way_and_with_any_threads():
    X, y = load_adult()
    options = {"n_estimators": 8, "max_depth": 6}
    quick = [GradientBoostingClassifier(n_jobs=n, **options).fit(X, y) for n in (1, 2, 5)]
    plain = GradientBoostingClassifier(loss=Subclass(), **options).fit(X, y)
    assert_allclose(quick[0].decision_function(X), plain.decision_function(X), rtol=1e-9)
    assert_allclose(quick[0].train_loss_, plain.train_loss_, rtol=1e-12)
    for model in quick[1:]:
        assert_array_equal(model.decision_function(X), quick[0].decision_function(X))
        assert_array_equal(model.train_loss_, quick[0].train_loss_)


def test_a_wide_table_fits_as_it_does_without_its_repeated_columns():
    rng = np.random.default_rng(0)
    words = (rng.random((60, 30)) < 0.1) * rng.integers(1, 3, size=(60, 30))
    y = words[:, :9].sum(axis=1) + rng.normal(size=60) > 1
    narrow = GradientBoostingClassifier(n_estimators=10).fit(words, y)
    wide = GradientBoostingClassifier(n_estimators=10).fit(np.tile(words, 3), y)
    for first, second in zip(narrow.estimators_, wide.estimators_, strict=True):
        assert_array_equal(first.tree_.feature, second.tree_.feature)
    assert_allclose(wide.train_loss_, narrow.train_loss_)
