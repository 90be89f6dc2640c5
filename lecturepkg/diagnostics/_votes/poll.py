"""What each member of a vote says on each row, and the risks that follow from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.utils import gen_batches

from ..._base.limits import Limit
from ..._base.types import Table
from .._readers.adaboost import AdaBoostReader
from .._readers.voting import Members
from .vote_table import stack_votes

PAIRED_MEMBERS = Limit(
    5_000, "members, of which every pair is compared,", "Use held-out rows and fixed weights."
)

# Rows that are multiplied at a time. Their counts are exact in float32.
_BLOCK_ROWS = 2**11
# A lead below this fraction of a row's votes is rounding error, and counts as a tie.
_TIE = 1e-9


@dataclass(frozen=True)
class Poll:
    """``ballots()`` yields each member's votes, shape (n,), or if ``soft`` probabilities, (n, K).

    Where ``left_out`` is given, a member counts only on the rows that it marks.
    """

    ballots: Callable[[], Iterator[np.ndarray]]
    n_members: int
    truth: np.ndarray
    n_classes: int
    left_out: np.ndarray | None = None
    soft: bool = False

    @classmethod
    def of_table(
        cls, table: np.ndarray, truth: np.ndarray, n_classes: int, left_out: np.ndarray | None
    ) -> "Poll":
        """From votes of shape (B, n), as positions among the classes."""
        return cls(lambda: iter(table), len(table), truth, n_classes, left_out)

    @classmethod
    def of_model(
        cls,
        reader: Members | AdaBoostReader,
        X: Table,
        truth: np.ndarray,
        left_out: np.ndarray | None,
    ) -> "Poll":
        """The ballots with which the model itself predicts, on rows that have been checked."""
        n_members = len(reader.members)
        n_classes = len(reader.classes)
        if isinstance(reader, Members) and reader.soft and not reader.leaves_are_pure:
            shares = reader.shares
            return cls(lambda: shares(X), n_members, truth, n_classes, left_out, soft=True)
        table = stack_votes(reader.votes(X), n_members, n_classes)
        return cls.of_table(table, truth, n_classes, left_out)

    def running_totals(self, w: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each member's ballot, and the classes' weights so far, in one reused array."""
        totals = np.zeros((len(self.truth), self.n_classes))
        row_starts = np.arange(0, totals.size, self.n_classes)
        for b, ballot in enumerate(self.ballots()):
            weight = w[b] if self.left_out is None else w[b] * self.left_out[b]
            if self.soft:
                totals += np.reshape(weight, (-1, 1)) * ballot
            else:
                np.add.at(totals.reshape(-1), row_starts + ballot, weight)
            yield ballot, totals

    def count(self, w: np.ndarray) -> "Count":
        """Ask every member once."""
        n_rows = len(self.truth)
        rows = np.arange(n_rows)
        truth = self.truth.astype(np.min_scalar_type(self.n_classes))
        losses: np.ndarray = np.empty(
            (self.n_members, n_rows), np.float32 if self.soft else np.bool_
        )
        for b, (ballot, totals) in enumerate(self.running_totals(w)):  # noqa: B007
            losses[b] = 1 - ballot[rows, self.truth] if self.soft else ballot != truth
        if self.left_out is not None:
            losses *= self.left_out
        wins = winners(totals)
        is_wrong = ~wins[rows, self.truth] | (wins.sum(axis=1) > 1)
        return Count(losses, self.left_out, is_wrong[totals.any(axis=1)], wins)


def winners(totals: np.ndarray) -> np.ndarray:
    """Which classes have the most weight in each row. In a tie there are several."""
    return totals.max(axis=1, keepdims=True) - totals <= _TIE * totals.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Count:
    """The members' mistakes and the vote's."""

    # (B, n): the part of a member's ballot that goes to wrong classes; 0 where it does not count.
    losses: np.ndarray
    left_out: np.ndarray | None
    # For each row that got a vote. A tie is wrong.
    is_wrong: np.ndarray
    # (n, K): the class that wins each row, or those that tie.
    wins: np.ndarray

    @cached_property
    def sizes(self) -> np.ndarray:
        """On how many rows each member counts."""
        if self.left_out is None:
            return np.full(len(self.losses), self.losses.shape[1])
        return np.array([np.count_nonzero(rows) for rows in self.left_out])

    @cached_property
    def overlaps(self) -> np.ndarray:
        """On how many rows both of a pair count; one number, if that is all of them."""
        if self.left_out is None:
            return np.array(self.losses.shape[1])
        return _products(self.left_out)

    @cached_property
    def risks(self) -> np.ndarray:
        """L: each member's mean loss. NaN if it has no rows."""
        hard = self.losses.dtype == np.bool_
        sums = [np.count_nonzero(row) if hard else row.sum(dtype=float) for row in self.losses]
        return np.array(sums) / np.where(self.sizes > 0, self.sizes, np.nan)

    @cached_property
    def tandem_risks(self) -> np.ndarray:
        """T: the mean product of two members' losses. NaN if they have no row in common."""
        return _products(self.losses) / np.where(self.overlaps > 0, self.overlaps, np.nan)

    def tandem_risks_with(self, w: np.ndarray) -> np.ndarray:
        """T w: the chance that a member errs together with a partner drawn by weight."""
        if self.left_out is not None:
            return self.tandem_risks @ w
        # On common rows this is the mean of loss times W, which needs no table of pairs.
        n_rows = self.losses.shape[1]
        total = np.zeros(len(w))
        for rows in gen_batches(n_rows, max(1, 2**18 // len(w))):
            losses = self.losses[:, rows].astype(np.float64)
            W = w @ losses
            total += losses @ W
        return total / n_rows


def _products(table: np.ndarray) -> np.ndarray:
    """``table @ table.T``, without a copy of the whole table in floats."""
    total = np.zeros((len(table), len(table)))
    for rows in gen_batches(table.shape[1], _BLOCK_ROWS):
        block = table[:, rows].astype(np.float32)
        total += block @ block.T
    return total
