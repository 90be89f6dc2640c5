"""A wrapper that translates the user's labels for a classifier that takes only 0, ..., K - 1."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone

from .._base.storing import Estimator
from .._base.types import (
    Labels,
    Learner,
    Table,
    Weights,
)
from .._tables import ClassifierMixin
from ._metadata import call_fit


class RecodedClassifier(ClassifierMixin, Estimator):
    """Fits ``estimator_`` to positions in ``classes_``, and forwards other attributes to it."""

    def __init__(self, estimator: Learner) -> None:
        self.estimator = estimator

    def fit(
        self, X: Table, y: np.ndarray, sample_weight: Weights = None, groups: Labels | None = None
    ) -> Self:
        self.classes_, positions = np.unique(y, return_inverse=True)
        self.estimator_ = clone(self.estimator)
        call_fit(self.estimator_, X, positions, sample_weight, groups)
        return self

    def predict(self, X: Table) -> np.ndarray:
        return self.classes_[np.ravel(self.estimator_.predict(X)).astype(np.intp)]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or "estimator_" not in vars(self):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}.")
        return getattr(self.estimator_, name)
