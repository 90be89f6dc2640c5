"""A fitted tree as arrays."""

from dataclasses import dataclass

import numpy as np

from ..._base.storing import Storable


@dataclass(frozen=True, eq=False)
class Tree(Storable):
    """One entry for each node, under scikit-learn's names. The root is node 0.

    Children come after their parent, and the right child directly after the left.
    """

    children_left: np.ndarray  # -1 at a leaf
    children_right: np.ndarray
    feature: np.ndarray  # -2 at a leaf, like the threshold
    threshold: np.ndarray  # x <= threshold goes left; NaN at a split on categories
    missing_go_to_left: np.ndarray
    n_node_samples: np.ndarray
    weighted_n_node_samples: np.ndarray
    value: np.ndarray  # (nodes,) means, or (nodes, K) class shares
    # Node i sends left_categories[category_starts[i]:category_starts[i + 1]] left, and all others
    # right. They are positions among the feature's categories. None if no split is on categories.
    category_starts: np.ndarray | None = None
    left_categories: np.ndarray | None = None

    @property
    def node_count(self) -> int:
        return len(self.feature)

    @property
    def n_leaves(self) -> int:
        return (self.node_count + 1) // 2

    @property
    def max_depth(self) -> int:
        depth = 0
        inner = np.flatnonzero(self.children_left[:1] >= 0)
        while inner.size:
            children = np.append(self.children_left[inner], self.children_right[inner])
            inner = children[self.children_left[children] >= 0]
            depth += 1
        return depth

    def categories_at(self, node: int) -> np.ndarray | None:
        """The categories that a node sends left, or ``None`` if it does not split on any."""
        if self.category_starts is None or self.left_categories is None:
            return None
        run = self.left_categories[self.category_starts[node] : self.category_starts[node + 1]]
        return run if run.size else None
