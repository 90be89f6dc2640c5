"""Certificates beside the votes that they are made from, and intervals beside MAPIE's."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from mapie.regression import JackknifeAfterBootstrapRegressor
from sklearn import ensemble
from sklearn.tree import DecisionTreeRegressor

from lecturepkg import bagging
from lecturepkg.datasets import load_adult, load_bikeshare
from lecturepkg.diagnostics import certify, prediction_intervals

from ._harness import OURS, Contender, Race, allocated_megabytes, race

_VOTES = "the votes alone"


def _jittered(X: pd.DataFrame, y: np.ndarray, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """No shipped table is long enough, so rows are redrawn, and their numbers moved a little."""
    rng = np.random.default_rng(0)
    rows = rng.integers(len(y), size=n_rows)
    codes = {name: pd.factorize(X[name])[0] for name in X.select_dtypes(exclude="number")}
    table = X.assign(**codes).to_numpy(float)[rows]
    return table + rng.normal(scale=0.01, size=table.shape), y[rows]


def _votes(forest: Any, X: np.ndarray) -> list[np.ndarray]:
    """The cheapest way to them: ``member_predictions`` also spends time on labels."""
    return [votes.astype(np.uint8) for votes in forest._member_votes(X)]


def _certificates(n_trees: int = 500, n_rows: int = 100_000) -> Iterator[Race]:
    census, income = load_adult()
    X, y = _jittered(census, pd.factorize(income)[0], 2 * n_rows)
    # Small samples keep the fit short, and make the votes cheap, which is the harder case.
    forest = bagging.RandomForestClassifier(
        n_estimators=n_trees, max_samples=0.1, random_state=0, n_jobs=2
    )
    forest.fit(X[:n_rows], y[:n_rows]).set_params(n_jobs=None)
    for name, rows, oob in [
        ("out of bag", slice(n_rows), True),
        ("held out", slice(n_rows, None), False),
    ]:
        contenders = [
            Contender(
                OURS, partial(certify, forest, X[rows], y[rows], oob=oob), lambda r: r.tandem
            ),
            Contender(_VOTES, partial(_votes, forest, X[rows])),
        ]
        task = f"Certify {n_trees} trees on {n_rows:,} redrawn adult rows, {name}, one thread"
        result = race(
            task, contenders, quality_name="tandem certificate", repeats=1, warm_up=False, threads=1
        )
        result.at_most("time over the votes'", 1 / result.speedup(_VOTES), 2)
        yield result


def _intervals(n_members: int = 30, n_rows: int = 10_000) -> Race:
    hours, hires = load_bikeshare()
    X, y = _jittered(hours, hires.to_numpy(float), 2 * n_rows)
    training = X[:n_rows], y[:n_rows]
    new = X[n_rows:]
    tree = DecisionTreeRegressor(min_samples_leaf=5)
    model = ensemble.BaggingRegressor(tree, n_members, random_state=0).fit(*training)
    peer = JackknifeAfterBootstrapRegressor(
        tree, confidence_level=0.9, resampling=n_members, random_state=0
    )
    peer.fit_conformalize(*training)

    def ours(widths: Literal["constant", "adaptive"] = "constant") -> np.ndarray:
        table = prediction_intervals(model, *training, new, widths=widths)
        return table[["lower", "upper"]].to_numpy()

    def theirs() -> np.ndarray:
        return peer.predict_interval(new)[1][:, :, 0]

    def coverage(ends: Any) -> float:
        return np.mean((ends[:, 0] <= y[n_rows:]) & (y[n_rows:] <= ends[:, 1]))

    contenders = [
        Contender(OURS, ours, coverage),
        Contender(f"{OURS}, adaptive", partial(ours, "adaptive"), coverage),
        Contender("MAPIE", theirs, coverage, slow=True),
    ]
    task = (
        f"90% intervals for {n_rows:,} redrawn bikeshare rows from {n_rows:,}, "
        f"{n_members} trees, one thread"
    )
    result = race(task, contenders, quality_name="coverage", repeats=2, warm_up=False, threads=1)
    result.at_least("speed over MAPIE's", result.speedup("MAPIE"), 5)
    result.at_most("MB allocated", allocated_megabytes(ours), 500)
    return result


def run() -> Iterator[Race]:
    yield from _certificates()
    yield _intervals()
