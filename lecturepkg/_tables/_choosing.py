"""Which columns of a table are categories: text, declared ones, and those that the user names."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from .._base.messages import listed
from .._base.types import CategoricalFeatures, Table
from ._containers import as_pandas, names_of
from ._kinds import kinds_of
from ._text import is_zero_padded, parse_numbers


def as_frame(X: Table) -> pd.DataFrame | None:
    """X with a dtype for each column, or ``None`` if it is no table."""
    if names_of(X) is not None:
        return as_pandas(X)
    # As objects, or one word would turn every number in the list into text.
    values = np.asarray(X, dtype=object) if isinstance(X, list | tuple) else X
    if isinstance(values, np.ndarray) and values.ndim == 2:
        return pd.DataFrame(values, copy=False)
    return None


def named_columns(X: Table, n_columns: int, categorical: CategoricalFeatures) -> list[int]:
    """The positions that ``categorical_features`` gives in a list or a mask."""
    if categorical is None or (isinstance(categorical, str) and categorical == "auto"):
        return []
    if isinstance(categorical, str) or not isinstance(categorical, Iterable):
        raise ValueError(
            "categorical_features must be 'auto', None, a list of names or positions, or a mask; "
            f"got {categorical!r}."
        )
    names = names_of(X) or []
    return positions_of_columns(list(categorical), names, n_columns, "categorical_features")


def found_columns(X: Table, frame: pd.DataFrame) -> list[int]:
    """The positions of the columns of text and of declared categories. ``frame`` is X."""
    if isinstance(X, np.ndarray) and X.dtype.kind not in "OSU":
        return []
    kinds = kinds_of(frame)
    found = [j for j, kind in enumerate(kinds) if kind in ("text", "category")]
    if names_of(X) is None and len(found) == len(kinds):
        # In an array of strings, or the rows that csv.reader gives, numbers have to be text.
        found = [j for j in found if not _holds_quantities(frame.iloc[:, j])]
    # A blank column may hold text later. With no categories, all its values will count as missing.
    starts_blank = np.flatnonzero(frame.iloc[:1].isna().to_numpy()).tolist()
    return sorted({*found, *(j for j in starts_blank if not frame.iloc[:, j].count())})


def _holds_quantities(text: pd.Series) -> bool:
    return parse_numbers(text) is not None and not is_zero_padded(text.dropna().astype(str))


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
