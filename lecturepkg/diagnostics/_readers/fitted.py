"""What the readers of scikit-learn-style estimators share."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.tree import BaseDecisionTree
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from ..._base.types import Table
from ..._tables import as_matrix, count_rows, names_of, read_new, schema_of
from .additive import Additive
from .nodes import Nodes
from .rows import dense
from .sklearn_categories import encoded, has_encoder


class EstimatorReader(Additive):
    """Reads rows as a fitted estimator and its members do."""

    def __init__(self, model: BaseEstimator) -> None:
        check_is_fitted(model)
        if (n_outputs := getattr(model, "n_outputs_", 1)) != 1:
            raise ValueError(
                f"The model predicts {n_outputs} outputs, and the diagnostics need one. "
                "Fit a model to each column of y."
            )
        self.model = model
        self.classes = np.asarray(model.classes_) if is_classifier(model) else None

    @cached_property
    def members(self) -> list[Any]:
        """Boosting for K classes keeps K members a round, and a tree is its own only member."""
        rounds = getattr(self.model, "estimators_", [self.model])
        nested = len(rounds) and isinstance(rounds[0], list | np.ndarray)
        return [member for each in rounds for member in each] if nested else list(rounds)

    def checked(self, X: Table) -> Table:
        # The model's own check of the columns would not say which one is out of place.
        return read_new(self.model, X, for_members=True)

    def member_input(self, b: int, X: Table) -> Table:
        """The columns that member ``b`` sees."""
        return X

    def member_leaves(self, b: int, X: Table) -> np.ndarray:
        """The leaf in which each row ends, in member ``b``, which is a tree."""
        return self.members[b].apply(self.member_input(b, X))

    def member_columns(self, b: int) -> np.ndarray:
        """Their positions."""
        return np.arange(self.model.n_features_in_)

    def names(self, X: Table) -> list[Hashable]:
        fitted = getattr(self.model, "feature_names_in_", None)
        return list(names_of(X) or schema_of(self.model).labels if fitted is None else fitted)

    def scores(self, X: Table) -> np.ndarray:
        self.checked(X)
        return self.model.predict(X) if self.classes is None else self.model.decision_function(X)

    def matrix(self, X: Table) -> np.ndarray:
        X = dense(X)
        if len(self._encoders) > 1:
            blocks = [
                _with_codes(member, self.member_input(b, X))
                if hasattr(member, "tree_") or hasattr(member, "_schema")
                else np.zeros((count_rows(X), len(self.member_columns(b))))
                for b, member in enumerate(self.members)
            ]
            return np.hstack(blocks)
        if self._encoders:
            return _with_codes(self._encoders[0], X)
        if any(isinstance(member, BaseDecisionTree) for member in self.members):
            # scikit-learn's own conversion decides what a date or a blank becomes.
            return check_array(X, dtype=np.float64, ensure_all_finite=False)
        return as_matrix(X, allow_nan=True, allow_infinity=True, ticks=schema_of(self.model).ticks)

    @cached_property
    def _encoders(self) -> list[Any]:
        """The estimators that turn categories into the codes that the trees test.

        There is none, one that serves all members, or the model and then each of its members.
        """
        if schema_of(self.model).coded or has_encoder(self.model):
            return [self.model]
        if own := [member for member in self.members if has_encoder(member)]:
            return [self.model, *own]
        encoders = [member for member in self.members if schema_of(member).coded]
        if not encoders:
            return []
        every_column = np.arange(self.model.n_features_in_)
        alike = all(
            schema_of(encoders[0]).agrees_with(schema_of(each)) for each in encoders
        ) and all(
            np.array_equal(self.member_columns(b), every_column) for b in range(len(self.members))
        )
        return encoders[:1] if alike else [self.model, *encoders]

    def owners(self) -> list[tuple[int, ...]] | None:
        if len(self._encoders) <= 1:
            return None
        return [(int(j),) for b in range(len(self.members)) for j in self.member_columns(b)]

    def placed(self, b: int, tree: Nodes) -> Nodes:
        """Member ``b``'s tree, on the columns of the matrix."""
        columns = self.member_columns(b)
        if len(self._encoders) > 1:
            # Each member has a block of the matrix, and all blocks are equally wide.
            columns = b * len(columns) + np.arange(len(columns))
        return tree.on_columns(columns)

    def require_shared_codes(self) -> None:
        if len(self._encoders) > 1:
            raise ValueError(
                "Each member numbers the categories for itself, and the decomposition needs stumps "
                "on the same columns. margin_shares() takes such a model."
            )


def _with_codes(estimator: BaseEstimator, X: Table) -> np.ndarray:
    """X as floats, with the estimator's own codes for the categories."""
    if has_encoder(estimator):
        return encoded(estimator, X)
    return read_new(estimator, X, allow_nan=True)
