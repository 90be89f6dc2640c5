"""The inverse of a user's marginal utility, as a table of cubics that compiled code can read."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

# u', as a function of an array of wealths.
Marginal: TypeAlias = Callable[[np.ndarray], ArrayLike]

# A cubic passes through the even ones of seven points, and is checked at the odd ones.
_POINTS = np.linspace(0, 1, 7)
_ACCURACY = 1e-12
_MOST_ROWS = 500_000
_TINY = np.finfo(np.float64).tiny


def tabulate(marginal: Marginal, floor: float, least: float, most: float) -> np.ndarray:
    """Wealth above ``floor``, from ``least`` to ``most``, as a function of the level -log u'.

    A row holds three levels and the four coefficients of Newton's form of a cubic, which serves
    from its first level to the next row's. The last row is a straight line.
    """
    edges = _usable_edges(marginal, floor, max(least, 1e-13 * abs(floor)), most)
    left = edges[:-1]
    right = edges[1:]
    finished = []
    while len(left):
        if len(left) > _MOST_ROWS:
            raise ValueError("marginal is too rough to invert. Compute it smoothly, in float64.")
        wealth = left[:, None] + (right - left)[:, None] * _POINTS
        levels = _levels(marginal, floor, wealth)
        _require_decreasing(levels, wealth + floor)
        rows, good = _fit_cubics(levels, wealth, floor)
        finished.append(rows[good])
        middle = wealth[~good, 3]
        left = np.r_[left[~good], middle]
        right = np.r_[middle, right[~good]]
    table = np.concatenate(finished)
    table = table[np.argsort(table[:, 3])]
    # Drop the intervals on which u' is constant to rounding, since it has no inverse there.
    table = table[np.isfinite(table[:, 4]) & (table[:, 4] > 0)]
    table[:, 0] = np.maximum.accumulate(table[:, 0])
    table[-1, 5:] = 0
    return table


def require_covered(table: np.ndarray, final_wealth: np.ndarray, who: str) -> None:
    """Refuse a final wealth beyond the table, where the inverse would be extrapolated."""
    if (final_wealth > table[-1, 3] * (1 + 1e-9)).any():
        raise ValueError(
            f"{who} would end with wealth at which marginal is no longer positive and decreasing "
            "in float64. Lower the wealth, or rescale the utility."
        )


def _usable_edges(marginal: Marginal, floor: float, least: float, most: float) -> np.ndarray:
    """A coarse grid over the range in which u' is positive and finite."""
    edges = np.exp2(np.arange(np.log2(least), np.log2(max(most, 2 * least)) + 0.25, 0.25))
    levels = _levels(marginal, floor, edges)
    # u' may overflow near the floor, and underflow or reach satiation far above it.
    usable = np.flatnonzero(np.isfinite(levels))
    rises = np.diff(levels[usable])
    clear = np.flatnonzero(rises > 1e-6)
    if (
        not rises.sum() > 0
        or np.isnan(levels[: usable[0]]).any()
        or (len(clear) and not rises[clear[0] : clear[-1]].all())
    ):
        raise ValueError(
            f"marginal must be positive and strictly decreasing above floor={floor:g}. Pass u', "
            "not u; for a constant u', use LinearUtility."
        )
    if usable[-1] == len(edges) - 1:
        return edges[usable]
    inside, outside = edges[usable[-1] : usable[-1] + 2]
    for _ in range(40):
        middle = (inside + outside) / 2
        if np.isfinite(_levels(marginal, floor, np.array([middle]))[0]):
            inside = middle
        else:
            outside = middle
    return np.unique(np.r_[edges[usable], inside])


def _levels(marginal: Marginal, floor: float, above: np.ndarray) -> np.ndarray:
    wealth = (floor + above).ravel()
    with np.errstate(all="ignore"):
        try:
            values = np.asarray(marginal(wealth), dtype=np.float64)
            values = np.broadcast_to(values, wealth.shape).reshape(above.shape)
        except (TypeError, ValueError) as error:
            raise TypeError(
                "marginal must map an array of wealths to an array of the same shape. Write it "
                "with NumPy's functions, or wrap it in numpy.vectorize."
            ) from error
        return -np.log(np.where(values >= _TINY, values, np.nan))


def _require_decreasing(levels: np.ndarray, wealth: np.ndarray) -> None:
    with np.errstate(invalid="ignore"):
        fine = np.diff(levels) >= -_ACCURACY * (1 + np.abs(levels[:, 1:]))
    if not fine.all():
        raise ValueError(
            "marginal must be positive and strictly decreasing above floor, and is not near "
            f"wealth {wealth[:, 1:][~fine][0]:.3g}. Pass the derivative of a concave utility."
        )


def _fit_cubics(levels: np.ndarray, wealth: np.ndarray, floor: float) -> tuple[np.ndarray, ...]:
    """A row for each interval, and whether it is accurate enough to keep."""
    nodes = levels[:, ::2]
    coefficients = wealth[:, ::2].copy()
    rise = levels[:, -1] - levels[:, 0]
    width = wealth[:, -1] - wealth[:, 0]
    with np.errstate(all="ignore"):
        for order in (1, 2, 3):
            spans = nodes[:, order:] - nodes[:, :-order]
            coefficients[:, order:] = np.diff(coefficients[:, order - 1 :]) / spans
        fitted = coefficients[:, 3:]
        for j in (2, 1, 0):
            fitted = coefficients[:, [j]] + (levels[:, 1::2] - nodes[:, [j]]) * fitted
        # An error may be small as a change of wealth or as a change of u'.
        allowed = _ACCURACY * (wealth[:, 0] + abs(floor) + width / rise)
        accurate = np.abs(fitted - wealth[:, 1::2]).max(axis=1) <= allowed
        # If u' jumps between two of the points, the cubic has not been checked across the jump.
        accurate &= np.diff(levels).max(axis=1) <= rise / 3
        # Over so short a range in either direction, a straight line is as good.
        straight = (rise < 100 * _ACCURACY) | (width < _ACCURACY * (wealth[:, 0] + abs(floor)))
        coefficients[straight, 1] = (width / rise)[straight]
    coefficients[straight, 2:] = 0
    return np.column_stack([nodes[:, :3], coefficients]), accurate | straight
