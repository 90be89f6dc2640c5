"""Pickling: objects from earlier releases open, and those from later ones are refused.

A pickle holds an object's attributes and the path of its class, and opening it runs no
``__init__``. So a class that can be pickled keeps the meanings of its attributes, and whatever it
gains needs a value for the objects that were stored without it. If it moves, ``moved`` lists its
old path.
"""

import copy
import dataclasses
import functools
import inspect
import pickle
from collections.abc import Callable
from typing import Any, ClassVar, SupportsIndex

from sklearn.base import BaseEstimator

# The first release that stores objects as this one does. Raise it when what is stored changes.
FORMAT = (0, 3, 0)


class Storable:
    """Gives a stored object the default of each parameter or dataclass field that it lacks.

    Where that default is not how the stored object behaved, or the attribute is one that ``fit``
    sets, name the right value in ``_if_stored_without``. Each class lists only its own.
    """

    _if_stored_without: ClassVar[dict[str, Any]] = {}

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[object, ...]:
        # The stamp comes first, so it is checked before pickle meets a class that it may not know.
        make, arguments, *state = tuple(super().__reduce_ex__(protocol))
        return (_stamped, (_Stamp(type(self).__name__), make, arguments), *state)

    def __setstate__(self, state: Any) -> None:
        # A user's subclass with __slots__ is stored as a pair.
        attributes, slots = state if isinstance(state, tuple) else (state, {})
        attributes = attributes or {}
        kind: type = type(self)
        defaults = _defaults(kind)
        lacking = {name: defaults[name] for name in defaults if name not in attributes}
        # Through vars, because a frozen dataclass refuses assignment.
        vars(self).update(copy.deepcopy(lacking) | attributes)
        for name, value in slots.items():
            object.__setattr__(self, name, value)


class Estimator(Storable, BaseEstimator):
    """The base of every estimator in the package."""


@dataclasses.dataclass(frozen=True)
class _Stamp:
    """Is stored as a call of ``_check_format``, which then runs when the pickle is opened."""

    class_name: str

    def __reduce__(self) -> tuple[object, ...]:
        return _check_format, (self.class_name, FORMAT)


def _check_format(class_name: str, stored_format: tuple[int, ...]) -> None:
    if stored_format > FORMAT:
        stored, known = (".".join(map(str, each)) for each in (stored_format, FORMAT))
        raise pickle.UnpicklingError(
            f"This {class_name} was stored in the format of lecturepkg {stored}, and the installed "
            f"release opens formats up to {known}. Install lecturepkg {stored} or later."
        )


def _stamped(stamp: object, make: Callable[..., object], arguments: tuple[object, ...]) -> object:
    """The empty object that pickle then fills. Every stored object names this function."""
    return make(*arguments)


@functools.lru_cache(maxsize=256)
def _defaults(kind: type) -> dict[str, Any]:
    """What a stored object may lack. A subclass's value overrides its parent's."""
    defaults: dict[str, Any] = {}
    corrections: dict[str, Any] = {}
    # A user's subclass has its own signature, but still runs its parents' code.
    for ancestor in reversed(kind.__mro__):
        if issubclass(ancestor, Storable):
            defaults |= _declared_defaults(ancestor)
            corrections |= vars(ancestor).get("_if_stored_without", {})
    # A class attribute, such as a field's plain default, answers for itself.
    return {name: defaults[name] for name in defaults if not hasattr(kind, name)} | corrections


def _declared_defaults(kind: type) -> dict[str, Any]:
    if "__init__" not in vars(kind):
        return {}
    parameters = inspect.signature(vars(kind)["__init__"]).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    # For a field with a factory, the signature holds only a placeholder.
    for field in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        if callable(field.default_factory):
            defaults[field.name] = field.default_factory()
    return defaults
