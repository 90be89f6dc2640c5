"""Time and memory with ten times the classes, groups or columns, wherever the job is linear.

Left out, since the job is not: markets without a closed form (cubic in outcomes), the random
subset searches and ``all_subsets`` in columns, and ``compare_by_group`` if the rows grow too.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import polars as pl
from lightgbm import LGBMClassifier
from sklearn.base import clone, is_classifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from threadpoolctl import threadpool_limits

from lecturepkg import bagging, boosting, diagnostics, markets, maximin, selection, trees

from ._harness import Race, allocated_megabytes

# Given a size, it prepares the data, which is not measured, and returns the work.
Job: TypeAlias = Callable[[int], Callable[[], Any]]

MOST_GROWTH = 15
STUMPS = boosting.AdaBoostClassifier(n_estimators=10)
FOREST = bagging.RandomForestClassifier(n_estimators=10, random_state=0)
BOOSTED = boosting.GradientBoostingClassifier(n_estimators=2)
MARKET = markets.MarketClassifier([("a", GaussianNB()), ("b", GaussianNB(var_smoothing=1))], cv=2)
CLASSIFIERS = [
    trees.StumpClassifier(),
    trees.TreeClassifier(),
    STUMPS,
    BOOSTED,
    bagging.BaggingClassifier(n_estimators=3, random_state=0),
    FOREST,
    clone(MARKET).set_params(max_iter=5, tol=0),
]


@cache
def with_classes(n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    X = np.random.default_rng(0).normal(size=(5000, 10))
    return X, X[:, :2].sum(axis=1).argsort().argsort() * n_classes // len(X)


@cache
def with_columns(n_columns: int) -> tuple[pd.DataFrame, np.ndarray]:
    X = np.random.default_rng(0).normal(size=(100, n_columns))
    return pd.DataFrame(X).add_prefix("gene"), 2 * X[:, 0] + X[:, 1]


def with_groups(n_groups: int, n_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 5))
    return X, X[:, 0] + rng.normal(size=n_rows), np.arange(n_rows) % n_groups


def labelled(n_columns: int) -> tuple[pd.DataFrame, np.ndarray]:
    X, y = with_columns(n_columns)
    return X, (y > 0).astype(int)


def in_polars(n_columns: int) -> tuple[pl.DataFrame, np.ndarray]:
    X, y = labelled(n_columns)
    return pl.from_numpy(X.to_numpy(), list(X.columns)), y


def fitting(model: Any, data: Callable[[int], tuple[Any, ...]]) -> Job:
    def fit_and_use(X: Any, y: Any, groups: Any = None) -> Any:
        fitted = clone(model).fit(X, y, **({} if groups is None else {"groups": groups}))
        return fitted.predict(X) if hasattr(fitted, "predict") else fitted.transform(X)

    return calling(fit_and_use, data)


def calling(function: Callable[..., Any], data: Callable[[int], tuple[Any, ...]]) -> Job:
    return lambda size: partial(function, *data(size))


def reading(function: Callable[..., Any], model: Any, data: Callable[[int], Any]) -> Job:
    def job(size: int) -> Callable[[], Any]:
        X, y = data(size)
        # The rows are shifted, since a bound refuses those that the model was fitted on.
        return partial(function, clone(model).fit(X, y), X + 0.01, y)

    return job


def by_feature_groups(function: Callable[..., Any]) -> Job:
    def job(n_groups: int) -> Callable[[], Any]:
        X, y = labelled(10 * n_groups)
        groups = {f"pathway{k}": list(X.columns[10 * k : 10 * k + 10]) for k in range(n_groups)}
        return partial(function, clone(STUMPS).fit(X, y), X, y, feature_groups=groups)

    return job


def beliefs(n_players: int, n_outcomes: int) -> np.ndarray:
    return np.random.default_rng(0).dirichlet(np.ones(n_outcomes), (500, n_players))


def slopes(n_groups: int, n_columns: int) -> tuple[np.ndarray]:
    return (1 + np.random.default_rng(0).normal(size=(n_groups, n_columns)),)


def in_classes() -> Iterator[tuple[str, int, Job]]:
    for model in CLASSIFIERS:
        yield f"`{type(model).__name__}`", 30, fitting(model, with_classes)
    selector = selection.StabilitySelection(SelectKBest(k=2), n_pairs=3)
    yield "`StabilitySelection`", 30, fitting(selector, with_classes)
    for function in (diagnostics.margins, diagnostics.breiman_bound):
        yield f"`{function.__name__}`", 30, reading(function, FOREST, with_classes)
    yield "`equilibrium`", 100, calling(markets.equilibrium, lambda K: (beliefs(5, K),))
    learn = partial(markets.learn_wealth, max_iter=3, tol=0)
    yield "`learn_wealth`", 100, calling(learn, lambda K: (beliefs(5, K), np.arange(500) % K))


def in_groups() -> Iterator[tuple[str, int, Job]]:
    def twenty_rows_each(n_groups: int) -> tuple[np.ndarray, ...]:
        return with_groups(n_groups, 20 * n_groups)

    def same_rows(n_groups: int) -> tuple[np.ndarray, ...]:
        return with_groups(n_groups, 10_000)

    def patients(n_groups: int) -> tuple[np.ndarray, ...]:
        X, y, groups = twenty_rows_each(n_groups)
        return X, y > 0, groups

    magging = maximin.MaggingRegressor
    yield "`MaggingRegressor`", 300, fitting(magging(), twenty_rows_each)
    yield "`MaggingRegressor` of ridges", 50, fitting(magging(Ridge()), twenty_rows_each)
    yield "`MaggingRegressor` of trees", 20, fitting(magging(trees.TreeRegressor()), same_rows)
    yield "`compare_by_group`", 10, calling(maximin.compare_by_group, same_rows)
    yield "`maximin_effect`", 5000, calling(maximin.maximin_effect, lambda B: slopes(B, 20))
    yield "`MarketClassifier`", 100, fitting(CLASSIFIERS[-1], patients)
    for function in (diagnostics.decompose_margins, diagnostics.margin_shares):
        yield f"`{function.__name__}`", 100, by_feature_groups(function)


def in_columns() -> Iterator[tuple[str, int, Job]]:
    regressors = [
        trees.TreeRegressor(),
        boosting.GradientBoostingRegressor(n_estimators=2),
        bagging.BaggingRegressor(n_estimators=2, random_state=0),
        bagging.RandomForestRegressor(n_estimators=2, random_state=0),
        selection.StabilitySelection(q=10, n_pairs=10, random_state=0),
        selection.RandomLasso(q1=100, q2=100, n_bootstraps=20, random_state=0),
        maximin.MaggingRegressor(grouping="blocks", n_groups=4),
    ]
    for model in CLASSIFIERS + regressors:
        data = labelled if is_classifier(model) else with_columns
        yield f"`{type(model).__name__}`", 1000, fitting(model, data)
    yield "`AdaBoostClassifier` on Polars", 200, fitting(STUMPS, in_polars)
    yield "`stepwise`", 2000, calling(selection.stepwise, with_columns)

    def two_subsets(p: int) -> tuple[Any, ...]:
        return *with_columns(p), np.eye(2, p, dtype=bool)

    def four_groups(p: int) -> tuple[Any, ...]:
        return *with_columns(p), np.arange(100) % 4

    yield "`score_subsets`", 2000, calling(selection.score_subsets, two_subsets)
    yield "`compare_by_group`", 1000, calling(maximin.compare_by_group, four_groups)
    yield "`maximin_effect`", 2000, calling(maximin.maximin_effect, lambda p: slopes(20, p))
    lightgbm = LGBMClassifier(n_estimators=2, verbose=-1, n_jobs=1)
    for name, function, model in [
        ("`margins` of LightGBM", diagnostics.margins, lightgbm),
        ("`breiman_bound`", diagnostics.breiman_bound, FOREST),
        ("`decompose_margins`", diagnostics.decompose_margins, STUMPS),
        ("`margin_shares`", diagnostics.margin_shares, BOOSTED),
    ]:
        yield name, 1000, reading(function, model, labelled)


def processor_seconds(task: Callable[[], Any]) -> float:
    """The least of two runs, or of as many as fill a quarter of a second."""
    laps: list[float] = []
    while len(laps) < 2 or sum(laps) < 0.25:
        start = time.process_time()
        task()
        laps.append(time.process_time() - start)
    return min(laps)


def measure(name: str, things: str, size: int, job: Job) -> Race:
    result = Race(f"Growth of {name} in {things}, one thread", "peak MB allocated")
    labels = []
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for count in (size, 10 * size):
            task = job(count)
            # The first run compiles and fills caches.
            task()
            labels.append(label := f"{count:,} {things}")
            result.quality[label] = allocated_megabytes(task)
            result.seconds[label] = processor_seconds(task)
    for what, costs in [("time", result.seconds), ("memory", result.quality)]:
        result.at_most(
            f"{what} for 10 × the {things}", costs[labels[1]] / costs[labels[0]], MOST_GROWTH
        )
    return result


def run() -> Iterator[Race]:
    for things, jobs in [("classes", in_classes), ("groups", in_groups), ("columns", in_columns)]:
        for name, size, job in jobs():
            yield measure(name, things, size, job)
