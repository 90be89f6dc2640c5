"""How gradient boosting's default step and penalty were chosen: on every shipped table.

Each table is used as it is, and with its smallest class made rare against the rest, both without
and with a heavy weight on that class. A figure is the mean over three splits. Half of a table is
fitted, up to 5,000 rows, and the rest is scored. All other settings are the defaults.
"""

from collections.abc import Callable, Iterator
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.model_selection import train_test_split

from lecturepkg import datasets
from lecturepkg.boosting import GradientBoostingClassifier, GradientBoostingRegressor

from ._harness import Race

TABLES = [
    "adult",
    "breast_cancer",
    "glass",
    "ionosphere",
    "letter",
    "parkinson",
    "sonar",
    "spam",
    "vehicle",
]
LEAF = "leaf steps"
DEFAULT = "Newton, default"
SETTINGS: dict[str, dict[str, Any]] = {
    LEAF: {"step": "leaf"},
    "Newton, λ = 0": {"l2_regularization": 0},
    DEFAULT: {},  # λ = 1 here, but 0 under squared loss
    "Newton, λ = 3": {"l2_regularization": 3},
    "Newton, λ = 10": {"l2_regularization": 10},
}
CONSTANT = "a constant"
SEEDS = range(3)
# The rare class keeps 1% of the training rows, and at least this many.
LEAST_RARE = 5
HEAVY = 1000

Scorer = Callable[[pd.DataFrame, pd.Series, int], dict[str, float]]


def _split(X: pd.DataFrame, y: pd.Series, seed: int, *, classes: bool = True) -> list[Any]:
    size = min(len(y) // 2, 5000)
    strata = y if classes else None
    return train_test_split(X, y, train_size=size, stratify=strata, random_state=seed)


def _split_with_a_rare_class(X: pd.DataFrame, y: pd.Series, seed: int) -> list[Any]:
    X, X_test, y, y_test = _split(X, y == y.value_counts().index[-1], seed)
    kept = ~y | (y.cumsum() <= max(LEAST_RARE, (~y).sum() // 99))
    return [X[kept], X_test, y[kept], y_test]


def as_it_is(X: pd.DataFrame, y: pd.Series, seed: int) -> dict[str, float]:
    X, X_test, y, y_test = _split(X, y, seed)
    models = {name: GradientBoostingClassifier(**how).fit(X, y) for name, how in SETTINGS.items()}
    return {name: metrics.log_loss(y_test, m.predict_proba(X_test)) for name, m in models.items()}


def with_a_rare_class(X: pd.DataFrame, y: pd.Series, seed: int) -> dict[str, float]:
    X, X_test, y, y_test = _split_with_a_rare_class(X, y, seed)
    # Every test row is used, and weights make the class as rare as it is in training.
    weights = np.where(y_test, y.mean() / y_test.mean(), (1 - y.mean()) / (1 - y_test.mean()))
    chances = {
        name: GradientBoostingClassifier(**how).fit(X, y).predict_proba(X_test)[:, 1]
        for name, how in SETTINGS.items()
    }
    chances[CONSTANT] = np.full(len(y_test), y.mean())
    return {name: metrics.log_loss(y_test, p, sample_weight=weights) for name, p in chances.items()}


def with_a_heavy_rare_class(X: pd.DataFrame, y: pd.Series, seed: int) -> dict[str, float]:
    X, X_test, y, y_test = _split_with_a_rare_class(X, y, seed)
    found = {}
    for name, how in SETTINGS.items():
        model = GradientBoostingClassifier(class_weight={True: HEAVY}, **how).fit(X, y)
        found[name] = 1 - metrics.roc_auc_score(y_test, model.decision_function(X_test))
    return found


def _of_numbers(loss: str, measure: Callable[..., float]) -> Scorer:
    def scores(X: pd.DataFrame, y: pd.Series, seed: int) -> dict[str, float]:
        X, X_test, y, y_test = _split(X, y, seed, classes=False)
        settings = SETTINGS | {"Newton, λ = 1": {"l2_regularization": 1}}
        return {
            name: measure(
                y_test, GradientBoostingRegressor(loss=loss, **how).fit(X, y).predict(X_test)
            )
            for name, how in settings.items()
        }

    return scores


def _race(task: str, table: str, scorer: Scorer, measure: str) -> Race:
    X, y = getattr(datasets, f"load_{table}")()
    runs = [scorer(X, y, seed) for seed in SEEDS]
    means = {name: fmean(run[name] for run in runs) for name in runs[0]}
    return Race(f"Boosting's defaults, {task}: {table}", measure, quality=means)


def run() -> Iterator[Race]:
    for task, scorer, measure in [
        ("as it is", as_it_is, "test log loss"),
        ("a rare class", with_a_rare_class, "test log loss"),
        (f"a rare class of weight {HEAVY:,}", with_a_heavy_rare_class, "1 − test AUC"),
    ]:
        races = [_race(task, table, scorer, measure) for table in TABLES]
        yield from races
        ratios = {
            name: geometric_mean(race.quality[name] / race.quality[LEAF] for race in races)
            for name in races[0].quality
        }
        title = f"Boosting's defaults, {task}: geometric mean of the nine tables"
        overall = Race(title, f"{measure}, over that of leaf steps", quality=ratios)
        overall.at_most("the default's", ratios[DEFAULT], 1)
        yield overall
    for loss, measure, name in [
        ("squared_error", metrics.root_mean_squared_error, "test RMSE"),
        ("poisson", metrics.mean_poisson_deviance, "test deviance"),
    ]:
        yield _race(f"loss={loss!r}", "bikeshare", _of_numbers(loss, measure), name)
