"""What one player buys at given prices, for the general solver.

Each function takes the log ratios log(f / p), and fills three arrays: the final wealth s above the
floor, and the two factors of its derivative in log p, d s_k / d x_l = slope_k (pull_l - [k = l]).
"""

import numpy as np

from ..._runtime.compiling import compiled


@compiled
def isoelastic_demand(
    ratios: np.ndarray,
    log_p: np.ndarray,
    p: np.ndarray,
    wealth: float,
    boldness: float,
    s: np.ndarray,
    slope: np.ndarray,
    pull: np.ndarray,
) -> None:
    """Stakes p_k s_k are proportional to p_k (f(k) / p_k)^boldness, and add up to the wealth."""
    top = -np.inf
    total = 0.0
    for k in range(len(p)):
        top = max(top, log_p[k] + boldness * ratios[k])
    for k in range(len(p)):
        pull[k] = np.exp(log_p[k] + boldness * ratios[k] - top)
        total += pull[k]
    scale = 1 / total
    eta = 1 / boldness
    for k in range(len(p)):
        share = pull[k] * scale
        if p[k] > 1e-30:
            s[k] = wealth * (share / p[k])
        else:
            s[k] = np.exp(min(np.log(wealth * scale) + boldness * ratios[k] - top, 400.0))
        slope[k] = boldness * s[k]
        pull[k] = share - eta * (share - p[k])


@compiled
def tabulated_demand(
    ratios: np.ndarray,
    p: np.ndarray,
    wealth: float,
    table: np.ndarray,
    s: np.ndarray,
    slope: np.ndarray,
    pull: np.ndarray,
) -> None:
    """Solve f(k) u'(s_k) = lambda p_k, for the lambda at which the stakes add up to the wealth.

    With level = -log(lambda), that is -log u'(s_k) = level + ratios_k.
    Spending rises with the level, so Newton's method is kept inside a bracket.
    """
    level = table[_row_below(table[:, 3], wealth), 0]
    low = -np.inf
    high = np.inf
    reach = 1.0
    last_move = np.inf
    response = 0.0
    for _ in range(300):
        spent = response = 0.0
        for k in range(len(p)):
            s[k], slope[k] = _look_up(table, level + ratios[k])
            spent += p[k] * s[k]
            response += p[k] * slope[k]
        if abs(spent - wealth) <= 1e-15 * wealth:
            break
        if spent < wealth:
            low = level
        else:
            high = level
        move = np.log(wealth / spent) * spent / response
        if high - low == np.inf:
            if not abs(move) < reach:
                move = reach if spent < wealth else -reach
            reach *= 2
        elif not (low <= level + move <= high and abs(move) < last_move / 2):
            move = (low + high) / 2 - level
        if level + move == level:
            break
        level = level + move
        last_move = abs(move)
    # The level may be too coarse a float to meet the budget, so take the last step in s itself.
    for k in range(len(p)):
        if response > 0:
            s[k] = max(s[k] + slope[k] * ((wealth - spent) / response), 0.0)
        pull[k] = p[k] * (slope[k] - s[k] + wealth) / response if response > 0 else p[k]


@compiled
def _look_up(table: np.ndarray, level: float) -> tuple:
    """The wealth above the floor at which -log u' equals ``level``, and its derivative."""
    row = table[_row_below(table[:, 0], level)]
    if level < row[0]:
        rate = row[4] / row[3]
        value = row[3] * np.exp(rate * (level - row[0]))
        return value, rate * value
    inner = row[5] + (level - row[2]) * row[6]
    middle = row[4] + (level - row[1]) * inner
    derivative = middle + (level - row[0]) * (inner + (level - row[1]) * row[6])
    return row[3] + (level - row[0]) * middle, max(derivative, 0.0)


@compiled
def _row_below(column: np.ndarray, value: float) -> int:
    """The last row below ``value``, or the first. np.searchsorted takes seconds to compile."""
    low = 0
    high = len(column)
    while high - low > 1:
        middle = (low + high) // 2
        if column[middle] < value:
            low = middle
        else:
            high = middle
    return low
