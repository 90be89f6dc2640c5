"""Minimising along a line: numerically from the slope, or exactly by a weighted quantile."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

from .._runtime.compiling import compiled, read_only

# A slope that has fallen to this share of its first value counts as flat. The search therefore
# ends even where the loss falls for ever, as log loss does on separable rows.
_FLAT = 1e-12
# A cumulative weight within this share of the quantile's counts as equal to it, so that rounding
# in the sum cannot decide a tie.
_TIE = 1e-12
_FARTHEST = 1e300


def minimise(slope: Callable[[float], float]) -> float:
    """Go downhill from 0 to a point where a function with this derivative stops falling."""
    first = slope(0.0)
    if first == 0:
        return 0.0
    if not np.isfinite(first):
        raise ValueError("The loss's gradient is not finite. Check its formula, or rescale y.")
    downhill = -float(np.sign(first))

    def steepness(distance: float) -> float:
        """Positive while the function still falls, and negative where its slope overflows."""
        with np.errstate(all="ignore"):
            ratio = slope(downhill * distance) / first
        return -1.0 if np.isnan(ratio) else float(np.clip(ratio, -1e6, 1e6)) - _FLAT

    far = 1.0
    while steepness(far) > 0:
        far *= 2
        if far > _FARTHEST:
            raise ValueError(
                "The loss falls without end along the step. Check that gradient() is the "
                "derivative of value(), with its sign, and that the loss has a lower bound."
            )
    while far > 1 / _FARTHEST and steepness(far / 2) <= 0:
        far /= 2
    if far <= 1 / _FARTHEST:
        return 0.0
    share = brentq(lambda share: steepness(share * far), 0.5, 1, xtol=1e-14, maxiter=500)
    return downhill * far * float(share)


def weighted_quantile(values: np.ndarray, weights: np.ndarray, level: float) -> float:
    """The minimiser of weighted quantile loss; the midpoint if a whole interval minimises it."""
    return float(quantiles_by_group(values, weights, level, np.zeros(len(values), np.intp), 1)[0])


def quantiles_by_group(
    values: np.ndarray, weights: np.ndarray, level: float, groups: np.ndarray, n_groups: int
) -> np.ndarray:
    """:func:`weighted_quantile` within each of the groups 0, 1, ...; 0 for an empty one."""
    goals = level * np.bincount(groups, weights, n_groups)
    values, weights = (read_only(np.asarray(a, dtype=np.float64)) for a in (values, weights))
    return _first_to_reach(goals, np.argsort(values), values, weights, read_only(groups))


@compiled
def _first_to_reach(
    goals: np.ndarray,
    order: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
) -> np.ndarray:
    """For each group, the value at which its cumulative weight reaches its goal."""
    below = np.zeros(len(goals))
    low = np.zeros(len(goals))
    high = np.zeros(len(goals))
    for row in order:
        group = groups[row]
        if below[group] <= goals[group] * (1 - _TIE):
            low[group] = values[row]
        if below[group] <= goals[group] * (1 + _TIE):
            high[group] = values[row]
        below[group] += weights[row]
    for group in range(len(goals)):
        low[group] = low[group] / 2 + high[group] / 2
    return low
