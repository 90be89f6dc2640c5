"""What a node's splits would score by chance, against which its categories are judged.

In a node of weight W and mass M, let a row have u = w * residual / M and v = w / W, and let it
stand for c copies. A split made at random has the mean score ``noise``, the sum of u^2 / c. A split
that left no error would score ``impurity``, the sum of u^2 / v.
"""

import numpy as np

from ..._runtime.compiling import inlined, subroutine
from ._workspace import CLASSES, MASS, SUM, WEIGHT, Node

_TINY = 1e-300


@subroutine
def find_noise(
    index: int, parent: int, records: np.ndarray, totals: np.ndarray, terms: np.ndarray
) -> None:
    """Set a new leaf's four sums, from its rows' terms if those are lined up."""
    node = records[index]
    node.noise = node.impurity = 0.0
    # Two rows have at most two categories, and then the noise plays no part.
    if not node.splittable or node.stop - node.start <= 2:
        return
    if node.has_terms:
        sums = noise_sums(terms[node.start : node.stop], totals[index])
        node.noise, node.impurity, node.cross, node.weight_squares = sums
    else:
        sibling = records[2 * records[parent].left + 1 - index]
        others = terms[sibling.start : sibling.stop]
        noise_by_subtraction(node, totals[index], records[parent], totals[parent], others)


@subroutine
def noise_sums(terms: np.ndarray, total: np.ndarray) -> tuple[float, float, float, float]:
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
        per_copy = 1 / terms[i, 2]
        noise += u * u * per_copy
        impurity += u * u / (v + _TINY)
        cross += u * v * per_copy
        weight_squares += v * v * per_copy
    return noise, impurity, cross, weight_squares


@inlined
def noise_by_subtraction(
    child: Node, own: np.ndarray, parent: Node, total: np.ndarray, other_terms: np.ndarray
) -> None:
    """Set a child's four sums to its parent's less those of its sibling's rows.

    Let the child have the shares m and r of the parent's mass and weight, and let its sum exceed
    r times the parent's by g M. A row's u and v in the child are m u + g v and r v in the parent.
    Put those into each sum, and solve for the child's.
    """
    noise, impurity, cross, weight_squares = noise_sums(other_terms, total)
    m = own[MASS] / total[MASS]
    r = own[WEIGHT] / total[WEIGHT]
    g = (own[SUM] - r * total[SUM]) / total[MASS]
    child.weight_squares = (parent.weight_squares - weight_squares) / (r * r)
    child.cross = ((parent.cross - cross) / r - g * child.weight_squares) / m
    shift = g * (2 * m * child.cross + g * child.weight_squares)
    child.noise = max(0.0, (parent.noise - noise - shift) / (m * m))
    child.impurity = max(0.0, (r * (parent.impurity - impurity) - g * g) / (m * m))
