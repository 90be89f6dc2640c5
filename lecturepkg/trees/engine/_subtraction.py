"""Histogram subtraction: the search of large nodes, when most features are candidates.

Such a node's histograms are stored. Only its smaller child's rows are then added up, and the larger
child's histograms are the difference. Several pairs of siblings are searched at once, a block of
features at a time: the block's codes stay in cache from pair to pair, and threads can share the
blocks out.
"""

from ..._runtime.compiling import compiled, inlined, subroutine
from ._histograms import (
    fill_column_block,
    fill_commonest,
    fill_row_block,
    list_by_count,
    list_classes,
    subtract,
)
from ._split_search import NO_SPLIT, best_split
from ._workspace import COUNT, NONE, Binned, BinScratch, Blocks, Node, Nodes, Rules, Sample, Store

# A scan skips cuts that score below this share of the best score of earlier features. The share is
# under 1 so that ties survive, and the chosen split does not depend on how threads share features.
_WELL_BEHIND = 0.99
_ROUNDING = 1e-20


@subroutine
def search_blocks(
    first: int,
    step: int,
    data: Binned,
    blocks: Blocks,
    rules: Rules,
    sample: Sample,
    nodes: Nodes,
    store: Store,
    space: BinScratch,
) -> None:
    """Make and search the waiting pairs' histograms, for blocks first, first + step, ..."""
    pairs = store.pairs[: nodes.progress[0].n_pairs]
    for k in range(len(pairs)):
        space.leading[k, 0] = space.leading[k, 1] = NO_SPLIT
    for block in range(first, len(blocks.starts) - 1, step):
        for k in range(len(pairs)):
            _fill_block(block, nodes.records[pairs[k, 0]], data, blocks, rules.width, sample, store)
            for side in range(1 if pairs[k, 1] == NONE else 2):
                _search_block(block, k, side, data, blocks, rules, nodes, store, space)


@compiled
def search_blocks_in_thread(
    first: int,
    step: int,
    data: Binned,
    blocks: Blocks,
    rules: Rules,
    sample: Sample,
    nodes: Nodes,
    store: Store,
    space: BinScratch,
) -> None:
    """An entry from Python, which is compiled only when some data are large enough for threads."""
    search_blocks(first, step, data, blocks, rules, sample, nodes, store, space)


@inlined
def _fill_block(
    block: int, node: Node, data: Binned, blocks: Blocks, width: int, sample: Sample, store: Store
) -> None:
    features = blocks.features[blocks.starts[block] : blocks.starts[block + 1]]
    cells = store.histograms[node.slot]
    for j in features:
        own = cells[data.offsets[j] * width : data.offsets[j + 1] * width]
        for i in range(len(own)):
            own[i] = 0.0
    rows = sample.rows[node.start : node.stop]
    terms = sample.terms[node.start : node.stop]
    if block < len(blocks.row_starts):
        fill_row_block(cells, blocks.row_starts[block], blocks.bins, rows, terms, width)
    else:
        fill_column_block(cells, features, data.offsets, data.by_feature, rows, terms, width)


@inlined
def _search_block(
    block: int,
    pair: int,
    side: int,
    data: Binned,
    blocks: Blocks,
    rules: Rules,
    nodes: Nodes,
    store: Store,
    space: BinScratch,
) -> None:
    """Search one sibling. The smaller, on side 0, also completes the histograms of both."""
    index = store.pairs[pair, side]
    larger = store.pairs[pair, 1]
    node = nodes.records[index]
    total = nodes.totals[index]
    classes = space.classes[: list_classes(total, space.classes)]
    width = rules.width
    filled_by_row = side == 0 and block < len(blocks.row_starts)
    for j in blocks.features[blocks.starts[block] : blocks.starts[block + 1]]:
        cells = store.histograms[node.slot, data.offsets[j] * width :]
        n_bins = data.offsets[j + 1] - data.offsets[j]
        commonest = data.commonest[j]
        lacks_commonest = filled_by_row and commonest != NONE
        if lacks_commonest:
            cells[commonest * width + COUNT] = 1.0  # so that it is listed
        bins = space.occupied[: list_by_count(cells, n_bins, width, space.occupied)]
        if lacks_commonest:
            fill_commonest(cells, bins, commonest, total, classes, width)
            if cells[commonest * width + COUNT] == 0:
                bins = space.occupied[: list_by_count(cells, n_bins, width, space.occupied)]
        if side == 0 and larger != NONE:
            whole = store.histograms[nodes.records[larger].slot, data.offsets[j] * width :]
            subtract(whole, cells, bins, width)

        split = store.candidates[node.slot, j]
        split.score = _WELL_BEHIND * space.leading[pair, side] - _ROUNDING
        if not (
            node.splittable
            and len(bins) > 1
            and best_split(cells, bins, j, node, total, classes, data, rules, space, split)
        ):
            split.score = NO_SPLIT
        elif rules.n_draws == len(data.commonest):
            # Otherwise the leader may be a feature that the node does not draw.
            space.leading[pair, side] = max(space.leading[pair, side], split.score)
