"""The decision stump of least weighted error."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._base.fitting import all_or_nothing
from .._base.storing import Estimator
from .._base.types import (
    CategoricalFeatures,
    Labels,
    Matrix,
    Table,
    Weights,
)
from .._runtime.threads import ThreadTeam
from .._tables import ClassifierMixin, copies_of, schema_of, weighted_classes
from .engine import BuiltInTrees, FoundStump, StumpSearch, goes_left


class StumpClassifier(ClassifierMixin, Estimator):
    r"""The rule "if :math:`x_j \le c` say one class, otherwise another" of least weighted error.

    The candidates are every threshold of every feature, with missing values on either side, and
    the constant vote. A tree of depth one differs: it minimises Gini impurity instead. This is the
    default learner of :doc:`/book/04_adaboost`.

    Parameters
    ----------
    max_bins : int or None
        Thresholds lie between at most this many bins, as in :class:`TreeClassifier`. ``None``
        tries every midpoint between distinct values.
    categorical_features : "auto", list or None
        Columns of text and declared categories are split into two sets, not at a threshold. A list
        of names or positions adds others, such as numeric codes. With ``None`` no column is.

    Attributes
    ----------
    feature_ : int or None
        The column that is tested; ``None`` for the constant vote.
    threshold_ : float
        Values up to this go left. NaN for a column of categories.
    categories_ : tuple or None
        For a column of categories, those that go left. All others go right, with missing values.
    missing_left_ : bool
        Whether missing values go left. If training had none, they follow the heavier side.
    votes_ : (int, int)
        The classes given on the left and on the right, as positions in ``classes_``.

    Examples
    --------
    >>> from lecturepkg.trees import StumpClassifier
    >>> stump = StumpClassifier().fit([[0], [1], [2], [3]], ["no", "no", "yes", "yes"])
    >>> stump.threshold_, stump.predict([[2.5]]).tolist()
    (1.5, ['yes'])
    """

    _if_stored_without: ClassVar[dict[str, Any]] = {"_left_codes": None}

    def __init__(
        self, *, max_bins: int | None = 255, categorical_features: CategoricalFeatures = "auto"
    ) -> None:
        self.max_bins = max_bins
        self.categorical_features = categorical_features

    @all_or_nothing
    def fit(self, X: Table, y: Labels, sample_weight: Weights = None) -> Self:
        """Find the stump. ``X`` has shape (n, p); ``y`` and ``sample_weight`` have shape (n,)."""
        matrix = BuiltInTrees().read_training(self, X, y, sample_weight, self.categorical_features)
        matrix, self.classes_, truth, weights = weighted_classes(matrix, y, sample_weight)
        with ThreadTeam() as team:
            coded = schema_of(self).coded
            search = StumpSearch(
                matrix, truth, weights, self.max_bins, coded, team, copies_of(weights)
            )
            self._become(search.best(weights[search.order] / weights.max()))
        return self

    def predict(self, X: Table) -> np.ndarray:
        """The class of each row."""
        votes = self._outputs(BuiltInTrees().read_new(self, X))
        return self.classes_[votes]

    @property
    def categories_(self) -> tuple[Any, ...] | None:
        """The categories that go left, if the column that is tested has categories."""
        check_is_fitted(self)
        if self._left_codes is None or self.feature_ is None:
            return None
        return tuple(schema_of(self).categories[self.feature_][k] for k in self._left_codes)

    @property
    def feature_importances_(self) -> np.ndarray:
        """1 for the feature that is tested, and 0 for the others."""
        check_is_fitted(self)
        return (np.arange(self.n_features_in_) == self.feature_).astype(float)

    def _become(self, stump: FoundStump) -> None:
        self.feature_ = None if stump.left == stump.right else stump.feature
        self.threshold_ = stump.threshold
        self.missing_left_ = stump.missing_left
        self.votes_ = stump.left, stump.right
        self._left_codes = stump.categories

    def _outputs(self, X: Matrix) -> np.ndarray:
        """Positions in ``classes_``, for a matrix that has been validated."""
        j = self.feature_ or 0
        values = X[:, j] if isinstance(X, np.ndarray) else X[:, [j]].toarray()[:, 0]
        left = goes_left(values, self.threshold_, self.missing_left_, self._left_codes)
        return np.array(self.votes_[::-1]).take(left.view(np.uint8))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.classifier_tags.poor_score = True
        return tags
