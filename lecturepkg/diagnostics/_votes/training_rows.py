"""Telling from a model's leaves whether some rows are those it was fitted on, in any order."""

from itertools import islice
from typing import Any

import numpy as np

from ..._tables import count_rows
from .._readers.additive import Additive
from .._shapley.values import leaf_counts

_TREES_EXAMINED = 10
# If new rows would miss this many leaves on average, they miss none about once in three million.
_DECISIVE_MISSES = 15
# Shares that agree in fewer leaves than this may do so by chance, or by stratification.
_DECISIVE_LEAVES = 8


def fills_the_leaves(reader: Additive, X: Any) -> bool | None:
    """Whether X shows itself to be the training rows; ``None`` if the members are not trees.

    Two things give them away. Trees that saw every row hold X's own shares in their leaves. And
    in trees with many small leaves, only the training rows reach every one.
    """
    try:
        trees = list(islice(reader.trees(), _TREES_EXAMINED))
    except ValueError:
        return None
    if not trees:
        return None
    n_columns = len(reader.owners() or reader.names(X))
    n_rows = count_rows(X)
    matched = 0
    missed = 0
    expected_misses = 0.0
    for tree, counts in zip(trees, leaf_counts(trees, X, reader.matrix, n_columns), strict=True):
        leaves = (tree.left < 0) & (tree.cover > 0)
        expected = n_rows * tree.cover[leaves] / tree.cover[leaves].sum()
        found = counts[leaves]
        if np.ptp(expected) > 0 and np.allclose(found, expected, rtol=1e-4, atol=0):
            matched += len(found)
        missed += int(np.count_nonzero(found == 0))
        expected_misses += np.exp(-expected).sum()
    if matched >= _DECISIVE_LEAVES:
        return True
    # Boosting weights its leaves, so there a light leaf need not be a small one.
    return bool(reader.covers_count_rows and missed == 0 and expected_misses > _DECISIVE_MISSES)
