"""The exact lasso path on a subsample, by least angle regression with exits.

The objective is |y - Zb|^2 / 2 + penalty * |b|_1, with Z the subsample's scaled columns.
"""

import numpy as np

from .kernels import ACTIVE, ENTERED, KNOTS, PathState, follow
from .subsample import Subsample

# Below this fraction of its first value the penalty is 0, and a correlation is rounding error.
_END_OF_PATH = 1e-7
# Multiplications per compiled call, few enough for Ctrl-C to act promptly.
_WORK_PER_CALL = 100_000_000
_FEWEST_CANDIDATES = 256


def entry_ranks(
    sample: Subsample, y: np.ndarray, q: int, clusters: np.ndarray | None = None
) -> np.ndarray:
    """1 for the first variable to enter, and so on until ``q`` clusters have; 0 for the others."""
    return _trace(sample, y, q, np.empty(0), clusters).rank


def coefficients_at(sample: Subsample, y: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """The slopes on the unscaled columns at falling penalties, shape (len(penalties), p)."""
    path = _trace(sample, y, sample.shape[1] + 1, penalties)
    # The path may end above the last penalties, with nothing left to explain.
    k, rest = path.counts[ACTIVE], np.flatnonzero(penalties <= path.penalty[0])
    path.recorded[rest[:, None], path.active[:k]] = path.coefficients[:k]
    return path.recorded * sample.factor


def count_entered(ranks: np.ndarray, clusters: np.ndarray | None) -> int:
    """How many clusters have a column on the path. With ``None``, each column is a cluster."""
    return int(ranks.max()) if clusters is None else len(set(clusters[ranks > 0].tolist()))


def cycling_error() -> ValueError:
    """The error for a path that keeps adding and removing tied variables."""
    return ValueError(
        "A lasso path cannot be finished, because tied columns keep entering and leaving. Remove "
        "columns that are combinations of others."
    )


def _trace(
    sample: Subsample, y: np.ndarray, q: int, grid: np.ndarray, clusters: np.ndarray | None = None
) -> PathState:
    n, p = sample.shape
    most_entries = q if clusters is None else np.sort(np.bincount(clusters + 1))[-q:].sum()
    path = _start(y, p, min(most_entries, n - 1, p), grid)
    correlations = sample.correlate(path.residual)[0]
    path.penalty[0] = first = np.abs(correlations).max()
    end = max(_END_OF_PATH * first, grid[-1] if len(grid) else 0.0)
    if first <= max(end, 1e-12 * np.abs(path.residual).max()):
        return path

    width = max(_FEWEST_CANDIDATES, p // 12, 4 * min(q, len(path.active)))
    while path.counts[KNOTS] < 50 * min(most_entries, n) + 1000:
        candidates, outside = _screen(correlations, width)
        knots, most_knots = path.counts[KNOTS], 1 + _WORK_PER_CALL // (n * len(candidates))
        block = sample.take(candidates)
        # A variable brings at most one new cluster, so this goal cannot overshoot q clusters.
        goal = int(path.counts[ENTERED]) + q - count_entered(path.rank, clusters)
        if follow(
            path, block, candidates, correlations[candidates], outside, goal, end, most_knots
        ):
            ended = path.counts[ENTERED] < goal
            if ended or count_entered(path.rank, clusters) == q:
                return path
        if path.counts[KNOTS] == knots:
            width += width // 2
        correlations = sample.correlate(path.residual)[0]
    raise cycling_error()


def _screen(correlations: np.ndarray, width: int) -> tuple[np.ndarray, float]:
    """The columns nearest to entering, and the largest correlation among the rest (or -1)."""
    p = len(correlations)
    if p < 2 * width:
        return np.arange(p), -1.0
    sizes = np.abs(correlations)
    outside = float(np.partition(sizes, p - width)[p - width])
    return np.flatnonzero(sizes >= outside), outside


def _start(y: np.ndarray, p: int, capacity: int, grid: np.ndarray) -> PathState:
    # Measured from its first value, a constant target has a residual of exactly 0.
    residual = y - y[0]
    residual -= residual.sum() / len(y)
    return PathState(
        penalty=np.zeros(1),
        counts=np.zeros(4, np.int64),
        residual=residual,
        status=np.zeros(p, np.int8),
        rank=np.zeros(p, np.int32),
        active=np.empty(capacity, np.int64),
        coefficients=np.empty(capacity),
        signs=np.empty(capacity),
        columns=np.empty((capacity, len(y))),
        cholesky=np.empty((capacity, capacity)),
        grid=grid,
        recorded=np.zeros((len(grid), p)),
    )
