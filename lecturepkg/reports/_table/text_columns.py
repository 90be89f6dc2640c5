"""Columns that were read as text, although they hold numbers or dates."""

from typing import NamedTuple

import pandas as pd

from ..._base.display import quoted
from ..._tables import kind_of

# A number, perhaps with a currency, separators or a unit.
_NUMBER = "[-+−(<>~$€£¥ ]*[.,]?[0-9][0-9.,' \u00a0\u202f]*([eE][-+]?[0-9]+|[^0-9 ]{0,12})"
_ISO_DATE = "[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}([ T][0-9].*)?"
_OTHER_DATE = "[0-9]{1,2}[-/. ]+([0-9]{1,2}|[A-Za-z]{3,9})[-/. ]+[0-9]{2,4}([ T,].*)?"
_MONTH_FIRST = "[A-Za-z]{3,9}[. ]+[0-9]{1,2},? [0-9]{4}([ ,].*)?"
# With no more values than this, text that looks like numbers can still serve as categories.
_FEW = 20


class Reading(NamedTuple):
    """A column as it is best read, what to tell the user, and whether it can be used."""

    column: pd.Series
    remark: str = ""
    usable: bool = True


def read_column(column: pd.Series) -> Reading:
    """Convert text that can be read in only one way. For other text, say what to do with it."""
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
        dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
        return _converted(text, dates.dt.tz_localize(None), "dates", "Correct them in the file.")
    if mostly(f"{_OTHER_DATE}|{_MONTH_FIRST}"):
        remedy = "Give read_csv parse_dates, with date_format or dayfirst."
        return Reading(text, f"holds dates as text, such as {quoted(values[:2])}. {remedy}", False)
    if mostly(_NUMBER):
        remedy = "Give read_csv decimal, thousands or na_values, or remove the unit."
        return _converted(text, pd.to_numeric(text, errors="coerce"), "numbers", remedy)
    letters = values.str.normalize("NFKC").str.casefold().str.rstrip(".").sort_values(kind="stable")
    spellings = values[letters.index[letters.duplicated(keep=False)]]
    if len(spellings) and len(values) <= _FEW:
        return Reading(text, f"has values that may be one, spelt in two ways: {quoted(spellings)}.")
    return Reading(text)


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
