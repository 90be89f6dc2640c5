"""Columns of categories, which enter the matrix as positions in a list that the schema keeps."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from .._base.messages import listed, warn
from .._base.types import (
    CategoricalFeatures,
    Table,
)
from ._containers import as_pandas, column_names, names_of
from ._kinds import TIMES, Kind, as_floats, kind_of, kinds_of

# With no more categories than this, a column is what it seems.
_FEW = 20
_LOOKS_LIKE = {
    "dates": r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T].*)?",
    # Also with a currency, a unit or a decimal comma.
    "numbers": r"[-+$€£ ]*\.?\d[\d., ]*([eE][-+]?\d+|\D{0,4})",
}


def as_frame(X: Table) -> pd.DataFrame | None:
    """X with a dtype for each column, or ``None`` if it is no table."""
    if names_of(X) is not None:
        return as_pandas(X)
    # As objects, or one word would turn every number in the list into text.
    values = np.asarray(X, dtype=object) if isinstance(X, list | tuple) else X
    if isinstance(values, np.ndarray) and values.ndim == 2:
        return pd.DataFrame(values, copy=False)
    return None


def choose_columns(X: Table, frame: pd.DataFrame, categorical: CategoricalFeatures) -> list[int]:
    """The positions that ``categorical_features`` names: "auto", a list or a mask."""
    if isinstance(categorical, str) and categorical == "auto":
        chosen = [j for j, kind in enumerate(kinds_of(frame)) if kind in ("text", "category")]
        if names_of(X) is None:
            # An array has one dtype, so its numbers may have had to be text.
            chosen = [j for j in chosen if parse_numbers(frame.iloc[:, j]) is None]
        names = column_names(X, frame.shape[1])
        for j in chosen:
            _warn_if_mistaken(frame.iloc[:, j], names[j])
        return chosen
    if isinstance(categorical, str) or not isinstance(categorical, Iterable):
        raise ValueError(
            "categorical_features must be 'auto', None, a list of names or positions, or a mask; "
            f"got {categorical!r}."
        )
    names = names_of(X) or []
    return positions_of_columns(list(categorical), names, frame.shape[1], "categorical_features")


def positions_of_columns(
    wanted: Sequence[object], names: list[Hashable], n_columns: int, argument: str
) -> list[int]:
    """The sorted positions of the columns that an argument gives by name, position or mask."""
    if wanted and all(isinstance(each, bool | np.bool_) for each in wanted):
        if len(wanted) != n_columns:
            raise ValueError(
                f"{argument} is a mask of length {len(wanted)}, but X has {n_columns} columns."
            )
        return np.flatnonzero(np.array(wanted)).tolist()
    position: dict[object, int] = {name: j for j, name in enumerate(names)}
    # An integer is a position, unless columns have integers as names.
    if not any(isinstance(name, Integral) for name in names):
        position |= {j: j for j in range(n_columns)}
    if unknown := [
        each for each in wanted if not (isinstance(each, Hashable) and each in position)
    ]:
        raise ValueError(
            f"{argument} has {listed(unknown)}, which is no column of X. Those are "
            f"{listed(names or range(n_columns))}."
        )
    return sorted({position[each] for each in wanted})


def parse_numbers(column: pd.Series) -> np.ndarray | None:
    """Text as floats, if all of it is numbers."""
    try:
        return as_floats(column.astype(object), "number")
    except ValueError:
        return None


def _warn_if_mistaken(column: pd.Series, name: Hashable) -> None:
    if len(column.unique()) <= _FEW:
        return
    counts = column.value_counts()
    counts = counts[counts > 0]
    about = f"Column {listed([name])} of X is read as {len(counts)} unordered categories"
    for what, pattern in _LOOKS_LIKE.items() if kind_of(column) == "text" else ():
        matches = np.asarray(counts.index.astype(str).str.strip().str.fullmatch(pattern), bool)
        if counts[matches].sum() >= 0.9 * counts.sum():
            odd = "" if matches.all() else f", apart from {listed(counts.index[~matches])}"
            warn(
                f"{about}, but its text looks like {what}, such as "
                f"{listed(counts.index[matches][:1])}{odd}. Convert it, or name it in "
                "categorical_features if categories are meant."
            )
            return
    if len(counts) > _FEW and 2 * len(counts) > counts.sum():
        warn(
            f"{about} in {counts.sum()} rows. It looks like an ID, which predicts nothing: drop it."
        )


def categories_of(column: pd.Series) -> tuple[Hashable, ...]:
    """The values that occur, in an order that no library's coding affects."""
    _, values = _factorized(column)
    numbers = all(isinstance(value, Real) for value in values)
    return tuple(sorted(values) if numbers else sorted(values, key=str))


def codes_of(column: pd.Series, categories: Sequence[Hashable]) -> np.ndarray:
    """Each value's position in ``categories``, as a float: NaN if it is missing or not there."""
    codes, values = _factorized(column)
    position = {category: k for k, category in enumerate(categories)}
    # A missing value has the code -1.
    return np.array([*(position.get(value, np.nan) for value in values), np.nan])[codes]


def _factorized(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    kind = kind_of(column)
    codes, values = pd.factorize(as_floats(column, kind) if kind in TIMES else column)
    return codes, values.tolist()


def coded_kind(column: pd.Series) -> Kind:
    """Text and declared categories stand in for each other."""
    kind = kind_of(column)
    return "category" if kind in ("text", "object") else kind


def with_codes(
    X: Table, frame: pd.DataFrame, categories: Mapping[int, Sequence[Hashable]]
) -> pd.DataFrame:
    """A copy of the frame in which these columns hold their codes."""
    frame = frame.copy(deep=False)
    for j, values in categories.items():
        frame.isetitem(j, codes_of(frame.iloc[:, j], values))
    if names_of(X) is None:
        for j in (j for j, kind in enumerate(kinds_of(frame)) if kind == "text"):
            if (numbers := parse_numbers(frame.iloc[:, j])) is not None:
                frame.isetitem(j, numbers)
    return frame
