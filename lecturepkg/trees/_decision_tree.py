"""Classification and regression trees as scikit-learn estimators."""

from typing import Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._base.fitting import all_or_nothing
from .._base.storing import Estimator
from .._base.types import (
    CategoricalFeatures,
    Matrix,
    Table,
    Vector,
    Weights,
)
from .._runtime.seeds import Seed, draw_seeds
from .._runtime.threads import ThreadTeam
from .._tables import (
    ClassifierMixin,
    RegressorMixin,
    as_targets,
    as_weights,
    copies_of,
    encode_labels,
)
from .engine import BuiltInTrees, TreeFactory, importances, leaves_of, outputs_of


class BaseTree(Estimator):
    """What the two kinds of tree share."""

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: int = 1,
        max_features: int | float | str | None = None,
        max_bins: int | None = 255,
        categorical_features: CategoricalFeatures = "auto",
        random_state: Seed = None,
    ) -> None:
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: Table, y: Vector, sample_weight: Weights = None) -> Self:
        """Grow the tree on ``X`` of shape (n, p). Whole-number weights count as repeated rows."""
        matrix = BuiltInTrees().read_training(self, X, y, sample_weight, self.categorical_features)
        targets = self._targets(y, matrix.shape[0])
        weights = as_weights(sample_weight, matrix.shape[0])
        if not weights.all():
            used = np.flatnonzero(weights)
            matrix = matrix[used]
            targets = targets[used]
            weights = weights[used]
        with ThreadTeam() as team:
            factory = TreeFactory(self, matrix, weights, team)
        is_random = self.random_state is not None or factory.draws_features
        seed = draw_seeds(self.random_state, 1)[0] if is_random else None
        rows = np.arange(len(targets))
        self.tree_ = factory.grower().grow(targets, weights, rows, seed, copies=copies_of(weights))
        return self

    def apply(self, X: Table) -> np.ndarray:
        """The node of ``tree_`` in which each row ends, shape (n,)."""
        matrix = BuiltInTrees().read_new(self, X)
        return leaves_of(self.tree_, matrix)

    def get_depth(self) -> int:
        """The most splits between the root and a leaf."""
        check_is_fitted(self)
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        check_is_fitted(self)
        return self.tree_.n_leaves

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the fall in training impurity; all 0 without a split."""
        check_is_fitted(self)
        return importances([self.tree_], [1.0], self.n_features_in_)

    def _targets(self, y: Vector, n_rows: int) -> np.ndarray:
        return as_targets(y, n_rows)

    def _outputs(self, X: Matrix) -> np.ndarray:
        """Numbers, or positions in ``classes_``, for a matrix that has been validated."""
        return outputs_of(self.tree_, X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


class TreeClassifier(ClassifierMixin, BaseTree):
    r"""A tree whose splits greedily lower the Gini impurity :math:`\sum_k \pi_k (1 - \pi_k)`.

    Here :math:`\pi_k` is the proportion of a node's weight in class :math:`k`. A node is split
    until it is pure or meets a limit. A threshold lies halfway between the node's values on its two
    sides. Missing values go to the side that lowers the impurity more; if the node had none in
    training, to the heavier side. ``X`` may be a sparse matrix. See
    :doc:`/book/02_bagging_and_forests`.

    A column of categories is split into two sets: the best two, for two classes or a numeric target
    (:prf:ref:`thm-bag-categories`). A category that the node never saw goes the way of a missing
    value. Before such a split competes with those of other columns, its gain is lowered by the
    part that so many categories would earn by chance. :doc:`/book/reference/api` has the rules for
    categories and for weights.

    Parameters
    ----------
    max_depth : int, optional
        The most splits between the root and a leaf.
    max_leaf_nodes : int, optional
        The most leaves. The leaf whose split gains most is split first.
    min_samples_leaf : int
        The fewest rows in a leaf. If the weights are whole numbers, a row of weight k counts as k.
    max_features : int, float, "sqrt", "log2" or None
        How many inputs each node draws at random: a count, a fraction of p, a function of p, or
        all. If none of them can split the node, it draws more until one can.
    max_bins : int or None
        Each input is first cut into at most this many bins, and no split separates the rows of a
        bin. The bins follow the weight of the rows, but keep tails, outliers and very common
        values apart. ``None`` tries every midpoint between distinct values.
    categorical_features : "auto", list or None
        Columns of text and declared categories are split into two sets, not at a threshold. A list
        of names or positions adds others, such as numeric codes. With ``None`` no column is.
    random_state : int, optional
        Seeds the draws. Among equally good splits the input drawn first wins; with all inputs
        and no seed, that is the first column.

    Attributes
    ----------
    classes_ : ndarray of shape (K,)
        The sorted labels.
    tree_ : object
        Arrays with an entry for each node, named as in scikit-learn: ``children_left`` and
        ``children_right`` (-1 at a leaf), ``feature``, ``threshold`` (values up to it go left,
        compared in float64), ``missing_go_to_left``, ``n_node_samples``,
        ``weighted_n_node_samples``, and ``value``, the class proportions, of shape (nodes, K).
        A split on categories has NaN for its threshold, and ``categories_at(node)`` gives those
        that go left, as positions among the column's sorted training values.

    Examples
    --------
    >>> from lecturepkg.trees import TreeClassifier
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "differ", "differ", "same"]
    >>> tree = TreeClassifier().fit(X, y)
    >>> tree.get_depth(), tree.predict([[0.9, 0.2]]).tolist()
    (2, ['differ'])
    """

    def predict(self, X: Table) -> np.ndarray:
        """The heaviest class in each row's leaf; the first of them on a tie."""
        votes = self._outputs(BuiltInTrees().read_new(self, X))
        return self.classes_[votes]

    def predict_proba(self, X: Table) -> np.ndarray:
        """The class proportions in each row's leaf, shape (n, K)."""
        leaves = self.apply(X)
        return self.tree_.value[leaves]

    def _targets(self, y: Vector, n_rows: int) -> np.ndarray:
        self.classes_, positions = encode_labels(y, n_rows)
        return positions.astype(np.float64)


class TreeRegressor(RegressorMixin, BaseTree):
    r"""A tree whose splits greedily lower :math:`\sum_i w_i (y_i - \bar y_{\text{leaf}(i)})^2`.

    It grows as :class:`TreeClassifier` does, and takes the same parameters. See
    :doc:`/book/02_bagging_and_forests`.

    Attributes
    ----------
    tree_ : object
        As in :class:`TreeClassifier`, but ``value`` is each node's mean, of shape (nodes,).

    Examples
    --------
    >>> from lecturepkg.trees import TreeRegressor
    >>> tree = TreeRegressor(max_depth=1).fit([[0], [1], [2], [3]], [1, 2, 10, 12])
    >>> float(tree.tree_.threshold[0]), tree.predict([[0.5], [9]])
    (1.5, array([ 1.5, 11. ]))
    """

    def predict(self, X: Table) -> np.ndarray:
        """The weighted mean of the training targets in each row's leaf."""
        return self._outputs(BuiltInTrees().read_new(self, X))
