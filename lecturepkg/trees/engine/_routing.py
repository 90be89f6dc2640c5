"""The one rule that says which way a row goes, and the loops that send rows down a tree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..._base.types import Matrix
from ..._runtime.compiling import compiled, inlined, read_only
from ._tree import Tree
from ._workspace import NONE

_CHUNK_VALUES = 2**19
_ROWS_TOGETHER = 128
_NO_CATEGORIES = read_only(np.empty(0, dtype=np.int32))


@inlined
def _goes_left(
    x: float,
    node: int | np.uint64,
    threshold: np.ndarray,
    missing_left: np.ndarray,
    starts: np.ndarray,
    categories: np.ndarray,
) -> bool:
    """Whether x goes left at a node. A split on categories has NaN for its threshold."""
    if np.isnan(x):
        return missing_left[node]
    if not np.isnan(threshold[node]):
        return x <= threshold[node]
    # A binary search among the categories that go left.
    low = np.uint64(starts[node])
    span = np.uint64(starts[node + np.uint64(1)]) - low
    while span > 1:
        half = span >> np.uint64(1)
        low += half * np.uint64(categories[low + half] <= x)
        span -= half
    return categories[low] == x


def goes_left(
    values: np.ndarray,
    threshold: float,
    missing_left: bool,
    categories: Sequence[int] | np.ndarray | None = None,
) -> np.ndarray:
    """Which of a feature's values one split sends left.

    Those are the values up to ``threshold`` or, if it is a split on categories, the values among
    ``categories``: their positions in the schema, of which there is at least one.
    """
    listed = _NO_CATEGORIES if categories is None else np.sort(np.array(categories, np.int32))
    left = np.empty(len(values), dtype=np.bool_)
    _apply_split(
        read_only(np.asarray(values, dtype=np.float64)),
        np.array([threshold if categories is None else np.nan], dtype=np.float64),
        np.array([missing_left], dtype=np.bool_),
        np.array([0, len(listed)], dtype=np.int32),
        read_only(listed),
        left,
    )
    return left


def leaves_of(tree: Tree, X: Matrix) -> np.ndarray:
    """Each row's leaf, for a validated matrix."""
    starts = _NO_CATEGORIES if tree.category_starts is None else tree.category_starts
    categories = _NO_CATEGORIES if tree.left_categories is None else tree.left_categories
    splits = tree.threshold, tree.missing_go_to_left, read_only(starts), read_only(categories)
    leaves = np.empty(X.shape[0], dtype=np.intp)
    for rows, chunk in dense_chunks(X):
        if not _descend(chunk, tree.children_left, tree.feature, *splits, leaves[rows]):
            raise ValueError(f"A tree tests a column beyond the {X.shape[1]} that X has.")
    return leaves


def outputs_of(tree: Tree, X: Matrix) -> np.ndarray:
    """Each row's prediction: a number, or the position of its leaf's first heaviest class."""
    leaves = leaves_of(tree, X)
    return tree.value.take(leaves) if tree.value.ndim == 1 else _heaviest(tree.value, leaves)


def with_leaves(tree: Tree, value: np.ndarray, weight: np.ndarray) -> Tree:
    """A regression tree with other leaves. Each inner node is the mean of those below it."""
    value = value.astype(np.float64)
    weight = weight.astype(np.float64)
    _average_upwards(tree.children_left, value, weight)
    return replace(tree, value=value, weighted_n_node_samples=weight)


def dense_chunks(X: Matrix) -> Iterator[tuple[slice, np.ndarray]]:
    """Runs of rows small enough to copy and to stay in cache, and their C-ordered values."""
    if not isinstance(X, np.ndarray):
        X = X.tocsr()
    step = max(_ROWS_TOGETHER, _CHUNK_VALUES // X.shape[1])
    for start in range(0, X.shape[0], step):
        rows = slice(start, start + step)
        yield rows, read_only(X[rows] if isinstance(X, np.ndarray) else X[rows].toarray())


@compiled
def _apply_split(
    values: np.ndarray,
    threshold: np.ndarray,
    missing_left: np.ndarray,
    starts: np.ndarray,
    categories: np.ndarray,
    left: np.ndarray,
) -> None:
    for i in range(len(values)):
        left[i] = _goes_left(values[i], np.uint64(0), threshold, missing_left, starts, categories)


@compiled
def _descend(
    X: np.ndarray,
    left: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    missing_left: np.ndarray,
    starts: np.ndarray,
    categories: np.ndarray,
    leaves: np.ndarray,
) -> bool:
    """Write each row's leaf. Returns whether X has every column that was asked for."""
    # Several rows move down a level at a time, without a branch on the side that they take, so
    # that the processor overlaps their loads. A row leaves the list when it reaches a leaf.
    leaves[:] = 0
    if left[0] == NONE:
        return True
    moving = np.empty(_ROWS_TOGETHER, dtype=np.uint64)
    goes_on = np.empty(_ROWS_TOGETHER, dtype=np.uint8)
    for start in range(0, len(X), _ROWS_TOGETHER):
        count = min(_ROWS_TOGETHER, len(X) - start)
        for i in range(count):
            moving[i] = start + i
        while count:
            for i in range(count):
                row = moving[i]
                node = np.uint64(leaves[row])
                j = np.uint32(feature[node])
                if j >= X.shape[1]:
                    return False
                is_left = _goes_left(X[row, j], node, threshold, missing_left, starts, categories)
                child = left[node] + 1 - is_left
                leaves[row] = child
                goes_on[i] = left[np.uint64(child)] != NONE
            # A separate loop, since some processors delay each load until the addresses of all
            # earlier stores are known.
            kept = 0
            for i in range(count):
                moving[np.uint64(kept)] = moving[i]
                kept += goes_on[i]
            count = kept
    return True


@compiled
def _heaviest(shares: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    votes = np.empty(len(leaves), dtype=np.intp)
    for i, leaf in enumerate(leaves):
        vote = 0
        most = shares[leaf, 0]
        for k in range(1, shares.shape[1]):
            vote = k if shares[leaf, k] > most else vote
            most = max(most, shares[leaf, k])
        votes[i] = vote
    return votes


@compiled
def _average_upwards(left: np.ndarray, value: np.ndarray, weight: np.ndarray) -> None:
    for node in range(len(left) - 1, -1, -1):
        child = left[node]
        if child != NONE:
            weight[node] = weight[child] + weight[child + 1]
            share = weight[child] / weight[node]
            value[node] = share * value[child] + (1 - share) * value[child + 1]
