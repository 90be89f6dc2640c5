"""The record of the rows that an estimator was fitted to, and the test of other rows against it.

Equal rows prove nothing by themselves, since rows with coarse columns repeat. By Good and Turing's
estimate, a new row equals some training row about as often as a training row equals another one.
So rows count as seen only if they match far more often than that.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse, special, stats

from .._base.storing import Storable
from .._base.types import Table, Vector, Weights
from ._containers import as_pandas, count_rows
from ._copies import LEAST_CHANCE, copies_by_design, has_continuous_column
from ._row_hashes import TARGET_BITS, cells_of, row_hashes
from ._vectors import as_weights

# "Far more often": the odds of a match must be this many times those of Good and Turing.
_LEAST_ODDS_RATIO = 3

_is_recording: ContextVar[bool] = ContextVar("is_recording", default=True)


@contextmanager
def without_records() -> Iterator[None]:
    """Estimators that are fitted here keep no record. An ensemble keeps one for all its members."""
    token = _is_recording.set(False)
    try:
        yield
    finally:
        _is_recording.reset(token)


@dataclass(frozen=True, eq=False)
class RowRecord(Storable):
    """Six bytes for each training row. The methods take rows as the estimator reads them."""

    # The two parts of each row's hash, in the order of the fit. A row of weight 0 has the hash 0.
    of_inputs: np.ndarray
    of_targets: np.ndarray
    # Whether the estimator read the rows for members of the user's own.
    for_members: bool

    @classmethod
    def of(cls, X: Table, y: Vector, sample_weight: Weights, for_members: bool) -> Self | None:
        """``None`` inside an ensemble, and for a y that the fit is about to refuse."""
        targets = as_pandas(y)
        targets = targets if isinstance(targets, pd.Series) else np.asarray(targets)
        n_rows = count_rows(X)
        if not _is_recording.get() or targets.shape not in ((n_rows,), (n_rows, 1)):
            return None
        hashes = row_hashes(X, targets)
        if sample_weight is not None:
            hashes[as_weights(sample_weight, n_rows) == 0] = 0
        return cls._of_hashes(hashes, for_members)

    @classmethod
    def _of_hashes(cls, hashes: np.ndarray, for_members: bool) -> Self:
        return cls((hashes >> TARGET_BITS).astype(np.uint32), hashes.astype(np.uint16), for_members)

    @property
    def hashes(self) -> np.ndarray:
        return self.of_inputs.astype(np.uint64) << TARGET_BITS | self.of_targets

    def with_more(self, X: Table, y: Vector) -> Self:
        """The record with these rows too."""
        return self._of_hashes(np.append(self.hashes, row_hashes(X, y)), self.for_members)

    def count_changed(self, X: Table, y: Vector) -> int:
        """Of as many rows as the fit had, how many differ from the training row in their place."""
        return int(np.count_nonzero((row_hashes(X, y) != self.hashes) & (self.hashes > 0)))

    def count_seen(self, X: Table, y: Vector | None) -> int:
        """How many of the rows are training rows; or 0 if chance explains those that match."""
        given = row_hashes(X, y)
        seen = (self.of_inputs.astype(np.uint64) if y is None else self.hashes)[self.of_inputs > 0]
        if _chance_of_same_rows(seen, given) < LEAST_CHANCE:
            return len(given)
        distinct, counts = np.unique(seen, return_counts=True)
        if copies_by_design(counts):
            seen = distinct
            counts = np.ones_like(counts)
        n_matches = int(np.count_nonzero(np.isin(given, distinct)))
        n_twins = counts[counts > 1].sum()
        # The odds are n_matches / (m - n_matches) and n_twins / (n - n_twins).
        excess = n_matches * (len(seen) - n_twins)
        if excess <= _LEAST_ODDS_RATIO * n_twins * (len(given) - n_matches):
            return 0
        if _chance_of_overlap(seen, given) >= LEAST_CHANCE:
            return 0
        # From a table of counts, or one without its duplicates, the twins have been removed.
        if n_twins == 0 and _are_coarse(X, y, given, len(seen)):
            return 0
        return n_matches


def _chance_of_overlap(seen: np.ndarray, given: np.ndarray) -> float:
    """How likely so much overlap is, if both sets are independent rows of one population.

    Then every way to deal the pooled rows into the two sets is equally likely. An overlap shows in
    two ways: too many of the rows that occur twice are in both sets, and too few of those that
    occur once are among the given ones.
    """
    n = len(seen)
    m = len(given)
    _, inverse, counts = np.unique(np.append(seen, given), return_inverse=True, return_counts=True)
    in_given = np.bincount(inverse[n:], minlength=len(counts))
    pairs = in_given[counts == 2]
    split = 2 * n * m / ((n + m) * (n + m - 1))
    of_pairs = stats.binom.sf(np.count_nonzero(pairs == 1) - 1, len(pairs), split)
    singles = in_given[counts == 1]
    of_singles = stats.hypergeom.cdf(singles.sum(), n + m, m, len(singles))
    return 2 * float(min(of_pairs, of_singles))


def _chance_of_same_rows(seen: np.ndarray, given: np.ndarray) -> float:
    """If the two sets are the same, the most that the chance of it can be in any population."""
    if len(seen) != len(given) or not np.array_equal(np.sort(seen), np.sort(given)):
        return 1.0
    _, counts = np.unique(seen, return_counts=True)
    log_chance = counts @ np.log(counts / len(seen))
    if not np.array_equal(seen, given):
        # Any of the distinct orders would do.
        log_chance += special.gammaln(len(seen) + 1) - special.gammaln(counts + 1).sum()
    return float(np.exp(log_chance))


def _are_coarse(X: Table, y: Vector | None, hashes: np.ndarray, n: int) -> bool:
    """Whether n independent rows like these would be expected to include two that are equal."""
    _, first = np.unique(hashes, return_index=True)
    tested = np.ones(len(first), dtype=np.bool_)
    tables = [X] if y is None else [X, np.asarray(y)]
    if any(has_continuous_column(table, first, tested) for table in tables):
        return False
    if len(first) < len(hashes):
        return True
    if sparse.issparse(X):
        return False
    # If the columns are independent, two rows agree with the product of the columns' chances.
    expected_pairs = n * (n - 1) / 2
    for column in (column for table in tables for column in cells_of(table).T):
        _, counts = np.unique(column, return_counts=True)
        expected_pairs *= float(counts @ (counts - 1)) / max(1, len(column) * (len(column) - 1))
    return expected_pairs > 1
