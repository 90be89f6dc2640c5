"""The open leaves, as a binary heap with the highest priority on top."""

import numpy as np

from ..._runtime.compiling import subroutine
from ._workspace import Progress


@subroutine
def push(index: int, heap: np.ndarray, records: np.ndarray, progress: Progress) -> None:
    """Add a leaf."""
    place = progress.n_open
    progress.n_open += 1
    while place > 0 and records[heap[(place - 1) // 2]].priority < records[index].priority:
        heap[place] = heap[(place - 1) // 2]
        place = (place - 1) // 2
    heap[place] = index


@subroutine
def pop(heap: np.ndarray, records: np.ndarray, progress: Progress) -> int:
    """Remove and return the leaf of highest priority."""
    progress.n_open -= 1
    size = progress.n_open
    top = heap[0]
    last = heap[size]
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and records[heap[child + 1]].priority > records[heap[child]].priority:
            child += 1
        if records[heap[child]].priority <= records[last].priority:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = last
    return top
