"""Making leaves: their totals, their values, and whether they can be split."""

import numpy as np

from ..._runtime.compiling import inlined, subroutine
from ._workspace import CLASSES, COUNT, MASS, NONE, SUM, WEIGHT, Node, Nodes, Rules, Sample

# A node's total is found by subtraction only if it has this share of the root's weight, because
# a difference carries the rounding error of the root's sums.
_LEAST_SHARE_FOR_TOTAL = 1e-2
# A node with fewer rows than this is summed directly, which is as quick.
_LEAST_ROWS_FOR_TOTAL = 256


@inlined
def place_leaf(node: Node, start: int, stop: int, depth: int) -> None:
    """Give a new node its run of the rows."""
    node.start = start
    node.stop = stop
    node.depth = depth
    node.left = NONE
    node.slot = NONE
    node.has_terms = False


@inlined
def make_children(
    parent: int, n_left: int, rules: Rules, sample: Sample, nodes: Nodes
) -> tuple[int, int]:
    """Make two leaves of a node whose rows are partitioned. Returns the smaller and the larger."""
    records = nodes.records
    totals = nodes.totals
    node = records[parent]
    node.left = nodes.progress[0].n_nodes
    nodes.progress[0].n_nodes += 2
    place_leaf(records[node.left], node.start, node.start + n_left, node.depth + 1)
    place_leaf(records[node.left + 1], node.start + n_left, node.stop, node.depth + 1)

    left_is_larger = 2 * n_left > node.stop - node.start
    smaller = node.left + left_is_larger
    larger = node.left + 1 - left_is_larger
    add_up(records[smaller], totals[smaller], sample)
    for entry in range(CLASSES):
        totals[larger, entry] = totals[parent, entry] - totals[smaller, entry]
    if (
        rules.class_entries
        or records[larger].stop - records[larger].start < _LEAST_ROWS_FOR_TOTAL
        or not holds_share(totals[larger], _LEAST_SHARE_FOR_TOTAL, totals[0])
    ):
        add_up(records[larger], totals[larger], sample)
    for child in range(node.left, node.left + 2):
        evaluate_leaf(records[child], totals[child], rules, sample)
    return smaller, larger


@inlined
def add_up(node: Node, total: np.ndarray, sample: Sample) -> None:
    """Find a node's total from its rows, and line up their terms for its histograms."""
    rows = sample.rows[node.start : node.stop]
    sum_rows(rows, sample.targets, sample.weights, sample.copies, sample.terms[node.start :], total)
    node.has_terms = True


@subroutine
def sum_rows(
    rows: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    copies: np.ndarray,
    terms: np.ndarray,
    total: np.ndarray,
) -> None:
    """Fill ``total``, and write what each row adds to a cell into ``terms``."""
    weight = weighted_sum = mass = 0.0
    if len(total) > CLASSES:
        for entry in range(CLASSES, len(total)):
            total[entry] = 0.0
        for i in range(len(rows)):
            w = weights[rows[i]]
            target = targets[rows[i]]
            terms[i, 0] = w
            terms[i, 1] = target
            weight += w
            total[np.uint64(CLASSES + np.int64(target))] += w
        mass = weight
    else:
        for i in range(len(rows)):
            w = weights[rows[i]]
            term = w * targets[rows[i]]
            terms[i, 0] = w
            terms[i, 1] = term
            weight += w
            weighted_sum += term
            mass += abs(term)
    total[WEIGHT] = weight
    total[SUM] = weighted_sum
    total[MASS] = mass
    count = 0.0
    for i in range(len(rows)):
        terms[i, 2] = _copies_of(rows[i], copies)
        count += terms[i, 2]
    total[COUNT] = count


@inlined
def _copies_of(row: int, copies: np.ndarray) -> float:
    return copies[row] if len(copies) else 1.0


@inlined
def evaluate_leaf(node: Node, total: np.ndarray, rules: Rules, sample: Sample) -> None:
    """Set the value of a leaf whose total is known, and see whether it may be split."""
    rows = sample.rows[node.start : node.stop]
    first = sample.targets[rows[0]]
    pure = True
    for row in rows:
        if sample.targets[row] != first:
            pure = False
            break
    node.value = first if pure and rules.l2 == 0 else total[SUM] / (total[WEIGHT] + rules.l2)
    large_enough = total[COUNT] >= 2 * rules.min_leaf_rows
    node.splittable = not pure and node.depth < rules.max_depth and large_enough
    # Two rows have at most two categories, and then the noise plays no part.
    node.noise = node.impurity = 0.0
    if node.splittable and rules.most_categories and len(rows) > 2:
        node.noise, node.impurity = noise_of(
            rows, sample.targets, sample.weights, sample.copies, total
        )


@subroutine
def noise_of(
    rows: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    copies: np.ndarray,
    total: np.ndarray,
) -> tuple[float, float]:
    """The mean score of a split made at random, and the node's squared error as a score.

    The first is the sum of (w * residual / M)^2. A row that stands for c copies adds c such terms
    of weight w / c, which is its own term over c.
    """
    per_mass = 1 / total[MASS]
    noise = impurity = 0.0
    if len(total) == CLASSES:
        mean = total[SUM] / total[WEIGHT]
        for row in rows:
            term = weights[row] * (targets[row] - mean) * per_mass
            noise += term**2 / _copies_of(row, copies)
            impurity += term * ((targets[row] - mean) * (total[WEIGHT] * per_mass))
        return noise, impurity
    # A row of class k has the squared residual 1 - 2 pi_k + sum of pi^2.
    purity = 0.0
    for entry in range(CLASSES, len(total)):
        purity += (total[entry] * per_mass) ** 2
    for row in rows:
        own_share = total[CLASSES + np.int64(targets[row])] * per_mass
        squared_term = (weights[row] * per_mass) ** 2 * (1 - 2 * own_share + purity)
        noise += squared_term / _copies_of(row, copies)
    return noise, 1 - purity


@inlined
def holds_share(total: np.ndarray, share: float, root: np.ndarray) -> bool:
    """Whether a node has at least this share of the root's weight and mass."""
    return total[WEIGHT] >= share * root[WEIGHT] and total[MASS] >= share * root[MASS]
