"""Fitting boosters and forests to real tables, beside peers.

LightGBM and XGBoost use their own splits on categories. scikit-learn's forest has none, so it gets
each category's number, which is its fastest way. Fitting is timed, and a third is held out.
"""

from collections.abc import Iterator
from statistics import fmean, geometric_mean
from typing import Any

import lightgbm
import pandas as pd
import xgboost
from sklearn import ensemble, metrics
from sklearn.base import clone

from lecturepkg import bagging, boosting

from ._harness import OURS, THREADS, Contender, Race, race
from ._tables import Table, numbered, tables

BOOSTING = "Gradient boosting, 100 trees of depth 6"
DEFAULTS = "Gradient boosting, each library's defaults at depth 6"
BOOSTERS = ("LightGBM", "XGBoost")
FOREST = "Random forest, 100 trees"
PEER = "scikit-learn"
# On a small table, one seed's error differs from another's by as much as the libraries do.
N_SEEDS = 5
SMALL = 25_000


def default_boosters(table: Table) -> dict[str, Any]:
    """A hundred rounds of depth 6. All else is as each library has it."""
    task = "Regressor" if table.is_regression else "Classifier"
    shared = {"n_estimators": 100, "max_depth": 6, "n_jobs": THREADS}
    return {
        OURS: getattr(boosting, f"GradientBoosting{task}")(**shared),
        "LightGBM": getattr(lightgbm, f"LGBM{task}")(verbose=-1, **shared),
        "XGBoost": getattr(xgboost, f"XGB{task}")(enable_categorical=True, **shared),
    }


def matched_boosters(table: Table) -> dict[str, Any]:
    """The peers are given our defaults: the rate, the bins, the penalty and the size of a leaf."""
    models = default_boosters(table)
    shared = {
        "learning_rate": 0.1,
        "reg_lambda": 0 if table.is_regression else 1,
        "min_child_weight": 1e-3,
        "max_bin": 255,
    }
    models["LightGBM"].set_params(num_leaves=64, min_child_samples=1, **shared)
    models["XGBoost"].set_params(**shared)
    return models


def _loss(table: Table, model: Any) -> float:
    if table.is_regression:
        return metrics.root_mean_squared_error(table.y_test, model.predict(table.X_test))
    return metrics.log_loss(table.y_test, model.predict_proba(table.X_test))


def _loss_name(table: Table) -> str:
    return "test RMSE" if table.is_regression else "test log loss"


def _percent_above_the_better(result: Race) -> float:
    return 100 * (result.quality[OURS] / min(result.quality[peer] for peer in BOOSTERS) - 1)


def boosting_race(table: Table) -> Race:
    contenders = [
        Contender(name, lambda m=model: m.fit(table.X, table.y), lambda m: _loss(table, m))
        for name, model in matched_boosters(table).items()
    ]
    repeats = 5 if len(table.X) < 100_000 and table.name != "letter" else 3
    task = f"{BOOSTING}, {table}"
    result = race(task, contenders, quality_name=_loss_name(table), repeats=repeats)
    result.at_least("speed over the faster peer", result.speedup(*BOOSTERS), 1)
    result.at_most("% above the better peer's loss", _percent_above_the_better(result), 1)
    return result


def defaults_race(table: Table) -> Race:
    """Only the losses are compared, since the defaults grow trees of different sizes."""
    result = Race(f"{DEFAULTS}, {table.name}", _loss_name(table))
    for name, model in default_boosters(table).items():
        result.quality[name] = _loss(table, model.fit(table.X, table.y))
    return result


def forest_race(table: Table) -> Race:
    task = "Regressor" if table.is_regression else "Classifier"
    max_features = 1 / 3 if table.is_regression else "sqrt"
    is_small = len(table.X) < SMALL

    def contender(name: str, library: Any, X: pd.DataFrame, X_test: pd.DataFrame) -> Contender:
        forest = getattr(library, f"RandomForest{task}")(
            n_estimators=100, max_features=max_features, random_state=0, n_jobs=THREADS
        )

        def error(model: Any) -> float:
            if table.is_regression:
                return metrics.root_mean_squared_error(table.y_test, model.predict(X_test))
            return 100 * (model.predict(X_test) != table.y_test).mean()

        def mean_error(model: Any) -> float:
            seeds = range(1, N_SEEDS if is_small else 1)
            others = (clone(model).set_params(random_state=s).fit(X, table.y) for s in seeds)
            return fmean([error(model), *map(error, others)])

        is_slow = name == PEER and not is_small
        return Contender(name, lambda: forest.fit(X, table.y), mean_error, is_slow)

    contenders = [
        contender(OURS, bagging, table.X, table.X_test),
        contender(PEER, ensemble, numbered(table.X), numbered(table.X_test)),
    ]
    quality_name = "test RMSE" if table.is_regression else "test error, %"
    result = race(f"{FOREST}, {table}", contenders, quality_name=quality_name, repeats=3)
    result.at_least("speed over scikit-learn", result.speedup(PEER), 2)
    ours = result.quality[OURS]
    theirs = result.quality[PEER]
    if table.is_regression:
        result.at_most("% above scikit-learn's RMSE", 100 * (ours / theirs - 1), 2)
    else:
        result.at_most("points above scikit-learn's error", ours - theirs, 0.5)
    return result


def run() -> Iterator[Race]:
    for title, race_on, peers, target in [
        (BOOSTING, boosting_race, BOOSTERS, 1.4),
        (FOREST, forest_race, (PEER,), 5),
    ]:
        speedups = []
        for table in tables():
            result = race_on(table)
            speedups.append(result.speedup(*peers))
            yield result
            if title == BOOSTING:
                yield defaults_race(table)
        overall = Race(f"{title}, over the tables above")
        overall.at_least("geometric mean of those speeds", geometric_mean(speedups), target)
        yield overall
