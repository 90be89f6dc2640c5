"""The columns that a model was fitted to, and the rules that hold later tables to them."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from .._base.messages import listed, warn
from .._base.storing import Storable
from .._base.types import (
    Table,
)
from ._categories import categories_of, comparable
from ._choosing import as_frame
from ._containers import as_pandas, count_columns, names_of
from ._kinds import Kind, kinds_of
from ._units import time_units

_MISMATCH = "The feature names should match those that were passed during fit.\n"


@dataclass(frozen=True)
class Schema(Storable):
    """What a model remembers of its training table."""

    # None for an array.
    names: tuple[Hashable, ...] | None
    # None for rows that have no columns, such as documents.
    n_columns: int | None
    # None if the values were left for a user's own members to judge, and had no names.
    kinds: tuple[Kind, ...] | None = None
    # By position, the values that occur in each column of categories, in a fixed order.
    categories: dict[int, tuple[Hashable, ...]] = field(default_factory=dict)
    # The columns that enter the matrix as positions in their categories.
    coded: tuple[int, ...] = ()
    # By position, the unit of each column of dates or durations that went to a user's members.
    units: dict[int, str] = field(default_factory=dict)
    # Whether the model reads a date as a count of its own unit, and not in seconds. Other
    # libraries' models do, and ours from release 0.1.0, which have no schema.
    ticks: bool = False

    @classmethod
    def of(cls, X: Table) -> Self:
        """Describe a table. Text is not kept, since it may be whole documents."""
        names = names_of(X)
        if names is None:
            return cls(None, count_columns(X), units=time_units(X))
        frame = as_pandas(X)
        kinds = kinds_of(frame)
        categorical = (j for j, kind in enumerate(kinds) if kind == "category")
        categories = {j: categories_of(frame.iloc[:, j]) for j in categorical}
        return cls(tuple(names), len(names), kinds, categories, units=time_units(X))

    @property
    def labels(self) -> list[Hashable]:
        """The names, or x0, x1, ... as in scikit-learn."""
        return list(self.names or (f"x{j}" for j in range(self.n_columns or 0)))

    def agrees_with(self, other: "Schema") -> bool:
        """Whether one matrix serves models of both schemas."""
        if self.n_columns != other.n_columns or self.categories != other.categories:
            return False
        numbers = ("number",) * (self.n_columns or 0)
        named_alike = self.names is None or other.names is None or _same(self.names, other.names)
        return named_alike and (self.kinds or numbers) == (other.kinds or numbers)

    def check_names(self, X: Table, model: str) -> None:
        """Refuse other columns or another order, and warn if only one side has names."""
        found = names_of(X)
        if found is not None and self.names is not None:
            check_column_order(found, self.names)
            if _same(found, self.names):
                return
            if not (_are_positions(found) or _are_positions(self.names)):
                raise ValueError(_MISMATCH + _differences(found, self.names))
            fitted_named = _are_positions(found)
            if fitted_named and _are_positions(self.names):
                return
        elif are_text(self.names) or are_text(found):
            fitted_named = found is None
        else:
            return
        warn(
            f"X does not have valid feature names, but {model} was fitted with feature names"
            if fitted_named
            else f"X has feature names, but {model} was fitted without feature names"
        )

    def check_width(self, width: int | None, model: str) -> None:
        """Refuse another number of columns."""
        if None not in (width, self.n_columns) and width != self.n_columns:
            raise ValueError(
                f"X has {width} features, but {model} is expecting {self.n_columns} features as "
                "input."
            )

    def check_kinds(self, kinds: Sequence[Kind], X: Table) -> None:
        """Refuse a column of another kind than in ``fit``, such as a number in place of a date."""
        number: Kind = "number"
        expected = self.kinds or (number,) * len(kinds)
        for j, (found, wanted) in enumerate(zip(kinds, expected, strict=True)):
            if found == wanted or (
                j in self.coded and comparable(self.categories[j], found, wanted)
            ):
                continue
            if (frame := as_frame(X)) is not None and frame.iloc[:, j].count():
                raise ValueError(
                    f"Column {listed([self.labels[j]])} of X is of the kind {found!r}, but in "
                    f"fit it was of the kind {wanted!r}. Convert the column, or fit again."
                )


def are_text(names: Sequence[Hashable] | None) -> bool:
    """Whether scikit-learn would take these for feature names."""
    return names is not None and all(isinstance(name, str) for name in names)


def check_column_order(found: Iterable[Hashable], expected: Iterable[Hashable]) -> None:
    """Name the first misplaced column when the right columns come in another order."""
    found = list(found)
    expected = list(expected)
    if _same(found, expected) or sorted(map(str, found)) != sorted(map(str, expected)):
        return
    j = next(j for j in range(len(found)) if str(found[j]) != str(expected[j]))
    raise ValueError(
        f"{_MISMATCH}Feature names must be in the same order as they were in fit.\n"
        f"Column {j} of X is {listed([found[j]])} where the model expects "
        f"{listed([expected[j]])}. Reorder the columns."
    )


def _same(found: Sequence[Hashable], expected: Sequence[Hashable]) -> bool:
    # Polars and Arrow turn pandas' column 7 into "7".
    return list(map(str, found)) == list(map(str, expected)) or list(found) == list(expected)


def _are_positions(names: Sequence[Hashable]) -> bool:
    """Whether these are the names that pandas gives to an array's columns."""
    return list(names) == list(range(len(names)))


def _differences(found: Sequence[Hashable], expected: Sequence[Hashable]) -> str:
    """In scikit-learn's words, which users search for."""
    message = ""
    for heading, names, others in [
        ("unseen at fit time", found, expected),
        ("seen at fit time, yet now missing", expected, found),
    ]:
        if odd := sorted(set(map(str, names)) - set(map(str, others))):
            shown = odd if len(odd) <= 5 else [*odd[:5], "..."]
            message += f"Feature names {heading}:\n" + "".join(f"- {name}\n" for name in shown)
    return message or "A name is repeated a different number of times."
