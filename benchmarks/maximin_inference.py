"""Magging's intervals beside the bootstrap's: coverage and width, as the groups multiply.

Under the maximin criterion, group 0 has the slopes (1, 0), which are the effect. Under regret,
groups 0 and 1 have (1, 0) and (-1, 0), so the effect is (0, 0). All the other groups are alike. At
the boundary they are just about to get weight, and away from it they are far from that.
"""

import time
from collections.abc import Iterator
from itertools import product

import numpy as np

from lecturepkg.maximin import MaggingRegressor, maximin_effect, minimax_regret

from ._harness import OURS, Race

ROWS = 100
BOOTSTRAP = "percentile bootstrap"
SOLVERS = {"maximin": maximin_effect, "regret": minimax_regret}
WITH_WEIGHT = {"maximin": [[1, 0]], "regret": [[1, 0], [-1, 0]]}
OTHERS = {
    ("maximin", "at"): [1, 0.5],
    ("maximin", "away from"): [2, 0.5],
    ("regret", "at"): [0, 1],
    ("regret", "away from"): [0, 0.2],
}
REPEATS = {4: 200, 16: 100, 50: 60}


def _ours(X: np.ndarray, y: np.ndarray, criterion: str, rng: np.random.Generator) -> np.ndarray:
    groups = np.repeat(np.arange(len(X)), ROWS)
    model = MaggingRegressor(criterion=criterion).fit(X.reshape(-1, 2), y.ravel(), groups)
    return model.conf_int()[["lower", "upper"]].to_numpy().T


def _bootstrap(
    X: np.ndarray, y: np.ndarray, criterion: str, rng: np.random.Generator
) -> np.ndarray:
    """200 resamples of each group's rows, all fitted at once."""
    rows = np.arange(len(X))[:, None], rng.integers(ROWS, size=(200, len(X), ROWS))
    inputs = X[rows] - X[rows].mean(axis=2, keepdims=True)
    products = inputs.swapaxes(2, 3) @ inputs
    slopes = np.linalg.solve(products, inputs.swapaxes(2, 3) @ y[rows][..., None])[..., 0]
    covariances = products.mean(axis=1) / ROWS
    effects = [SOLVERS[criterion](*each).effect for each in zip(slopes, covariances, strict=True)]
    return np.quantile(effects, [0.025, 0.975], axis=0)


def _coverage(criterion: str, place: str, n_groups: int) -> Race:
    rng = np.random.default_rng(0)
    repeats = REPEATS[n_groups]
    betas = np.array([*WITH_WEIGHT[criterion], *[OTHERS[criterion, place]] * n_groups])[:n_groups]
    truth = SOLVERS[criterion](betas).effect
    X = rng.normal(size=(repeats, n_groups, ROWS, 2))
    y = np.einsum("rbij,bj->rbi", X, betas) + rng.normal(size=X.shape[:3])

    task = f"95% intervals, {criterion}, {n_groups} groups {place} the boundary"
    result = Race(task, f"coverage of the worse slope in {repeats} samples")
    widths = {}
    for name, interval in [(OURS, _ours), (BOOTSTRAP, _bootstrap)]:
        start = time.process_time()
        ends = [interval(*sample, criterion, rng) for sample in zip(X, y, strict=True)]
        result.seconds[name] = (time.process_time() - start) / repeats
        lower, upper = np.moveaxis(ends, 1, 0)
        result.quality[name] = float(np.mean((lower <= truth) & (truth <= upper), axis=0).min())
        widths[name] = np.mean(upper - lower)
    result.task += f" (mean width {widths[OURS]:.2f}; the bootstrap's {widths[BOOTSTRAP]:.2f})"
    slack = 3 * np.sqrt(0.95 * 0.05 / repeats)
    result.at_least("coverage", result.quality[OURS], round(0.95 - slack, 2))
    return result


def run() -> Iterator[Race]:
    for (criterion, place), n_groups in product(OTHERS, REPEATS):
        yield _coverage(criterion, place, n_groups)
