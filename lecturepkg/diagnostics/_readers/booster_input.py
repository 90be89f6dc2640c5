"""Checking rows against the columns of another library's booster, which may not do so itself."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from ..._base.messages import listed
from ..._base.types import Table
from ..._tables import (
    as_matrix,
    as_pandas,
    check_column_order,
    column_names,
    count_columns,
    count_rows,
    names_of,
)

_CONTAINERS = {"DMatrix", "QuantileDMatrix", "Dataset", "Pool"}


def checked_rows(
    X: Table, n_features: int, names: Sequence[str] | None, stored: Callable[[Hashable], str] = str
) -> Table:
    """X as a DataFrame, a sparse matrix or an array. ``stored`` spells a name as the model does."""
    refuse_containers(X)
    if names_of(X) is not None:
        X = _as_frame(X)
    elif not sparse.issparse(X) and not (
        type(X) is np.ndarray and X.dtype.kind in "biuf" and X.ndim == 2
    ):
        X = as_floats(X)
    if isinstance(X, pd.DataFrame) and names:
        found = [stored(column) for column in X.columns]
        check_column_order(found, names)
        present = set(found)
        if missing := [name for name in names if name not in present]:
            raise ValueError(
                f"X lacks the column {listed(missing)}, which the model was fitted on."
            )
    check_shape((count_rows(X), count_columns(X)), n_features)
    return X


def check_shape(shape: tuple[int | None, ...], n_features: int) -> None:
    """Refuse a table without rows, or of another width."""
    if shape[1:] != (n_features,) or shape[0] == 0:
        raise ValueError(f"X must have rows, and the model's {n_features} columns; got {shape}.")


def refuse_containers(X: Table) -> None:
    """Refuse a library's own container, from which the rows cannot be read back."""
    if type(X).__name__ in _CONTAINERS:
        raise TypeError(
            f"X is a {type(X).__name__}; pass the DataFrame or array that it holds. If a marker "
            "such as -999 stands for missing values, replace it with NaN first: a Booster does "
            "not know the marker."
        )


def _as_frame(X: Table) -> pd.DataFrame:
    """Any library's table as pandas', whose names and categories the boosters read."""
    frame = as_pandas(X)
    if frame is X or not any(dtype.kind in "mM" for dtype in frame.dtypes):
        return frame
    # The boosters refuse pandas' dates, and read those of other tables as counts of their unit.
    return pd.DataFrame(as_floats(X), columns=frame.columns)


def as_floats(X: Table) -> np.ndarray:
    return as_matrix(X, allow_nan=True, allow_infinity=True, ticks=True)


def feature_names(X: Table, fitted: Sequence[str] | None) -> list[Hashable]:
    """The table's own names, or else the model's."""
    return (
        list(fitted) if fitted and names_of(X) is None else column_names(X, count_columns(X) or 0)
    )


def category_columns(X: Table) -> list[int]:
    """The positions of a DataFrame's categorical columns."""
    dtypes = X.dtypes if isinstance(X, pd.DataFrame) else ()
    return [j for j, dtype in enumerate(dtypes) if isinstance(dtype, pd.CategoricalDtype)]


def with_codes(X: Table, codes_of: Callable[[int, pd.Index], np.ndarray]) -> Table:
    """X with the model's code for each category, which ``codes_of(column, categories)`` gives."""
    if isinstance(X, pd.DataFrame) and (positions := category_columns(X)):
        X = X.copy(deep=False)
        for j in positions:
            column = X.iloc[:, j].cat
            # A missing value has the position -1, and so takes the last entry.
            codes = np.append(codes_of(j, column.categories), -1)[column.codes]
            X.isetitem(j, np.where(codes >= 0, codes, np.nan).astype(np.float32))
    return X


def refuse_values_taken_for_codes(X: Table, categories: Sequence[Sequence[object]]) -> None:
    """The libraries translate the categories of a DataFrame, and take any number for a code."""
    if not category_columns(X) and any(list(each) != list(range(len(each))) for each in categories):
        raise ValueError(
            "The model was fitted on a DataFrame with columns of categories, and X has none. The "
            "model would take X's numbers for the codes 0, 1, 2, ... and not for the categories "
            "themselves. Pass a DataFrame with those columns as categories."
        )


def set_bits(words: np.ndarray) -> np.ndarray:
    """The members of a set that is stored as the bits of 32-bit words."""
    bits = np.unpackbits(np.asarray(words, dtype="<u4").view(np.uint8), bitorder="little")
    return np.flatnonzero(bits)
