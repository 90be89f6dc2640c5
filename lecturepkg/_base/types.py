"""The names of what users pass: tables, the values beside them, and models.

``_tables`` turns the first two into arrays, and ``_members`` fits and asks users' models. The type
of a reader is ``diagnostics.Reader``.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse


class Shaped(Protocol):
    """A table or column of Polars or Arrow, or a sparse matrix of SciPy."""

    @property
    def shape(self) -> tuple[int, ...]: ...


# X, with a row for each instance. The rows of a list may be documents, for a user's own members.
Table: TypeAlias = np.ndarray | pd.DataFrame | pd.Series | Shaped | Sequence[object]
# A table as the package computes on it: float64, with a code in place of each category.
Matrix: TypeAlias = np.ndarray | sparse.csr_array | sparse.csc_array

# One value for each row of a table.
Vector: TypeAlias = np.ndarray | pd.Series | pd.Index | Shaped | Sequence[object]
# The rows' classes, or their groups: text, booleans, integers or categories.
Labels: TypeAlias = Vector
# The numbers that a regressor is to predict.
Targets: TypeAlias = Vector
# How much each row counts. With None, all count equally.
Weights: TypeAlias = Vector | None

# ``categorical_features``: "auto", names, positions, a mask, or None for no column.
CategoricalFeatures: TypeAlias = Literal["auto"] | Iterable[Hashable] | None
# ``class_weight``: "balanced", or a weight for each label.
ClassWeight: TypeAlias = str | Mapping[Any, float] | None


class Model(Protocol):
    """A fitted model of any library."""

    def predict(self, X: Table) -> np.ndarray: ...


class ProbabilityModel(Model, Protocol):
    """A fitted classifier that gives a probability for each of its classes."""

    @property
    def classes_(self) -> np.ndarray: ...

    def predict_proba(self, X: Table) -> np.ndarray: ...


class Learner(Model, Protocol):
    """An estimator with scikit-learn's interface, which an ensemble can clone and fit."""

    def fit(self, X: Table, y: Vector) -> Self: ...

    def get_params(self, deep: bool = True) -> dict[str, Any]: ...

    def set_params(self, **params: object) -> Self: ...


class Splitter(Protocol):
    """One of scikit-learn's cross-validation splitters, such as ``KFold``."""

    def split(
        self, X: Table, y: Vector, groups: Labels | None = None
    ) -> Iterable[tuple[np.ndarray, np.ndarray]]: ...


# ``cv``: a number of folds, a splitter, or pairs of training rows and held-out rows.
CrossValidation: TypeAlias = int | Splitter | Iterable[tuple[Vector, Vector]] | None
