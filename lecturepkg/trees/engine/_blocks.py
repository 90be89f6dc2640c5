"""Grouping the features, so that one pass over a node's rows fills several histograms.

A *row block* lists, row by row, the bins to add to. It leaves out the commonest bins, and suits any
features whose histograms fit the fastest cache together. A *column block* is four other features,
read from their own columns of codes.
"""

import numpy as np

from ..._runtime.compiling import compiled_in_place, read_only
from ._workspace import LANES, NONE, Binned, Blocks

_COLUMNS_PER_BLOCK = 4
# A feature with few bins joins the row blocks, if that adds no more than this many entries in all.
# More would not stay in the cache, where a column of codes takes a quarter of the room.
_FEW_BINS = 128
_MOST_DENSE_ENTRIES = 2**19
# Finding a row's entries costs about as much as adding it to this many bins.
_ROW_OVERHEAD = 4
# With this many bins or entries, the row blocks are worth sharing among threads.
_SHARED_BINS = 2048
_SHARED_ENTRIES = 100_000


def make_blocks(data: Binned, n_threads: int, *, in_order: bool = False) -> Blocks:
    """Row blocks, at most one for each thread, and then the column blocks.

    Every cell adds its rows in their own order, so the number of blocks changes no result.
    ``in_order`` says that every node tries all the features, in the order of the columns.
    """
    n_features, n_rows = data.by_feature.shape
    n_bins = np.diff(data.offsets)
    # A constant feature cannot be split, and is in no block.
    varies = data.by_feature.min(axis=1) < data.by_feature.max(axis=1)
    if in_order and n_features > n_rows:
        varies[_repeated(data, np.flatnonzero(varies))] = False
    listed = varies & (data.commonest != NONE)
    dense = varies & ~listed & (n_bins <= _FEW_BINS)
    if np.count_nonzero(varies & ~listed & ~dense) < _COLUMNS_PER_BLOCK:
        dense = varies & ~listed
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

    in_columns = np.flatnonzero(varies & ~listed)
    for first in range(0, len(in_columns), _COLUMNS_PER_BLOCK):
        groups.append(in_columns[first : first + _COLUMNS_PER_BLOCK])
    features = np.concatenate([in_columns[:0], *groups], dtype=np.int64)
    starts = np.cumsum([0, *map(len, groups)], dtype=np.int64)
    return Blocks(*map(read_only, (features, starts, row_starts, bins)))


def _repeated(data: Binned, features: np.ndarray) -> list[int]:
    """The features whose codes equal an earlier one's, as those of rare words often do.

    Their splits tie with the earlier one's, which wins. So they need no search.
    """
    first: dict[int, int] = {}
    repeated = []
    for j in features.tolist():
        codes = data.by_feature[j].tobytes()
        key = codes, data.offsets[j + 1] - data.offsets[j], data.categorical[j]
        earlier = first.setdefault(hash(key), j)
        if earlier != j and data.by_feature[earlier].tobytes() == codes:
            repeated.append(j)
    return repeated


def no_blocks(data: Binned) -> Blocks:
    """For trees that store no histograms."""
    starts = np.zeros(1, dtype=np.int64)
    return Blocks(*map(read_only, (starts[:0], starts, *_list_bins(data, []))))


def _list_bins(data: Binned, groups: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """``row_starts`` and ``bins`` of these row blocks."""
    n_rows = data.by_feature.shape[1]
    about = data.by_feature, data.commonest, data.offsets
    lengths = np.zeros((len(groups), n_rows + 1), dtype=np.int64)
    for b, group in enumerate(groups):
        _walk_entries(group.copy(), *about, lengths[b, 1:], np.empty(0, dtype=np.uint32))
    # Padding to a multiple of four makes the rows' lengths alike, which helps branch prediction.
    lengths += -lengths % LANES
    row_starts = np.cumsum(lengths).reshape(lengths.shape)

    bins = np.empty(lengths.sum(), dtype=np.uint32)
    for b, group in enumerate(groups):
        spare_bins = data.offsets[-1] + LANES * b + np.arange(LANES)
        bins[row_starts[b, 0] : row_starts[b, -1]].reshape(-1, LANES)[:] = spare_bins
        _walk_entries(group.copy(), *about, row_starts[b, :-1].copy(), bins)
    return row_starts, bins


@compiled_in_place
def _walk_entries(
    features: np.ndarray,
    by_feature: np.ndarray,
    commonest: np.ndarray,
    offsets: np.ndarray,
    place: np.ndarray,
    bins: np.ndarray,
) -> None:
    """Advance each row's place by its entries, and write them into ``bins`` if that has room."""
    for j in features:
        skipped = commonest[j]
        for row in range(len(place)):
            if by_feature[j, row] != skipped:
                if len(bins):
                    bins[place[row]] = offsets[j] + by_feature[j, row]
                place[row] += 1
