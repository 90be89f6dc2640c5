"""Checks of scalar arguments. Each returns the value or raises an error that names it."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Literal, TypeVar

import numpy as np

T = TypeVar("T")


def check_integer(name: str, value: object, low: int = 1, high: int | None = None) -> int:
    """Require an integer from ``low`` to ``high``, both included."""
    wanted = f"an integer of at least {low}" if high is None else f"an integer in {low}..{high}"
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be {wanted}; got {value!r}.")
    if int(value) < low or (high is not None and int(value) > high):
        raise ValueError(f"{name} must be {wanted}; got {value}.")
    return int(value)


def check_optional_integer(
    name: str, value: object, low: int = 1, high: int | None = None
) -> int | None:
    """Require ``None`` or an integer from ``low`` to ``high``."""
    return None if value is None else check_integer(name, value, low, high)


def check_real(
    name: str,
    value: object,
    low: float = -math.inf,
    high: float = math.inf,
    ends: Literal["[]", "()", "(]", "[)"] = "[]",
) -> float:
    """Require a finite number in an interval; ``ends`` says which bounds belong to it."""
    opening = "(" if math.isinf(low) else ends[0]
    closing = ")" if math.isinf(high) else ends[1]
    wanted = f"a number in {opening}{low:g}, {high:g}{closing}"
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be {wanted}; got {value!r}.")
    number = float(value)
    above = number >= low if opening == "[" else number > low
    below = number <= high if closing == "]" else number < high
    if not (above and below):
        raise ValueError(f"{name} must be {wanted}; got {value}.")
    return number


def check_choice(name: str, value: T, choices: Collection[str | None]) -> T:
    """Require one of a few named options."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value


def check_flag(name: str, value: object) -> bool:
    """Require True or False, so that a string such as "no" is not read as true."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def check_n_jobs(value: object) -> int | None:
    """Require ``None`` or a count of workers in joblib's sense."""
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Integral) or value == 0:
        raise ValueError(f"n_jobs must be None, a positive integer or -1 (all); got {value!r}.")
    return int(value)
