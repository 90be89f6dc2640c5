"""One tree of any library as plain arrays, and a score that is a sum of such trees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .protocol import CategoryStump, Stump

# A split on categories must list one, and no row has this.
_NO_CATEGORY = np.iinfo(np.int32).min


@dataclass(frozen=True)
class Nodes:
    """A tree that adds ``value[leaf]`` to a score. Node 0 is the root; a leaf's left child is -1.

    A row goes left if its value is at most the threshold, compared in float32 if ``float32``.
    Splits on categories are as in :class:`~lecturepkg.trees.engine.Tree`. ``value`` has a column
    for each score that the tree adds to, from score ``output`` on.
    """

    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    value: np.ndarray
    cover: np.ndarray
    float32: bool = False
    output: int = 0
    category_starts: np.ndarray | None = None
    left_categories: np.ndarray | None = None

    @classmethod
    def leaf(cls, value: np.ndarray) -> Self:
        """The tree without a split."""
        none = np.array([-1])
        return cls(none, none, none, np.zeros(1), np.zeros(1, bool), value[None], np.ones(1))

    def with_categories(self, sent_left: Mapping[int, Sequence[int] | np.ndarray]) -> Self:
        """The tree in which these nodes send these categories left, and all others right."""
        if not sent_left:
            return self
        nodes = sorted(sent_left)
        sets = [np.sort(sent_left[i]) if len(sent_left[i]) else [_NO_CATEGORY] for i in nodes]
        sizes = np.zeros(len(self.left), dtype=np.intp)
        sizes[nodes] = [len(each) for each in sets]
        return replace(
            self,
            threshold=np.where(sizes > 0, np.nan, self.threshold),
            category_starts=np.append(0, np.cumsum(sizes)),
            left_categories=np.concatenate(sets),
        )

    def on_columns(self, columns: np.ndarray) -> Self:
        """The tree whose feature j is column ``columns[j]`` of a wider table."""
        return replace(self, feature=np.asarray(columns)[np.where(self.left < 0, 0, self.feature)])

    def largest_leaves(self) -> np.ndarray:
        """The most that the tree can add to each of its scores, or subtract."""
        # Pruning can leave nodes in the arrays that are nobody's child.
        splits = self.left >= 0
        reached = np.concatenate([[0], self.left[splits], self.right[splits]])
        return np.abs(self.value[reached[~splits[reached]]]).max(axis=0)

    def stump(self) -> Stump:
        """The tree as a stump, if it has at most one split."""
        if self.left[0] < 0:
            return Stump.constant(float(self.value[0, 0]))
        if (n_splits := int((self.left >= 0).sum())) > 1:
            raise ValueError(
                f"The model has a tree with {n_splits} splits. The decomposition needs stumps, "
                "since a tree that uses several features belongs to none of them. "
                "margin_shares() takes trees of any depth."
            )
        feature = int(self.feature[0])
        left = float(self.value[self.left[0], 0])
        right = float(self.value[self.right[0], 0])
        missing_left = bool(self.missing_left[0])
        threshold = float(self.threshold[0])
        if np.isnan(threshold) and self.left_categories is not None:
            codes = tuple(self.left_categories.tolist())
            return CategoryStump(feature, np.inf, left, right, missing_left, codes)
        if np.isnan(threshold):
            # No number goes left, so the split only sets the missing values apart.
            return Stump(feature, np.inf, right, left, not missing_left)
        if self.float32:
            threshold = float(float32_threshold(threshold))
        return Stump(feature, threshold, left, right, missing_left)


@dataclass(frozen=True)
class TreeSum:
    """Scores that are ``start``, of shape (outputs,), plus the sum of ``trees``.

    The trees test the columns of a matrix. Those are the model's features, unless ``owners`` lists
    for each column the features from which it is derived.
    """

    start: np.ndarray
    trees: Sequence[Nodes]
    owners: Sequence[tuple[int, ...]] | None = None

    @cached_property
    def largest(self) -> np.ndarray:
        """For each score, its absolute start plus each tree's largest absolute leaf."""
        total = np.zeros(len(self.start))
        for tree in self.trees:
            total[tree.output : tree.output + tree.value.shape[1]] += tree.largest_leaves()
        return np.abs(self.start) + total

    def difference(self) -> "TreeSum":
        """The second of two scores less the first."""
        sign = np.array([[-1.0], [1.0]])
        trees = [
            replace(tree, value=tree.value @ sign[tree.output :][: tree.value.shape[1]], output=0)
            for tree in self.trees
        ]
        return TreeSum(self.start @ sign, trees, self.owners)


def float32_threshold(threshold: float | np.ndarray) -> np.ndarray:
    """The t for which ``x <= t`` says what ``float32(x) <= threshold`` says, for every float64."""
    threshold = np.asarray(threshold, dtype=np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        below = threshold.astype(np.float32)
        below = np.where(below > threshold, np.nextafter(below, np.float32(-np.inf)), below)
        halfway = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
        rounds_down = halfway.astype(np.float32) == below
        return np.where(rounds_down, halfway, np.nextafter(halfway, -np.inf))
