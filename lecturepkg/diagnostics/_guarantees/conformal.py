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
    """k = ceil((1 - alpha)(n + 1)), of :prf:ref:`thm-conformal-split`. It can be n + 1."""
    # Rounding error must not lift a whole number to the next.
    return max(1, math.ceil((1 - alpha) * (n + 1) * (1 - 1e-14)))


def rows_needed(alpha: float) -> int:
    """The least n for which k <= n."""
    return max(1, math.ceil((1 / alpha - 1) * (1 - 1e-14)))


def conformal_threshold(R: np.ndarray, counts: np.ndarray, alpha: float) -> float:
    """The k-th smallest of the nonconformity scores R, of which R[i] occurs counts[i] times.

    See :prf:ref:`thm-conformal-split`.
    """
    n = int(counts.sum())
    k = conformal_rank(n, alpha)
    if k > n:
        return math.inf
    order = np.argsort(R)
    ranks = np.cumsum(counts[order])
    return float(R[order[np.searchsorted(ranks, k)]])


def conformal_sets(
    p_held: np.ndarray,
    truth: np.ndarray,
    counts: np.ndarray,
    p_new: np.ndarray,
    alpha: float,
    *,
    by_class: bool = True,
) -> np.ndarray:
    """Which classes are in each new row's set; see :prf:ref:`thm-conformal-sets`."""
    # -p is in the same order as 1 - p, and does not round small probabilities to a tie.
    R = -p_held[np.arange(len(truth)), truth]
    if not by_class:
        return -p_new <= conformal_threshold(R, counts, alpha)
    of_class = (truth == c for c in range(p_new.shape[1]))
    r = np.array([conformal_threshold(R[rows], counts[rows], alpha) for rows in of_class])
    return -p_new <= r


class JackknifePlus:
    """The ends of the intervals of :prf:ref:`thm-conformal-jackknife`.

    ``fitted`` and ``left_out`` have shape (B, n). A row that no member left out has no residual,
    and counts as if it were infinite. With ``adaptive``, a residual is measured in units of s_i,
    the standard deviation of the members that left out row i.
    """

    def __init__(
        self, fitted: np.ndarray, left_out: np.ndarray, y: np.ndarray, *, adaptive: bool = False
    ) -> None:
        n_voters = left_out.sum(axis=0)
        judged = n_voters > 0
        self.n = len(y)
        self.adaptive = adaptive
        # Where all members agree, the width must not be 0.
        self.floor = 0.003 * y.std() or 1.0
        # Column i averages the members that left out row i.
        self.averaging = left_out[:, judged] / n_voters[judged]
        own = fitted[:, judged]
        own_means = np.einsum("bi,bi->i", self.averaging, own)
        R = np.abs(y[judged] - own_means)
        if adaptive:
            R /= self.floor + np.sqrt(np.einsum("bi,bi->i", self.averaging, (own - own_means) ** 2))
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
            predictions = new[:, rows].T
            m = predictions @ self.averaging
            radii = self.R * self._spreads(predictions, m) if self.adaptive else self.R
            # The k-th smallest is the j-th largest, and the lower end is the upper end's mirror.
            ends[0, rows] = -_jth_largest(radii - m, j)
            ends[1, rows] = _jth_largest(radii + m, j)
        return ends

    def _spreads(self, predictions: np.ndarray, m: np.ndarray) -> np.ndarray:
        """s_i(x) for each new row x and each training row i."""
        # Squares are taken about the forest's mean, or a large target would leave only rounding.
        centre = predictions.mean(axis=1, keepdims=True)
        variances = (predictions - centre) ** 2 @ self.averaging - (m - centre) ** 2
        return self.floor + np.sqrt(np.maximum(variances, 0))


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
        needed = rows_needed(alpha)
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
