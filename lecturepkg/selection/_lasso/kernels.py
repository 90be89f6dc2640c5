"""The compiled steps along a lasso path.

Between two knots the active coefficients, the residual and every column's correlation with the
residual are linear in the penalty. At a knot one variable enters or leaves.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.compiling import compiled

# Knots closer than this share of the penalty are tied, and the earlier column goes first.
TIE = 1e-8
# A column with less than this share of its squared length outside the active ones cannot enter.
DEPENDENT = 1e-10

# What the entries of PathState.counts count.
ACTIVE, ENTERED, KNOTS, RECORDED = range(4)
# The entries of PathState.status.
FREE, IN_MODEL, BLOCKED = range(3)


class PathState(NamedTuple):
    """A point on the path. The kernels change its arrays in place."""

    penalty: np.ndarray  # (1,)
    counts: np.ndarray  # (4,)
    residual: np.ndarray  # (n,)
    status: np.ndarray  # (p,)
    rank: np.ndarray  # (p,) 1 for the first variable to enter, and so on; 0 if it has not
    active: np.ndarray  # (capacity,) the variables in the model; the next four follow this order
    coefficients: np.ndarray
    signs: np.ndarray
    columns: np.ndarray  # (capacity, n)
    cholesky: np.ndarray  # (capacity, capacity) lower factor of the columns' Gram matrix
    grid: np.ndarray  # (L,) falling penalties at which to record the coefficients
    recorded: np.ndarray  # (L, p)


@compiled
def next_entry(
    correlations: np.ndarray, slopes: np.ndarray, free: np.ndarray, penalty: float
) -> tuple[float, int, float]:
    """How far the penalty falls until a free column's correlation meets it; which; its sign."""
    step, column, sign = np.inf, -1, 0.0
    for j in range(len(correlations)):
        if free[j]:
            for side in (1.0, -1.0):
                gap, closing = max(penalty - side * correlations[j], 0.0), 1 - side * slopes[j]
                if closing > TIE and gap < (step - TIE * penalty) * closing:
                    step, column, sign = gap / closing, j, side
    return step, column, sign


@compiled
def next_exit(
    coefficients: np.ndarray, direction: np.ndarray, signs: np.ndarray
) -> tuple[float, int]:
    """How far the penalty falls until an active coefficient reaches 0, and its position."""
    step, position = np.inf, -1
    for a in range(len(direction)):
        if direction[a] * signs[a] < 0:
            distance = max(-coefficients[a] / direction[a], 0.0)
            if distance < step:
                step, position = distance, a
    return step, position


@compiled
def follow(
    path: PathState,
    block: np.ndarray,
    candidates: np.ndarray,
    correlations: np.ndarray,
    outside: float,
    q: int,
    end: float,
    most_knots: int,
) -> bool:
    """Follow the path among the ``candidates``, whose columns and correlations are given.

    Returns True once ``q`` variables have entered or the penalty is down to ``end``. Returns
    False after ``most_knots`` knots, or where another column might enter: ``outside`` is the
    largest correlation among those others, and is negative if there are none.
    """
    anchor = path.residual.copy()
    free = np.empty(len(candidates), np.bool_)
    for _ in range(most_knots):
        penalty = path.penalty[0]
        direction, drift = _direction(path)
        slopes = _transposed_product(block, drift)
        for j in range(len(candidates)):
            free[j] = path.status[candidates[j]] == FREE
        to_entry, entering, sign = next_entry(correlations, slopes, free, penalty)
        to_exit, leaving = next_exit(path.coefficients, direction, path.signs)
        step = min(to_entry, to_exit, penalty - end)
        allowed = step if outside < 0 else _safe_step(path, drift, step, anchor, outside)
        _move(path, direction, drift, allowed)
        if allowed < step:
            return False
        if step == penalty - end:
            return True
        for j in range(len(candidates)):
            correlations[j] -= step * slopes[j]
        path.counts[KNOTS] += 1
        if to_exit <= to_entry:
            _remove(path, leaving)
        else:
            _add(path, block[:, entering].copy(), candidates[entering], sign)
        if path.counts[ENTERED] == q:
            return True
    return False


@compiled
def _dot(a: np.ndarray, b: np.ndarray, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += a[i] * b[i]
    return total


@compiled
def _transposed_product(block: np.ndarray, vector: np.ndarray) -> np.ndarray:
    n, m = block.shape
    product = np.zeros(m)
    for i in range(0, n - 1, 2):
        upper, lower, s, t = block[i], block[i + 1], vector[i], vector[i + 1]
        for j in range(m):
            product[j] += s * upper[j] + t * lower[j]
    if n % 2:
        for j in range(m):
            product[j] += vector[n - 1] * block[n - 1, j]
    return product


@compiled
def _direction(path: PathState) -> tuple[np.ndarray, np.ndarray]:
    """The change in the coefficients and in the fitted values as the penalty falls by 1."""
    k, factor = path.counts[ACTIVE], path.cholesky
    direction, drift = np.empty(k), np.zeros(len(path.residual))
    for a in range(k):
        direction[a] = (path.signs[a] - _dot(factor[a], direction, a)) / factor[a, a]
    for a in range(k - 1, -1, -1):
        direction[a] /= factor[a, a]
        rate, row, column = direction[a], factor[a], path.columns[a]
        for b in range(a):
            direction[b] -= rate * row[b]
        for i in range(len(drift)):
            drift[i] += rate * column[i]
    return direction, drift


@compiled
def _safe_step(
    path: PathState, drift: np.ndarray, step: float, anchor: np.ndarray, outside: float
) -> float:
    """Shorten a step until no column outside the candidates can have entered along it.

    Split the residual into s * anchor and a remainder e. A column of length at most 1 has
    correlation at most |s| * outside + |e|. That is convex along the step, so its end decides.
    """
    n = len(anchor)
    moved = np.empty(n)
    for _ in range(8):
        for i in range(n):
            moved[i] = path.residual[i] - step * drift[i]
        along = _dot(moved, anchor, n) / _dot(anchor, anchor, n)
        for i in range(n):
            moved[i] -= along * anchor[i]
        reach = abs(along) * outside + np.sqrt(_dot(moved, moved, n))
        if reach < (1 - TIE) * (path.penalty[0] - step):
            return step
        step *= 0.7
    return -1.0


@compiled
def _move(path: PathState, direction: np.ndarray, drift: np.ndarray, step: float) -> None:
    if step <= 0:
        return
    penalty = path.penalty[0]
    for level in range(path.counts[RECORDED], len(path.grid)):
        # A penalty above the start of the path leaves every coefficient at 0.
        fall = max(penalty - path.grid[level], 0.0)
        if fall > step:
            break
        for a in range(len(direction)):
            path.recorded[level, path.active[a]] = path.coefficients[a] + fall * direction[a]
        path.counts[RECORDED] += 1
    for a in range(len(direction)):
        path.coefficients[a] += step * direction[a]
    for i in range(len(drift)):
        path.residual[i] -= step * drift[i]
    path.penalty[0] = penalty - step


@compiled
def _add(path: PathState, column: np.ndarray, variable: int, sign: float) -> None:
    k, n, factor = path.counts[ACTIVE], len(column), path.cholesky
    path.status[variable] = BLOCKED
    if k == len(path.active):
        return
    row = factor[k]
    for a in range(k):
        row[a] = (_dot(path.columns[a], column, n) - _dot(factor[a], row, a)) / factor[a, a]
    squared_length = _dot(column, column, n)
    remainder = squared_length - _dot(row, row, k)
    if remainder <= DEPENDENT * squared_length:
        return
    row[k] = np.sqrt(remainder)
    for i in range(n):
        path.columns[k, i] = column[i]
    path.active[k], path.coefficients[k], path.signs[k] = variable, 0.0, sign
    path.status[variable] = IN_MODEL
    path.counts[ACTIVE] += 1
    if path.rank[variable] == 0:
        path.counts[ENTERED] += 1
        path.rank[variable] = path.counts[ENTERED]


@compiled
def _remove(path: PathState, position: int) -> None:
    k, factor = path.counts[ACTIVE] - 1, path.cholesky
    path.counts[ACTIVE] = k
    path.status[path.active[position]] = FREE
    # A column that depended on the active ones may no longer do so.
    for j in range(len(path.status)):
        if path.status[j] == BLOCKED:
            path.status[j] = FREE
    for a in range(position, k):
        path.active[a], path.signs[a] = path.active[a + 1], path.signs[a + 1]
        path.coefficients[a] = path.coefficients[a + 1]
        for i in range(len(path.residual)):
            path.columns[a, i] = path.columns[a + 1, i]
        for b in range(a + 2):
            factor[a, b] = factor[a + 1, b]
    # Each row that moved up has one entry above the diagonal, which a rotation clears.
    for a in range(position, k):
        length = np.hypot(factor[a, a], factor[a, a + 1])
        cosine, sine = factor[a, a] / length, factor[a, a + 1] / length
        for b in range(a, k):
            left, right = factor[b, a], factor[b, a + 1]
            factor[b, a] = cosine * left + sine * right
            factor[b, a + 1] = cosine * right - sine * left
