"""The formulas of split conformal prediction and of the jackknife+ after bootstrap."""

import math

import numpy as np
from sklearn.utils import gen_batches

from ..._base.messages import warn

# New rows times training rows in one block, which is then about as large as a processor's cache.
_BLOCK_VALUES = 2**17
# A block has at least this many new rows, or the matrix product would wait for memory.
_LEAST_BLOCK_ROWS = 16
# With more training rows than this, a sample of every 32nd narrows the search for a quantile.
_MANY_ROWS = 1_000
_STRIDE = 32


def conformal_rank(n: int, alpha: float) -> int:
    """k = ceil((1 - alpha)(n + 1)), of :prf:ref:`thm-guarantees-conformal`. It can be n + 1."""
    # Rounding error must not lift a whole number to the next.
    return max(1, math.ceil((1 - alpha) * (n + 1) * (1 - 1e-14)))


def conformal_radius(R: np.ndarray, alpha: float) -> float:
    """The k-th smallest of the absolute errors R; see :prf:ref:`thm-guarantees-conformal`."""
    k = conformal_rank(len(R), alpha)
    return math.inf if k > len(R) else float(np.partition(R, k - 1)[k - 1])


class JackknifePlus:
    """The ends of the intervals of :prf:ref:`thm-guarantees-jackknife`.

    ``fitted`` and ``left_out`` have shape (B, n). A row that no member left out has no residual,
    and counts as if it were infinite.
    """

    def __init__(self, fitted: np.ndarray, left_out: np.ndarray, y: np.ndarray) -> None:
        n_voters = left_out.sum(axis=0)
        judged = n_voters > 0
        self.n = len(y)
        # Column i averages the members that left out row i.
        self.averaging = left_out[:, judged] / n_voters[judged]
        own_means = np.einsum("bi,bi->i", self.averaging, fitted[:, judged])
        R = np.abs(y[judged] - own_means)
        # Sorted by residual, every 32nd row makes a stratified sample, which _jth_largest uses.
        order = np.argsort(R)
        self.R = R[order]
        self.averaging = self.averaging[:, order]

    def ends(self, new: np.ndarray, alpha: float) -> np.ndarray:
        """Lower and upper ends, shape (2, m), from the members' predictions, shape (B, m)."""
        k = conformal_rank(self.n, alpha)
        n_judged = len(self.R)
        ends = np.tile([[-np.inf], [np.inf]], new.shape[1])
        if k > n_judged:
            return ends
        j = n_judged + 1 - k
        for rows in gen_batches(new.shape[1], max(_LEAST_BLOCK_ROWS, _BLOCK_VALUES // n_judged)):
            m = new[:, rows].T @ self.averaging
            # The k-th smallest is the j-th largest, and the lower end is the upper end's mirror.
            ends[0, rows] = -_jth_largest(self.R - m, j)
            ends[1, rows] = _jth_largest(self.R + m, j)
        return ends


def _jth_largest(table: np.ndarray, j: int) -> np.ndarray:
    """The j-th largest value in each row of the table."""
    if table.shape[1] <= _MANY_ROWS:
        return np.partition(table, -j, axis=1)[:, -j]
    # A sample gives a threshold that a few more than j values should pass. Only those are sorted.
    sample = table[:, ::_STRIDE]
    rank = min(sample.shape[1], int(1.15 * j / _STRIDE) + 5)
    floors = np.partition(sample, -rank, axis=1)[:, -rank]
    found = np.empty(len(table))
    for i, (values, floor) in enumerate(zip(table, floors, strict=True)):
        above = values[values >= floor]
        found[i] = np.partition(above if len(above) >= j else values, -j)[-j]
    return found


def warn_if_short(n: int, n_judged: int, alpha: float) -> None:
    """Say why the intervals are infinite, or wider than they need be."""
    k = conformal_rank(n, alpha)
    if k > n:
        needed = math.ceil((1 / alpha - 1) * (1 - 1e-14))
        warn(
            f"The intervals are infinite: alpha={alpha:g} needs at least {needed:,} rows, and "
            f"there are {n:,}. Use more rows, or raise alpha."
        )
    elif n_judged < n:
        effect = "infinite" if k > n_judged else "wider than they need be"
        warn(
            f"{n - n_judged:,} of {n:,} rows were drawn by every member and have no residual, so "
            f"the intervals are {effect}. Raise n_estimators."
        )


def no_intervals_for_classes() -> ValueError:
    """The refusal of a classifier."""
    return ValueError(
        "The model predicts classes, and an interval is for a number. certify() takes a classifier."
    )
