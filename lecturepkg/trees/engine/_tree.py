"""A fitted tree as arrays."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Protocol, get_type_hints

import numpy as np

from ..._base.storing import Storable

# The arrays that prediction reads, with the types in which compiled code expects them.
_READ = {
    "children_left": np.int32,
    "feature": np.int32,
    "threshold": np.float64,
    "missing_go_to_left": np.bool_,
    "category_starts": np.int32,
    "left_categories": np.int32,
    "value": np.float64,
}


class Addresses(Protocol):
    """Where a tree's arrays lie in memory, and their sizes: a record of dtype ``ADDRESSES``."""

    children_left: int
    feature: int
    threshold: int
    missing_go_to_left: int
    category_starts: int
    left_categories: int
    value: int
    n_nodes: int
    n_categories: int
    n_values: int  # of a node


ADDRESSES = np.dtype([(name, np.int64) for name in get_type_hints(Addresses)])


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
    value: np.ndarray  # (nodes,) means, or (nodes, K) class proportions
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

    @cached_property
    def addresses(self) -> bytes:
        """The tree's record of dtype ``ADDRESSES``, as bytes, which are quick to join."""
        given = {name: getattr(self, name) for name in _READ}
        arrays: dict[str, np.ndarray] = {
            name: np.ascontiguousarray([] if a is None else a, _READ[name])
            for name, a in given.items()
        }
        # Kept so that the addresses stay valid. They are the tree's own arrays, not copies.
        arrays = self.__dict__.setdefault("_addressed", arrays)
        sizes = self.node_count, len(arrays["left_categories"]), self.value.size // self.node_count
        record = (*(array.ctypes.data for array in arrays.values()), *sizes)
        return np.array(record, ADDRESSES).tobytes()

    def __getstate__(self) -> dict[str, object]:
        # An address means nothing in a copy or in another process.
        return {field.name: getattr(self, field.name) for field in fields(self)}
