"""The best split of a node: draw features, and keep the best of their best splits."""

import numpy as np

from ..._runtime.compiling import inlined, subroutine
from ._histograms import (
    clear,
    column_of,
    fill_from_columns,
    four_of,
    is_marked,
    list_by_count,
    list_classes,
    list_occupied,
    mark_uncommon,
)
from ._random import uniform
from ._split_search import NO_SPLIT, best_categories, best_split, to_beat
from ._workspace import (
    NONE,
    Binned,
    BinScratch,
    Nodes,
    Progress,
    RowScratch,
    Rules,
    Sample,
    Sorting,
    Split,
    Store,
)

# The bootstrap uses the tree's seed too, so features are drawn with the seed's bits inverted.
_ALL_BITS = 0xFFFFFFFF


@inlined
def search_rows(
    index: int,
    data: Binned,
    rules: Rules,
    sample: Sample,
    nodes: Nodes,
    scratch: RowScratch,
    space: BinScratch,
) -> None:
    """Record the best split of a node without stored histograms, making a few at a time."""
    node = nodes.records[index]
    split = nodes.splits[index]
    total = nodes.totals[index]
    rows = sample.rows[node.start : node.stop]
    terms = sample.terms[node.start : node.stop]
    classes = space.classes[: list_classes(total, space.classes)]
    width = rules.width
    at_once = 1 if len(rows) == 2 else rules.features_at_once
    mark_uncommon(rows, data.uncommon, scratch.uncommon)
    drawn = 0
    while True:
        # After its first n_draws, a node draws features singly, and only until one can split it.
        # A doubtful split of categories would fit noise, so it has to beat every other feature.
        size = 0
        while size < at_once and drawn < len(nodes.features):
            if drawn >= rules.n_draws and (size > 0 or (split.score >= 0 and not split.doubtful)):
                break
            j = _draw_feature(nodes.features, drawn, nodes.progress[0])
            drawn += 1
            # Skip a feature that is constant in the node, and all the rest once a node of two
            # rows has a split, since every split of two rows has the same gain.
            scratch.batch[size] = j
            size += (len(rows) > 2 or split.score < 0) and is_marked(j, scratch.uncommon)
        if size == 0:
            return
        batch = scratch.batch[:size]
        _fill_batch(batch, rows, terms, data.by_feature, data.by_row, rules, scratch.histograms)

        for k in range(len(batch)):
            j = batch[k]
            cells = scratch.histograms[k * rules.most_bins * width :]
            n_bins = data.offsets[j + 1] - data.offsets[j]
            column = column_of(data.by_feature, data.by_row, j, len(rows))
            count = list_occupied(cells, n_bins, width, column, rows, scratch.marks, space.occupied)
            bins = space.occupied[:count]
            is_set = data.categorical[j]
            if count > 1 and best_split(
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
            ):
                split.feature = j
                if is_set:
                    _keep_categories(bins, split, nodes.categories, nodes.progress[0].n_categories)
            clear(cells, bins, classes, width)


@inlined
def _fill_batch(
    batch: np.ndarray,
    rows: np.ndarray,
    terms: np.ndarray,
    by_feature: np.ndarray,
    by_row: np.ndarray,
    rules: Rules,
    histograms: np.ndarray,
) -> None:
    """Fill a histogram for each of up to four features, ``most_bins`` bins apart."""
    a, b, c, d = four_of(batch, len(batch))
    columns = (
        column_of(by_feature, by_row, a, len(rows)),
        column_of(by_feature, by_row, b, len(rows)),
        column_of(by_feature, by_row, c, len(rows)),
        column_of(by_feature, by_row, d, len(rows)),
    )
    starts = 0, rules.most_bins, 2 * rules.most_bins, 3 * rules.most_bins
    fill_from_columns(histograms, starts, columns, len(batch), rows, terms, rules.width)


@inlined
def choose_candidate(
    index: int,
    data: Binned,
    rules: Rules,
    nodes: Nodes,
    store: Store,
    space: BinScratch,
    sorting: Sorting | None,
) -> None:
    """Record the best split of a node whose stored histograms have all been searched."""
    features = nodes.features
    node = nodes.records[index]
    split = nodes.splits[index]
    candidates = store.candidates[node.slot]
    best = NONE
    for drawn in range(len(features)):
        if drawn >= rules.n_draws and best != NONE and not candidates[best].doubtful:
            break
        j = _draw_feature(features, drawn, nodes.progress[0])
        if candidates[j].score >= 0 and candidates[j].score > to_beat(split.score):
            split.score = candidates[j].score
            best = j
    if best == NONE:
        return
    nodes.splits[index] = candidates[best]
    split.feature = best
    if sorting is not None and data.categorical[best]:
        # A candidate does not keep its order of the categories, so the winner's is found again.
        total = nodes.totals[index]
        classes = space.classes[: list_classes(total, space.classes)]
        cells = store.histograms[node.slot, data.offsets[best] * rules.width :]
        n_bins = data.offsets[best + 1] - data.offsets[best]
        bins = space.occupied[: list_by_count(cells, n_bins, rules.width, space.occupied)]
        split.score = NO_SPLIT
        best_categories(
            cells, bins, n_bins - 1, total, node, classes, space.running, sorting, rules, split
        )
        _keep_categories(bins, split, nodes.categories, nodes.progress[0].n_categories)


@subroutine
def _keep_categories(bins: np.ndarray, split: Split, categories: np.ndarray, n_kept: int) -> None:
    """Copy the run of ``bins`` that goes left to the end of the kept ones, and point to it."""
    left = bins[split.categories_start : split.categories_stop]
    for k in range(len(left)):
        categories[n_kept + k] = left[k]
    split.categories_start = n_kept
    split.categories_stop = n_kept + len(left)


@inlined
def _draw_feature(features: np.ndarray, drawn: int, progress: Progress) -> int:
    """One step of a Fisher-Yates shuffle. Without a seed the columns keep their order."""
    if progress.seed != NONE:
        progress.n_drawn += 1
        chance = uniform(progress.seed ^ _ALL_BITS, progress.n_drawn)
        other = drawn + np.int64(chance * (len(features) - drawn))
        features[drawn], features[other] = features[other], features[drawn]
    return features[drawn]
