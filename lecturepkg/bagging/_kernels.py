"""The two compiled loops of bagging: drawing random numbers, and counting hard votes."""

import numpy as np

from .._runtime.compiling import compiled
from ..trees.engine import uniform


@compiled
def uniforms(seed: int, count: int) -> np.ndarray:
    """The first ``count`` numbers of the seed's stream, in [0, 1).

    A pickled model keeps only its seeds, and NumPy's ``Generator`` may change between versions.
    """
    numbers = np.empty(count)
    for k in range(count):
        numbers[k] = uniform(seed, k)
    return numbers


@compiled
def count_votes(tally: np.ndarray, rows: np.ndarray, votes: np.ndarray) -> None:
    """Add 1 to the class that a member gives to each of these rows."""
    for i in range(len(rows)):
        tally[rows[i], votes[i]] += 1
