"""The members' samples, drawn again from their seeds whenever they are needed.

If the weights are whole numbers, a row of weight c stands for c *copies*, and a sample is drawn as
it would be from the table with every copy written out.
"""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from .._base.parameters import check_integer, check_real
from .._base.storing import Storable
from .._tables import MOST_COPIES, copies_of
from ._kernels import uniforms

# However heavy other rows are, a bootstrap draws the median row this often on average. It is how
# often a row of the larger of two classes is drawn when they are balanced.
_LEAST_MEDIAN_DRAWS = 0.5
# A sample is drawn row by row unless it has more than this many draws, and twice the table's rows.
_MOST_SINGLE_DRAWS = 20_000
# NumPy's frozen generator counts in C longs, which on Windows end near 2e9.
_LARGEST_COUNT = 1e9


def chance_left_out(p: np.ndarray, n: int | np.ndarray) -> np.ndarray:
    """:math:`(1 - p)^n`: the chance that n draws all miss a row whose chance in each is p.

    With :math:`p = 1/n` it tends to :math:`1/e`. Derived in :prf:ref:`thm-bag-left-out`.
    """
    return (1 - p) ** n


class Design(NamedTuple):
    """How every member's sample is drawn.

    A bootstrap draws with replacement, by the chances. Otherwise all copies of the rows that have a
    chance are equally likely, and each is drawn at most once.
    """

    n_rows: int
    chances: np.ndarray | None  # None if all are equal
    size: int
    bootstrap: bool
    copies: np.ndarray | None  # None if each row stands for one

    @classmethod
    def of(
        cls,
        sample_weight: np.ndarray,
        weights: np.ndarray,
        max_samples: int | float | None,
        bootstrap: bool,
    ) -> Self:
        """The design for an ensemble's parameters. ``weights`` includes the classes' weights."""
        copies = copies_of(sample_weight)
        chances = None
        if weights.min() < weights.max():
            relative = weights / weights.max()
            chances = relative / relative.sum()
            copies = None if copies is None else copies * (chances > 0)
        whole = cls(len(weights), chances, 0, bootstrap, copies)
        if isinstance(max_samples, Integral):
            return whole._replace(size=check_integer("max_samples", max_samples, 1, whole.n_copies))
        fraction = (
            1.0 if max_samples is None else check_real("max_samples", max_samples, 0, 1, "(]")
        )
        return whole._replace(size=max(1, round(fraction * whole._full_size(sample_weight))))

    @property
    def possible(self) -> np.ndarray:
        """The rows that can be drawn."""
        return np.arange(self.n_rows) if self.chances is None else np.flatnonzero(self.chances)

    @property
    def n_copies(self) -> int:
        """How many rows those stand for."""
        return len(self.possible) if self.copies is None else int(self.copies.sum())

    @property
    def is_long(self) -> bool:
        """Whether writing out the draws would cost much more than the table does."""
        n_draws = self.size if self.bootstrap else self.n_copies
        return n_draws > _MOST_SINGLE_DRAWS and n_draws > 2 * len(self.possible)

    def without_impossible_rows(self) -> Self:
        """The same design for the table of the rows that can be drawn."""
        rows = self.possible
        chances = None if self.chances is None else self.chances[rows]
        copies = None if self.copies is None else self.copies[rows]
        return self._replace(n_rows=len(rows), chances=chances, copies=copies)

    def rows(self, seed: int) -> np.ndarray:
        """A sample as row positions, with repeats."""
        if self.is_long:
            return np.repeat(np.arange(self.n_rows), self.counts(seed).astype(np.intp))
        if self.bootstrap and self.chances is None:
            return (uniforms(seed, self.size) * self.n_rows).astype(np.intp)
        rows = self.possible
        if self.bootstrap and self.chances is not None:
            ends = np.cumsum(self.chances[rows])[:-1]
            return rows[np.searchsorted(ends, uniforms(seed, self.size), side="right")]
        if self.copies is not None:
            rows = np.repeat(rows, self.copies[rows].astype(np.intp))
        order = np.argpartition(uniforms(seed, len(rows)), self.size - 1)
        return rows[np.sort(order[: self.size])]

    def counts(self, seed: int) -> np.ndarray:
        """How often each row is in that sample, as floats. It costs no more for a long one."""
        if not self.is_long:
            return np.bincount(self.rows(seed), minlength=self.n_rows).astype(np.float64)
        # Each row's count is drawn by itself, so the sample has its size only on average.
        # Unlike Generator, RandomState gives the same numbers in every version of NumPy.
        generator = np.random.RandomState(seed)
        rows = self.possible
        most = self.size * self._all_chances()[rows] if self.bootstrap else self._all_copies()[rows]
        unit = np.ceil(np.maximum(most / _LARGEST_COUNT, 1))
        counts = np.zeros(self.n_rows)
        while not counts.any():
            if self.bootstrap:
                counts[rows] = unit * generator.poisson(most / unit)
            else:
                trials = (most // unit).astype(np.int32)
                counts[rows] = unit * generator.binomial(trials, self.size / self.n_copies)
        return counts

    def distinct_copies(self, counts: np.ndarray) -> np.ndarray | None:
        """The expected number of each row's copies that a sample with these counts holds."""
        if self.copies is None:
            return None
        if not self.bootstrap:
            return counts
        copies = np.maximum(self.copies, 1)
        drawn = copies * (1 - chance_left_out(1 / copies, counts))
        return np.maximum(drawn.round(), counts > 0)

    def chances_out_of_bag(self) -> np.ndarray:
        """Each row's chance that a sample holds none of its copies."""
        if self.bootstrap:
            return chance_left_out(self._all_chances(), self.size)
        return (1 - self.size / self.n_copies) ** self._all_copies()

    def _full_size(self, sample_weight: np.ndarray) -> float:
        """A draw for each copy, or more if a few heavy rows would take nearly all of them.

        Class weights play no part here: they act on full-grown trees by thinning the light classes.
        """
        if self.chances is None or self.copies is not None or not self.bootstrap:
            return self.n_copies
        relative = sample_weight[self.possible] / sample_weight.max()
        median_chance = max(float(np.median(relative) / relative.sum()), 1 / MOST_COPIES)
        return max(self.n_copies, _LEAST_MEDIAN_DRAWS / median_chance)

    def _all_chances(self) -> np.ndarray:
        return np.full(self.n_rows, 1 / self.n_rows) if self.chances is None else self.chances

    def _all_copies(self) -> np.ndarray:
        return np.ones(self.n_rows) if self.copies is None else self.copies


class Samples(Storable, Sequence[np.ndarray]):
    """Behaves as the list of all members' samples, but holds only their seeds."""

    _if_stored_without: ClassVar[dict[str, Any]] = {
        "_size": None,
        "_bootstrap": True,
        "_copies": None,
    }

    def __init__(
        self,
        seeds: np.ndarray,
        n_rows: int,
        chances: np.ndarray | None,
        size: int | None = None,
        bootstrap: bool = True,
        copies: np.ndarray | None = None,
    ) -> None:
        self._seeds = seeds
        self._n_rows = n_rows
        self._chances = chances
        self._size = size
        self._bootstrap = bootstrap
        self._copies = copies

    @property
    def n_rows(self) -> int:
        """How many rows there were to draw from."""
        return self._n_rows

    @property
    def _design(self) -> Design:
        design = Design(self._n_rows, self._chances, 0, self._bootstrap, self._copies)
        # Release 0.1.0 stored no size, and always drew once for each row.
        return design._replace(size=self._size or design.n_copies)

    def counts(self, b: int) -> np.ndarray:
        """How often member b drew each row, shape (n,). Its sample may be far longer than that."""
        return self._design.counts(self._seeds[b])

    def __len__(self) -> int:
        return len(self._seeds)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Samples(self._seeds[index], *self._design)
        return self._design.rows(self._seeds[index])

    def __repr__(self) -> str:
        kind = "bootstrap samples" if self._bootstrap else "subsamples"
        return f"<{len(self)} {kind} of {self._n_rows} rows>"
