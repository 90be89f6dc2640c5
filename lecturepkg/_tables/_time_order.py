"""Whether dated events come in order, as a method that learns over time needs."""

import numpy as np
import pandas as pd

_DATE_TYPES = ("datetime64", "datetime", "date", "period", "timedelta64", "timedelta")
# Dates that were read as text, in the one format whose order is that of the text.
_ISO_DATE = r"\d{4}-\d{2}(-\d{2}([ T][\d:.]+)?)?"


def check_time_order(events: object, name: str) -> None:
    """Refuse a table, a Series or an index whose dates go back: it would learn from the future."""
    index = events.index if isinstance(events, pd.DataFrame | pd.Series) else events
    if not isinstance(index, pd.Index):
        return
    levels = (index.get_level_values(k).dropna() for k in range(index.nlevels))
    dates = next(filter(_are_dates, levels), None)
    if dates is not None and not dates.is_monotonic_increasing:
        t = int(np.argmax(dates[1:] < dates[:-1]))
        raise ValueError(
            f"The events in {name} are not in time order: {dates[t + 1]} comes after {dates[t]}. "
            "Sort them by date, as with sort_index(), or pass arrays to keep this order."
        )


def _are_dates(labels: pd.Index) -> bool:
    if labels.inferred_type == "string":
        return bool(np.all(labels.str.fullmatch(_ISO_DATE)))
    return labels.inferred_type in _DATE_TYPES
