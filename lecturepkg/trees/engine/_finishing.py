"""Reading a finished tree out of the engine's arrays."""

import numpy as np

from ..._runtime.compiling import compiled, inlined
from ._categories import sort_by_keys
from ._tree import Tree
from ._workspace import CLASSES, NONE, WEIGHT, Binned, Nodes

_UNDEFINED = -2  # scikit-learn's mark for the feature and the threshold of a leaf


def finished_tree(data: Binned, nodes: Nodes, n_classes: int, offset: float) -> Tree:
    """The tree, with ``offset`` added to the values of a regression."""
    records = nodes.records[: nodes.progress["n_nodes"][0]]
    features = data.offsets, data.categorical, data.lowest
    splits = _splits_of(records, nodes.splits, *features, data.highest)
    count, weight, value = _values_of(records, nodes.totals, n_classes, offset)
    sets: tuple[np.ndarray, ...] = ()
    if n_kept := nodes.progress["n_categories"][0]:
        sets = _category_sets(records, nodes.splits, *features, nodes.categories[:n_kept])
    return Tree(*splits, count, weight, value if n_classes else value[:, 0], *sets)


@inlined
def threshold_between(below: float, above: float) -> float:
    """Halfway, but with below <= t < above even for huge values and neighbouring floats.

    If only missing values are above, it is infinite.
    """
    if np.isnan(above):
        return np.inf
    halfway = below / 2 + above / 2
    return halfway if below <= halfway < above else below


@compiled
def _splits_of(
    records: np.ndarray,
    splits: np.ndarray,
    offsets: np.ndarray,
    categorical: np.ndarray,
    lowest: np.ndarray,
    highest: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    left = np.empty(len(records), np.int32)
    right = np.empty(len(records), np.int32)
    feature = np.empty(len(records), np.int32)
    threshold = np.empty(len(records))
    missing_left = np.empty(len(records), np.bool_)
    for i in range(len(records)):
        split = splits[i]
        inner = records[i].left != NONE
        left[i] = records[i].left
        right[i] = records[i].left + inner
        feature[i] = split.feature if inner else _UNDEFINED
        missing_left[i] = inner and split.missing_left
        if not inner:
            threshold[i] = _UNDEFINED
        elif categorical[split.feature]:
            threshold[i] = np.nan
        else:
            below = highest[offsets[split.feature] + split.last_left_bin]
            above = lowest[offsets[split.feature] + split.first_right_bin]
            threshold[i] = threshold_between(below, above)
    return left, right, feature, threshold, missing_left


@compiled
def _category_sets(
    records: np.ndarray,
    splits: np.ndarray,
    offsets: np.ndarray,
    categorical: np.ndarray,
    lowest: np.ndarray,
    kept: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each split on categories, those that go left, ascending. It reorders ``kept``."""
    starts = np.empty(len(records) + 1, np.int32)
    categories = np.empty(len(kept), np.int32)
    values = np.empty(len(kept))
    count = 0
    for i in range(len(records)):
        split = splits[i]
        starts[i] = count
        if records[i].left != NONE and categorical[split.feature]:
            bins = kept[split.categories_start : split.categories_stop]
            for k in range(len(bins)):
                values[k] = lowest[offsets[split.feature] + bins[k]]
            sort_by_keys(bins, values)
            for k in range(len(bins)):
                categories[count + k] = values[k]
            count += len(bins)
    starts[len(records)] = count
    return starts, categories[:count]


@compiled
def _values_of(
    records: np.ndarray, totals: np.ndarray, n_classes: int, offset: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count = np.empty(len(records), np.int32)
    weight = np.empty(len(records))
    value = np.empty((len(records), max(1, n_classes)))
    for i in range(len(count)):
        count[i] = records[i].stop - records[i].start
        weight[i] = totals[i, WEIGHT]
        if n_classes == 0:
            value[i, 0] = records[i].value + offset
        elif n_classes <= 2:
            second = min(records[i].value, 1.0)
            value[i, n_classes - 1] = second
            value[i, 0] = 1 - second
        else:
            for k in range(n_classes):
                value[i, k] = totals[i, CLASSES + k] / weight[i]
    return count, weight, value


@compiled
def label_rows(records: np.ndarray, rows: np.ndarray, leaves: np.ndarray) -> None:
    """Write down the leaf in which each training row ended."""
    for index in range(len(records)):
        if records[index].left == NONE:
            for row in rows[records[index].start : records[index].stop]:
                leaves[row] = index
