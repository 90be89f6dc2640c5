"""What a solution computed, in a form that a notebook can carry."""

import base64
import copy
import dataclasses
import inspect
import json
import math
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._base.rounding import steady_round
from .._base.storing import Storable

# A by-hand answer to four digits passes.
_DEFAULT_RTOL = 1e-3
# An entry below this share of the largest is taken for 0 with rounding error.
NEGLIGIBLE = 1e-10


@dataclasses.dataclass(frozen=True, repr=False)
class AnswerKey(Storable):
    """What a solution computed, and how close an answer must come. It displays as a line of JSON.

    Attributes
    ----------
    name : str
        The variable or function that holds the answer.
    about : str
        What the answer is, in a few words.
    parameters : list of str or None
        A function's parameters; None for a number or an array.
    calls : list of list
        The arguments on which a function is tried.
    expected : list
        The value of each call, or the one value.
    rtol, atol : float
        An entry passes within ``atol + rtol * abs(expected)``.
    """

    name: str
    about: str
    parameters: list[str] | None
    calls: list[list[Any]]
    expected: list[Any]
    rtol: float
    atol: float

    def __repr__(self) -> str:
        return json.dumps(vars(self), default=_to_json)

    @classmethod
    def of(
        cls,
        name: str,
        value: ArrayLike | Callable[..., ArrayLike],
        *,
        about: str,
        calls: Sequence[Sequence[object]] = (),
        rtol: float | None = None,
        atol: float = 0.0,
    ) -> "AnswerKey":
        """The key that :func:`answer_key` prints, from the same arguments."""
        if not name.isidentifier():
            raise ValueError(f"name must be that of a variable, not {name!r}.")
        if callable(value) != bool(calls):
            raise ValueError("A function needs calls to try it on, and a number takes none.")
        parameters = list(inspect.signature(value).parameters) if callable(value) else None
        results = [value(*copy.deepcopy(call)) for call in calls] if callable(value) else [value]
        if rtol is None:
            whole = all(np.asarray(result).dtype.kind in "biu" for result in results)
            rtol = 0.0 if whole else _DEFAULT_RTOL
        expected = [_rounded(np.asarray(result, dtype=float), rtol, atol) for result in results]
        return cls(name, about, parameters, [list(call) for call in calls], expected, rtol, atol)

    @classmethod
    def from_json(cls, text: str) -> "AnswerKey":
        """Read the line that a key displays."""
        return cls(**json.loads(text, object_hook=_from_json))

    def sealed(self) -> str:
        """The key as text that cannot be read at a glance, for :func:`check`."""
        return base64.b64encode(zlib.compress(repr(self).encode())).decode()

    @classmethod
    def from_sealed(cls, text: str) -> "AnswerKey":
        """Undo :meth:`sealed`."""
        try:
            return cls.from_json(zlib.decompress(base64.b64decode(text)).decode())
        except (ValueError, zlib.error) as error:
            raise ValueError("key is damaged: copy its cell from a fresh notebook.") from error


def answer_key(
    name: str,
    value: ArrayLike | Callable[..., ArrayLike],
    *,
    about: str,
    calls: Sequence[Sequence[object]] = (),
    rtol: float | None = None,
    atol: float = 0.0,
) -> None:
    """Print a solution's :class:`AnswerKey`, from which the reader's notebook gets its check.

    Values are kept to one digit more than the tolerance needs, so that a key is the same on
    every processor.

    Parameters
    ----------
    name : str
        The variable or function that the reader should define.
    value : number, array or callable
        The solution's.
    about : str
        What it is, in a few words.
    calls : sequence of tuple
        For a function, the arguments to try: numbers, text, lists or arrays.
    rtol : float, optional
        The relative tolerance: by default 0.001, or 0 if the value is of an integer type.
    atol : float
        The absolute tolerance.

    Examples
    --------
    >>> from lecturepkg.exercises import answer_key
    >>> answer_key("error", 2 / 3, about="it")  # doctest: +ELLIPSIS
    {"name": "error", "about": "it", ..., "expected": [0.66667], "rtol": 0.001, "atol": 0.0}
    """
    print(AnswerKey.of(name, value, about=about, calls=calls, rtol=rtol, atol=atol))


def _rounded(values: np.ndarray, rtol: float, atol: float) -> Any:
    if not np.isfinite(values).all():
        raise ValueError("value must be finite: no answer could be judged close to it.")
    floor = atol + NEGLIGIBLE * np.abs(values).max(initial=0)

    def entry(number: float) -> float:
        slack = floor + rtol * abs(number)
        if slack == 0:
            return 0.0
        # The logarithm is rounded, so that a slack of 0.001 gives the same digits everywhere.
        return steady_round(number, 1 - math.floor(steady_round(math.log10(slack), 2)))

    return np.vectorize(entry, otypes=[float])(values).tolist()


def _to_json(value: object) -> object:
    if isinstance(value, np.ndarray):
        return {"array": value.tolist()}
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"calls may hold numbers, text, lists and arrays, not {type(value).__name__}.")


def _from_json(fields: dict[str, object]) -> object:
    return np.array(fields["array"]) if fields.keys() == {"array"} else fields
