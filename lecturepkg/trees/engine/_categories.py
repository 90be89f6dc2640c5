"""Putting a feature's categories in order, and discounting the gain that they earn by chance.

For a number or two classes, a best division cuts the list of categories sorted by their mean target
(:prf:ref:`thm-bag-categories`). No such order exists for more classes. Their vectors of means are
then sorted along the direction in which they differ most: their first principal component.
"""

import numpy as np

from ..._runtime.compiling import inlined, subroutine
from ._workspace import MASS, SUM, WEIGHT, BinScratch

# The floor on a share of the weight. Smaller shares are lost in the rounding of a subtraction.
LEAST_SHARE = 1e-15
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


@subroutine
def order_categories(
    cells: np.ndarray,
    bins: np.ndarray,
    total: np.ndarray,
    classes: np.ndarray,
    space: BinScratch,
    width: int,
) -> float:
    """Sort a node's categories, ``bins``, by their mean targets (:prf:ref:`thm-bag-categories`).

    Returns the sum of squares between the categories, in the units of a score.
    """
    keys = space.keys[: len(bins)]
    direction = space.running[: max(1, len(classes))]
    per_weight = 1 / total[WEIGHT]
    per_mass = 1 / total[MASS]

    # The first direction is that of the class whose share varies most.
    between = 0.0
    most = -1.0
    start = 0
    for k in range(len(direction)):
        entry = classes[k] if len(classes) else SUM
        squares = 0.0
        for code in bins:
            a = max(cells[code * width + WEIGHT] * per_weight, LEAST_SHARE)
            squares += ((cells[code * width + entry] - a * total[entry]) * per_mass) ** 2 / a
        between += squares
        if squares > most * (1 + _ROUNDING):
            most = squares
            start = k

    # A key is a category's mean along the direction, and the keys give the next direction.
    for turn in range(_POWER_ITERATIONS if len(classes) > 2 else 1):
        for k in range(len(direction)):
            direction[k] = k == start and turn == 0
            if turn:
                for place in range(len(bins)):
                    at = bins[place] * width
                    a = cells[at + WEIGHT] * per_weight
                    excess = (cells[at + classes[k]] - a * total[classes[k]]) * per_mass
                    direction[k] += excess * keys[place]
        for place in range(len(bins)):
            at = bins[place] * width
            a = max(cells[at + WEIGHT] * per_weight, LEAST_SHARE)
            along = 0.0
            for k in range(len(direction)):
                entry = classes[k] if len(classes) else SUM
                along += direction[k] * (cells[at + entry] - a * total[entry]) * per_mass
            keys[place] = along / a
    # In single precision, so that the order of equal means does not depend on rounding error.
    for place in range(len(bins)):
        keys[place] = np.float32(keys[place])
    sort_by_keys(bins, keys)
    return between


@subroutine
def sort_by_keys(bins: np.ndarray, keys: np.ndarray) -> None:
    """Shell's sort, of both arrays. NumPy's would allocate at every node."""
    gap = 1
    while 9 * gap < len(bins):
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, len(bins)):
            code = bins[i]
            key = keys[i]
            place = i
            while place >= gap and keys[place - gap] > key:
                bins[place] = bins[place - gap]
                keys[place] = keys[place - gap]
                place -= gap
            bins[place] = code
            keys[place] = key
        gap //= 3
