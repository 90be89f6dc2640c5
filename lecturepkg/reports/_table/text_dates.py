"""Dates written as text in other forms than ISO 8601, such as 22/07/2022 or 22 Jul 2022."""

import pandas as pd

_WEEKDAY = "(?:[A-Za-z]{3,9},? )?"
_DAY = "[0-9]{1,2}(?:st|nd|rd|th)?"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*"
_YEAR_AND_TIME = "(?P<year>[0-9]{4}|[0-9]{2})(?:[ T,].*)?"
_NUMERIC = f"(?P<first>[0-9]{{1,2}})[-/. ]+(?P<second>[0-9]{{1,2}})[-/. ]+{_YEAR_AND_TIME}"
_NAMED = f"{_WEEKDAY}(?:{_DAY}[-/. ]+{_MONTH}|{_MONTH}[-/. ]+{_DAY}),?[-/. ]+{_YEAR_AND_TIME}"


def written_years(values: pd.Series) -> pd.Series:
    """The year as each value writes it, with two or four digits. It is missing for other text."""
    years = _parts(values, _NUMERIC)["year"]
    return years.where(years.notna(), _parts(values, _NAMED)["year"])


def is_day_first(values: pd.Series) -> bool | None:
    """Whether the day stands before the month, or ``None`` if the dates do not settle the order."""
    parts = _parts(values, _NUMERIC).dropna().astype(int)
    if parts.empty:
        return True  # The months have names.
    day_first = bool((parts["second"] <= 12).all())
    month_first = bool((parts["first"] <= 12).all())
    # 22/07/25 could also be the 25th of July 2022.
    year_first = day_first and parts["year"].between(1, 31).all()
    return None if day_first == month_first or year_first else day_first


def _parts(values: pd.Series, pattern: str) -> pd.DataFrame:
    return values.astype("string").str.extract(f"^{pattern}$")
