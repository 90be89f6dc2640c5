"""The members of the random lasso: a lasso on some columns of a bootstrap sample."""

from typing import NamedTuple

import numpy as np

from .._lasso.path import coefficients_at
from .._lasso.subsample import Subsample

_N_PENALTIES = 25


class Step(NamedTuple):
    """How one step's members draw and penalise their columns."""

    q: int
    importance: np.ndarray
    adaptive: bool
    alpha: float | None


def draw_bootstrap(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    """n rows drawn with replacement, in order, and the rows left out."""
    counts = np.bincount(rng.integers(n, size=n), minlength=n)
    return np.repeat(np.arange(n), counts), (counts == 0).nonzero()[0]


def lasso_on_bootstrap(seed: int, X: np.ndarray, y: np.ndarray, step: Step) -> np.ndarray:
    """The p slopes, followed by the intercept, for standardised ``X`` and ``y``.

    Drawing only some columns lets correlated ones meet the lasso apart, and so take opposite signs
    (:prf:ref:`prop-stab-signs`).
    """
    n, p = X.shape
    rng = np.random.default_rng(seed)
    rows, left_out = draw_bootstrap(rng, n)
    columns = _draw_columns(rng, step)
    fitted = np.zeros(p + 1)
    fitted[p] = y[rows].sum() / n
    if not len(columns):
        return fitted

    block = X.take(columns, axis=1)
    weights = step.importance[columns] / step.importance.max() if step.adaptive else 1.0
    sample = Subsample(block, rows, weights)
    # The sample's columns have length 1, not variance 1, which makes the penalty sqrt(n) alpha.
    slopes = coefficients_at(sample, y[rows], np.sqrt(n) * _alphas(block, y, weights, step))
    errors = slopes @ (block[left_out] - sample.mean).T - (y[left_out] - fitted[p])
    fitted[columns] = best = slopes[np.einsum("li,li->l", errors, errors).argmin()]
    fitted[p] -= sample.mean @ best
    return fitted


def out_of_bag_errors(
    fits: np.ndarray, seeds: list[int], X: np.ndarray, y: np.ndarray
) -> np.ndarray:
    """Squared errors of the members that left a row out, averaged; for the rows that some did."""
    sums, counts = np.zeros(len(y)), np.zeros(len(y))
    for fitted, seed in zip(fits, seeds, strict=True):
        left_out = draw_bootstrap(np.random.default_rng(seed), len(y))[1]
        sums[left_out] += (X @ fitted[:-1])[left_out] + fitted[-1]
        counts[left_out] += 1
    covered = counts > 0
    return (sums[covered] / counts[covered] - y[covered]) ** 2


def _draw_columns(rng: np.random.Generator, step: Step) -> np.ndarray:
    """q columns without replacement, each draw in proportion to importance."""
    # Sorting independent exponential variables with these rates gives exactly such a draw.
    waits = rng.standard_exponential(len(step.importance))
    possible = step.importance.nonzero()[0]
    first = (waits[possible] / step.importance[possible]).argsort()[: step.q]
    return np.sort(possible[first])


def _alphas(
    block: np.ndarray, y: np.ndarray, weights: np.ndarray | float, step: Step
) -> np.ndarray:
    """Falling penalties, from about the one at which the first column enters."""
    if step.alpha is not None:
        return np.array([step.alpha])
    n, q = block.shape
    # With many columns the end of the path is slow and only interpolates. Adaptive weights
    # stretch the path, since a weak column is also penalised more.
    decades = (2 if 2 * q > n else 3) * (1.5 if step.adaptive else 1)
    largest = np.abs(y @ block * weights).max() / n
    return 1.5 * largest * 10 ** (np.arange(_N_PENALTIES) * (-decades / (_N_PENALTIES - 1)))
