"""Least squares on the simplex: the point of a convex hull that is nearest the origin.

For weights that add up to 1, ``F @ w - y`` is ``w @ (F.T - y)``. So the best mixture of the columns
of F is the nearest point of the hull of their residuals.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from sklearn.exceptions import ConvergenceWarning

from .messages import warn

# A combination whose length is below this share of its terms' lengths is zero, up to rounding.
_CANCELLED = 1e-12
_LARGEST_GAP = 1e-9
_FIRST_POINTS = 64


class NearestPoint(NamedTuple):
    """With g the nearest point, ``explained_variance`` is ``2 * points @ g - g @ g``.

    ``gap`` is the largest ``(g - point) @ g`` over the largest squared length: 0 at the optimum.
    """

    weights: np.ndarray
    gap: float
    is_origin: bool
    explained_variance: np.ndarray


def nearest_point(points: np.ndarray, identities: np.ndarray) -> NearestPoint:
    """Minimise the Euclidean length of ``weights @ points`` over the simplex.

    The nearest point g is the one with ``point @ g >= g @ g`` for every point. That condition is
    :prf:ref:`thm-mag-nearest` for magging, and :prf:ref:`thm-stack-optimum` for stacking.

    Row b of ``identities`` says which point b is. The solver sees the points in the order of these
    rows, and copies share their weight equally, so the caller's order cannot break a tie.
    """
    unit = np.abs(points).max(initial=0.0) or 1.0
    points = points / unit
    lengths = np.linalg.norm(points, axis=1)
    first, copy_of = distinct_rows(identities)
    weights = (_solve(points[first], lengths[first]) / np.bincount(copy_of))[copy_of]

    nearest = weights @ points
    is_origin = _cancels(nearest, weights, lengths)
    if is_origin:
        nearest = np.zeros_like(nearest)
    along, squared = points @ nearest, nearest @ nearest
    gap = max(0.0, float((squared - along.min()) / lengths.max() ** 2)) if lengths.any() else 0.0
    warn_if_not_optimal(gap)
    with np.errstate(over="ignore"):
        return NearestPoint(weights, gap, is_origin, (2 * along - squared) * unit * unit)


def warn_if_not_optimal(gap: float) -> None:
    """Report a relative gap that rounding cannot account for."""
    if gap > _LARGEST_GAP:
        warn(f"The weights are not optimal: the relative gap is {gap:.2g}.", ConvergenceWarning)


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the distinct rows in sorted order, and which of them each row equals."""
    # The first column nearly always decides, and sorting it alone is far quicker.
    _, first, copy_of = np.unique(rows[:, 0], return_index=True, return_inverse=True)
    if len(first) < len(rows):
        _, first, copy_of = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    return first, copy_of.ravel()


def _solve(points: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Solve for a few points, and add others for as long as any would improve the answer."""
    if not lengths.all():
        return (lengths == 0) / np.sum(lengths == 0)
    weights = np.zeros(len(points))
    used = np.zeros(len(points), dtype=bool)
    wanted = np.argsort(points @ points.mean(axis=0), kind="stable")
    while wanted.size:
        used[wanted[: max(_FIRST_POINTS, used.sum())]] = True
        weights[used] = _solve_at_once(points[used], lengths[used])
        nearest = weights @ points
        if _cancels(nearest, weights, lengths):
            break
        slack = points @ nearest - nearest @ nearest
        wanted = np.flatnonzero((slack < 0) & ~used)
        wanted = wanted[np.argsort(slack[wanted], kind="stable")]
    return weights


def _cancels(nearest: np.ndarray, weights: np.ndarray, lengths: np.ndarray) -> bool:
    return bool(np.linalg.norm(nearest) <= _CANCELLED * (weights @ lengths))


def _solve_at_once(points: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Minimise |u @ points|^2 + s^2 (sum(u) - 1)^2 over u >= 0, and normalise u.

    For u = t w with w in the simplex, the best t leaves a value that rises with |w @ points|, so
    this is exact for any s > 0. Nothing is inverted, and the points may be dependent.
    """
    # The answer is no longer than the shortest point. With s of that size and columns of unit
    # length, it keeps its digits when another group is many orders of magnitude larger.
    s = lengths.min()
    column_lengths = np.hypot(lengths, s)
    system = np.vstack([points.T, np.full(len(points), s)]) / column_lengths
    target = np.zeros(len(system))
    target[-1] = 1.0
    u = nnls(system, target, maxiter=30 * sum(system.shape))[0] / column_lengths
    return u / u.sum()


def combine(nearest: NearestPoint, coefficients: np.ndarray) -> np.ndarray:
    """The weighted mean of the coefficients, with exact zeros where they cancel."""
    effect = nearest.weights @ coefficients
    cancelled = np.abs(effect) <= 8 * np.finfo(float).eps * (nearest.weights @ np.abs(coefficients))
    return np.where(cancelled | nearest.is_origin, 0.0, effect)
