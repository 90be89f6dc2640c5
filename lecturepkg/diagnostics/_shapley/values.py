"""Tree Shapley values of a sum of trees: this packs the trees and the rows for the kernel."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.special import roots_legendre
from sklearn.utils import gen_batches

from ..._base.types import Table
from ..._runtime.threads import ThreadTeam
from ..._tables import count_rows, take_rows
from .._readers.nodes import Nodes, TreeSum, float32_threshold
from .kernel import Forest, count_rows_in_leaves, fill_values, plan_walk

# Rows that walk a tree together: enough to fill the vector units, few enough to stay in cache.
_BLOCK_ROWS = 128
# Floats in a thread's work space, which deep trees of many classes would otherwise make large.
_BLOCK_VALUES = 2**23
# A run of rows is converted to at most this many floats, whatever the number of rows in all.
_RUN_VALUES = 2**20
# Nodes times points times rows in one call of the kernel, for which Ctrl-C has to wait.
_RUN_WORK = 2**28


def shapley_values(
    model: TreeSum,
    X: Table,
    matrix: Callable[[Table], np.ndarray],
    n_features: int,
    n_jobs: int | None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values of :prf:ref:`thm-own-shapley`, their base, and the features that have them.

    A feature that no tree tests has the value 0, and is left out. The values have the shape
    (n, features that are used, outputs). ``matrix`` turns some rows of X into what the trees test.
    """
    base = model.start.astype(np.float64)
    if not model.trees:
        return np.zeros((count_rows(X), 0, len(base))), base, np.arange(0)
    players, credit = _players(model.owners, n_features)
    forest = _packed(model.trees, players)
    used = np.arange(n_features)
    columns = np.arange(len(players))
    if credit is None:
        splits = forest.left >= 0
        # The kernel needs one column, even if no tree has a split.
        used = columns = np.unique(forest.column[splits] if splits.any() else 0)
        position = np.searchsorted(used, forest.column)
        forest = forest._replace(column=position, player=position)
    values = np.zeros((count_rows(X), len(used), len(base)))
    walk = plan_walk(forest, base)
    rules = _quadrature_rules(walk.n_points)
    n_levels = int(walk.depth.max()) + 1
    space_per_row = n_levels * rules.shape[2] * (forest.value.shape[1] + 1)
    block = int(np.clip(_BLOCK_VALUES // space_per_row, 1, _BLOCK_ROWS))
    work_per_row = int(np.diff(walk.first_step) @ walk.n_points)
    n_players = int(players.max()) + 1
    with ThreadTeam(n_jobs) as team:
        n_blocks = team.size * max(1, _RUN_WORK // (work_per_row * block))
        for rows, whole in _runs(X, matrix, len(players), n_blocks * block):
            run = whole if len(columns) == len(players) else whole.take(columns, axis=1)
            found = values[rows] if credit is None else np.empty((len(run), n_players, len(base)))
            arguments = run, forest, walk, rules, n_levels, block, found
            team.split(fill_values, len(run), *arguments, work=work_per_row * len(run))
            if credit is not None:
                for k in range(len(base)):
                    values[rows, :, k] = found[:, :, k] @ credit
    return values, base, used


def columns_of(
    X: Table, matrix: Callable[[Table], np.ndarray], n_columns: int, columns: np.ndarray
) -> np.ndarray:
    """Some columns of ``matrix(X)``, without ever holding all the others."""
    return np.vstack([run[:, columns] for _, run in _runs(X, matrix, n_columns, count_rows(X))])


def leaf_counts(
    trees: Sequence[Nodes], X: Table, matrix: Callable[[Table], np.ndarray], n_columns: int
) -> list[np.ndarray]:
    """For each tree, how many rows of X end in each node."""
    forest = _packed(trees, np.arange(n_columns))
    counts = np.zeros(len(forest.left), dtype=np.int64)
    for _, run in _runs(X, matrix, n_columns, count_rows(X)):
        count_rows_in_leaves(run, forest, counts)
    return np.split(counts, forest.roots[1:])


def _runs(
    X: Table, matrix: Callable[[Table], np.ndarray], n_columns: int, most_rows: int
) -> Iterator[tuple[slice, np.ndarray]]:
    X = X.tocsr() if isinstance(X, sparse.sparray | sparse.spmatrix) else X
    for rows in gen_batches(count_rows(X), max(1, min(most_rows, _RUN_VALUES // n_columns))):
        run = np.require(matrix(take_rows(X, rows)), np.float64, ["C", "W"])
        if run.shape != (rows.stop - rows.start, n_columns):
            raise ValueError(f"The trees test {n_columns} columns; got shape {run.shape}.")
        yield rows, run


def _players(
    owners: Sequence[tuple[int, ...]] | None, n_features: int
) -> tuple[np.ndarray, sparse.csr_array | None]:
    """Each column's player, and the part of each player's value that goes to each feature.

    Columns that derive from the same features are one player, whose value they share equally.
    """
    if owners is None:
        return np.arange(n_features), None
    position = {features: j for j, features in enumerate(dict.fromkeys(owners))}
    credit = sparse.lil_array((len(position), n_features))
    for features, j in position.items():
        credit[j, list(features)] = 1 / len(features)
    return np.array([position[features] for features in owners]), credit.tocsr()


def _packed(trees: Sequence[Nodes], players: np.ndarray) -> Forest:
    """The trees in one numbering, checked, since the kernel checks no index."""

    def joined(field: str, dtype: type) -> np.ndarray:
        return np.concatenate([getattr(tree, field) for tree in trees]).astype(dtype, copy=False)

    sizes = np.array([len(tree.left) for tree in trees])
    roots = np.cumsum(sizes) - sizes
    left = joined("left", np.int64)
    splits = left >= 0
    column = np.where(splits, joined("feature", np.int64), 0)
    if column.min() < 0 or column.max() >= len(players):
        raise ValueError(f"A tree tests a column beyond the {len(players)} that X has.")
    threshold = joined("threshold", np.float64)
    rounded = np.repeat([tree.float32 for tree in trees], sizes) & splits
    threshold[rounded] = float32_threshold(threshold[rounded])

    n_categories = np.zeros(len(left), dtype=np.int64)
    categories = [np.empty(0, dtype=np.int32)]
    for root, tree in zip(roots, trees, strict=True):
        if tree.category_starts is not None and tree.left_categories is not None:
            n_categories[root : root + len(tree.left)] = np.diff(tree.category_starts)
            categories.append(tree.left_categories.astype(np.int32))
    # A NaN threshold stands for a set of categories. Without one, no number goes left, not even
    # minus infinity. That is the mirror image of a split that sends every number left.
    mirrored = splits & np.isnan(threshold) & (n_categories == 0)
    threshold[mirrored] = np.inf
    right = joined("right", np.int64)
    left[mirrored], right[mirrored] = right[mirrored], left[mirrored]

    first = np.repeat(roots, sizes)
    return Forest(
        roots.astype(np.int64),
        np.array([tree.output for tree in trees], dtype=np.int64),
        np.where(splits, left + first, -1),
        np.where(splits, right + first, -1),
        column,
        players[column].astype(np.int64),
        threshold,
        joined("missing_left", np.bool_) ^ mirrored,
        np.append(0, np.cumsum(n_categories)),
        np.concatenate(categories),
        joined("cover", np.float64),
        np.ascontiguousarray(joined("value", np.float64)),
    )


def _quadrature_rules(n_points: np.ndarray) -> np.ndarray:
    """Row Q holds the points and the weights of the Q-point Gauss-Legendre rule on [0, 1]."""
    most = int(n_points.max())
    rules = np.zeros((most + 1, 2, most))
    for Q in np.unique(n_points):
        points, weights = roots_legendre(Q)
        rules[Q, 0, :Q] = (points + 1) / 2
        rules[Q, 1, :Q] = weights / 2
    return rules
