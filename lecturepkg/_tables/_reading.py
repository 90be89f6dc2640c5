"""The way into an estimator: once in ``fit``, and once in every method that takes new rows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from .._base.storing import Estimator
from .._base.types import (
    CategoricalFeatures,
    Labels,
    Table,
    Vector,
    Weights,
)
from ._categories import Categories, categories_of, learn_categories
from ._choosing import as_frame, found_columns, named_columns
from ._containers import as_given, column_names, count_columns, names_of
from ._kinds import Kind
from ._matrix import (
    as_sparse,
    check_finite,
    coded_matrix,
    matrix_and_kinds,
    refuse_declared_categories,
)
from ._row_record import RowRecord
from ._schema import Schema, are_text
from ._units import in_units
from ._vectors import as_weights, check_aligned, copies_of

_ATTRIBUTES = ("_schema", "n_features_in_", "feature_names_in_")


def read_training(
    estimator: Estimator,
    X: Table,
    y: Vector | None,
    *,
    sample_weight: Weights = None,
    groups: Labels | None = None,
    for_members: bool = False,
    allow_nan: bool = False,
    allow_sparse: bool = False,
    categorical: CategoricalFeatures = None,
    find_categories: bool = False,
    min_rows: int = 1,
) -> Any:
    """Record the schema of X on the estimator, and check y, weights and groups against its rows.

    Returns a float64 matrix or, ``for_members`` that are the user's own, the user's own object.
    With ``allow_sparse`` a sparse matrix stays so. In the columns that ``categorical`` names, the
    matrix holds positions in the schema's ``categories``. Trees pass ``find_categories``, which
    adds the columns of text and of declared categories, unless ``categorical`` is ``None``.
    """
    if for_members:
        rows = as_given(X, min_rows=min_rows)
        schema = Schema.of(rows)
    elif allow_sparse and sparse.issparse(X):
        rows = as_sparse(X, allow_nan=allow_nan, min_rows=min_rows)
        schema = Schema(None, rows.shape[1])
        if named_columns(X, rows.shape[1], categorical):
            raise ValueError("categorical_features needs dense columns: pass X.toarray().")
    else:
        frame = None if categorical is None else as_frame(X)
        categories = {}
        if frame is not None and find_categories:
            categories = _categories_for_trees(X, frame, categorical, sample_weight)
        elif frame is not None:
            named = named_columns(X, frame.shape[1], categorical)
            categories = {j: categories_of(frame.iloc[:, j]) for j in named}
        if not find_categories:
            refuse_declared_categories(X, categories)
        rows, kinds = _matrix_of(X, frame, categories, min_rows=min_rows)
        check_finite(rows, X, allow_nan=allow_nan)
        names = names_of(X)
        schema = Schema(
            tuple(names) if names else None, len(kinds), kinds, categories, tuple(categories)
        )
    check_aligned(X, y=y, sample_weight=sample_weight, groups=groups)
    _record(estimator, schema)
    if y is not None and hasattr(type(estimator), "predict"):
        estimator._rows_seen = RowRecord.of(rows, y, sample_weight, for_members)
    return rows


def read_new(
    estimator: object,
    X: Table,
    *,
    for_members: bool = False,
    allow_nan: bool = False,
    allow_sparse: bool = False,
) -> Any:
    """Read X as :func:`read_training` did, and hold it to the fitted schema."""
    check_is_fitted(estimator)
    schema = schema_of(estimator)
    model = type(estimator).__name__
    converted = not isinstance(X, pd.DataFrame | np.ma.MaskedArray)
    if for_members and schema.ticks and schema.names is None and converted:
        # Without a schema, a model gave its members arrays for all but pandas, and kept no names.
        X = check_array(X, dtype=None, accept_sparse=["csr", "csc"], ensure_all_finite=False)
    # Wrong columns are the likelier cause of any fault in the values, so report them first.
    schema.check_names(X, model)
    if for_members:
        rows = as_given(X)
        schema.check_width(count_columns(rows), model)
        return in_units(rows, schema.units)
    if allow_sparse and sparse.issparse(X):
        matrix = as_sparse(X, allow_nan=allow_nan)
        schema.check_width(matrix.shape[1], model)
        if schema.coded or set(schema.kinds or ()) - {"number"}:
            raise TypeError(f"X is sparse, but {model} was fitted to categories or dates.")
        return matrix
    frame = as_frame(X) if schema.coded else None
    if frame is not None:
        schema.check_width(frame.shape[1], model)
    categories = {j: schema.categories[j] for j in schema.coded}
    matrix, kinds = _matrix_of(X, frame, categories, ticks=schema.ticks)
    check_finite(matrix, X, allow_nan=allow_nan)
    schema.check_width(matrix.shape[1], model)
    schema.check_kinds(kinds, X)
    return matrix


def recorded_rows(model: object, X: Table) -> tuple[RowRecord, Table] | None:
    """A model's record of its training rows, and X in the form that the record takes.

    It is ``None`` for other libraries' models, and for ours that were stored without one.
    """
    record = getattr(model, "__dict__", {}).get("_rows_seen")
    if record is None:
        return None
    options = {"for_members": record.for_members, "allow_nan": True, "allow_sparse": True}
    return record, read_new(model, X, **options)


def record_more_rows(estimator: Estimator, X: Table, y: Vector) -> None:
    """Add rows that a fit has used besides its training rows, such as those that stopped it."""
    if found := recorded_rows(estimator, X):
        record, rows = found
        estimator._rows_seen = record.with_more(rows, y)


def _categories_for_trees(
    X: Table, frame: pd.DataFrame, categorical: CategoricalFeatures, sample_weight: Weights
) -> dict[int, Categories]:
    """By position, the categories of each column that is named, holds text or is declared."""
    named = named_columns(X, frame.shape[1], categorical)
    coded = sorted({*named, *found_columns(X, frame)})
    if not coded or not len(frame):
        return {}
    weights = as_weights(sample_weight, len(frame))
    copies = np.sign(weights) if copies_of(weights) is None else weights
    names = column_names(X, frame.shape[1])
    return {
        j: learn_categories(frame.iloc[:, j], copies, names[j], named=j in named) for j in coded
    }


def _matrix_of(
    X: Table,
    frame: pd.DataFrame | None,
    categories: dict[int, Categories],
    *,
    min_rows: int = 1,
    ticks: bool = False,
) -> tuple[np.ndarray, tuple[Kind, ...]]:
    """The matrix, and what each column was before any became codes. ``frame`` is X, if made."""
    if frame is not None and categories and len(frame) >= min_rows:
        return coded_matrix(X, frame, categories)
    if frame is not None and categories:
        # Too few rows, which check_array refuses in scikit-learn's words.
        X = np.empty(frame.shape)
    elif frame is not None and names_of(X) is not None:
        X = frame
    return matrix_and_kinds(X, min_rows=min_rows, ticks=ticks)


def schema_of(model: object) -> Schema:
    """A fitted model's schema, or what scikit-learn's attributes tell of it."""
    if "_schema" in vars(model):
        return vars(model)["_schema"]
    names = getattr(model, "feature_names_in_", None)
    width = getattr(model, "n_features_in_", None)
    return Schema(None if names is None else tuple(names), width, ticks=True)


def share_schema(ensemble: Estimator, member: Estimator) -> None:
    """Let a member that was fitted to the ensemble's matrix read tables as the ensemble does."""
    member.__dict__.update(
        {key: vars(ensemble)[key] for key in _ATTRIBUTES if key in vars(ensemble)}
    )


def _record(estimator: Estimator, schema: Schema) -> None:
    for key in _ATTRIBUTES:
        estimator.__dict__.pop(key, None)
    estimator._schema = schema
    if schema.n_columns is not None:
        estimator.n_features_in_ = schema.n_columns
    if are_text(schema.names):
        estimator.feature_names_in_ = np.array(schema.names, dtype=object)
