"""AdaBoost with stumps, beside the boosting libraries' stumps and scikit-learn's AdaBoost."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from sklearn import ensemble
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from xgboost import XGBClassifier

from lecturepkg.boosting import AdaBoostClassifier, GradientBoostingClassifier
from lecturepkg.datasets import load_spam

from ._data import gaussians
from ._harness import OURS, THREADS, Contender, Race, race

ROUNDS = 200
# scikit-learn's AdaBoost cannot use a second thread.
ALONE = "lecturepkg, one thread"
# Stumps with a value of their own on each side, as LightGBM's and XGBoost's have.
REAL_VALUED = "lecturepkg's gradient boosting"


def _models() -> dict[str, Any]:
    shared: dict[str, Any] = {"n_estimators": ROUNDS, "learning_rate": 1.0, "n_jobs": THREADS}
    return {
        OURS: AdaBoostClassifier(**shared),
        ALONE: AdaBoostClassifier(n_estimators=ROUNDS),
        REAL_VALUED: GradientBoostingClassifier(max_depth=1, l2_regularization=0, **shared),
        "LightGBM": LGBMClassifier(num_leaves=2, verbose=-1, **shared),
        "XGBoost": XGBClassifier(max_depth=1, **shared),
        "scikit-learn": ensemble.AdaBoostClassifier(n_estimators=ROUNDS, random_state=0),
    }


def _large() -> Race:
    (X, y), (X_test, y_test) = gaussians(100_000), gaussians(100_000, seed=1)
    contenders = [
        Contender(
            name,
            lambda model=model: model.fit(X, y),
            lambda model: 100 * (1 - model.score(X_test, y_test)),
            slow=name == "scikit-learn",
        )
        for name, model in _models().items()
    ]
    result = race("AdaBoost, 200 stumps, 100,000 × 30", contenders, quality_name="test error, %")
    result.at_least("speed over LightGBM and XGBoost", result.speedup("LightGBM", "XGBoost"), 2)
    result.at_least("speed over scikit-learn", result.speedup("scikit-learn", ours=ALONE), 100)
    gap = result.quality[REAL_VALUED] - min(result.quality["LightGBM"], result.quality["XGBoost"])
    result.at_most("points of error from real-valued stumps to the better of those two", gap, 0.5)
    return result


def _spam() -> Race:
    X, y = load_spam()
    splits = StratifiedShuffleSplit(10, test_size=1 / 3, random_state=0)
    contenders = [
        Contender(
            name,
            lambda model=model: cross_val_score(model, X, (y == "spam").astype(int), cv=splits),
            lambda accuracies: 100 * (1 - np.mean(accuracies)),
            slow=name == "scikit-learn",
        )
        for name, model in _models().items()
    ]
    task = "AdaBoost, 200 stumps, spam, fitted and scored on ten splits"
    result = race(task, contenders, quality_name="mean test error, %", repeats=3)
    gap = abs(result.quality[OURS] - result.quality["scikit-learn"])
    result.at_most("points from scikit-learn's error", gap, 1)
    return result


def run() -> Iterator[Race]:
    yield _large()
    yield _spam()
