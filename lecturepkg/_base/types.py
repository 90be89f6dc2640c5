"""The names of what users pass: tables, the values beside them, and models.

``_tables`` turns the first two into arrays, and ``_members`` fits and asks users' models. The type
of a reader is ``diagnostics.Reader``.
"""

from collections.abc import Sequence
from typing import Any, Protocol, Self, TypeAlias

import numpy as np
import pandas as pd


class Shaped(Protocol):
    """A table or column of Polars or Arrow, or a sparse matrix of SciPy."""

    @property
    def shape(self) -> tuple[int, ...]: ...


# X, with a row for each instance. The rows of a list may be documents, for a user's own members.
Table: TypeAlias = np.ndarray | pd.DataFrame | pd.Series | Shaped | Sequence[object]

# One value for each row of a table.
Vector: TypeAlias = np.ndarray | pd.Series | pd.Index | Shaped | Sequence[object]
# The rows' classes, or their groups: text, booleans, integers or categories.
Labels: TypeAlias = Vector
# The numbers that a regressor is to predict.
Targets: TypeAlias = Vector
# How much each row counts. With None, all count equally.
Weights: TypeAlias = Vector | None


class Model(Protocol):
    """A fitted model of any library."""

    def predict(self, X: Table) -> np.ndarray: ...


class Learner(Model, Protocol):
    """An estimator with scikit-learn's interface, which an ensemble can clone and fit."""

    def fit(self, X: Table, y: Vector) -> Self: ...

    def get_params(self, deep: bool = True) -> dict[str, Any]: ...

    def set_params(self, **params: object) -> Self: ...
