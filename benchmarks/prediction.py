"""Predicting a batch and a single row of real tables, beside peers with matching settings.

Each library is given a pandas table, and the time includes reading it. scikit-learn's forest has
no categories, so its table holds their numbers already. Classifiers give probabilities.
"""

from collections.abc import Iterator
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, metrics

from lecturepkg import bagging

from ._harness import OURS, THREADS, Contender, Race, race
from ._tables import Table, numbered, tables
from .real_data import matched_boosters

BOOSTING = "Boosted prediction, 100 rounds of depth 6"
FOREST = "Forest prediction, 100 trees"
# The tasks for single rows predict this many, one at a time.
N_SINGLE_ROWS = 20
# How many times the fastest peer's speed, for a batch and for one row.
TARGETS = {BOOSTING: (2, 1.5), FOREST: (2, 6)}

Fitted = dict[str, tuple[Any, pd.DataFrame]]


def boosters(table: Table) -> Fitted:
    """Each library's fitted model, and the test rows as it takes them."""
    models = matched_boosters(table)
    return {name: (model.fit(table.X, table.y), table.X_test) for name, model in models.items()}


def forests(table: Table) -> Fitted:
    name = "RandomForestRegressor" if table.is_regression else "RandomForestClassifier"
    max_features = 1 / 3 if table.is_regression else "sqrt"
    shared = {"max_features": max_features, "random_state": 0, "n_jobs": THREADS}
    ours = getattr(bagging, name)(**shared).fit(table.X, table.y)
    theirs = getattr(ensemble, name)(**shared).fit(numbered(table.X), table.y)
    return {OURS: (ours, table.X_test), "scikit-learn": (theirs, numbered(table.X_test))}


def races(title: str, table: Table, fitted: Fitted) -> tuple[Race, Race]:
    def loss(answers: np.ndarray) -> float:
        if table.is_regression:
            return metrics.root_mean_squared_error(table.y_test, answers)
        return 100 * (answers.argmax(axis=1) != table.y_test).mean()

    batches, singles = [], []
    for name, (model, X) in fitted.items():
        predict = model.predict if table.is_regression else model.predict_proba
        rows = [X.iloc[[i]] for i in range(N_SINGLE_ROWS)]
        together = predict(X)[:N_SINGLE_ROWS]
        batches.append(Contender(name, lambda f=predict, X=X: f(X), loss))
        singles.append(
            Contender(
                name,
                lambda f=predict, rows=rows: np.concatenate([f(row) for row in rows]),
                lambda alone, together=together: np.abs(alone - together).max(),
            )
        )
    quality = "test RMSE" if table.is_regression else "test error, %"
    return (
        race(f"{title}, {len(table.X_test):,} rows of {table.name}", batches, quality_name=quality),
        race(
            f"{title}, {N_SINGLE_ROWS} single rows of {table.name}",
            singles,
            quality_name="largest difference from the batch",
        ),
    )


def run() -> Iterator[Race]:
    for title, fit in [(BOOSTING, boosters), (FOREST, forests)]:
        speedups: tuple[list[float], list[float]] = [], []
        for table in tables():
            fitted = fit(table)
            for result, found in zip(races(title, table, fitted), speedups, strict=True):
                found.append(result.speedup(*(name for name in fitted if name != OURS)))
                result.at_least("speed over the fastest peer", found[-1], 1)
                yield result
        overall = Race(f"{title}, over the tables above")
        for what, found, target in zip(
            ["a batch", "one row"], speedups, TARGETS[title], strict=True
        ):
            overall.at_least(
                f"geometric mean of the speeds for {what}", geometric_mean(found), target
            )
        yield overall
