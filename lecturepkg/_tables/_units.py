"""Keeping dates in the unit that a user's own members were fitted with.

Members get the user's table, and many read a date as a count of its unit. The same day in
milliseconds and in nanoseconds would be two different numbers to them.
"""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from .._base.messages import listed
from .._base.types import (
    Table,
)
from ._containers import as_narwhals, column_names


def time_units(X: Table) -> dict[int, str]:
    """By position, the unit of each column of dates or durations, as NumPy spells it."""
    if isinstance(X, np.ndarray) and X.dtype.kind in "mM":
        return dict.fromkeys(range(X.shape[1] if X.ndim > 1 else 1), np.datetime_data(X.dtype)[0])
    if isinstance(X, pd.DataFrame):
        times = (j for j, dtype in enumerate(X.dtypes) if dtype.kind in "mM")
        return {j: _unit_of(X.iloc[:, j]) for j in times}
    if not isinstance(frame := as_narwhals(X), nw.DataFrame):
        return {}
    dtypes = enumerate(frame.schema.dtypes())
    with_units = nw.Date, nw.Datetime, nw.Duration
    return {j: getattr(dtype, "time_unit", "D") for j, dtype in dtypes if dtype in with_units}


def _unit_of(column: pd.Series) -> str:
    # Arrow's two dtypes of dates without times have no attribute for their unit.
    of_dates = {"date32[day][pyarrow]": "D", "date64[ms][pyarrow]": "ms"}
    return of_dates.get(str(column.dtype)) or column.dt.unit


def in_units(X: Table, units: dict[int, str]) -> Any:
    """X itself if its dates have these units, and else a copy in which they do."""
    if not units:
        return X
    for j, unit in time_units(X).items():
        if units.get(j, unit) != unit:
            X = _cast(X, j, units[j])
    if wrong := [j for j, unit in time_units(X).items() if units.get(j, unit) != unit]:
        name = column_names(X, max(units) + 1)[wrong[0]]
        raise ValueError(
            f"The members were fitted to column {listed([name])} in the time unit "
            f"{units[wrong[0]]!r}, which this kind of table cannot hold, so they could misread its "
            "dates. Pass the kind of table, and the dtype, that was given to fit."
        )
    return X


def _cast(X: Table, j: int, unit: Any) -> Any:
    """Column j in another unit, if X's library has that unit."""
    if isinstance(X, np.ndarray):
        return X.astype(f"{X.dtype.kind}8[{unit}]", copy=False)
    if isinstance(X, pd.DataFrame):
        X = X.copy(deep=False)
        if unit in ("s", "ms", "us", "ns"):
            times = X.iloc[:, j]
            times = (
                times.astype("M8[s]")
                if str(times.dtype).startswith(("date32", "date64"))
                else times
            )
            X.isetitem(j, times.dt.as_unit(unit).array)
        return X
    frame = as_narwhals(X)
    column = frame[:, j]
    if unit == "D" and column.dtype == nw.Datetime:
        column = column.cast(nw.Date)
    elif unit in ("ms", "us", "ns") or (unit == "s" and frame.implementation.is_pyarrow()):
        date = nw.Datetime(unit, getattr(column.dtype, "time_zone", None))
        column = column.cast(nw.Duration(unit) if column.dtype == nw.Duration else date)
    return frame.with_columns(column).to_native()
