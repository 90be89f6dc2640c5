"""A table as the matrix of floats on which the package computes."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from .._base.messages import listed
from .._base.types import (
    Table,
)
from ._categories import Categories, codes_of
from ._containers import as_pandas, column_names, names_of
from ._kinds import ORDERED, Kind, as_floats, kind_of_values, kinds_of
from ._text import parse_numbers


def as_matrix(
    X: Table,
    *,
    allow_nan: bool = False,
    allow_infinity: bool = False,
    name: str = "X",
    min_rows: int = 1,
    ticks: bool = False,
) -> np.ndarray:
    """Convert numbers, dates and durations to a float64 array of shape (n, p), in any order."""
    matrix, _ = matrix_and_kinds(X, name=name, min_rows=min_rows, ticks=ticks)
    if not (allow_nan and allow_infinity):
        check_finite(matrix, X, allow_nan=allow_nan, name=name)
    return matrix


def as_quantities(X: Table, *, min_rows: int = 1) -> np.ndarray:
    """:func:`as_matrix` for a function that fits linear models, which cannot take categories."""
    refuse_declared_categories(X)
    return as_matrix(X, min_rows=min_rows)


def refuse_declared_categories(X: Table, coded: Collection[int] = ()) -> None:
    """Refuse to take numbers as quantities where they are declared to be labels of categories."""
    if names_of(X) is None:
        return
    frame = as_pandas(X)
    kinds = enumerate(kinds_of(frame))
    declared = [j for j, kind in kinds if kind == "category" and j not in coded]
    if numeric := [j for j in declared if kind_of_values(frame.iloc[:, j]) in ORDERED]:
        raise ValueError(
            f"Column {listed(frame.columns[numeric])} of X is declared to hold categories, "
            "but this method needs quantities. Encode it with pandas.get_dummies or a "
            "OneHotEncoder or, if it is a quantity, convert it to a dtype of numbers or dates."
        )


def matrix_and_kinds(
    X: Table, *, name: str = "X", min_rows: int = 1, ticks: bool = False
) -> tuple[np.ndarray, tuple[Kind, ...]]:
    """The matrix, which may hold NaN or infinity, and what each of its columns was.

    With ``ticks`` a date is a count of its own unit, for a model whose schema says so.
    """
    if sparse.issparse(X):
        raise TypeError(f"{name} is sparse, and dense data is required: pass {name}.toarray().")
    if isinstance(X, pd.Series):
        raise ValueError(
            f"Expected a 2-dimensional container, but {name} is a Series. For one row of a table "
            "pass table.iloc[[i]], and for one column table[[name]]."
        )
    if not ticks:
        X = _with_typed_columns(X)
    kinds: tuple[Kind, ...] = ()
    if isinstance(X, pd.DataFrame):
        X, kinds = _frame_to_floats(X, name, ticks)
    elif isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    matrix = _as_float_array(X, name, min_rows)
    return matrix, kinds or ("number",) * matrix.shape[1]


def _as_float_array(X: Table, name: str, min_rows: int) -> np.ndarray:
    # For one row, check_array would take longer than the trees do.
    if (
        type(X) is np.ndarray
        and X.ndim == 2
        and X.dtype.kind in "biuf"
        and X.size
        and len(X) >= min_rows
    ):
        return X.astype(np.float64, copy=False)
    return check_array(
        X, dtype=np.float64, ensure_all_finite=False, ensure_min_samples=min_rows, input_name=name
    )


def _with_typed_columns(X: Table) -> Any:
    """A pandas frame, unless X is plain numbers or something for ``check_array`` to judge."""
    if names_of(X) is not None:
        return as_pandas(X)
    values = np.asarray(X) if isinstance(X, list | tuple) else X
    if isinstance(values, np.ndarray) and values.ndim == 2 and values.dtype.kind in "mMO":
        frame = pd.DataFrame(values)
        return frame if set(kinds_of(frame)) <= set(ORDERED) else values
    return values


def _frame_to_floats(
    frame: pd.DataFrame, name: str, ticks: bool
) -> tuple[np.ndarray, tuple[Kind, ...]]:
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        return frame.to_numpy(dtype=np.float64), ()
    kinds = kinds_of(frame, kind_of_values)
    if refused := [j for j, kind in enumerate(kinds) if kind not in ORDERED]:
        raise _not_numbers(frame.columns[refused], name)
    matrix = np.empty(frame.shape, order="F")
    for j, (_, column) in enumerate(frame.items()):
        matrix[:, j] = as_floats(column, kinds[j], ticks=ticks)
    return matrix, kinds


def _not_numbers(columns: Iterable[Hashable], name: str) -> ValueError:
    return ValueError(
        f"{name} must hold real numbers, dates or durations, but column {listed(columns)} holds "
        "text, categories or other objects. Encode it first, with pandas.get_dummies or a "
        "OneHotEncoder, or parse it if it holds dates."
    )


def coded_matrix(
    X: Table, frame: pd.DataFrame, categories: Mapping[int, Categories]
) -> tuple[np.ndarray, tuple[Kind, ...]]:
    """The matrix with codes in these columns, and what each column was. ``frame`` is X."""
    names = column_names(X, frame.shape[1])
    matrix = np.empty(frame.shape, order="F")
    kinds: list[Kind] = []
    for j, (label, column) in enumerate(frame.items()):
        kind = kind_of_values(column)
        if j in categories:
            matrix[:, j] = codes_of(column, kind, categories[j], names[j])
            kind = kind if kind in ORDERED else "category"
        elif kind in ORDERED:
            matrix[:, j] = as_floats(column, kind)
        elif (
            kind == "text"
            and names_of(X) is None
            and (numbers := parse_numbers(column)) is not None
        ):
            matrix[:, j] = numbers
            kind = "number"
        else:
            raise _not_numbers([label], "X")
        kinds.append(kind)
    return matrix, tuple(kinds)


def as_sparse(X: Table, *, allow_nan: bool, min_rows: int = 1) -> Any:
    """A float64 CSR or CSC array whose indices are in range, sorted and distinct."""
    checked = check_array(
        X,
        accept_sparse=["csr", "csc"],
        dtype=np.float64,
        ensure_all_finite="allow-nan" if allow_nan else True,
        ensure_min_samples=min_rows,
        input_name="X",
    )
    matrix = sparse.csr_array(checked) if checked.format == "csr" else sparse.csc_array(checked)
    matrix.check_format(full_check=True)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def check_finite(matrix: np.ndarray, X: Table, *, allow_nan: bool, name: str = "X") -> None:
    """Refuse infinity or NaN in the matrix, under the names of the table X that it came from."""
    # A finite sum clears every entry without an n x p mask.
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(matrix.sum()):
            return

    def columns(bad: np.ndarray) -> list[Hashable]:
        names = column_names(X, matrix.shape[1])
        return [names[j] for j in np.flatnonzero(bad)]

    if (bad := np.isinf(matrix).any(axis=0)).any():
        raise ValueError(
            f"{name} contains infinity in column {listed(columns(bad))}. Clip or drop those values."
        )
    if not allow_nan and (bad := np.isnan(matrix).any(axis=0)).any():
        raise ValueError(
            f"{name} contains NaN in column {listed(columns(bad))}. Impute or drop those values."
        )
