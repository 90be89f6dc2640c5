"""The compiled loop that grows a tree: search the new leaves, take an open one, split it.

Compiled code cannot see Ctrl-C, enlarge its arrays or start threads. For those the loop returns a
request to the :class:`Grower`, which meets it and calls the loop again.
"""

from ..._runtime.compiling import compiled, inlined
from ._heap import pop, push
from ._node_search import choose_candidate, search_rows
from ._nodes import add_up, evaluate_leaf, holds_share, make_children, place_leaf
from ._partition import partition
from ._split_search import NO_SPLIT, sqrt_of_gain
from ._subtraction import search_blocks
from ._workspace import (
    CLASSES,
    NONE,
    Binned,
    BinScratch,
    Blocks,
    Node,
    Nodes,
    Progress,
    RowScratch,
    Rules,
    Sample,
    Store,
)

FINISHED, PAUSED, NEEDS_THREADS, NEEDS_COMPACT_ROWS = range(4)

# A node's histograms are stored only if it has this share of the root's weight, because a
# difference of histograms carries the rounding error of the root's sums.
_LEAST_SHARE_TO_STORE = 1e-6
# Scanning a pair's histograms costs about this many additions for each cell without classes.
_ADDITIONS_PER_SCANNED_CELL = 5
# A subtree with less than this share of ``compact_rows`` is not worth a copy.
_LEAST_COMPACT_SHARE = 1 / 64


@compiled
def grow(
    data: Binned,
    blocks: Blocks,
    rules: Rules,
    sample: Sample,
    nodes: Nodes,
    store: Store,
    scratch: RowScratch,
    space: BinScratch,
) -> int:
    """Grow until the tree is FINISHED, or return the request that the caller must meet first."""
    progress = nodes.progress[0]
    effort = 0
    if progress.n_nodes == 0:
        _make_root(rules, sample, nodes, store, scratch)
    while progress.n_nodes < 2 * rules.max_leaves - 1:
        if progress.n_pairs:
            if _work_waiting(data, blocks, nodes, store) >= rules.min_shared_work:
                return NEEDS_THREADS
            search_blocks(0, 1, data, blocks, rules, sample, nodes, store, space)
            progress.n_pairs = 0
        for index in range(progress.n_searched, progress.n_nodes):
            _search_leaf(index, data, rules, sample, nodes, store, scratch, space)
        progress.n_searched = progress.n_nodes

        if progress.n_open == progress.n_set_aside:
            break
        if effort > rules.max_effort or not _has_room(rules, sample, nodes, store):
            return PAUSED
        top = nodes.records[nodes.open_leaves[0]]
        share = (top.stop - top.start) / rules.compact_rows
        if top.slot == NONE and _LEAST_COMPACT_SHARE < share <= 1:
            return NEEDS_COMPACT_ROWS

        # Once a leaf with stored histograms is on top, all open leaves have them. Several are
        # split together, so that their children are searched in one pass over the features.
        together = top.slot != NONE and not rules.best_first
        for _ in range(min(progress.n_open, len(store.pairs)) if together else 1):
            parent = pop(nodes.open_leaves, nodes.records, progress)
            node = nodes.records[parent]
            rows = sample.rows[node.start : node.stop]
            n_left = partition(rows, nodes.splits[parent], nodes.categories, data, scratch)
            smaller, larger = make_children(parent, n_left, rules, sample, nodes)
            if node.slot != NONE and _deserves_slot(larger, rules, nodes):
                nodes.records[larger].slot = node.slot
                node.slot = NONE
                _queue_pair(smaller, larger, nodes, store)
            _free_slot(node, progress, store)
            effort += len(rows) * rules.n_draws
    return FINISHED


@inlined
def _make_root(
    rules: Rules, sample: Sample, nodes: Nodes, store: Store, scratch: RowScratch
) -> None:
    """Forget the last tree, and put all rows in one leaf."""
    for j in range(len(scratch.features)):
        scratch.features[j] = j
    for slot in range(len(store.free_slots)):
        store.free_slots[slot] = slot
    nodes.progress[0].n_free_slots = len(store.free_slots)
    nodes.progress[0].n_nodes = 1
    root = nodes.records[0]
    place_leaf(root, 0, len(sample.rows), 0)
    add_up(root, nodes.totals[0], sample)
    evaluate_leaf(root, nodes.totals[0], rules, sample)
    if _deserves_slot(0, rules, nodes):
        _queue_pair(0, NONE, nodes, store)


@inlined
def _search_leaf(
    index: int,
    data: Binned,
    rules: Rules,
    sample: Sample,
    nodes: Nodes,
    store: Store,
    scratch: RowScratch,
    space: BinScratch,
) -> None:
    """Find a new leaf's best split, and open the leaf if it has one."""
    progress = nodes.progress[0]
    node = nodes.records[index]
    split = nodes.splits[index]
    split.score = NO_SPLIT
    if node.splittable and node.slot != NONE:
        choose_candidate(index, data, rules, nodes, store, scratch.features, space)
    elif node.splittable:
        if not node.has_terms:
            add_up(node, nodes.totals[index], sample)
        search_rows(index, data, rules, sample, nodes, scratch, space)
    # Unless there is a penalty or the best leaf is split first, only the score's sign matters.
    merit = split.score
    if rules.best_first or rules.l2:
        merit = sqrt_of_gain(split.score, nodes.totals[index], rules.l2)

    if merit < 0 or node.depth + 1 == rules.max_depth:
        _free_slot(node, progress, store)
    if merit < 0:
        return
    if data.categorical[split.feature]:
        progress.n_categories = split.categories_stop
    if rules.best_first:
        node.priority = merit
    elif node.slot == NONE:
        node.priority = index  # the newest first, while its rows are in cache
    else:
        node.priority = -1 / (index + 1)  # likewise, but after all those
    push(index, nodes.open_leaves, nodes.records, progress)


@inlined
def _has_room(rules: Rules, sample: Sample, nodes: Nodes, store: Store) -> bool:
    """Whether the arrays can hold the most that one more turn of the loop may add."""
    progress = nodes.progress[0]
    new_nodes = 2 * len(store.pairs)
    new_categories = min(len(sample.rows), new_nodes * rules.most_categories)
    for_nodes = progress.n_nodes + new_nodes <= len(nodes.records)
    return for_nodes and progress.n_categories + new_categories <= len(nodes.categories)


@inlined
def _work_waiting(data: Binned, blocks: Blocks, nodes: Nodes, store: Store) -> float:
    """The cost of the waiting pairs, in additions to a cell."""
    in_columns = len(blocks.features) - blocks.starts[len(blocks.row_starts)]
    per_row = in_columns + len(blocks.bins) / data.by_feature.shape[1]
    work = 0.0
    for k in range(nodes.progress[0].n_pairs):
        smaller = nodes.records[store.pairs[k, 0]]
        work += per_row * (smaller.stop - smaller.start)
        work += _ADDITIONS_PER_SCANNED_CELL * store.histograms.shape[1] / CLASSES
    return work


@inlined
def _deserves_slot(index: int, rules: Rules, nodes: Nodes) -> bool:
    """Whether a node is large enough to have its histograms stored, and a slot is free."""
    return (
        nodes.records[index].splittable
        and nodes.progress[0].n_free_slots > 0
        and nodes.records[index].stop - nodes.records[index].start >= rules.min_stored_rows
        and holds_share(nodes.totals[index], _LEAST_SHARE_TO_STORE, nodes.totals[0])
    )


@inlined
def _queue_pair(smaller: int, larger: int, nodes: Nodes, store: Store) -> None:
    """Give the smaller sibling a slot. The larger one holds its parent's histograms."""
    progress = nodes.progress[0]
    progress.n_free_slots -= 1
    nodes.records[smaller].slot = store.free_slots[progress.n_free_slots]
    store.pairs[progress.n_pairs, 0] = smaller
    store.pairs[progress.n_pairs, 1] = larger
    progress.n_pairs += 1


@inlined
def _free_slot(node: Node, progress: Progress, store: Store) -> None:
    if node.slot != NONE:
        store.free_slots[progress.n_free_slots] = node.slot
        progress.n_free_slots += 1
        node.slot = NONE
