"""The wording of errors, and the place to which warnings point."""

import inspect
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

_collected: ContextVar[list[str] | None] = ContextVar("collected warnings", default=None)


def listed(items: Iterable[object], most: int = 5) -> str:
    """Quote the first few items, for an error message."""
    values = [item.item() if isinstance(item, np.generic) else item for item in items]
    more = f" and {len(values) - most} more" if len(values) > most else ""
    return ", ".join(map(repr, values[:most])) + more


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line that called into the package, however deep the cause was found."""
    if (messages := _collected.get()) is not None:
        messages.append(message)
        return
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("lecturepkg."):
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Gather what :func:`warn` is given into a list, for a caller that shows it in its own way.

    Unlike ``warnings.catch_warnings``, this changes nothing for other threads.
    """
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)
