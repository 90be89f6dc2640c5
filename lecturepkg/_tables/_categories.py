"""Columns of categories, which enter the matrix as positions in a list that the schema keeps."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Sequence
from decimal import Decimal, InvalidOperation
from enum import Enum
from itertools import count
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .._base.display import quoted
from ._kinds import TIMES, Kind, as_floats, kind_of, kind_of_values
from ._text import refuse_unconverted, warn_if_id

Categories: TypeAlias = tuple[Hashable, ...]

# If more categories than this have one row each, they are pooled. A tree could memorise those rows,
# but it learns more from what they have in common, which also holds for categories not yet seen.
_MOST_SINGLE_ROWS = 100


class Pool(Enum):
    """A category that no table holds, so that it cannot be taken for one of the user's."""

    OTHER = "(other)"

    def __repr__(self) -> str:
        return self.value

    __str__ = __repr__


# If it is a column's last category, it stands for every value that is not among the others.
OTHER = Pool.OTHER


def categories_of(column: pd.Series) -> Categories:
    """The values that occur, in an order that no library's coding affects."""
    return _in_order(_factorized(column, kind_of_values(column))[1])


def learn_categories(
    column: pd.Series, copies: np.ndarray, name: Hashable, *, named: bool
) -> Categories:
    """The categories of a column that trees will split. Row i stands for ``copies[i]`` rows.

    Unless the user has ``named`` the column, it is checked for dates, amounts and IDs.
    """
    codes, values = _factorized(column, kind_of_values(column))
    counts = np.bincount(codes + 1, copies, len(values) + 1)[1:]
    if not named:
        if kind_of(column) == "text":
            refuse_unconverted(pd.Series(values, dtype=object)[counts > 0], counts.sum(), name)
        warn_if_id(int(np.count_nonzero(counts)), counts.sum(), name)
    if np.count_nonzero(counts == 1) <= _MOST_SINGLE_ROWS:
        return _in_order(values)
    return (*_in_order([values[k] for k in np.flatnonzero(counts > 1)]), OTHER)


def _in_order(values: Sequence[Hashable]) -> Categories:
    numbers: list[Any] = [value for value in values if isinstance(value, Real)]
    return tuple(sorted(numbers) if len(numbers) == len(values) else sorted(values, key=str))


def _factorized(column: pd.Series, kind: Kind) -> tuple[np.ndarray, list[Hashable]]:
    """Each row's position among the distinct values, or -1 if it is missing, and those values."""
    if isinstance(declared := column.array, pd.Categorical) and kind not in TIMES:
        codes, values = _levels_that_occur(declared)
    else:
        codes, distinct = pd.factorize(as_floats(column, kind) if kind in TIMES else column)
        values = distinct.tolist()
    if kind == "text" and not all(isinstance(value, str) for value in values):
        # Among text, the number 101 is the category "101".
        merged, distinct = pd.factorize(np.array([*map(_as_text, values)], dtype=object))
        return np.append(merged, -1)[codes], distinct.tolist()
    return codes, values


def _levels_that_occur(declared: pd.Categorical) -> tuple[np.ndarray, list[Hashable]]:
    """``pd.factorize`` for rows that have codes already, so that no value is hashed."""
    if len(declared) == 1 and declared.codes[0] >= 0 and isinstance(label := declared[0], str):
        # Taking from the levels would cost a single row more than its trees do.
        return np.zeros(1, np.intp), [label]
    own = declared.codes.astype(np.intp) + 1
    occurs = np.bincount(own, minlength=len(declared.categories) + 1)[1:] > 0
    codes = np.append(-1, np.cumsum(occurs) - 1).take(own)
    return codes, declared.categories.take(np.flatnonzero(occurs)).tolist()


def _as_text(value: Hashable) -> str:
    """A value as it would be written. A column with blanks holds the integer 101 as 101.0."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def codes_of(column: pd.Series, kind: Kind, categories: Categories, name: Hashable) -> np.ndarray:
    """Each value's position in ``categories``, as a float. ``kind`` is that of the values.

    It is NaN for a missing value, and for a new one unless the categories have ``OTHER``.
    """
    codes, values = _factorized(column, kind)
    position: dict[Hashable, float] = dict(zip(categories, count(), strict=False))
    if unmatched := [value for value in values if value not in position]:
        position |= _respelled(unmatched, categories, name)
    unseen = position.get(OTHER, np.nan)
    return np.array([*(position.get(value, unseen) for value in values), np.nan]).take(codes)


def _respelled(
    values: list[Hashable], categories: Categories, name: Hashable
) -> dict[Hashable, int]:
    """The positions of those values that are a known category, written in another way."""
    by_text = {
        _as_text(category): k for k, category in enumerate(categories) if category is not OTHER
    }
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for text, k in by_text.items():
        alike[_folded(text)].append(k)
        if (number := _as_number(text)) is not None:
            alike[number].append(k)

    found = {}
    for value in values:
        text = _as_text(value)
        # read_csv makes "007" the number 7, but the text "7" is another code.
        key = _folded(text) if isinstance(value, str) else _as_number(text)
        matches = [by_text[text]] if text in by_text else alike.get(key, [])
        if len(matches) == 1:
            found[value] = matches[0]
        elif matches and OTHER not in categories:
            raise ValueError(
                f"Column {quoted([name])} of X holds {quoted([value])}, which could be any of the "
                f"categories {quoted(categories[k] for k in matches)}. Spell it as in fit."
            )
    return found


def _folded(text: str) -> str:
    """Text in one letter case and one Unicode form, without spaces round it."""
    return unicodedata.normalize("NFC", text).strip().casefold()


def _as_number(text: str) -> Decimal | None:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def comparable(categories: Categories, found: Kind, fitted: Kind) -> bool:
    """Whether values of the kind ``found`` can be looked up among categories of another kind."""
    labels = [category for category in categories if category is not OTHER]
    if not labels:
        return True
    if {found, fitted} != {"number", "category"}:
        return False
    return any(_as_number(_as_text(label)) is not None for label in labels)
