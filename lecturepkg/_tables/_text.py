"""Text that is not what it seems: dates or amounts that were never converted, and IDs."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from .._base.display import quoted
from .._base.messages import warn
from ._kinds import as_floats

# Up to this many values that repeat are learned well as categories, whatever they stand for.
_FEW_VALUES = 20
# Fewer distinct values than this are too little evidence of what a column holds.
_LEAST_VALUES = 6
# The share of the distinct values that must look like dates or numbers. Others may mark blanks.
_MOST_VALUES = 0.8
# The first so many distinct values decide, so that a column of IDs is not searched in full.
_VALUES_PROBED = 1000

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_DATE = "|".join(
    [
        r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}",
        r"(19|20)\d\d[-/](0[1-9]|1[0-2])",
        rf"(\d{{1,2}}[-/. ]*)?{_MONTH}[-/., ]*\d{{2,4}}",
        rf"{_MONTH}[. ]+\d{{1,2}},? \d{{4}}",
    ]
)
_PATTERNS = {
    "dates or times": rf"([a-zA-Z]{{3,9}},? )?({_DATE})([ T,].*)?|\d{{1,2}}:\d\d.*",
    # Also with a currency, a unit or a decimal comma.
    "numbers": r"[-+−(<>$€£¥ ]*[.,]?\d[\d.,' ]*([eE][-+]?\d+|\D{0,4})",
}


def parse_numbers(column: pd.Series) -> np.ndarray | None:
    """Text as floats, if all of it is numbers."""
    try:
        return as_floats(column.astype(object), "number")
    except ValueError:
        return None


def is_zero_padded(text: pd.Series) -> bool:
    """Whether some value is written like the code "00412", as no quantity is."""
    return bool(text.str.fullmatch(r"0\d+").any())


def refuse_unconverted(values: pd.Series, n_rows: float, name: Hashable) -> None:
    """Refuse text that stands for dates or amounts, since categories would lose their order.

    ``values`` are the column's distinct values, and ``n_rows`` is how many rows hold one.
    """
    repeat = 2 * len(values) <= n_rows
    if len(values) < _LEAST_VALUES or (repeat and len(values) <= _FEW_VALUES):
        return
    # As objects, so that Python's engine matches the patterns whatever backs pandas' strings.
    text = values.astype(object).str.strip()
    for what, pattern in _PATTERNS.items():
        if text[:_VALUES_PROBED].str.fullmatch(pattern).mean() < _MOST_VALUES:
            continue
        if what == "numbers" and _are_codes(text, repeat):
            return
        matches = text.str.fullmatch(pattern).to_numpy(bool)
        odd = "" if matches.all() else f", apart from {quoted(values[~matches])}"
        raise ValueError(
            f"Column {quoted([name])} of X holds text that looks like {what}, such as "
            f"{quoted(values[matches][:1])}{odd}. Convert it, with pandas.to_datetime or "
            "pandas.to_numeric. If categories are meant, name it in categorical_features."
        )


def _are_codes(text: pd.Series, repeat: bool) -> bool:
    """Whether text that is mostly digits shows a sign of being codes."""
    if is_zero_padded(text):
        return True
    if text.str.isdecimal().all():
        return repeat and text.str.len().nunique() == 1
    # Such as 101, 102 and X9, with no decimals and no marker of a blank.
    return bool(text.str.fullmatch(r"[a-zA-Z]*\d\w*").all() and text.str.match("[a-zA-Z]").any())


def warn_if_id(n_values: int, n_rows: float, name: Hashable) -> None:
    """Point out a column in which most rows have a category of their own."""
    if n_values > _FEW_VALUES and 2 * n_values > n_rows:
        warn(
            f"Column {quoted([name])} of X has {n_values:,} categories in {n_rows:,.0f} rows. It "
            "looks like an ID, which says nothing about a new row, so it can be dropped."
        )
