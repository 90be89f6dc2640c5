"""The first fit in a new process: with nothing compiled, and then with the cache that it left."""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from unittest import mock

from sklearn.tree import DecisionTreeRegressor

from lecturepkg.diagnostics import explain
from lecturepkg.markets import IsoelasticUtility, LinearUtility, equilibrium

from ._harness import Race
from ._subjects import estimators, squares

# One for each family of compiled code.
COMPILED = [
    "AdaBoostClassifier",
    "RandomForestClassifier",
    "GradientBoostingClassifier",
    "StabilitySelection",
    "StochasticStepwiseSelector",
    "equilibrium",
    "explain",
]


def _first_fit(name: str) -> float:
    if name == "equilibrium":
        mixed = [LinearUtility(), IsoelasticUtility(3)]
        task = partial(equilibrium, [[0.9, 0.1], [0.4, 0.6]], utility=mixed)
    elif name == "explain":
        X, y = squares(500)
        task = partial(explain, DecisionTreeRegressor(max_depth=4).fit(X, y), X)
    else:
        subject = estimators()[name]
        task = partial(subject.task, *subject.data(500))
    start = time.perf_counter()
    task()
    return time.perf_counter() - start


def _in_a_new_process(name: str, cache: str) -> float:
    with (
        mock.patch.dict(os.environ, NUMBA_CACHE_DIR=cache),
        ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(_first_fit, name).result()


def run() -> Iterator[Race]:
    for name in COMPILED:
        result = Race(f"First use of `{name}` in a process, on small data")
        with tempfile.TemporaryDirectory() as cache:
            for stage, limit in [("compiling", 15), ("from the cache", 2)]:
                result.seconds[stage] = _in_a_new_process(name, cache)
                result.at_most(f"seconds {stage}", result.seconds[stage], limit)
        yield result
