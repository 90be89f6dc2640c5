"""Past each limit of size comes a refusal, within a second and with little memory to spare."""

import importlib
import multiprocessing
import pkgutil
import resource
import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import psutil
from scipy import sparse
from sklearn.dummy import DummyClassifier

import lecturepkg
from lecturepkg import bagging, boosting, datasets, diagnostics, markets, maximin, selection, trees
from lecturepkg._base.limits import Limit

from ._harness import Race

SPARE_BYTES = 2**30
# A call that has not been refused by then is stopped.
PATIENCE = 60
HUGE = 10**9


@cache
def requests() -> dict[str, Callable[[], Any]]:
    """Calls that ask for too much. Their data are made before the memory is capped."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60_000, 5))
    y = X[:, 0]
    ids = np.arange(len(X))
    wide = rng.normal(size=(100, 50_000))
    players = [(f"player{b}", DummyClassifier()) for b in range(5)]

    def fit(model: Any, target: Any = y, **metadata: Any) -> Callable[[], Any]:
        return partial(model.fit, X[: len(target)], target, **metadata)

    def fit_wide(model: Any) -> Callable[[], Any]:
        return partial(model.fit, wide, wide[:, 0])

    calls = {}
    for model in [
        trees.StumpClassifier(),
        trees.TreeClassifier(),
        boosting.AdaBoostClassifier(),
        boosting.GradientBoostingClassifier(),
        bagging.BaggingClassifier(),
        bagging.RandomForestClassifier(),
        markets.MarketClassifier(players),
    ]:
        calls[f"an ID as label, `{type(model).__name__}`"] = fit(model, ids)
    for kind, count in [
        (boosting.AdaBoostClassifier, "n_estimators"),
        (boosting.GradientBoostingRegressor, "n_estimators"),
        (bagging.BaggingRegressor, "n_estimators"),
        (bagging.RandomForestClassifier, "n_estimators"),
        (selection.StabilitySelection, "n_pairs"),
        (selection.RandomLasso, "n_bootstraps"),
        (selection.ParallelGeneticSelector, "n_universes"),
        (selection.ParallelGeneticSelector, "n_generations"),
        (selection.StochasticStepwiseSelector, "n_paths"),
    ]:
        calls[f"{count}=10⁹, `{kind.__name__}`"] = fit(kind(**{count: HUGE}), (y > 0) * 1)
    magging = maximin.MaggingRegressor
    subsamples = partial(magging, grouping="subsamples", group_size=50_000)
    cautious = markets.IsoelasticUtility(2)
    votes = np.ones((6000, 20), int)
    widest = rng.normal(size=(20, 250_000))
    return calls | {
        "6,000 classes in a forest": fit(bagging.RandomForestClassifier(), ids // 10),
        "6,000 classes, boosted": fit(boosting.GradientBoostingClassifier(), ids // 10),
        "a sparse table of 10¹⁰ cells": partial(
            trees.TreeRegressor().fit, sparse.eye_array(60_000, 200_000, format="csr"), y
        ),
        "a short ID as label": fit(bagging.RandomForestClassifier(), ids[:5000]),
        "an ID as groups": fit(magging(), groups=ids),
        "6,000 groups of trees": fit(magging(trees.TreeRegressor()), groups=ids // 10),
        "6,000 groups held out": partial(maximin.compare_by_group, X, y, ids // 10),
        "10⁵ large subsamples": fit(subsamples(n_groups=10**5)),
        "10⁹ subsamples": fit(subsamples(n_groups=HUGE)),
        "a market of 6,000 classes": fit(markets.MarketClassifier(players), ids // 10),
        "50,000 outcomes to solve for": partial(
            markets.equilibrium, np.full((2, 50_000), 1 / 50_000), utility=cautious
        ),
        "a weight of 10⁹ under a tax": partial(
            markets.learn_wealth, [np.eye(2)], [0], update="online", tax=0.1, sample_weight=[HUGE]
        ),
        "50,000 columns, genetic search": fit_wide(selection.ParallelGeneticSelector()),
        "50,000 columns, stochastic search": fit_wide(selection.StochasticStepwiseSelector()),
        "50,000 columns, all subsets": partial(selection.all_subsets, wide, y[:100]),
        "50,000 columns in one subset": partial(
            selection.score_subsets, wide, y[:100], np.ones((1, 50_000), bool)
        ),
        "50,000 columns, q=40,000": fit_wide(selection.StabilitySelection(q=40_000)),
        "10⁹ pairs, r-concave bound": partial(
            selection.false_selection_bound, 100, 5, 0.8, n_pairs=HUGE, assumption="r-concave"
        ),
        "250,000 columns to cluster": partial(
            selection.StabilitySelection(clusters=0.9).fit, widest, widest[:, 0]
        ),
        "600 classes, multinomial lasso": fit(
            selection.StabilitySelection(family="multinomial"), ids // 100
        ),
        "an interval for 60 groups": magging().fit(X, y, groups=ids // 1000).conf_int,
        "6,000 members, out of bag": partial(
            diagnostics.certify_from_votes, votes, ids[:20] % 2, left_out=votes > 0
        ),
        "10⁹ simulated rows": partial(datasets.make_ten_gaussians, HUGE),
    }


def prepare() -> None:
    """Start a worker: compile what a refusal may follow, and then cap its memory."""
    warnings.simplefilter("ignore")
    requests()
    trees.TreeRegressor().fit([[0], [1]], [0, 1])
    cap = psutil.Process().memory_info().vms + SPARE_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))


def attempt(name: str) -> tuple[float, str]:
    """The processor time that a request takes, and the message of any error."""
    start = time.process_time()
    message = ""
    try:
        requests()[name]()
    except (ValueError, TypeError, MemoryError) as error:
        message = str(error)
    return time.process_time() - start, message


def all_limits() -> set[Limit]:
    modules = pkgutil.walk_packages(lecturepkg.__path__, "lecturepkg.")
    values = (v for module in modules for v in vars(importlib.import_module(module.name)).values())
    return {value for value in values if isinstance(value, Limit)}


def attempts() -> Iterator[tuple[str, float, str]]:
    """Each request's name, time and refusal. A worker that does not answer is replaced."""
    waiting = list(requests())
    while waiting:
        with multiprocessing.get_context("spawn").Pool(1, prepare) as pool:
            pool.apply(int)
            while waiting:
                name = waiting.pop(0)
                try:
                    yield name, *pool.apply_async(attempt, [name]).get(PATIENCE)
                except multiprocessing.TimeoutError:
                    yield name, PATIENCE, ""
                    break


def run() -> Iterator[Race]:
    result = Race("Refusals past a limit of size, with 1 GB of memory to spare")
    limits = all_limits()
    reached: set[Limit] = set()
    n_unrefused = 0
    for name, seconds, message in attempts():
        named = {
            each for each in limits if f"{each.what} exceed the limit of {each.most:,}." in message
        }
        reached |= named
        n_unrefused += not named
        result.seconds[name if named else f"{name} (**not refused**)"] = seconds
    result.at_most("seconds for the slowest", max(result.seconds.values()), 1)
    result.at_most("requests not refused", n_unrefused, 0)
    result.at_most(f"limits not tried, of {len(limits)}", len(limits - reached), 0)
    yield result
