"""Boosting and forests on real tables, beside peers with matching settings.

LightGBM and XGBoost use their own splits on categories. scikit-learn's forest has none, so it gets
each category's number, which is its fastest way. Fitting is timed, and a third is held out.
"""

from collections.abc import Iterator
from statistics import fmean, geometric_mean
from typing import Any, NamedTuple

import lightgbm
import pandas as pd
import xgboost
from sklearn import ensemble, metrics
from sklearn.base import clone
from sklearn.model_selection import train_test_split

from lecturepkg import bagging, boosting, datasets

from ._harness import OURS, THREADS, Contender, Race, race

BOOSTING = "Gradient boosting, 100 trees of depth 6"
BOOSTERS = ("LightGBM", "XGBoost")
LEAF_STEPS = f"{OURS}, leaf steps"
FOREST = "Random forest, 100 trees"
PEER = "scikit-learn"
N_SEEDS = 10


class Table(NamedTuple):
    name: str
    is_regression: bool
    X: pd.DataFrame
    X_test: pd.DataFrame
    y: Any
    y_test: Any

    def __str__(self) -> str:
        return "{}, {:,} × {}".format(self.name, *self.X.shape)


def _table(name: str, X: pd.DataFrame, y: pd.Series, *, is_regression: bool = False) -> Table:
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude=["number", "bool"]), "category"))
    target = y.to_numpy(dtype=float) if is_regression else y.factorize()[0]
    return Table(name, is_regression, *train_test_split(X, target, test_size=1 / 3, random_state=0))


def tables() -> Iterator[Table]:
    X, y = datasets.load_adult()
    yield _table("adult", X, y)
    yield _table("adult as dummies", pd.get_dummies(X).astype(float), y)
    yield _table("letter", *datasets.load_letter())
    yield _table("spam", *datasets.load_spam())
    yield _table("bikeshare", *datasets.load_bikeshare(), is_regression=True)


def boosting_race(table: Table) -> Race:
    """255 bins, no penalty, and no limit on a leaf but 0.001 on its sum of second derivatives."""
    task = "Regressor" if table.is_regression else "Classifier"
    ours = getattr(boosting, f"GradientBoosting{task}")
    shared = {"n_estimators": 100, "max_depth": 6, "learning_rate": 0.1, "n_jobs": THREADS}
    models = {
        OURS: ours(l2_regularization=0, **shared),
        "LightGBM": getattr(lightgbm, f"LGBM{task}")(
            num_leaves=64, min_child_samples=1, verbose=-1, **shared
        ),
        "XGBoost": getattr(xgboost, f"XGB{task}")(
            reg_lambda=0, min_child_weight=1e-3, max_bin=255, enable_categorical=True, **shared
        ),
    }
    many_classes = not table.is_regression and table.y.max() > 1
    if many_classes:
        models[LEAF_STEPS] = ours(step="leaf", **shared)

    def loss(model: Any) -> float:
        if table.is_regression:
            return metrics.root_mean_squared_error(table.y_test, model.predict(table.X_test))
        return metrics.log_loss(table.y_test, model.predict_proba(table.X_test))

    contenders = [
        Contender(name, lambda model=model: model.fit(table.X, table.y), loss)
        for name, model in models.items()
    ]
    quality_name = "test RMSE" if table.is_regression else "test log loss"
    repeats = 3 if many_classes else 5
    result = race(f"{BOOSTING}, {table}", contenders, quality_name=quality_name, repeats=repeats)
    result.at_least("speed over the faster peer", result.speedup(*BOOSTERS), 0.75)
    least = min(result.quality[peer] for peer in BOOSTERS)
    result.at_most("% above the better peer's loss", 100 * (result.quality[OURS] / least - 1), 2)
    if many_classes:
        result.at_most("leaf steps' time over Newton's", result.speedup(LEAF_STEPS), 1.5)
    return result


def forest_race(table: Table) -> Race:
    task = "Regressor" if table.is_regression else "Classifier"
    max_features = 1 / 3 if table.is_regression else "sqrt"

    def contender(name: str, library: Any, X: pd.DataFrame, X_test: pd.DataFrame) -> Contender:
        forest = getattr(library, f"RandomForest{task}")(
            n_estimators=100, max_features=max_features, random_state=0, n_jobs=THREADS
        )

        def error(model: Any) -> float:
            if table.is_regression:
                return metrics.root_mean_squared_error(table.y_test, model.predict(X_test))
            return 100 * (model.predict(X_test) != table.y_test).mean()

        def mean_error(model: Any) -> float:
            # One seed's error differs from another's by as much as the libraries do.
            copies = (clone(model).set_params(random_state=seed) for seed in range(N_SEEDS))
            return fmean(error(copy.fit(X, table.y)) for copy in copies)

        return Contender(name, lambda: forest.fit(X, table.y), mean_error)

    contenders = [
        contender(OURS, bagging, table.X, table.X_test),
        contender(PEER, ensemble, _numbered(table.X), _numbered(table.X_test)),
    ]
    quality_name = "mean test RMSE" if table.is_regression else "mean test error, %"
    result = race(f"{FOREST}, {table}", contenders, quality_name=quality_name)
    result.at_least("speed over scikit-learn", result.speedup(PEER), 2)
    ours = result.quality[OURS]
    theirs = result.quality[PEER]
    if table.is_regression:
        result.at_most("% above scikit-learn's RMSE", 100 * (ours / theirs - 1), 2)
    else:
        result.at_most("points above scikit-learn's error", ours - theirs, 0.5)
    return result


def _numbered(X: pd.DataFrame) -> pd.DataFrame:
    return X.assign(**{name: X[name].cat.codes for name in X.select_dtypes("category")})


def run() -> Iterator[Race]:
    for title, race_on, peers, target in [
        (BOOSTING, boosting_race, BOOSTERS, 1),
        (FOREST, forest_race, (PEER,), 4),
    ]:
        speedups = []
        for table in tables():
            result = race_on(table)
            speedups.append(result.speedup(*peers))
            yield result
        overall = Race(f"{title}, over the five tables above")
        overall.at_least("geometric mean of those speeds", geometric_mean(speedups), target)
        yield overall
