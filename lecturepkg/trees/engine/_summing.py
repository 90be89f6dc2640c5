"""An ensemble's prediction in one compiled loop.

The plain formula is ``total += factor * tree.value[leaves_of(tree, X)]``, tree after tree. This
loop makes the same additions in the same order, so its result has the same bits. For many rows it
first packs each tree (``_packing``). For a few, each row walks the tree's own arrays.

Trees are read where they lie, and nothing packed is kept between calls. So there is no second copy
of a model, and none to go stale when its members are edited.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ..._base.types import Matrix
from ..._runtime.compiling import compiled, read_only, subroutine
from ..._runtime.threads import ThreadTeam
from ._packing import (
    N_BITS,
    as_cells,
    as_codes,
    descend_packed,
    pack_categories,
    pack_splits,
)
from ._pointers import bytes_at, floats_at, integers_at
from ._tree import ADDRESSES, Addresses, Tree

_BLOCK_ROWS = 256
# Packing this many nodes or categories costs as much as it saves on one row.
_PACKED_PER_ROW = 32
_LEAST_ROWS = 16
_VALUES_IN_CACHE = 2**15
_VALUES_IN_SECOND_CACHE = 2**18
_MOST_VALUES = 2**20
# In the units of ThreadTeam.split, for a row that goes down one tree.
_WORK_PER_TREE = 2


def add_trees(
    total: np.ndarray,
    trees: Sequence[Tree],
    factors: np.ndarray,
    X: Matrix,
    n_jobs: int | None,
    *,
    hard: bool = False,
) -> None:
    """Add ``factors[t]`` times the values of tree t to ``total``, shape (n, K).

    Regression trees take the K columns in turn. With ``hard``, a classification tree adds its
    factor to the first heaviest class of each row's leaf.
    """
    table = np.frombuffer(b"".join([tree.addresses for tree in trees]), ADDRESSES)
    n_rows, n_columns = X.shape
    sizes = table["n_nodes"] + table["n_categories"]
    has_categories = table["n_categories"].any()
    step = _rows_per_chunk(n_columns, int(sizes.sum()) // len(sizes))
    # The sums that one tree adds to lie side by side: a column of them, or whole rows.
    order: Literal["F", "C"] = "F" if table["n_values"][0] == 1 else "C"
    X = X if isinstance(X, np.ndarray) else X.tocsr()

    def add_rows(start: int, stop: int) -> None:
        room = min(int(sizes.max()), _PACKED_PER_ROW * min(step, stop - start))
        scratch = np.empty((N_BITS + 1, room), np.uint32), np.empty(room)
        block = np.empty((3, _BLOCK_ROWS), np.uint32)
        bits = np.empty(room, np.uint32)
        for first in range(start, stop, step):
            rows = slice(first, min(first + step, stop))
            chunk = X[rows] if isinstance(X, np.ndarray) else X[rows].toarray(order="F")
            cells = read_only(as_cells(chunk))
            codes = as_codes(cells) if has_categories else np.empty(0, np.uint32)
            sums = total[rows].ravel(order)
            given = table, factors, hard, len(chunk), n_columns, cells, codes, sums
            done = 0
            while done < len(table):
                done, n_words = _add_trees(done, *given, *scratch, bits, block)
                if n_words < 0:
                    raise ValueError(f"A tree tests a column beyond the {n_columns} that X has.")
                if n_words:
                    bits = np.empty(2 * n_words, np.uint32)
            total[rows] = sums.reshape(len(chunk), -1, order=order)

    with ThreadTeam(n_jobs) as team:
        team.split(add_rows, n_rows, work=_WORK_PER_TREE * n_rows * len(table))


def _rows_per_chunk(n_columns: int, mean_size: int) -> int:
    """As many as fit in cache, or more if packing the trees for each chunk would then dominate."""
    n_rows = max(
        _VALUES_IN_CACHE // n_columns,
        min(4 * mean_size, _VALUES_IN_SECOND_CACHE // n_columns),
        min(mean_size // 4, _MOST_VALUES // n_columns),
    )
    # Columns that lie an odd number of cache lines apart do not evict each other.
    return max(n_rows, _LEAST_ROWS) // 16 * 16 + 8


@compiled
def _add_trees(
    first: int,
    table: np.ndarray,
    factors: np.ndarray,
    hard: bool,
    n_rows: int,
    n_columns: int,
    cells: np.ndarray,
    codes: np.ndarray,
    sums: np.ndarray,
    links: np.ndarray,
    thresholds: np.ndarray,
    bits: np.ndarray,
    block: np.ndarray,
) -> tuple[int, int]:
    """Add the trees from ``first`` on. Returns the next one to add, and why it stopped.

    That is 0 at the end, the words that ``bits`` must have, or -1 if X lacks a column.
    """
    second_copy = len(cells) - n_rows * n_columns
    for t in range(first, len(table)):
        tree = table[t]
        packs = tree.n_nodes + tree.n_categories <= _PACKED_PER_ROW * n_rows
        depth = 0
        if packs:
            feature = integers_at(tree.feature)
            for i in range(tree.n_nodes):
                if feature[i] >= n_columns:
                    return t, -1
            depth = pack_splits(tree, n_rows, second_copy, links, thresholds)
            n_words = pack_categories(tree, links, bits) if tree.n_categories else 0
            if n_words > len(bits):
                return t, n_words
        own_sums = sums[t * n_rows * tree.n_values % len(sums) :]
        for start in range(0, n_rows, _BLOCK_ROWS):
            size = min(_BLOCK_ROWS, n_rows - start)
            if packs:
                own_codes = codes[start:] if tree.n_categories else codes[:0]
                descend_packed(
                    size, depth, cells[start:], own_codes, links, thresholds, bits, block
                )
            elif not _walk(tree, size, n_rows, n_columns, cells[start:], block[0]):
                return t, -1
            _add_values(tree, factors[t], hard, block[0, :size], own_sums[start * tree.n_values :])
    return len(table), 0


@subroutine
def _walk(
    tree: Addresses,
    size: int,
    n_rows: int,
    n_columns: int,
    cells: np.ndarray,
    leaves: np.ndarray,
) -> bool:
    """Write each row's leaf, by the rule of ``goes_left``. Returns whether X had every column."""
    left = integers_at(tree.children_left)
    feature = integers_at(tree.feature)
    threshold = floats_at(tree.threshold)
    starts = integers_at(tree.category_starts)
    categories = integers_at(tree.left_categories)
    for i in range(size):
        node = 0
        while left[node] >= 0:
            if feature[node] >= n_columns:
                return False
            x = cells[feature[node] * n_rows + i]
            if np.isnan(x):
                is_left = bytes_at(tree.missing_go_to_left)[node] != 0
            elif not np.isnan(threshold[node]):
                is_left = x <= threshold[node]
            else:
                low = np.int64(starts[node])
                span = starts[node + 1] - low
                while span > 1:
                    low += (span >> 1) * (categories[low + (span >> 1)] <= x)
                    span -= span >> 1
                is_left = categories[low] == x
            node = left[node] + 1 - is_left
        leaves[i] = node
    return True


@subroutine
def _add_values(
    tree: Addresses, factor: float, hard: bool, leaves: np.ndarray, sums: np.ndarray
) -> None:
    """Add the leaves' values to ``sums``, which has as many for each row as a leaf has."""
    value = floats_at(tree.value)
    K = np.uint64(tree.n_values)
    if K == 1:
        for i in range(len(leaves)):
            sums[i] += factor * value[leaves[i]]
        return
    for i in range(len(leaves)):
        leaf, row = leaves[i] * K, np.uint64(i) * K
        if hard:
            vote = np.uint64(0)
            for k in range(K):
                vote = np.uint64(k) if value[leaf + k] > value[leaf + vote] else vote
            sums[row + vote] += factor
        else:
            for k in range(K):
                sums[row + k] += factor * value[leaf + k]
