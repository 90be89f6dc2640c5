"""The rows that gradient boosting fits or stops on, and random parts of them.

A row whose weight is a count stands for that many copies, and a random part takes each copy
separately, as it would if the row were repeated.
"""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.seeds import make_generator
from .._tables import take_rows


class Rows(NamedTuple):
    """Inputs as the members take them, targets as the loss takes them, and positive weights."""

    X: Any
    y: np.ndarray
    weights: np.ndarray
    copies: np.ndarray | None = None  # None if every row is one

    @property
    def mean_weight(self) -> float:
        """What one copy of a row weighs on average."""
        n_copies = len(self.weights) if self.copies is None else self.copies.sum()
        return float((self.weights / n_copies).sum())

    def part(self, taken: np.ndarray) -> "Rows":
        """The part that has ``taken`` copies of each row."""
        rows, weights, copies = self.weighted_part(taken)
        return Rows(take_rows(self.X, rows), np.asfortranarray(self.y[rows]), weights, copies)

    def weighted_part(self, taken: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The positions, weights and copies of the rows in that part."""
        rows = np.flatnonzero(taken)
        if self.copies is None:
            return rows, self.weights[rows], None
        copies = taken[rows].astype(np.float64)
        return rows, self.weights[rows] / self.copies[rows] * copies, copies


def subsample_of(rows: Rows, fraction: float, seed: int) -> np.ndarray:
    """How many copies of each row a round draws, without replacement. It draws at least one."""
    generator = np.random.default_rng(seed)
    n_rows = len(rows.weights)
    if rows.copies is None:
        taken = np.zeros(n_rows, dtype=bool)
        taken[generator.choice(n_rows, max(1, round(fraction * n_rows)), replace=False)] = True
        return taken
    drawn = generator.binomial(rows.copies.astype(np.int64), fraction)
    if not drawn.any():
        drawn[generator.integers(n_rows)] = 1
    return drawn


def split_for_stopping(
    rows: Rows, strata: np.ndarray, fraction: float, seed: int
) -> tuple[Rows, Rows]:
    """Rows to fit, and about this fraction of each stratum to stop on. Each keeps a row to fit."""
    generator = make_generator(seed)
    copies = np.ones(len(strata)) if rows.copies is None else rows.copies
    held_out = np.zeros(len(strata))
    for stratum in np.unique(strata):
        order = generator.permutation(np.flatnonzero(strata == stratum))
        if rows.copies is None:
            held_out[order[: round(fraction * len(order))]] = 1
        else:
            held_out[order] = generator.binomial(copies[order].astype(np.int64), fraction)
        if (held_out[order] == copies[order]).all():
            held_out[order[-1]] -= 1
    if not held_out.any():
        raise ValueError(
            f"validation_fraction={fraction} of n_samples={len(strata)} holds out no row. "
            "Raise it, or set n_iter_no_change=None."
        )
    return rows.part(copies - held_out), rows.part(held_out)
