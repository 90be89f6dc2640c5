"""Feature importances: each feature's share of the gains of all splits."""

from collections.abc import Sequence

import numpy as np

from ._gain import split_gain
from ._tree import Tree
from ._workspace import NONE


def importances(trees: Sequence[Tree], factors: Sequence[float], n_features: int) -> np.ndarray:
    """Each feature's share of the variance that splits give to the outputs ``factor * tree``."""
    values = [tree.value * factor for tree, factor in zip(trees, factors, strict=True)]
    scale = max(np.abs(value).max() for value in values) or 1.0
    gains = np.zeros(n_features)
    for tree, value in zip(trees, values, strict=True):
        inner = np.flatnonzero(tree.children_left != NONE)
        left = tree.children_left[inner]
        right = tree.children_right[inner]
        # Weights and means are scaled to at most 1, so that their products cannot overflow.
        n = tree.weighted_n_node_samples / tree.weighted_n_node_samples[0]
        mean = value.reshape(tree.node_count, -1) / scale
        gain = split_gain(n[left], n[right], mean[left], mean[right])
        gains += np.bincount(tree.feature[inner], gain, n_features)
    return gains / gains.sum() if gains.any() else gains
