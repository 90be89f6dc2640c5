"""Which nodes have their histograms stored. Each of them holds a *slot* of the Store."""

import numpy as np

from ..._runtime.compiling import inlined, subroutine
from ._nodes import by_size, holds_share
from ._workspace import NONE, Node, Progress, Rules, Store

# A node's histograms are found by subtraction only if it has this share of the root's weight,
# because a difference carries the rounding error of the root's sums.
_LEAST_SHARE = 1e-6


@inlined
def hand_on_slot(
    node: Node,
    records: np.ndarray,
    totals: np.ndarray,
    rules: Rules,
    progress: Progress,
    store: Store,
) -> None:
    """Give a split node's histograms to its larger child, and queue the children for a search."""
    smaller, larger = by_size(node, records)
    if node.slot != NONE and deserves_slot(records[larger], totals, larger, rules, progress):
        records[larger].slot = node.slot
        node.slot = NONE
        queue_pair(smaller, larger, records, progress, store)
        return
    free_slot(node, progress, store.free_slots)
    for child in (smaller, larger):
        if rules.stores_all and records[child].splittable:
            queue_pair(child, NONE, records, progress, store)


@subroutine
def deserves_slot(
    node: Node, totals: np.ndarray, index: int, rules: Rules, progress: Progress
) -> bool:
    """Whether a node is large enough to have its histograms stored, and a slot is free."""
    return (
        node.splittable
        and progress.n_free_slots > 0
        and node.stop - node.start >= rules.min_stored_rows
        and holds_share(totals[index], _LEAST_SHARE, totals[0])
    )


@subroutine
def queue_pair(
    smaller: int, larger: int, records: np.ndarray, progress: Progress, store: Store
) -> None:
    """Give the smaller sibling a slot. The larger one, if any, holds its parent's histograms."""
    progress.n_free_slots -= 1
    records[smaller].slot = store.free_slots[progress.n_free_slots]
    store.pairs[progress.n_pairs, 0] = smaller
    store.pairs[progress.n_pairs, 1] = larger
    progress.n_pairs += 1


@subroutine
def free_slot(node: Node, progress: Progress, free_slots: np.ndarray) -> None:
    if node.slot != NONE:
        free_slots[progress.n_free_slots] = node.slot
        progress.n_free_slots += 1
        node.slot = NONE
