"""Every estimator and diagnostic as a task on a given number of rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from lecturepkg import bagging, boosting, diagnostics, markets, maximin, selection, stacking, trees
from lecturepkg.datasets import make_sparse_linear

from ._data import gaussians
from ._harness import THREADS

Data = Callable[[int], tuple[np.ndarray, np.ndarray]]


def squares(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    X, _ = gaussians(n_rows)
    return X, (X[:, :10] ** 2).sum(axis=1)


def linear(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    X, y = make_sparse_linear(n_rows, n_features=30, random_state=0)
    return np.ascontiguousarray(X), y.to_numpy()


@dataclass(frozen=True)
class Subject:
    """``task(X, y)`` is the work, on ``data`` of 30 columns whose usual size is ``n_rows``."""

    task: Callable[[np.ndarray, np.ndarray], Any]
    data: Data
    n_rows: int = 100_000
    setting: str = ""


def _fit(estimator: Any, data: Data, n_rows: int = 100_000, /, **shown: Any) -> tuple[str, Subject]:
    shared = {"n_jobs": THREADS, "random_state": 0}
    estimator.set_params(
        **shown, **{k: v for k, v in shared.items() if k in estimator.get_params()}
    )

    def fit_and_use(X: np.ndarray, y: np.ndarray) -> Any:
        estimator.fit(X, y)
        return estimator.predict(X) if hasattr(estimator, "predict") else estimator.transform(X)

    setting = ", ".join(f"{key}={value}" for key, value in shown.items())
    return type(estimator).__name__, Subject(fit_and_use, data, n_rows, setting)


def estimators() -> dict[str, Subject]:
    """Each fits and then predicts or transforms. Time is linear in the members: most have few."""
    players = [("bayes", GaussianNB()), ("logistic", LogisticRegression())]
    return dict(
        [
            _fit(trees.StumpClassifier(), gaussians),
            _fit(trees.TreeClassifier(), gaussians),
            _fit(trees.TreeRegressor(), squares),
            _fit(boosting.AdaBoostClassifier(), gaussians),
            _fit(boosting.GradientBoostingClassifier(), gaussians, n_estimators=30),
            _fit(boosting.GradientBoostingRegressor(), squares, n_estimators=30),
            _fit(bagging.BaggingClassifier(), gaussians, n_estimators=2),
            _fit(bagging.BaggingRegressor(), squares, n_estimators=2),
            _fit(bagging.RandomForestClassifier(), gaussians),
            _fit(bagging.RandomForestRegressor(), squares, n_estimators=2),
            _fit(selection.StabilitySelection(), linear, 10_000),
            _fit(selection.RandomLasso(), linear, 500, n_bootstraps=50),
            _fit(selection.ParallelGeneticSelector(), linear, 10_000),
            _fit(selection.StochasticStepwiseSelector(), linear, 10_000, n_paths=50),
            _fit(markets.MarketClassifier(players), linear_classes, 10_000),
            _fit(maximin.MaggingRegressor(), linear, grouping="blocks"),
            _fit(stacking.SimplexRegressor(), linear),
        ]
    )


def linear_classes(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    X, y = linear(n_rows)
    return X, (y > 0).astype(int)


def forecasts(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    X, y = gaussians(n_rows)
    return expit(X), y


def functions() -> dict[str, Subject]:
    train = gaussians(5000, seed=1)
    stumps = boosting.AdaBoostClassifier(n_estimators=200).fit(*train)
    deep = boosting.GradientBoostingClassifier(n_estimators=30).fit(*train)
    forest = bagging.RandomForestClassifier(n_estimators=20, random_state=0).fit(*train)
    return {
        "margins": Subject(partial(diagnostics.margins, forest), gaussians, setting="20 trees"),
        "breiman_bound": Subject(
            partial(diagnostics.breiman_bound, forest), gaussians, setting="20 trees"
        ),
        "decompose_margins": Subject(
            partial(diagnostics.decompose_margins, stumps), gaussians, setting="200 stumps"
        ),
        "margin_shares": Subject(
            partial(diagnostics.margin_shares, deep), gaussians, 10_000, "30 trees"
        ),
        "margin_effects": Subject(
            partial(diagnostics.margin_effects, stumps), gaussians, 10_000, "200 stumps"
        ),
        "certify": Subject(partial(diagnostics.certify, forest), gaussians, setting="20 trees"),
        "error_by_size": Subject(
            partial(diagnostics.error_by_size, forest), gaussians, setting="20 trees"
        ),
        "run_market": Subject(markets.run_market, forecasts, setting="30 players"),
        "combine_forecasts": Subject(
            stacking.combine_forecasts, forecasts, setting="30 forecasters"
        ),
        "stepwise": Subject(selection.stepwise, linear),
        "all_subsets": Subject(
            lambda X, y: selection.all_subsets(X[:, :14], y), linear, setting="14 columns"
        ),
        "compare_by_group": Subject(
            lambda X, y: maximin.compare_by_group(X, y, np.arange(len(y)) % 5),
            linear,
            setting="5 groups",
        ),
    }
