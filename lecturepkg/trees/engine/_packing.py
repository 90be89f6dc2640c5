"""``goes_left`` rearranged for many rows, as arithmetic with no branch.

A *packed* tree sends a row from a node to

    child[node] + (x > threshold[node]) - (x is among the node's categories),

which takes the rule's special cases in this way:

- A leaf is its own child, with an infinite threshold, so all rows can take as many steps.
- A comparison with NaN is false, which sends a missing value left. A node that sends it right reads
  a second copy of the column, in which NaN has become infinity.
- A split on categories has the threshold -inf, and a bit for each code that says if it goes left.

A block of rows moves down one level at a time, so that the processor overlaps their loads.
"""

import numpy as np

from ..._runtime.compiling import inlined, subroutine
from ._pointers import bytes_at, floats_at, integers_at
from ._tree import Addresses

# The rows of the array ``links``, which has a column for each node. COLUMN is the cell at which the
# node's feature starts. Its bits start at FIRST_BIT. Bit N_BITS is 0, and serves all later codes.
CHILD, COLUMN, LEVEL, FIRST_BIT, N_BITS = range(5)
# All rows go down this many levels. Below, those at a leaf are dropped after every few more.
_TOP_LEVELS = 8
_LEVELS_AT_ONCE = 4
_LARGEST = float(np.finfo(np.float64).max)
_NO_CODE = 2**31


def as_cells(rows: np.ndarray) -> np.ndarray:
    """The columns end to end. If values are missing, a copy follows that has infinity for them."""
    cells = rows.ravel(order="F")
    missing = np.isnan(cells)
    return np.append(cells, np.where(missing, np.inf, cells)) if missing.any() else cells


def as_codes(cells: np.ndarray) -> np.ndarray:
    """Codes of categories as integers, and a missing one as a code that no category has."""
    return np.fmin(np.abs(cells), _NO_CODE).astype(np.uint32)


@subroutine
def pack_splits(
    tree: Addresses, n_rows: int, second_copy: int, links: np.ndarray, thresholds: np.ndarray
) -> int:
    """Fill in each node but for its categories, and return the tree's depth.

    ``second_copy`` is the cell at which the copy of the columns starts, or 0 if there is none.
    """
    left = integers_at(tree.children_left)
    feature = integers_at(tree.feature)
    threshold = floats_at(tree.threshold)
    missing_left = bytes_at(tree.missing_go_to_left)
    links[LEVEL, 0] = 0
    depth = 0
    for i in range(tree.n_nodes):
        if left[i] < 0:
            links[CHILD, i] = i
            links[COLUMN, i] = 0
            thresholds[i] = np.inf
            depth = max(depth, links[LEVEL, i])
        else:
            links[CHILD, i] = left[i]
            links[COLUMN, i] = feature[i] * n_rows + (0 if missing_left[i] else second_copy)
            links[LEVEL, left[i]] = links[LEVEL, left[i] + 1] = links[LEVEL, i] + 1
            # Kept finite, so that the infinity of a missing value exceeds it.
            thresholds[i] = -np.inf if np.isnan(threshold[i]) else min(threshold[i], _LARGEST)
    return depth


@subroutine
def pack_categories(tree: Addresses, links: np.ndarray, bits: np.ndarray) -> int:
    """Set the bits of the categories that go left. Returns the words needed, even if too many."""
    starts = integers_at(tree.category_starts)
    categories = integers_at(tree.left_categories)
    n_bits = 1
    for i in range(tree.n_nodes):
        listed = starts[i + 1] > starts[i]
        links[FIRST_BIT, i] = n_bits if listed else 0
        links[N_BITS, i] = categories[starts[i + 1] - 1] + 1 if listed else 0
        n_bits += links[N_BITS, i] + listed
    n_words = n_bits // 32 + 1
    if n_words <= len(bits):
        for k in range(n_words):
            bits[k] = 0
        for i in range(tree.n_nodes):
            for k in range(starts[i], starts[i + 1]):
                bit = links[FIRST_BIT, i] + np.uint32(categories[k])
                bits[bit >> np.uint32(5)] |= np.uint32(1) << (bit & np.uint32(31))
    return n_words


@inlined
def _next(
    node: np.uint32,
    row: np.uint64,
    cells: np.ndarray,
    codes: np.ndarray,
    links: np.ndarray,
    thresholds: np.ndarray,
    bits: np.ndarray,
) -> np.uint32:
    """The formula at the top of this module. ``codes`` is empty if the tree has no categories."""
    cell = row + links[COLUMN, node]
    child = links[CHILD, node] + np.uint32(cells[cell] > thresholds[node])
    if len(codes):
        bit = links[FIRST_BIT, node] + min(codes[cell], links[N_BITS, node])
        child -= bits[bit >> np.uint32(5)] >> (bit & np.uint32(31)) & np.uint32(1)
    return np.uint32(child)


@subroutine
def descend_packed(
    size: int,
    depth: int,
    cells: np.ndarray,
    codes: np.ndarray,
    links: np.ndarray,
    thresholds: np.ndarray,
    bits: np.ndarray,
    block: np.ndarray,
) -> None:
    """Write the leaves of the first ``size`` rows into ``block[0]``. The rest of it is scratch."""
    leaves, rows, at = block[0], block[1], block[2]
    root = np.uint32(0)
    for i in range(size):
        leaves[i] = _next(root, np.uint64(i), cells, codes, links, thresholds, bits)
    for _ in range(1, min(depth, _TOP_LEVELS)):
        for i in range(size):
            leaves[i] = _next(leaves[i], np.uint64(i), cells, codes, links, thresholds, bits)
    if depth <= _TOP_LEVELS:
        return
    for i in range(size):
        rows[i] = i
        at[i] = leaves[i]
    while size:
        kept = np.uint64(0)
        for i in range(size):
            node = leaves[rows[i]] = at[i]
            at[kept], rows[kept] = node, rows[i]
            kept += np.uint64(links[CHILD, node] != node)
        size = int(np.int64(kept))
        for _ in range(_LEVELS_AT_ONCE):
            for i in range(size):
                at[i] = _next(at[i], np.uint64(rows[i]), cells, codes, links, thresholds, bits)
