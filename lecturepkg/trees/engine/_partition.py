"""Moving a node's left rows before its right rows. This is ``goes_left``, in terms of bins."""

import numpy as np

from ..._runtime.compiling import inlined, subroutine
from ._histograms import column_of
from ._workspace import Binned, Split


@inlined
def partition(
    rows: np.ndarray,
    split: Split,
    categories: np.ndarray,
    data: Binned,
    flags: np.ndarray,
    spare: np.ndarray,
) -> int:
    """Partition the rows by a split. Returns how many go left."""
    j = split.feature
    column = column_of(data.by_feature, data.by_row, j, len(rows))
    if data.categorical[j]:
        n_low = 0
        listed = categories[split.categories_start : split.categories_stop]
    else:
        n_low = split.last_left_bin + 1
        listed = categories[:0]
    # This view of the flags is 1 for the bins up to the threshold. Any others are set by hand.
    is_left = flags[len(flags) // 2 - n_low :]
    missing = data.offsets[j + 1] - data.offsets[j] - 1
    is_left[missing] = split.missing_left
    for code in listed:
        is_left[code] = 1
    n_left = move_left_rows(rows, column, is_left, spare)
    is_left[missing] = 0
    for code in listed:
        is_left[code] = 0
    return n_left


@subroutine
def move_left_rows(
    rows: np.ndarray, column: np.ndarray, is_left: np.ndarray, spare: np.ndarray
) -> int:
    """Keep the order on each side. Each row is written to both, so no branch depends on it."""
    n_left = np.uint64(0)
    for i in range(len(rows)):
        row = rows[i]
        left = is_left[column[row]]
        rows[n_left] = row
        spare[np.uint64(i) - n_left] = row
        n_left += np.uint64(left)
    right = rows[np.int64(n_left) :]
    for i in range(len(right)):
        right[i] = spare[i]
    return len(rows) - len(right)
