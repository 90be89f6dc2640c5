"""scikit-learn's two mixins, with a ``score`` that reads y as ``fit`` does."""

import numpy as np
from sklearn import base

from .._base.types import (
    Labels,
    Table,
    Targets,
    Vector,
    Weights,
)
from ._containers import as_pandas
from ._vectors import as_targets, as_vector, check_aligned


class ClassifierMixin(base.ClassifierMixin):
    def score(self, X: Table, y: Labels, sample_weight: Weights = None) -> float:
        """The share of rows whose label is predicted, by weight."""
        check_aligned(X, y=y, sample_weight=sample_weight)
        return super().score(X, as_vector(_flat(y), None), as_pandas(sample_weight))


class RegressorMixin(base.RegressorMixin):
    def score(self, X: Table, y: Targets, sample_weight: Weights = None) -> float:
        """:math:`R^2`: the share of y's weighted variance that the predictions remove."""
        check_aligned(X, y=y, sample_weight=sample_weight)
        return super().score(X, as_targets(_flat(y), None), as_pandas(sample_weight))


def _flat(y: Vector) -> np.ndarray:
    """scikit-learn scores against a single column without a warning."""
    values = np.asarray(as_pandas(y))
    return values[:, 0] if values.shape[1:] == (1,) else values
