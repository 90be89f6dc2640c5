"""The compiled loop that grows a tree: search the new leaves, take an open one, split it.

A large node is searched in its stored histograms, and a small one from its rows. A forest needs
only the second way, and shallow boosted trees only the first. They pass ``None`` for the other's
memory, ``store`` or ``scratch``, and numba then does not compile that way at all. Nor does
it compile the search of categories if ``sorting`` is ``None``.

Compiled code cannot see Ctrl-C or enlarge its arrays. For those the loop returns a request to the
:class:`Grower`, which meets it and calls the loop again.
"""

import numpy as np

from ..._runtime.compiling import compiled_in_place, inlined, subroutine
from ._heap import pop, push
from ._jobs import FIRST_TICKET, JOB, post, report_done, take_ticket, wait_for_job, wait_until_done
from ._node_search import choose_candidate, search_rows
from ._nodes import add_up, by_size, evaluate_leaf, make_children, place_leaf
from ._noise import find_noise
from ._partition import partition
from ._slots import deserves_slot, free_slot, hand_on_slot, queue_pair
from ._split_search import NO_SPLIT, sqrt_of_gain
from ._subtraction import search_pair
from ._workspace import (
    NODES_AT_ONCE,
    NONE,
    Binned,
    BinScratch,
    Blocks,
    Nodes,
    RowScratch,
    Rules,
    Sample,
    Sorting,
    Store,
)

FINISHED, PAUSED, NEEDS_COMPACT_ROWS = range(3)
# The jobs that threads share: an item is a leaf to split, or a pair and a block to search.
_SPLIT, _SEARCH = range(2)

# A subtree with less than this share of ``compact_rows`` is not worth a copy.
_LEAST_COMPACT_SHARE = 1 / 64


@compiled_in_place
def grow(
    data: Binned,
    blocks: Blocks,
    rules: Rules,
    sample: Sample,
    nodes: Nodes,
    store: Store | None,
    scratch: RowScratch | None,
    space: BinScratch,
    board: np.ndarray,
    is_helper: bool,
) -> int:
    """Grow until the tree is FINISHED, or return the request that the caller must meet first.

    Other threads may call this at the same time as helpers, each with a ``space`` of its own.
    """
    if store is not None and is_helper:
        while wait_for_job(board, len(sample.rows)):
            _take_items(data, blocks, rules, sample, nodes, store, space, board)
        return FINISHED

    progress = nodes.progress[0]
    records = nodes.records
    effort = 0
    if progress.n_nodes == 0:
        _make_root(rules, sample, nodes, space.sorting)
        if store is not None and deserves_slot(records[0], nodes.totals, 0, rules, progress):
            queue_pair(0, NONE, records, progress, store)
    while progress.n_nodes < 2 * rules.max_leaves - 1:
        if store is not None and progress.n_pairs:
            post(board, _SEARCH, progress.n_pairs * (len(blocks.starts) - 1))
            _take_items(data, blocks, rules, sample, nodes, store, space, board)
            wait_until_done(board)
            progress.n_pairs = 0
        for index in range(progress.n_searched, progress.n_nodes):
            node = records[index]
            nodes.splits[index].score = NO_SPLIT
            if store is not None and node.splittable and node.slot != NONE:
                choose_candidate(index, data, rules, nodes, store, space, space.sorting)
            if scratch is not None and node.splittable and node.slot == NONE:
                if not node.has_terms:
                    add_up(node, nodes.totals[index], sample)
                search_rows(index, data, rules, sample, nodes, scratch, space)
            merit = _merit(nodes.splits[index].score, nodes.totals[index], rules)
            if store is not None and (merit < 0 or node.depth + 1 == rules.max_depth):
                free_slot(node, progress, store.free_slots)
            if merit >= 0:
                _open(index, merit, data.categorical, rules, nodes)
        progress.n_searched = progress.n_nodes

        if progress.n_open == progress.n_set_aside:
            break
        if effort > rules.max_effort or not _has_room(rules, len(sample.rows), nodes):
            return PAUSED
        top = records[nodes.open_leaves[0]]
        share = (top.stop - top.start) / rules.compact_rows
        if top.slot == NONE and _LEAST_COMPACT_SHARE < share <= 1:
            return NEEDS_COMPACT_ROWS

        # Once a leaf with stored histograms is on top, all open leaves have them. Several are
        # split together, so that their children are searched in one pass over the features.
        together = (rules.stores_all or top.slot != NONE) and not rules.best_first
        n_parents = min(progress.n_open, NODES_AT_ONCE // 2) if together else 1
        for k in range(n_parents):
            nodes.parents[k] = pop(nodes.open_leaves, records, progress)
            node = records[nodes.parents[k]]
            node.left = progress.n_nodes
            progress.n_nodes += 2
            effort += (node.stop - node.start) * rules.n_draws
        if store is None:
            _split(nodes.parents[0], 0, data, rules, sample, nodes, space.flags, space.sorting)
        else:
            post(board, _SPLIT, n_parents)
            _take_items(data, blocks, rules, sample, nodes, store, space, board)
            wait_until_done(board)
            for parent in nodes.parents[:n_parents]:
                hand_on_slot(records[parent], records, nodes.totals, rules, progress, store)
    return FINISHED


@subroutine
def _take_items(
    data: Binned,
    blocks: Blocks,
    rules: Rules,
    sample: Sample,
    nodes: Nodes,
    store: Store,
    space: BinScratch,
    board: np.ndarray,
) -> None:
    """Do items of the posted job, for as long as any is left."""
    first = NONE
    while True:
        ticket = take_ticket(board)
        if ticket == NONE:
            return
        n_pairs = nodes.progress[0].n_pairs
        if board[FIRST_TICKET] != first:
            first = board[FIRST_TICKET]
            for pair in range(n_pairs):
                space.leading[pair, 0] = space.leading[pair, 1] = NO_SPLIT
        item = ticket - first
        if board[JOB] == _SEARCH:
            block, pair = item // n_pairs, item % n_pairs
            search_pair(block, pair, data, blocks, rules, sample, nodes, store, space)
        else:
            # Threads must not share the spare rows, so each leaf takes those of its own run.
            parent = nodes.parents[item]
            _split(
                parent,
                nodes.records[parent].start,
                data,
                rules,
                sample,
                nodes,
                space.flags,
                space.sorting,
            )
        report_done(board)


@inlined
def _split(
    parent: int,
    first_spare: int,
    data: Binned,
    rules: Rules,
    sample: Sample,
    nodes: Nodes,
    flags: np.ndarray,
    sorting: Sorting | None,
) -> None:
    node = nodes.records[parent]
    rows = sample.rows[node.start : node.stop]
    spare = sample.spare_rows[first_spare:]
    n_left = partition(rows, nodes.splits[parent], nodes.categories, data, flags, spare)
    make_children(node, nodes.totals[parent], n_left, rules, sample, nodes)
    if sorting is not None:
        for child in by_size(node, nodes.records):
            find_noise(child, parent, nodes.records, nodes.totals, sample.terms)


@inlined
def _make_root(rules: Rules, sample: Sample, nodes: Nodes, sorting: Sorting | None) -> None:
    """Put all rows in one leaf."""
    nodes.progress[0].n_nodes = 1
    root = nodes.records[0]
    place_leaf(root, 0, len(sample.rows), 0)
    add_up(root, nodes.totals[0], sample)
    evaluate_leaf(root, nodes.totals[0], rules, sample)
    if sorting is not None:
        find_noise(0, NONE, nodes.records, nodes.totals, sample.terms)


@inlined
def _merit(score: float, total: np.ndarray, rules: Rules) -> float:
    """Negative if a leaf is not to be split."""
    # Unless there is a penalty or the best leaf is split first, only the score's sign matters.
    return sqrt_of_gain(score, total, rules.l2) if rules.best_first or rules.l2 else score


@inlined
def _open(index: int, merit: float, categorical: np.ndarray, rules: Rules, nodes: Nodes) -> None:
    """Keep a leaf's best split, and put the leaf among those that wait to be split."""
    progress = nodes.progress[0]
    node = nodes.records[index]
    split = nodes.splits[index]
    if categorical[split.feature]:
        progress.n_categories = split.categories_stop
    if rules.best_first:
        node.priority = merit
    elif node.slot == NONE:
        node.priority = index  # the newest first, while its rows are in cache
    else:
        node.priority = -1 / (index + 1)  # likewise, but after all those
    push(index, nodes.open_leaves, nodes.records, progress)


@inlined
def _has_room(rules: Rules, n_rows: int, nodes: Nodes) -> bool:
    """Whether the arrays can hold the most that one more turn of the loop may add."""
    progress = nodes.progress[0]
    new_categories = min(n_rows, NODES_AT_ONCE * rules.most_categories)
    for_nodes = progress.n_nodes + NODES_AT_ONCE <= len(nodes.records)
    return for_nodes and progress.n_categories + new_categories <= len(nodes.categories)
