"""Telling a reader whether an answer is right, and what is off, without giving it away."""

import copy
import dataclasses

import numpy as np
from numpy.typing import ArrayLike

from .._base.storing import Storable
from ._key import NEGLIGIBLE, AnswerKey

# Within this share of the answer, the likely cause is rounding and not the method.
_NEAR = 0.02
_LONGEST_ARGUMENT = 60


@dataclasses.dataclass(frozen=True, repr=False)
class Verdict(Storable):
    """What :func:`check` returns. It displays as its message, and is true if the answer is right.

    Attributes
    ----------
    right : bool
        Whether the answer passed.
    message : str
        That it did, or what is off.
    """

    right: bool
    message: str

    def __bool__(self) -> bool:
        return self.right

    def __repr__(self) -> str:
        return self.message


def check(answer: object, key: AnswerKey | str) -> Verdict:
    """Judge an answer. A wrong one raises nothing, so a notebook still runs to its end.

    Parameters
    ----------
    answer : number, array or callable
        The reader's. ``...`` and None mean that there is none yet.
    key : AnswerKey or str
        The solution's key, or its :meth:`~AnswerKey.sealed` text.

    Examples
    --------
    >>> from lecturepkg.exercises import AnswerKey, check
    >>> key = AnswerKey.of("error", 0.216, about="the error of a vote of three")
    >>> check(0.3, key)
    Not yet: error is too large.
    >>> check(3 * 0.3**2 * 0.7 + 0.3**3, key)
    Right: error agrees with the solution.
    """
    if isinstance(key, str):
        key = AnswerKey.from_sealed(key)
    if key.parameters is None:
        fault = _fault(key.name, answer, key.expected[0], key)
    else:
        fault = _fault_of_function(answer, key)
    if fault:
        return Verdict(False, f"Not yet: {fault}")
    return Verdict(True, f"Right: {key.name} agrees with the solution.")


def _fault_of_function(function: object, key: AnswerKey) -> str | None:
    if not callable(function):
        return f"{key.name} should be a function of {', '.join(key.parameters or [])}."
    for arguments, expected in zip(key.calls, key.expected, strict=True):
        call = f"{key.name}({', '.join(map(_short, arguments))})"
        try:
            result = function(*copy.deepcopy(arguments))
        except Exception as error:
            return f"{call} raised {type(error).__name__}: {error}"
        if result is None:
            return f"{call} returns nothing. End the function with return, and not with print."
        if fault := _fault(call, result, expected, key):
            return fault
    return None


def _fault(subject: str, answer: object, solution: ArrayLike, key: AnswerKey) -> str | None:
    """What is wrong with an answer, if anything: its type, then its shape, then its values."""
    if answer is None or answer is ...:
        return f"{subject} has no value. Write your answer in the cell above, and run both."
    expected = np.asarray(solution)
    try:
        given = np.asarray(answer, dtype=float)
    except (TypeError, ValueError):
        return f"{subject} should be {_kind(expected)}, not this {type(answer).__name__}."
    if given.size == expected.size == 1:
        given = given.reshape(expected.shape)
    if given.shape != expected.shape:
        return f"{subject} should be {_kind(expected)}, not {_kind(given)}."
    if not np.isfinite(given).all():
        return f"{subject} holds NaN or infinity."

    size = np.abs(expected)
    slack = key.atol + key.rtol * size + NEGLIGIBLE * size.max(initial=0)
    off = np.abs(given - expected) > slack
    if not off.any():
        return None
    if given.size > 1 and (pattern := _pattern(given.ravel(), expected.ravel(), slack.max())):
        return f"{subject} {pattern}."
    first = tuple(np.argwhere(off)[0])
    how = _direction(given[first], expected[first], exact=key.rtol == 0)
    if given.size == 1:
        return f"{subject} is {how}."
    where = ", ".join(map(str, first))
    return f"{subject} is off in {off.sum()} of {off.size} entries. Entry [{where}] is {how}."


def _pattern(given: np.ndarray, expected: np.ndarray, slack: float) -> str | None:
    """A mistake that explains the whole array: the wrong order, or a wrong factor."""
    if np.abs(given - expected).max() <= slack:
        return None
    if np.abs(np.sort(given) - np.sort(expected)).max() <= slack:
        return "has the right entries in another order"
    if given.any() and expected.any():
        factor = (given @ expected) / (given @ given)
        if np.abs(factor * given - expected).max() <= slack:
            return "has the right proportions, but the wrong scale or sign"
    return None


def _direction(given: float, expected: float, exact: bool) -> str:
    side = "too large" if given > expected else "too small"
    if not exact and abs(given - expected) < _NEAR * abs(expected):
        return f"close, but a little {side}"
    return side


def _kind(values: np.ndarray) -> str:
    return f"an array of shape {values.shape}" if values.ndim else "one number"


def _short(argument: object) -> str:
    text = " ".join(repr(argument).split())
    return text if len(text) <= _LONGEST_ARGUMENT else f"<{_kind(np.asarray(argument, object))}>"
