"""Binning the nearly empty columns of a sparse matrix, all at once.

A table of word counts may have 100,000 columns with a few entries each. Such a column needs no
cuts, since each of its values gets a bin. So one sort does what ``bin_numbers`` would do for each.
"""

import numpy as np
from scipy import sparse


def are_thin(X: sparse.csc_array, max_bins: int, common_share: float) -> np.ndarray:
    """The columns without NaN whose values fit in the bins, and whose commonest value is 0."""
    n_stored = np.diff(X.indptr)
    thin = (n_stored < max_bins) & (X.shape[0] - n_stored >= common_share * X.shape[0])
    thin[np.searchsorted(X.indptr, np.flatnonzero(np.isnan(X.data)), side="right") - 1] = False
    return thin


def bin_thin_columns(
    X: sparse.csc_array, is_thin: np.ndarray, by_feature: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Write their codes. Returns the bins' values end to end, and each one's bins and code of 0."""
    features = np.flatnonzero(is_thin)
    thin = X[:, features].tocoo()
    # One more entry in each column stands for all its zeros.
    column = np.append(thin.col, np.arange(len(features)))
    value = np.append(thin.data, np.zeros(len(features)))
    order = np.lexsort((value, column))
    starts_bin = np.ones(len(order), dtype=np.bool_)
    starts_bin[1:] = (np.diff(column[order]) > 0) | (value[order][1:] != value[order][:-1])
    n_bins = np.bincount(column[order][starts_bin], minlength=len(features))
    codes = np.empty(len(order), dtype=np.int64)
    codes[order] = np.cumsum(starts_bin) - 1
    codes -= (np.cumsum(n_bins) - n_bins)[column]

    of_zero = codes[thin.nnz :]
    by_feature[features] = of_zero.astype(by_feature.dtype)[:, None]
    by_feature[features[thin.col], thin.row] = codes[: thin.nnz]
    return value[order][starts_bin], n_bins, of_zero
