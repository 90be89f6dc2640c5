"""Fully grown random forests beside scikit-learn's: fitting, prediction, error and memory."""

from collections.abc import Callable, Iterator
from typing import Any

from sklearn import ensemble

from lecturepkg.bagging import RandomForestClassifier

from ._data import gaussians
from ._harness import OURS, THREADS, Contender, Race, race, time_and_memory

PEER = "scikit-learn"
FORESTS = {OURS: RandomForestClassifier, PEER: ensemble.RandomForestClassifier}
SIZE = "100 full trees, 100,000 × 30"


def _forest(name: str) -> Any:
    return FORESTS[name](n_estimators=100, random_state=0, n_jobs=THREADS)


def _prepare_fit(name: str) -> Callable[[], Any]:
    X, y = gaussians(100_000)
    _forest(name).fit(X[:500], y[:500])
    return lambda: _forest(name).fit(X, y)


def run() -> Iterator[Race]:
    (X, y), (X_test, y_test) = gaussians(100_000), gaussians(100_000, seed=1)
    forests = {name: _forest(name) for name in FORESTS}

    def error(labels: Any) -> float:
        return 100 * (labels != y_test).mean()

    fits = [
        Contender(name, lambda f=f: f.fit(X, y), lambda f: error(f.predict(X_test)), name == PEER)
        for name, f in forests.items()
    ]
    result = race(f"Random forest, {SIZE}", fits, quality_name="test error, %", repeats=3)
    result.at_least("speed over scikit-learn", result.speedup(PEER), 5)
    gap = abs(result.quality[OURS] - result.quality[PEER])
    result.at_most("points from scikit-learn's error", gap, 0.5)
    yield result

    predictions = [
        Contender(name, lambda f=f: f.predict(X_test), error) for name, f in forests.items()
    ]
    task = "Random forest, predicting 100,000 rows"
    result = race(task, predictions, quality_name="test error, %", repeats=3)
    result.at_least("speed over scikit-learn", result.speedup(PEER), 2)
    yield result

    result = Race(f"Random forest in a fresh process, {SIZE}", "peak extra memory, MB")
    for name in FORESTS:
        result.seconds[name], result.quality[name] = time_and_memory(_prepare_fit, name)
    result.at_most("memory over scikit-learn's", result.quality[OURS] / result.quality[PEER], 1)
    yield result
