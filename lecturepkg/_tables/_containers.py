"""The objects that hold a user's rows: data frames of any library, arrays and lists."""

from collections.abc import Hashable
from numbers import Number
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from .._base.types import (
    Table,
)


def as_narwhals(X: object) -> Any:
    """A Polars or Arrow table or column as narwhals sees it, or ``None`` for anything else."""
    if isinstance(X, np.ndarray | pd.DataFrame | pd.Series | list | tuple):
        return None
    wrapped = nw.from_native(X, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        raise TypeError(f"A lazy {type(X).__name__} holds no rows yet. Collect it first.")
    if isinstance(wrapped, nw.DataFrame | nw.Series):
        return wrapped
    # Arrow's RecordBatch.
    return nw.from_arrow(X, backend="pyarrow") if hasattr(X, "column_names") else None


def as_pandas(X: object) -> Any:
    """A table or column of another library as pandas' own. Anything else comes back as it is."""
    wrapped = as_narwhals(X)
    if isinstance(wrapped, nw.Series):
        return pd.Series(_values(wrapped, wrapped.dtype), name=wrapped.name, copy=False)
    if wrapped is None:
        return X
    dtypes = wrapped.schema.dtypes()
    if len(set(dtypes)) == 1 and dtypes[0].is_float():
        return pd.DataFrame(wrapped.to_numpy(), columns=wrapped.columns, copy=False)
    # By column, because Polars' own conversion needs pyarrow.
    values = map(_values, wrapped.iter_columns(), dtypes)
    return pd.DataFrame(dict(zip(wrapped.columns, values, strict=True)), copy=False)


def _values(column: nw.Series[Any], dtype: nw.dtypes.DType) -> Any:
    """A column as an array that pandas takes, with its categories and its missing values."""
    if isinstance(dtype, nw.Enum):
        return pd.Categorical(column.to_list(), categories=dtype.categories)
    if isinstance(dtype, nw.Categorical):
        return pd.Categorical(column.to_list(), ordered=nw.is_ordered_categorical(column))
    if isinstance(dtype, nw.Boolean) and column.null_count():
        return pd.array(column.to_list(), dtype="boolean")
    if isinstance(dtype, nw.Int128 | nw.UInt128):
        return column.cast(nw.Float64).to_numpy()
    return column.to_list() if dtype.is_nested() else column.to_numpy()


def names_of(X: object) -> list[Hashable] | None:
    """The names of a table's columns, of whatever type, or ``None`` if it is not a data frame."""
    if isinstance(X, pd.DataFrame):
        return [*X.columns.tolist()]
    wrapped = as_narwhals(X)
    return list(wrapped.columns) if isinstance(wrapped, nw.DataFrame) else None


def column_names(X: Table, n_columns: int) -> list[Hashable]:
    """The names of a table's columns, or x0, x1, ... as in scikit-learn."""
    return names_of(X) or [f"x{j}" for j in range(n_columns)]


def count_rows(X: Table) -> int:
    """The length of a table, a sparse matrix or a list of documents."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


def count_columns(X: Table) -> int | None:
    """The width of a table, or ``None`` for rows that have no columns, such as documents."""
    if isinstance(X, list | tuple):
        widths = {len(row) if isinstance(row, list | tuple | np.ndarray) else None for row in X}
        return widths.pop() if len(widths) == 1 else None
    shape: tuple[int, ...] = getattr(X, "shape", ())
    return shape[1] if len(shape) > 1 else None


def take_rows(X: Table, rows: np.ndarray | slice) -> Any:
    """Rows by position, in the kind of object that X is."""
    if isinstance(X, pd.DataFrame | pd.Series):
        return X.iloc[rows]
    if isinstance(X, list | tuple):
        return X[rows] if isinstance(rows, slice) else [X[i] for i in rows]
    return _take(X, rows)


def take_columns(X: Table, columns: np.ndarray) -> Any:
    """Columns by position, in the kind of table that X is."""
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, columns]
    return _take(X, (slice(None), columns.tolist()))


def _take(X: Any, index: object) -> Any:
    """Index an array, a sparse matrix, or a table of Polars or Arrow."""
    wrapped = as_narwhals(X)
    return X[index] if wrapped is None else wrapped[index].to_native()


def as_given(X: Table, *, min_rows: int = 1) -> Any:
    """X for a user's own estimator, which judges the values: unchanged, if rows can be taken.

    Lists of numbers become an array, and a sparse matrix gets a format that has rows.
    """
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    if names_of(X) is None and not _holds_objects(X):
        return check_array(
            X,
            dtype=None,
            accept_sparse=["csr", "csc"],
            ensure_all_finite=False,
            allow_nd=True,
            ensure_min_samples=min_rows,
        )
    if count_rows(X) < min_rows or count_columns(X) == 0:
        rows = "one row" if min_rows == 1 else f"{min_rows} rows"
        shape = count_rows(X), count_columns(X)
        raise ValueError(f"X needs at least {rows} and one column; got shape {shape}.")
    return X


def _holds_objects(X: Table) -> bool:
    """Whether the rows are documents, records or the like, which an array of numbers is not."""
    if sparse.issparse(X):
        return False
    if isinstance(X, list | tuple):
        if count_columns(X) is None:
            return not all(isinstance(row, Number) for row in X)
        return any(isinstance(value, str | bytes) for row in X for value in row)
    if isinstance(X, np.ndarray | pd.Series) or as_narwhals(X) is not None:
        column = as_pandas(X)
        return column.ndim == 1 and column.dtype.kind not in "biufc"
    return False
