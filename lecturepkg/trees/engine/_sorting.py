"""Sorting inside compiled code, where NumPy's sort would allocate at every node."""

import numpy as np

from ..._runtime.compiling import subroutine


@subroutine
def sort_by_keys(bins: np.ndarray, keys: np.ndarray, packed: np.ndarray) -> None:
    """Sort ``bins`` by their keys, and equal keys by the bin. ``packed`` is twice as long.

    Keys are compared in single precision, so that the order of equal means does not depend on
    rounding error. A key and its bin then fit in one integer, which has the same order.
    """
    n = len(bins)
    for i in range(n):
        bits = np.int64(np.float32(keys[i] + 0.0).view(np.int32))
        # The bits of a negative float rise as it falls, so they are inverted.
        packed[i] = (bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32 | bins[i]
    first = sort_integers(packed, n)
    for i in range(n):
        bins[i] = packed[first + i] & 0xFFFFFFFF


@subroutine
def sort_integers(values: np.ndarray, n: int) -> int:
    """Merge sort of the first n values, between them and the next n. Returns where they end up."""
    source = 0
    run = 1
    while run < n:
        to = n - source
        for start in range(source, source + n, 2 * run):
            i = start
            j = middle = min(start + run, source + n)
            stop = min(middle + run, source + n)
            # Nothing branches on a comparison of values, whose outcome no processor could guess.
            while i < middle and j < stop:
                first = values[np.uint64(i)]
                second = values[np.uint64(j)]
                values[np.uint64(to)] = min(first, second)
                i += first <= second
                j += first > second
                to += 1
            for k in range(i if i < middle else j, middle if i < middle else stop):
                values[np.uint64(to)] = values[np.uint64(k)]
                to += 1
        source = n - source
        run *= 2
    return source


@subroutine
def reverse(values: np.ndarray) -> None:
    last = len(values) - 1
    for i in range(len(values) // 2):
        values[i], values[last - i] = values[last - i], values[i]
