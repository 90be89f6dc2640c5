"""Replacing each value by the number of its bin, once, so that split searches never sort."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._base.limits import Limit
from ..._base.parameters import check_optional_integer
from ..._base.types import Matrix
from ..._runtime.compiling import compiled_in_place, read_only
from ..._runtime.threads import ThreadTeam
from ._cuts import choose_cuts
from ._thin_columns import are_thin, bin_thin_columns
from ._workspace import NONE, WORD_BITS, Binned

BINNED_VALUES = Limit(
    4_000_000_000,
    "values (rows times columns)",
    "Trees hold a byte for each, zeros included. Drop the rarest columns of the sparse matrix.",
)

# Histograms skip a bin that holds this share of the rows.
_COMMON_SHARE = 0.6
# Ctrl-C waits for the other threads to finish a task, so none has more values than this.
_VALUES_PER_TASK = 2_000_000
_VALUES_IN_CACHE = 2**17
_BYTE_CODES = 256


class Column(NamedTuple):
    """One binned feature. The code after the last bin's means "missing"."""

    codes: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    commonest: int


def bin_data(
    X: Matrix,
    weights: np.ndarray,
    max_bins: int | None,
    categorical: Collection[int],
    team: ThreadTeam,
    *,
    by_row: bool = True,
) -> Binned:
    """Bin a validated matrix, dense or sparse, whose rows all have positive weight.

    A feature with at most ``max_bins`` distinct values gets a bin for each, as does a categorical
    one. Otherwise ``choose_cuts`` says where the bins end. Sparse input has no categories, and
    gets no second copy of its codes ``by_row``.
    """
    check_optional_integer("max_bins", max_bins, 2)
    n_rows, n_features = X.shape
    if not isinstance(X, np.ndarray):
        BINNED_VALUES.check(n_rows * n_features, "X")
        X = sparse.csc_array(X, copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
    uneven = weights / weights.max() if weights.min() < weights.max() else None
    is_categorical = np.isin(np.arange(n_features), list(categorical))

    def bin_one(j: int) -> Column:
        if is_categorical[j]:
            return bin_numbers(np.ascontiguousarray(X[:, j]), None, None)
        if not isinstance(X, np.ndarray):
            stored = slice(X.indptr[j], X.indptr[j + 1])
            return bin_sparse_numbers(X.data[stored], X.indices[stored], n_rows, uneven, max_bins)
        return bin_numbers(np.ascontiguousarray(X[:, j]), uneven, max_bins)

    def bin_some(start: int, stop: int, features: list[int]) -> list[Column]:
        return [bin_one(j) for j in features[start:stop]]

    by_feature = np.empty((n_features, n_rows), dtype=np.uint8)
    n_bins = np.empty(n_features, dtype=np.int64)
    commonest = np.empty(n_features, dtype=np.int64)
    is_thin = np.zeros(n_features, dtype=np.bool_)
    thin_values = np.empty(0)
    if not isinstance(X, np.ndarray):
        is_thin = are_thin(X, min(max_bins or _BYTE_CODES, _BYTE_CODES - 1), _COMMON_SHARE)
        thin_values, n_bins[is_thin], commonest[is_thin] = bin_thin_columns(X, is_thin, by_feature)

    others = np.flatnonzero(~is_thin).tolist()
    columns: list[Column] = []
    step = team.size * max(1, _VALUES_PER_TASK // n_rows)
    for first in range(0, len(others), step):
        features = others[first : first + step]
        for part in team.split(bin_some, len(features), features, work=len(features) * n_rows):
            for column in part:
                j = others[len(columns)]
                by_feature = by_feature.astype(np.result_type(by_feature, column.codes), copy=False)
                by_feature[j] = column.codes
                n_bins[j], commonest[j] = len(column.lowest), column.commonest
                columns.append(column._replace(codes=np.empty(0)))

    # Each feature's bins are followed by one for its missing values.
    offsets = np.append(0, np.cumsum(n_bins + 1))
    holds_values = np.ones(offsets[-1], dtype=np.bool_)
    holds_values[offsets[1:] - 1] = False
    of_thin = np.repeat(is_thin, n_bins + 1)
    lowest, highest = np.full((2, offsets[-1]), np.nan)
    lowest[holds_values & of_thin] = highest[holds_values & of_thin] = thin_values
    lowest[holds_values & ~of_thin] = np.concatenate([[], *(each.lowest for each in columns)])
    highest[holds_values & ~of_thin] = np.concatenate([[], *(each.highest for each in columns)])
    arrays = Binned(
        by_feature=by_feature,
        by_row=_transposed(by_feature if by_row and not sparse.issparse(X) else by_feature[:, :0]),
        offsets=offsets,
        lowest=lowest,
        highest=highest,
        categorical=is_categorical,
        commonest=commonest,
        uncommon=np.empty((0, n_rows), dtype=np.uint64),
    )
    return Binned(*map(read_only, arrays))


def bin_numbers(column: np.ndarray, weights: np.ndarray | None, max_bins: int | None) -> Column:
    """Bin one feature. ``weights`` is ``None`` if they are all equal."""
    values, counts, mass = _distinct(column, weights)
    return _with_codes(column, len(column), values, counts, mass, max_bins)


def bin_sparse_numbers(
    stored: np.ndarray,
    rows: np.ndarray,
    n_rows: int,
    weights: np.ndarray | None,
    max_bins: int | None,
) -> Column:
    """The same for a feature that is 0 outside ``rows``, without sorting the zeros."""
    if len(rows) == n_rows:
        return bin_numbers(stored, weights, max_bins)
    # One more value stands for all the zeros.
    column = np.append(stored, 0.0)
    n_zeros = n_rows - len(rows)
    if weights is None:
        own_weights = np.append(np.ones(len(rows)), n_zeros)
    else:
        own_weights = np.append(weights[rows], np.delete(weights, rows).sum())
    values, counts, mass = _distinct(column, own_weights)
    counts[values == 0] = n_zeros
    binned = _with_codes(column, n_rows, values, counts, mass, max_bins)
    codes = np.full(n_rows, binned.codes[-1])
    codes[rows] = binned.codes[:-1]
    return binned._replace(codes=codes)


def _distinct(
    column: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values other than NaN, in order, with the number and the weight of their rows."""
    if weights is None:
        counts = np.zeros(max(_BYTE_CODES, len(column) // 8), dtype=np.int64)
        if _count_small_integers(read_only(column), counts):
            values = np.flatnonzero(counts)
            return values.astype(np.float64), counts[values], counts[values]
        values, counts = np.unique(column, return_counts=True)
        mass = counts
    else:
        values, position, counts = np.unique(column, return_inverse=True, return_counts=True)
        mass = np.bincount(position, weights)
    present = slice(-1 if np.isnan(values[-1]) else None)
    return values[present], counts[present], mass[present]


@compiled_in_place
def _count_small_integers(column: np.ndarray, counts: np.ndarray) -> bool:
    """Count how often 0, 1, 2, ... occur, unless other numbers do. Codes then need no sort."""
    for value in column:
        if 0 <= value < len(counts) and value == np.int64(value):
            counts[np.uint64(value)] += 1
        elif not np.isnan(value):
            return False
    return True


def _with_codes(
    column: np.ndarray,
    n_rows: int,
    values: np.ndarray,
    counts: np.ndarray,
    mass: np.ndarray,
    max_bins: int | None,
) -> Column:
    if len(values) == 0:
        return Column(np.ones(len(column), np.uint8), np.zeros(1), np.zeros(1), commonest=1)
    if max_bins is None or len(values) <= max_bins:
        lowest = highest = values
    else:
        cuts = choose_cuts(values, mass, max_bins)
        firsts = np.append(0, cuts + 1)
        lowest = values[firsts]
        highest = values[np.append(cuts, len(values) - 1)]
        counts = np.add.reduceat(counts, firsts)
    counts = np.append(counts, n_rows - counts.sum())
    commonest = int(counts.argmax()) if counts.max() >= _COMMON_SHARE * n_rows else NONE
    return Column(bin_codes(column, np.append(highest[:-1], np.inf)), lowest, highest, commonest)


def uncommon_bits(by_feature: np.ndarray, commonest: np.ndarray) -> np.ndarray:
    """``Binned.uncommon``. It is left empty unless most features are mostly constant."""
    n_features, n_rows = by_feature.shape
    if 2 * np.count_nonzero(commonest != NONE) <= n_features:
        return np.empty((0, n_rows), dtype=np.uint64)
    bits = np.zeros((math.ceil(n_features / WORD_BITS), n_rows), dtype=np.uint64)
    for first in range(0, n_features, 8):
        eight = slice(first, first + 8)
        places = (1 << np.arange(len(commonest[eight]), dtype=np.uint8))[:, None]
        byte = (outside_commonest(by_feature[eight], commonest[eight]) * places).sum(0, np.uint8)
        bits[first // WORD_BITS] |= byte.astype(np.uint64) << np.uint64(first % WORD_BITS)
    return bits


def outside_commonest(codes: np.ndarray, commonest: np.ndarray) -> np.ndarray:
    """For some features, which rows lie outside the commonest bin: all, if there is none."""
    return (codes != commonest.astype(codes.dtype)[:, None]) | (commonest == NONE)[:, None]


def _transposed(codes: np.ndarray) -> np.ndarray:
    by_row = np.empty(codes.shape[::-1], dtype=codes.dtype)
    step = max(1, _VALUES_IN_CACHE // len(codes))
    for first in range(0, len(by_row), step):
        by_row[first : first + step] = codes[:, first : first + step].T
    return by_row


def bin_codes(column: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """How many thresholds lie below each value; all of them for NaN. The last must be infinite."""
    codes = np.empty(len(column), dtype=np.min_scalar_type(len(thresholds)))
    _assign_codes(
        read_only(np.asarray(column, np.float64)), thresholds, codes, np.empty(512, np.uint64)
    )
    return codes


@compiled_in_place
def _assign_codes(
    column: np.ndarray, thresholds: np.ndarray, codes: np.ndarray, low: np.ndarray
) -> None:
    # A binary search without branches, a step at a time for a block of rows, so that the
    # processor overlaps their loads.
    for start in range(0, len(column), len(low)):
        values = column[start : start + len(low)]
        block = codes[start : start + len(low)]
        for i in range(len(low)):
            low[i] = 0
        span = len(thresholds)
        while span > 1:
            half = np.uint64(span // 2)
            ahead = thresholds[span // 2 - 1 :]
            for i in range(len(values)):
                # The sign bit says "threshold < value". A comparison would compile to a branch.
                difference = np.float64(ahead[low[i]] + 0.0 - values[i])
                low[i] += half * (difference.view(np.uint64) >> np.uint64(63))
            span -= span // 2
        for i in range(len(values)):
            block[i] = len(thresholds) if np.isnan(values[i]) else low[i]
