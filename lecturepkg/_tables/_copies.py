"""Whether equal rows are copies of each other, or a coincidence of coarse columns.

A method that leaves rows out, or splits them in halves, needs independent rows. With copies, a
row that is left out is still in the sample. But independent rows coincide too if the columns have
few values, and that does no harm, since new rows coincide with them just as often.
"""

import numpy as np
from scipy import sparse, stats

from .._base.types import Table, Vector
from ._row_hashes import cells_of, row_hashes

# What independent rows show with a smaller chance than this is not put down to chance.
LEAST_CHANCE = 1e-6
# Copies in this share of the rows take the coverage of a 90% interval to 89.5%. Fewer are let pass.
_TOLERATED_SHARE = 0.05
# It takes this many values to tell a continuous column from a coarse one.
_LEAST_VALUES = 10


def refuse_copied_rows(X: Table, y: Vector, remedy: str, *, by_counts_only: bool = False) -> None:
    """Raise if chance cannot explain the rows that are equal in every column and in y.

    ``by_counts_only`` lets rows pass that may be independent draws from a finite table.
    """
    _, first, counts = np.unique(row_hashes(X, y), return_index=True, return_counts=True)
    is_repeated = counts > 1
    n_repeated = counts[is_repeated].sum()
    if n_repeated <= _TOLERATED_SHARE * counts.sum():
        return
    if copies := copies_by_design(counts):
        evidence = f"far more of them occur exactly {copies} times than chance allows"
    elif not by_counts_only and has_continuous_column(X, first, is_repeated):
        evidence = "they agree even in a continuous column"
    else:
        return
    raise ValueError(
        f"{n_repeated:,} of the {counts.sum():,} rows repeat another row, and {evidence}. The "
        f"method needs independent rows, and copies would make its result too good. {remedy}"
    )


def copies_by_design(counts: np.ndarray) -> int | None:
    """The k > 1 for which too many distinct rows occur exactly k times, if there is one.

    In an independent sample each distinct row has a Poisson count, whatever the population. For
    any rate, P(k - 1) + P(k + 1) >= 2 sqrt(k / (k + 1)) P(k), which is over 1.6 P(k). So of the
    rows with one of those three counts, a share of at most 1 / 2.6 is expected to have k.
    """
    N = np.bincount(counts, minlength=counts.max() + 2)
    k = np.arange(2, len(N) - 1)
    chance = stats.binom.sf(N[k] - 1, N[k - 1] + N[k] + N[k + 1], 1 / 2.6)
    found = k[(chance < LEAST_CHANCE) & (k * N[k] > _TOLERATED_SHARE * counts.sum())]
    return int(found[0]) if found.size else None


def has_continuous_column(X: Table, distinct: np.ndarray, tested: np.ndarray) -> bool:
    """Whether some column has so many possible values that rows do not agree in it by chance.

    ``distinct`` lists one position for each distinct row, and ``tested`` marks some of those. In
    such a column, nearly every tested row has a value of its own. And its values leave most of
    their grid empty, which those of a code or a count do not.
    """
    if np.count_nonzero(tested) < _LEAST_VALUES:
        return False
    cells = cells_of(X, with_text=False)[distinct]
    if not isinstance(cells, np.ndarray):
        filled = np.bincount(cells.indices, minlength=cells.shape[1])
        cells = sparse.csc_array(cells)[:, filled >= 0.9 * np.count_nonzero(tested)].toarray()
    for column in cells.T:
        values, inverse, sizes = np.unique(column, return_inverse=True, return_counts=True)
        values = values[np.isfinite(values)].astype(np.float64)
        if len(values) >= _LEAST_VALUES and np.mean(sizes[inverse[tested]] == 1) >= 0.9:
            grid_points = np.ptp(values) / np.diff(values).min()
            if grid_points > 5 * len(values):
                return True
    return False
