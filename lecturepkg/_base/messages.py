"""The wording of errors, and the place to which warnings point."""

import inspect
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np


def listed(items: Iterable[Any], most: int = 5) -> str:
    """Quote the first few items, for an error message."""
    values = [item.item() if isinstance(item, np.generic) else item for item in items]
    more = f" and {len(values) - most} more" if len(values) > most else ""
    return ", ".join(map(repr, values[:most])) + more


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line that called into the package, however deep the cause was found."""
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("lecturepkg."):
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)
