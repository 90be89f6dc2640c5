"""Columns that are copies of each other, up to a change of units or sign.

The data cannot tell copies apart, so every ensemble counts them as one variable. Otherwise the
first would take all the votes, or they would split the votes and all be dropped.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

# Columns that agree in this many random projections are equal, but for a negligible chance.
_PROJECTIONS = 8
# The relative difference that still counts as equal. It covers a copy made in float32.
_EQUAL = 1e-6


def first_copies(Z: np.ndarray | sparse.sparray) -> np.ndarray:
    """For each column, the position of the first column that it copies, or else its own.

    ``Z`` is standardised or sparse. A column of zeros is a copy of none.
    """
    directions = np.random.default_rng(0).standard_normal((Z.shape[0], _PROJECTIONS))
    # Centring the directions removes a column's offset, and the last two steps its scale and sign.
    keys = Z.T @ (directions - directions.mean(axis=0))
    lengths = np.linalg.norm(keys, axis=1)
    varying = np.flatnonzero(lengths > 0)
    keys = np.abs(keys[varying]) / lengths[varying, None]

    # Merging exact copies first keeps the number of close pairs small.
    distinct, which = np.unique(keys.round(12), axis=0, return_inverse=True)
    pairs = KDTree(distinct).query_pairs(_EQUAL, output_type="ndarray")
    links = sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), (len(distinct),) * 2)
    sets = connected_components(links, directed=False)[1][which.ravel()]
    _, firsts, which = np.unique(sets, return_index=True, return_inverse=True)
    first = np.arange(Z.shape[1])
    first[varying] = varying[firsts[which]]
    return first
