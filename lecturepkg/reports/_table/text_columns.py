"""Columns that were read as text, although they hold numbers or dates."""

from typing import NamedTuple

import pandas as pd

from ..._base.display import quoted
from ..._tables import is_zero_padded, kind_of, refuse_unconverted
from .text_dates import is_day_first, written_years

# A number, perhaps with a currency, separators or a unit.
_NUMBER = "[-+−(<>~$€£¥ ]*[.,]?[0-9][0-9.,' \u00a0\u202f]*([eE][-+]?[0-9]+|[^0-9 ]{0,12})"
_ISO_DATE = "[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}([ T][0-9].*)?|(19|20)[0-9]{2}-(0[1-9]|1[0-2])"
# With no more values than this, text that looks like numbers can still serve as categories.
_FEW = 20


class Reading(NamedTuple):
    """A column as it is best read, what to tell the user, and whether it can be used."""

    column: pd.Series
    remark: str = ""
    usable: bool = True


def read_column(column: pd.Series) -> Reading:
    """Convert text that can be read in only one way. For other text, say what to do with it."""
    reading = _read(column)
    if reading.usable and kind_of(reading.column) == "text":
        values = pd.Series(reading.column.dropna().unique())
        try:
            refuse_unconverted(values, reading.column.count(), column.name)
        except ValueError:
            # The trees would refuse it, as they do times of day.
            remedy = "Convert it, or give it the dtype 'category'."
            found = f"holds amounts or times as text, such as {quoted(values[:2])}."
            return Reading(reading.column, f"{found} {remedy}", usable=False)
    return reading


def _read(column: pd.Series) -> Reading:
    kind = kind_of(column)
    if kind not in ("text", "object"):
        return Reading(column)
    # Unicode can write one accent in two ways.
    text = column.astype(str).str.normalize("NFC").str.strip().astype(object)
    text = text.where(column.notna() & (text != ""))
    values = pd.Series(text.dropna().unique(), dtype=object)
    if values.empty:
        return Reading(text)

    if values.str.lower().isin(["true", "false"]).all():
        return Reading(text.str.lower().map({"true": True, "false": False}))

    def mostly(pattern: str) -> bool:
        return values.str.fullmatch(pattern).sum() > len(values) / 2

    if mostly(_ISO_DATE):
        return _as_dates(text, pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True))
    if (years := written_years(values).dropna()).size > len(values) / 2:
        return _other_dates(text, values[years.index], years)
    if mostly("[0-9]+") and _are_codes(values, text.count()):
        return Reading(text)
    if mostly(_NUMBER):
        remedy = "Give read_csv decimal, thousands or na_values, or remove the unit."
        return _converted(text, pd.to_numeric(text, errors="coerce"), "numbers", remedy)
    letters = values.str.normalize("NFKC").str.casefold().str.rstrip(".").sort_values(kind="stable")
    spellings = values[letters.index[letters.duplicated(keep=False)]]
    if len(spellings) and len(values) <= _FEW:
        return Reading(text, f"has values that may be one, spelt in two ways: {quoted(spellings)}.")
    return Reading(text)


def _are_codes(values: pd.Series, n_rows: int) -> bool:
    """Whether distinct values that are mostly digits are codes, such as postcodes."""
    if is_zero_padded(values) or values.str.fullmatch("[A-Za-z]+[0-9]+").any():
        return True
    # Amounts of five digits or more differ in length, or seldom repeat.
    lengths = values.str.len()
    return bool(lengths.min() == lengths.max() >= 5 and _FEW < len(values) <= n_rows / 2)


def _other_dates(text: pd.Series, dates: pd.Series, years: pd.Series) -> Reading:
    """``dates`` are the distinct values that are written as dates, and ``years`` their years."""
    if (day_first := is_day_first(dates)) is None:
        return Reading(
            text,
            f"holds dates, such as {quoted(dates[:2])}, whose order of day, month and year is not "
            "clear. Give read_csv parse_dates, with date_format or dayfirst.",
            usable=False,
        )
    written = text.where(text.isin(dates))
    parsed = pd.to_datetime(written, format="mixed", dayfirst=day_first, errors="coerce", utc=True)
    reading = _as_dates(text, parsed)
    if kind_of(reading.column) == "date" and (years.str.len() == 2).any():
        span = f"has years of two digits, taken as {parsed.min().year} to {parsed.max().year}."
        return reading._replace(remark=f"{span} It {reading.remark}" if reading.remark else span)
    return reading


def _as_dates(text: pd.Series, parsed: pd.Series) -> Reading:
    return _converted(text, parsed.dt.tz_localize(None), "dates", "Correct them in the file.")


def _converted(text: pd.Series, parsed: pd.Series, what: str, remedy: str) -> Reading:
    failed = text[text.notna() & parsed.isna()]
    if failed.empty:
        return Reading(parsed)
    odd = failed.unique()
    found = f"holds {what}, but {len(failed):,} of its values cannot be read: {quoted(odd, 3)}."
    many = text.nunique() > _FEW
    # A marker such as "?" stands for a blank. Text with a digit, such as "12 kg", is a real value.
    has_digits = any(map(str.isdigit, "".join(odd).replace("#DIV/0!", "")))
    if not has_digits and (many or len(odd) == 1):
        return Reading(parsed, f"{found} Each is taken as a blank.")
    if many:
        return Reading(text, f"{found} {remedy}", False)
    return Reading(text, f"{found} It is taken as categories. {remedy}")
