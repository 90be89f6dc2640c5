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
    node: Node, total: np.ndarray, n_left: int, rules: Rules, sample: Sample, nodes: Nodes
) -> None:
    """Make the two leaves of a node whose rows are partitioned."""
    records = nodes.records
    totals = nodes.totals
    place_leaf(records[node.left], node.start, node.start + n_left, node.depth + 1)
    place_leaf(records[node.left + 1], node.start + n_left, node.stop, node.depth + 1)
    smaller, larger = by_size(node, records)
    for child in (smaller, larger):
        leaf = records[child]
        own = totals[child]
        if child == larger:
            for entry in range(CLASSES):
                own[entry] = total[entry] - totals[smaller, entry]
        if (
            child == smaller
            or rules.class_entries
            or leaf.stop - leaf.start < _LEAST_ROWS_FOR_TOTAL
            or not holds_share(own, _LEAST_SHARE_FOR_TOTAL, totals[0])
        ):
            add_up(leaf, own, sample)
        evaluate_leaf(leaf, own, rules, sample)


@inlined
def by_size(node: Node, records: np.ndarray) -> tuple[int, int]:
    """A node's smaller child and its larger one."""
    left = records[node.left]
    left_is_larger = 2 * (left.stop - left.start) > node.stop - node.start
    return node.left + left_is_larger, node.left + 1 - left_is_larger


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
    has_classes = len(total) > CLASSES
    for entry in range(CLASSES, len(total)):
        total[entry] = 0.0
    weight = weighted_sum = mass = count = 0.0
    for i in range(len(rows)):
        row = rows[i]
        w = weights[row]
        target = targets[row]
        c = copies[row] if len(copies) else 1.0
        terms[i, 0] = w
        terms[i, 1] = target if has_classes else w * target
        terms[i, 2] = c
        weight += w
        count += c
        if has_classes:
            total[np.uint64(CLASSES + np.int64(target))] += w
        else:
            weighted_sum += w * target
            mass += abs(w * target)
    total[WEIGHT] = weight
    total[SUM] = weighted_sum
    total[COUNT] = count
    total[MASS] = weight if has_classes else mass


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


@inlined
def holds_share(total: np.ndarray, share: float, root: np.ndarray) -> bool:
    """Whether a node has at least this share of the root's weight and mass."""
    return total[WEIGHT] >= share * root[WEIGHT] and total[MASS] >= share * root[MASS]
