"""Histogram subtraction: the search of large nodes, when most features are candidates.

Such a node's histograms are stored. Only its smaller child's rows are then added up, and the larger
child's histograms are the difference. Several pairs of siblings are searched in one job, a block
of features at a time: the block's codes stay in cache from pair to pair, and threads can share the
work out.
"""

from ..._runtime.compiling import inlined
from ._histograms import (
    fill_column_block,
    fill_commonest,
    fill_row_block,
    list_by_count,
    list_classes,
    subtract,
)
from ._split_search import NO_SPLIT, best_split
from ._workspace import COUNT, NONE, Binned, BinScratch, Blocks, Nodes, Rules, Sample, Store

# A scan skips cuts that score below this share of the best score of earlier features. The share is
# under 1 so that ties survive, and the chosen split does not depend on how threads share features.
_WELL_BEHIND = 0.99
_ROUNDING = 1e-20


@inlined
def search_pair(
    block: int,
    pair: int,
    data: Binned,
    blocks: Blocks,
    rules: Rules,
    sample: Sample,
    nodes: Nodes,
    store: Store,
    space: BinScratch,
) -> None:
    """Make a pair's histograms of one block of features, and find each one's best split."""
    features = blocks.features[blocks.starts[block] : blocks.starts[block + 1]]
    offsets = data.offsets
    width = rules.width
    smaller = nodes.records[store.pairs[pair, 0]]
    larger = store.pairs[pair, 1]
    filled = store.histograms[smaller.slot]
    for j in features:
        own = filled[offsets[j] * width : offsets[j + 1] * width]
        for i in range(len(own)):
            own[i] = 0.0
    rows = sample.rows[smaller.start : smaller.stop]
    terms = sample.terms[smaller.start : smaller.stop]
    by_row = block < len(blocks.row_starts)
    if by_row:
        fill_row_block(filled, blocks.row_starts[block], blocks.bins, rows, terms, width)
    else:
        fill_column_block(filled, features, offsets, data.by_feature, rows, terms, width)

    # The smaller sibling comes first, on side 0, and completes the histograms of both.
    for side in range(1 if larger == NONE else 2):
        node = nodes.records[store.pairs[pair, side]]
        total = nodes.totals[store.pairs[pair, side]]
        classes = space.classes[: list_classes(total, space.classes)]
        for j in features:
            cells = store.histograms[node.slot, offsets[j] * width :]
            n_bins = offsets[j + 1] - offsets[j]
            commonest = data.commonest[j]
            lacks_commonest = side == 0 and by_row and commonest != NONE
            if lacks_commonest:
                cells[commonest * width + COUNT] = 1.0  # so that it is listed
            bins = space.occupied[: list_by_count(cells, n_bins, width, space.occupied)]
            if lacks_commonest and not fill_commonest(
                cells, bins, commonest, total, classes, width
            ):
                bins = space.occupied[: list_by_count(cells, n_bins, width, space.occupied)]
            if side == 0 and larger != NONE:
                whole = store.histograms[nodes.records[larger].slot, offsets[j] * width :]
                subtract(whole, cells, bins, width)

            split = store.candidates[node.slot, j]
            split.score = _WELL_BEHIND * space.leading[pair, side] - _ROUNDING
            is_set = data.categorical[j]
            if not (
                node.splittable
                and len(bins) > 1
                and best_split(
                    cells,
                    bins,
                    n_bins - 1,
                    is_set,
                    node,
                    total,
                    classes,
                    rules,
                    space.running,
                    space.sorting,
                    split,
                )
            ):
                split.score = NO_SPLIT
            elif rules.n_draws == len(data.commonest):
                # Otherwise the leader may be a feature that the node does not draw.
                space.leading[pair, side] = max(space.leading[pair, side], split.score)
