"""Grouping the features, so that one pass over a node's rows fills several histograms.

A *row block* lists, row by row, the bins to add to. It leaves out the commonest bins, and suits any
features whose histograms fit the fastest cache together. A *column block* is four other features,
read from their own columns of codes.
"""

import numpy as np

from ..._runtime.compiling import read_only
from ._workspace import LANES, NONE, Binned, Blocks

_COLUMNS_PER_BLOCK = 4
# A feature with few bins joins the row blocks, if that adds no more than this many entries in all.
_FEW_BINS = 128
_MOST_DENSE_ENTRIES = 2**23
# Finding a row's entries costs about as much as adding it to this many bins.
_ROW_OVERHEAD = 4
# With this many bins or entries, the row blocks are worth sharing among threads.
_SHARED_BINS = 8192
_SHARED_ENTRIES = 750_000


def make_blocks(data: Binned, n_threads: int) -> Blocks:
    """Row blocks, at most one for each thread, and then the column blocks.

    Every cell adds its rows in their own order, so the number of blocks changes no result.
    """
    n_rows = data.by_feature.shape[1]
    n_bins = np.diff(data.offsets)
    listed = data.commonest != NONE
    dense = ~listed & (n_bins <= _FEW_BINS)
    if np.count_nonzero(~listed & ~dense) < _COLUMNS_PER_BLOCK:
        dense = ~listed
    if n_rows * np.count_nonzero(dense) <= _MOST_DENSE_ENTRIES:
        listed |= dense
    if np.count_nonzero(listed) <= _ROW_OVERHEAD:
        listed[:] = False

    in_rows = np.flatnonzero(listed)
    n_row_blocks = min(1, len(in_rows))
    if n_bins[listed].sum() >= _SHARED_BINS or n_rows * np.count_nonzero(dense) >= _SHARED_ENTRIES:
        n_row_blocks = min(n_threads, len(in_rows) // _ROW_OVERHEAD)
    groups = [in_rows[b::n_row_blocks] for b in range(n_row_blocks)]
    row_starts, bins = _list_bins(data, groups)

    in_columns = np.flatnonzero(~listed)
    for first in range(0, len(in_columns), _COLUMNS_PER_BLOCK):
        groups.append(in_columns[first : first + _COLUMNS_PER_BLOCK])
    features = np.concatenate(groups, dtype=np.int64)
    starts = np.cumsum([0, *map(len, groups)], dtype=np.int64)
    return Blocks(*map(read_only, (features, starts, row_starts, bins)))


def no_blocks(data: Binned) -> Blocks:
    """For trees that store no histograms."""
    starts = np.zeros(1, dtype=np.int64)
    return Blocks(*map(read_only, (starts[:0], starts, *_list_bins(data, []))))


def _list_bins(data: Binned, groups: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """``row_starts`` and ``bins`` of these row blocks."""
    n_rows = data.by_feature.shape[1]
    lengths = np.zeros((len(groups), n_rows + 1), dtype=np.int32)
    for b, group in enumerate(groups):
        for j in group:
            lengths[b, 1:] += data.by_feature[j] != int(data.commonest[j])
    # Padding to a multiple of four makes the rows' lengths alike, which helps branch prediction.
    lengths += -lengths % LANES
    row_starts = np.cumsum(lengths, dtype=np.int64).reshape(lengths.shape)

    bins = np.empty(lengths.sum(dtype=np.int64), dtype=np.uint32)
    for b, group in enumerate(groups):
        spare_bins = data.offsets[-1] + LANES * b + np.arange(LANES)
        bins[row_starts[b, 0] : row_starts[b, -1]].reshape(-1, LANES)[:] = spare_bins
        place = row_starts[b, :-1].copy()
        for j in group:
            codes = data.by_feature[j]
            commonest = int(data.commonest[j])
            rows = slice(None) if commonest == NONE else np.flatnonzero(codes != commonest)
            bins[place[rows]] = data.offsets[j] + codes[rows]
            place[rows] += 1
    return row_starts, bins
