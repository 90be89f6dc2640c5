"""A 48-bit hash of each row with its target, which is the same in every kind of table.

Let x_j hold the bits of column j as a float32, and let a_j be fixed random numbers. The hash starts
with the top 32 bits of sum_j a_j x_j modulo 2^64, in which two different rows agree with a chance
of 2^-32. It ends with the top 16 bits of that sum plus a_0 y. Stored models hold these hashes, so
the definition must never change.
"""

import zlib

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import gen_batches

from .._base.types import Table, Vector
from ._containers import as_pandas, count_rows
from ._kinds import ORDERED, as_floats, kind_of

# Values that are converted at a time: few enough to stay in the processor's cache.
_BLOCK_VALUES = 2**16
TARGET_BITS = 16


def row_hashes(X: Table, y: Vector | None) -> np.ndarray:
    """One for each row; without y, only the first 32 bits. None is 0, so 0 can mark a gap."""
    cells = cells_of(X)
    a = _multipliers(cells.shape[1] + 1)
    sums = np.zeros(cells.shape[0], dtype=np.uint64)
    if isinstance(cells, np.ndarray):
        for rows in gen_batches(len(cells), max(1, _BLOCK_VALUES // len(a))):
            sums[rows] += np.einsum("ij,j->i", _bits(cells[rows]), a[1:])
    else:
        # The bits of 0.0 are 0, so the cells that are not stored add nothing.
        running = np.cumsum(np.append(np.uint64(0), _bits(cells.data) * a[1:][cells.indices]))
        sums += np.diff(running[cells.indptr])
    of_inputs = np.maximum(sums >> 32, 1)
    if y is None:
        return of_inputs
    sums += _bits(cells_of(y))[:, 0] * a[0]
    return of_inputs << TARGET_BITS | sums >> (64 - TARGET_BITS)


def cells_of(X: Table | Vector, *, with_text: bool = True) -> np.ndarray | sparse.csr_array:
    """Any table as numbers. Text and other objects become their checksums, or are left out."""
    if isinstance(X, sparse.sparray | sparse.spmatrix):
        return sparse.csr_array(X)
    table = as_pandas(X)
    if isinstance(table, list | tuple):
        # As objects, or one word would turn every number in the list into text.
        table = np.array(table, dtype=object)
    if not isinstance(table, pd.DataFrame | pd.Series | pd.Index):
        table = np.asarray(table).reshape(count_rows(table), -1)
        if table.dtype.kind in "biuf":
            return table
    columns = (_as_numbers(column, with_text) for _, column in pd.DataFrame(table).items())
    kept = [column for column in columns if column is not None]
    return np.array(kept).reshape(len(kept), count_rows(table)).T


def _as_numbers(column: pd.Series, with_text: bool) -> np.ndarray | None:
    if column.dtype.kind in "biufmM":
        return as_floats(column, kind_of(column))
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:
        # Records and lists have no hash of their own.
        codes, distinct = pd.factorize(column.map(str))
    values = pd.Series(distinct.tolist(), dtype=object)
    if (kind := kind_of(values)) in ORDERED:
        numbers = as_floats(values, kind)
    elif with_text:
        # 24 bits, which a float32 holds exactly.
        numbers = np.array([zlib.crc32(ascii(str(value)).encode()) >> 8 for value in values])
    else:
        return None
    # A missing value has the code -1.
    return np.append(numbers, np.nan)[codes]


def _bits(values: np.ndarray) -> np.ndarray:
    """The bits of each value as a float32, which hides the last digits that a file may round."""
    with np.errstate(over="ignore"):
        singles = values.astype(np.float32)
    # Both zeros, and all NaNs, must have the same bits.
    singles += 0
    singles[np.isnan(singles)] = np.nan
    return singles.view(np.uint32).astype(np.uint64)


def _multipliers(count: int) -> np.ndarray:
    """The first numbers of SplitMix64, since NumPy's generators may change between versions."""
    z = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))
