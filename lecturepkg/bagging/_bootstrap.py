"""The members' samples, drawn again from their seeds whenever they are needed."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from .._base.parameters import check_integer, check_real
from .._base.storing import Storable
from .._runtime.compiling import compiled
from ..trees.engine import uniform


def chances_of(weights: np.ndarray) -> np.ndarray | None:
    """Each row's chance of being drawn, or ``None`` if all are equal."""
    if weights.min() == weights.max():
        return None
    relative = weights / weights.max()
    return relative / relative.sum()


def count_draws(max_samples: int | float | None, n_rows: int) -> int:
    """The size of a sample from this many rows."""
    if max_samples is None:
        return n_rows
    if isinstance(max_samples, Integral):
        return check_integer("max_samples", max_samples, 1, n_rows)
    return max(1, round(check_real("max_samples", max_samples, 0, 1, "(]") * n_rows))


def draw_rows(
    seed: int, n_rows: int, chances: np.ndarray | None, size: int | None, bootstrap: bool
) -> np.ndarray:
    """``size`` of the rows that have a chance, or as many as there are.

    A bootstrap draws with replacement, by those chances. Otherwise all are equally likely.
    """
    # NumPy's generators may change between versions, and a pickled model keeps only its seeds.
    if bootstrap and chances is None:
        return (_uniforms(seed, size or n_rows) * n_rows).astype(np.intp)
    possible = np.arange(n_rows) if chances is None else np.flatnonzero(chances)
    size = size or len(possible)
    if bootstrap and chances is not None:
        ends = np.cumsum(chances[possible])[:-1]
        return possible[np.searchsorted(ends, _uniforms(seed, size), side="right")]
    return possible[np.sort(np.argpartition(_uniforms(seed, len(possible)), size - 1)[:size])]


@compiled
def _uniforms(seed: int, count: int) -> np.ndarray:
    numbers = np.empty(count)
    for k in range(count):
        numbers[k] = uniform(seed, k)
    return numbers


class Samples(Storable, Sequence[np.ndarray]):
    """Behaves as the list of all members' samples, but holds only their seeds."""

    _if_stored_without: ClassVar[dict[str, Any]] = {"_size": None, "_bootstrap": True}

    def __init__(
        self,
        seeds: np.ndarray,
        n_rows: int,
        chances: np.ndarray | None,
        size: int | None = None,
        bootstrap: bool = True,
    ) -> None:
        self._seeds = seeds
        self._n_rows = n_rows
        self._chances = chances
        self._size = size
        self._bootstrap = bootstrap

    @property
    def n_rows(self) -> int:
        """How many rows there were to draw from."""
        return self._n_rows

    def __len__(self) -> int:
        return len(self._seeds)

    def __getitem__(self, index: Any) -> Any:
        design = self._n_rows, self._chances, self._size, self._bootstrap
        if isinstance(index, slice):
            return Samples(self._seeds[index], *design)
        return draw_rows(self._seeds[index], *design)

    def __repr__(self) -> str:
        kind = "bootstrap samples" if self._bootstrap else "subsamples"
        return f"<{len(self)} {kind} of {self._n_rows} rows>"
