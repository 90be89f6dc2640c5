"""What a node's splits would score by chance, against which its categories are judged.

In a node of weight W and mass M, let a row have u = w * residual / M and v = w / W, and let it
stand for c copies. A split made at random has the mean score ``noise``, the sum of u^2 / c. A split
that left no error would score ``impurity``, the sum of u^2 / v.
"""

import numpy as np

from ..._runtime.compiling import inlined, subroutine
from ._workspace import CLASSES, MASS, SUM, WEIGHT, Node

_TINY = 1e-300

Sums = tuple[float, float, float, float]


@subroutine
def find_noise(
    index: int, parent: int, records: np.ndarray, totals: np.ndarray, terms: np.ndarray
) -> None:
    """Set a new leaf's four sums, from its rows' terms if those are lined up.

    If they are not, it is the larger of two siblings, and the smaller one has had its turn.
    """
    node = records[index]
    node.noise = node.impurity = 0.0
    if not _needs_noise(node):
        return
    if node.has_terms:
        sums = noise_sums(terms[node.start : node.stop], totals[index])
        node.noise, node.impurity, node.cross, node.weight_squares = sums
        return
    other = 2 * records[parent].left + 1 - index
    sibling = records[other]
    if _needs_noise(sibling):
        sums = sums_in_parent(sibling, totals[other], totals[parent])
    else:
        sums = noise_sums(terms[sibling.start : sibling.stop], totals[parent])
    noise_by_subtraction(node, totals[index], records[parent], totals[parent], sums)


@inlined
def _needs_noise(node: Node) -> bool:
    # Two rows have at most two categories, and then the noise plays no part.
    return node.splittable and node.stop - node.start > 2


@subroutine
def noise_sums(terms: np.ndarray, total: np.ndarray) -> Sums:
    """Over some rows of a node, the sums of u^2 / c, u^2 / v, u v / c and v^2 / c."""
    per_mass = 1 / total[MASS]
    per_weight = 1 / total[WEIGHT]
    noise = impurity = cross = weight_squares = 0.0
    if len(total) > CLASSES:
        # A row of class k has the squared residual 1 - 2 pi_k + sum of pi^2.
        purity = 0.0
        for entry in range(CLASSES, len(total)):
            purity += (total[entry] * per_mass) ** 2
        for i in range(len(terms)):
            own_share = total[CLASSES + np.int64(terms[i, 1])] * per_mass
            noise += (terms[i, 0] * per_mass) ** 2 * (1 - 2 * own_share + purity) / terms[i, 2]
        return noise, 1 - purity, 0.0, 0.0
    mean = total[SUM] / total[WEIGHT]
    for i in range(len(terms)):
        u = (terms[i, 1] - terms[i, 0] * mean) * per_mass
        v = terms[i, 0] * per_weight
        # One division serves for both 1 / c and 1 / v.
        per_both = 1 / (terms[i, 2] * (v + _TINY))
        per_copy = per_both * (v + _TINY)
        noise += u * u * per_copy
        impurity += u * u * (per_both * terms[i, 2])
        cross += u * v * per_copy
        weight_squares += v * v * per_copy
    return noise, impurity, cross, weight_squares


@inlined
def _units(own: np.ndarray, total: np.ndarray) -> tuple[float, float, float]:
    """The m, r and g for which a row's u and v in a child are m u + g v and r v in its parent.

    The child has the fractions m and r of the parent's mass and weight, and its sum exceeds r times
    the parent's by g M.
    """
    r = own[WEIGHT] / total[WEIGHT]
    return own[MASS] / total[MASS], r, (own[SUM] - r * total[SUM]) / total[MASS]


@inlined
def sums_in_parent(child: Node, own: np.ndarray, total: np.ndarray) -> Sums:
    """``noise_sums`` of a child's rows under its parent's total, without a pass over them."""
    m, r, g = _units(own, total)
    noise = m * m * child.noise + g * (2 * m * child.cross + g * child.weight_squares)
    impurity = (m * m * child.impurity + g * g) / r
    cross = r * (m * child.cross + g * child.weight_squares)
    return noise, impurity, cross, r * r * child.weight_squares


@inlined
def noise_by_subtraction(
    child: Node, own: np.ndarray, parent: Node, total: np.ndarray, of_sibling: Sums
) -> None:
    """Take the sibling's sums from the parent's, and solve ``sums_in_parent`` for the child's."""
    noise, impurity, cross, weight_squares = of_sibling
    m, r, g = _units(own, total)
    child.weight_squares = (parent.weight_squares - weight_squares) / (r * r)
    child.cross = ((parent.cross - cross) / r - g * child.weight_squares) / m
    shift = g * (2 * m * child.cross + g * child.weight_squares)
    child.noise = max(0.0, (parent.noise - noise - shift) / (m * m))
    child.impurity = max(0.0, (r * (parent.impurity - impurity) - g * g) / (m * m))
