"""Reading a finished tree out of the engine's arrays."""

import numpy as np

from ..._runtime.compiling import compiled_in_place, inlined
from ._sorting import sort_integers
from ._tree import Tree
from ._workspace import CLASSES, NONE, WEIGHT, Binned, Nodes

_UNDEFINED = -2  # scikit-learn's mark for the feature and the threshold of a leaf


def finished_tree(data: Binned, nodes: Nodes, n_classes: int, offset: float) -> Tree:
    """The tree, with ``offset`` added to the values of a regression."""
    n = int(nodes.progress["n_nodes"][0])
    records = nodes.records[:n]
    left, right, feature, count = (np.empty(n, np.int32) for _ in range(4))
    threshold, weight = np.empty(n), np.empty(n)
    missing_left = np.empty(n, np.bool_)
    value = np.empty((n, max(1, n_classes)))
    features = data.offsets, data.categorical, data.lowest
    splits = left, right, feature, threshold, missing_left
    _write_splits(records, nodes.splits, *features, data.highest, *splits)
    _write_values(records, nodes.totals, n_classes, offset, count, weight, value)
    sets: tuple[np.ndarray, ...] = ()
    if n_kept := int(nodes.progress["n_categories"][0]):
        starts, categories = np.empty(n + 1, np.int32), np.empty(n_kept, np.int32)
        spare = np.empty(2 * n_kept, np.int64)
        _write_sets(records, nodes.splits, *features, nodes.categories, spare, starts, categories)
        sets = starts, categories[: starts[n]]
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


@compiled_in_place
def _write_splits(
    records: np.ndarray,
    splits: np.ndarray,
    offsets: np.ndarray,
    categorical: np.ndarray,
    lowest: np.ndarray,
    highest: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    missing_left: np.ndarray,
) -> None:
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


@compiled_in_place
def _write_sets(
    records: np.ndarray,
    splits: np.ndarray,
    offsets: np.ndarray,
    categorical: np.ndarray,
    lowest: np.ndarray,
    kept: np.ndarray,
    spare: np.ndarray,
    starts: np.ndarray,
    categories: np.ndarray,
) -> None:
    """For each split on categories, list those that go left, ascending."""
    count = 0
    for i in range(len(records)):
        split = splits[i]
        starts[i] = count
        if records[i].left != NONE and categorical[split.feature]:
            bins = kept[split.categories_start : split.categories_stop]
            for k in range(len(bins)):
                spare[k] = lowest[offsets[split.feature] + bins[k]]
            first = sort_integers(spare, len(bins))
            for k in range(len(bins)):
                categories[count + k] = spare[first + k]
            count += len(bins)
    starts[len(records)] = count


@compiled_in_place
def _write_values(
    records: np.ndarray,
    totals: np.ndarray,
    n_classes: int,
    offset: float,
    count: np.ndarray,
    weight: np.ndarray,
    value: np.ndarray,
) -> None:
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


@compiled_in_place
def label_rows(
    records: np.ndarray, rows: np.ndarray, labels: np.ndarray, found: np.ndarray
) -> None:
    """Give each training row the label of the leaf in which it ended."""
    for index in range(len(records)):
        if records[index].left == NONE:
            label = labels[index]
            for row in rows[records[index].start : records[index].stop]:
                found[row] = label
