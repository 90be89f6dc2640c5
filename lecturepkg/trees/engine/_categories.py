"""Putting a feature's categories in order, and discounting the gain that they earn by chance.

For a number or two classes, a best division cuts the list of categories sorted by their mean target
(:prf:ref:`thm-bag-categories`). No such order exists for more classes. Their vectors of means are
then sorted along the direction in which they differ most: their first principal component.
"""

import numpy as np

from ..._runtime.compiling import inlined
from ._sorting import sort_by_keys
from ._workspace import COUNT, MASS, SUM, WEIGHT, Node, Sorting

# The floor on a share of the weight. Smaller shares are lost in the rounding of a subtraction.
LEAST_SHARE = 1e-15
# In a node with more categories than this, those with too few rows to be judged are pooled.
MANY_CATEGORIES = 100
_FEWEST_TO_STAND_OUT = 10
_POWER_ITERATIONS = 3
_ROUNDING = 1e-9


@inlined
def trust(between: float, noise: float, n_categories: int) -> float:
    """The share of a split's gain that is not owed to a choice among many noisy means.

    ``between`` is the sum of squares between C categories, to which each degree of freedom adds
    ``noise`` by chance. Two categories have one, as any split has; the other C - 2 are taken off.
    So a column of noise, or an ID, is left with the gain of about one and seldom wins.
    """
    least = 1 / (n_categories - 1)
    chance = (n_categories - 2) * noise
    return max(1 - chance / between, least) if between > chance else least


@inlined
def noise_per_category(noise: float, impurity: float, n_categories: int, n_rows: float) -> float:
    """What each degree of freedom adds by chance to the sum of squares between categories.

    If categories have many rows, it is the ``noise`` of a random split. If each has one row, they
    explain the whole ``impurity``. The two differ when weights are uneven, as in a bootstrap
    sample, so they are mixed by the number of categories for each row.
    """
    thinness = n_categories / n_rows
    return (1 - thinness) * noise + thinness * impurity / (n_rows - 1)


@inlined
def is_doubtful(between: float, noise: float, n_categories: int, n_rows: float) -> bool:
    """Whether the sum of squares between categories is within two standard errors of chance."""
    freedom = n_categories - 2
    spread = np.sqrt(2 * freedom * (1 - n_categories / n_rows))
    # With one row to a category the two sides are equal, and rounding must not decide.
    return freedom > 0 and between <= (freedom + 1 + 2 * spread) * noise * (1 + _ROUNDING)


@inlined
def squares_between(
    cells: np.ndarray,
    bins: np.ndarray,
    total: np.ndarray,
    classes: np.ndarray,
    each: np.ndarray,
    width: int,
) -> tuple[float, int]:
    """The sum of squares between the categories, as a score, and the class that adds most to it.

    ``each`` gets every category's own part of the sum.
    """
    per_weight = 1 / total[WEIGHT]
    per_mass = 1 / total[MASS]
    between = 0.0
    most = -1.0
    leading = 0
    for k in range(max(1, len(classes))):
        entry = classes[k] if len(classes) else SUM
        squares = 0.0
        for place in range(len(bins)):
            at = bins[place] * width
            a = max(cells[np.uint64(at + WEIGHT)] * per_weight, LEAST_SHARE)
            own = ((cells[np.uint64(at + entry)] - a * total[entry]) * per_mass) ** 2 / a
            each[place] = each[place] + own if k else own
            squares += own
        between += squares
        if squares > most * (1 + _ROUNDING):
            most = squares
            leading = k
    return between, leading


@inlined
def set_reliable_apart(
    cells: np.ndarray,
    bins: np.ndarray,
    total: np.ndarray,
    each: np.ndarray,
    node: Node,
    between: float,
    noise: float,
    width: int,
) -> tuple[int, float]:
    """Move to the front the categories whose means say more of them than of chance.

    The categories' true means vary by the part of ``between`` that is not noise. The mean of one
    with a share a of the weight has the variance error / a, in the same units. It is reliable if
    that is the smaller, or if it stands out as no noise would among so many. The others are pooled:
    they go to one side together. Returns how many are reliable, and their part of ``between``.
    """
    # ``noise`` comes from all the spread of the targets, and only that within categories is error.
    within = max(0.0, 1 - between / node.impurity) * total[COUNT] / (total[COUNT] - len(bins))
    error = noise * within if total[COUNT] > len(bins) else np.inf
    signal = (between - (len(bins) - 1) * error) / total[WEIGHT]
    standing_out = 2 * np.log(len(bins)) * noise
    count = 0
    apart = 0.0
    for place in range(len(bins)):
        code = bins[place]
        stands_out = (
            each[place] > standing_out and cells[code * width + COUNT] >= _FEWEST_TO_STAND_OUT
        )
        if cells[code * width + WEIGHT] * signal > error or stands_out:
            bins[place] = bins[count]
            bins[count] = code
            count += 1
            apart += each[place]
    return count, apart


@inlined
def order_categories(
    cells: np.ndarray,
    bins: np.ndarray,
    total: np.ndarray,
    classes: np.ndarray,
    start: int,
    running: np.ndarray,
    sorting: Sorting,
    width: int,
) -> None:
    """Sort a node's categories, ``bins``, by their mean targets (:prf:ref:`thm-bag-categories`).

    With more than two classes, the first direction that is tried is that of class ``start``.
    """
    keys = sorting.keys[: len(bins)]
    direction = running[: max(1, len(classes))]
    per_weight = 1 / total[WEIGHT]
    per_mass = 1 / total[MASS]
    # A key is a category's mean along the direction, and the keys give the next direction.
    for turn in range(_POWER_ITERATIONS if len(classes) > 2 else 1):
        for k in range(len(direction)):
            direction[k] = k == start and turn == 0
            for place in range(len(bins) if turn else 0):
                at = bins[place] * width
                a = cells[at + WEIGHT] * per_weight
                excess = (cells[at + classes[k]] - a * total[classes[k]]) * per_mass
                direction[k] += excess * keys[place]
        for place in range(len(bins)):
            at = bins[place] * width
            a = max(cells[np.uint64(at + WEIGHT)] * per_weight, LEAST_SHARE)
            along = 0.0
            for k in range(len(direction)):
                entry = classes[k] if len(classes) else SUM
                along += direction[k] * (cells[np.uint64(at + entry)] - a * total[entry]) * per_mass
            keys[place] = along / a
    sort_by_keys(bins, keys, sorting.packed)
