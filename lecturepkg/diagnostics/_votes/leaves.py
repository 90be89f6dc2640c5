"""Telling from a model's leaves whether some rows are those it was fitted on, in any order."""

from itertools import islice

import numpy as np

from ..._base.types import Table
from ..._tables import count_rows
from .._readers.additive import Additive
from .._shapley.values import leaf_counts

_TREES_EXAMINED = 10
# If new rows would leave 15 leaves empty on average, they leave none with a chance of exp(-15).
_DECISIVE_MISSES = 15
# New rows can have the training rows' proportions in a few leaves, by chance or by stratifying.
_DECISIVE_LEAVES = 8


def fills_the_leaves(reader: Additive, X: Table) -> bool:
    """Whether the leaves show that X is the training set. Without trees they cannot.

    There are two signs. If a tree was fitted to every row, each leaf gets the same fraction of X
    as it has of the training weight. And if there are many small leaves, new rows would leave some
    of them empty, where the training rows leave none.
    """
    try:
        trees = list(islice(reader.trees(), _TREES_EXAMINED))
    except ValueError:
        return False
    if not trees:
        return False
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
