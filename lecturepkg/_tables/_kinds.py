"""What a column holds, and the one scale on which each kind becomes numbers."""

from collections.abc import Callable
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from pandas.api import types

Kind: TypeAlias = Literal["number", "date", "duration", "text", "category", "object"]

TIMES = ("date", "duration")
ORDERED = ("number", *TIMES)
NUMERIC_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}

_BY_DTYPE: dict[str, Kind] = {"M": "date", "m": "duration", **dict.fromkeys("biuf", "number")}
_BY_CONTENTS: dict[str, Kind] = {
    **dict.fromkeys(NUMERIC_OBJECTS, "number"),
    **dict.fromkeys(["date", "datetime", "datetime64", "period"], "date"),
    **dict.fromkeys(["timedelta", "timedelta64", "time"], "duration"),
    "string": "text",
}


def kind_of(column: pd.Series | pd.Index) -> Kind:
    """The kind of one column. One with no values at all counts as numbers.

    Declared categories are categories whatever their labels, unless they are declared to be ordered
    and are numbers, dates or durations.
    """
    kind = kind_of_values(column)
    # Arrow's dictionaries have the same attribute as pandas' categories.
    ordered = getattr(getattr(column.dtype, "pyarrow_dtype", column.dtype), "ordered", None)
    return kind if ordered is None or (ordered and kind in ORDERED) else "category"


def kind_of_values(column: pd.Series | pd.Index) -> Kind:
    """The kind of a column's values, whether or not they are declared to be categories."""
    if kind := _BY_DTYPE.get(column.dtype.kind):
        return kind
    if isinstance(declared := column.array, pd.Categorical):
        if declared.codes.max(initial=-1) < 0:
            return "number"
        levels = declared.categories
        return "text" if isinstance(levels.dtype, pd.StringDtype) else kind_of_values(levels)
    if isinstance(column.dtype, pd.StringDtype) and not column.array.isna().all():
        return "text"
    # Dropping the blanks costs more than the look at the values, and plain text does not need it.
    if column.dtype == object and types.infer_dtype(column, skipna=True) == "string":
        return "text"
    values = column.dropna().astype(object)
    if kind := _BY_CONTENTS.get(types.infer_dtype(values)):
        return kind
    # A spreadsheet's column of codes may hold both 101 and "X9".
    found = set(map(type, values))
    has_text = any(issubclass(each, str) for each in found)
    return "text" if has_text and all(issubclass(each, str | Real) for each in found) else "object"


def kinds_of(frame: pd.DataFrame, of: Callable[[pd.Series], Kind] = kind_of) -> tuple[Kind, ...]:
    """The kind of each column. Most are told by their dtype, which is quick in a wide table."""
    return tuple(
        _BY_DTYPE.get(dtype.kind) or of(frame.iloc[:, j]) for j, dtype in enumerate(frame.dtypes)
    )


def as_floats(column: pd.Series, kind: Kind, *, ticks: bool = False) -> np.ndarray:
    """A column of an ordered kind as float64, with NaN for whatever is missing.

    A duration is in seconds, and a date in seconds since 1970 began in UTC. With ``ticks``
    both are cast as NumPy casts them, to counts of their own unit.
    """
    if ticks and kind in TIMES:
        return _as_numpy_times(column, kind).astype(np.float64)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column.to_numpy(dtype=np.float64)
    present = column.notna().to_numpy()
    values = column[present]
    floats = np.full(len(column), np.nan)
    if kind == "number":
        floats[present] = values.to_numpy(dtype=np.float64)
    elif len(values):
        floats[present] = _seconds(_as_numpy_times(values, kind))
    return floats


def _as_numpy_times(column: pd.Series, kind: Kind) -> np.ndarray:
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.dt.tz_convert(None).to_numpy()
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "mM":
        return column.to_numpy()
    values: Any = column.astype(object).to_numpy()
    contents = types.infer_dtype(values)
    if contents == "period":
        return pd.PeriodIndex(values).to_timestamp().to_numpy()
    if contents == "time":
        values = [time.replace(tzinfo=None).isoformat() for time in values]
    if kind == "duration":
        return pd.to_timedelta(values).to_numpy()
    return pd.to_datetime(values, utc=True).tz_convert(None).to_numpy()


def _seconds(times: np.ndarray) -> np.ndarray:
    # A float cannot hold a date's nanoseconds. Dividing only the fraction of a second makes
    # every unit round to the same number.
    whole = times.astype(f"{times.dtype.kind}8[s]")
    return whole.astype(np.int64) + (times - whole) / np.timedelta64(1, "s")
