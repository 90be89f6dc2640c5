"""Sums of squares and products about group means, kept as a triangular square root.

Forming the products themselves would square the condition number and halve the digits.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dgeqrt

# Few enough to stay in the processor's cache, and to let Ctrl-C through between chunks.
_CHUNK_ROWS = 2048


def chunks(n_rows: int, size: int = _CHUNK_ROWS) -> Iterator[slice]:
    """Consecutive slices that cover the rows."""
    return (slice(start, start + size) for start in range(0, n_rows, size))


def stacked_root(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """R with R'R = A'A and no more rows than columns, where A stacks the blocks."""
    held: list[np.ndarray] = []
    n_held = 0
    for block in blocks:
        # Waiting for twice as many rows as columns keeps the cost linear for wide blocks.
        if n_held >= max(_CHUNK_ROWS, 2 * block.shape[1]):
            held = [_triangle(held)]
            n_held = len(held[0])
        held.append(block)
        n_held += len(block)
    return _triangle(held)


def _triangle(blocks: list[np.ndarray]) -> np.ndarray:
    stack = np.empty((sum(map(len, blocks)), blocks[0].shape[1]), order="F")
    np.concatenate(blocks, out=stack)
    side = min(stack.shape)
    # The recursive QR, which is several times as fast as numpy.linalg.qr on tall matrices.
    return np.triu(dgeqrt(min(side, 16), stack, overwrite_a=True)[0][:side])


def within_root(
    read: Callable[[slice], np.ndarray], codes: np.ndarray, chunk_rows: int = _CHUNK_ROWS
) -> tuple[np.ndarray, np.ndarray]:
    """The root of a table centred within groups, and the table's column means, in one pass.

    ``read(rows)`` gives a part of the table, so the whole of it is never in memory.
    """
    # Measuring from the first row makes a constant column exactly 0.
    origin = read(slice(0, 1))[0]
    counts = np.zeros(codes.max() + 1)
    means = np.zeros((len(counts), len(origin)))

    def centred() -> Iterator[np.ndarray]:
        for rows in chunks(len(codes), chunk_rows):
            block = read(rows) - origin
            present, local, added = np.unique(codes[rows], return_inverse=True, return_counts=True)
            belongs = sparse.csr_array((np.ones(len(local)), (local, np.arange(len(local)))))
            block_means = belongs @ block / added[:, None]
            yield block - block_means[local]
            # Two parts of a group, each centred on its own mean, lack the spread of those means.
            shift = block_means - means[present]
            fraction = added / (counts[present] + added)
            yield np.sqrt(counts[present] * fraction)[:, None] * shift
            means[present] += fraction[:, None] * shift
            counts[present] += added

    root = stacked_root(centred())
    return root, origin + counts @ means / len(codes)
