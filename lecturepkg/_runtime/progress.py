"""The progress bar of long fits."""

from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from numbers import Integral
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def progress(
    items: Iterable[T], *, verbose: bool, label: str, total: int | None = None
) -> Iterator[T]:
    """Yield the items, under a bar if ``verbose``: a widget in notebooks that have them."""
    # scikit-learn's users write verbose=1.
    if not isinstance(verbose, Integral | np.bool_) or verbose < 0:
        raise TypeError(f"verbose must be True or False; got {verbose!r}.")
    if not verbose:
        yield from items
        return
    # In a notebook without ipywidgets, importing tqdm.auto warns before it falls back to text.
    if find_spec("ipywidgets"):
        from tqdm.auto import tqdm
    else:
        from tqdm import tqdm
    yield from tqdm(items, desc=label, total=total)
