"""Removing the units of columns, so that no selection depends on them."""

from typing import NamedTuple

import numpy as np

from .._base.types import Targets
from .._tables import as_targets

# A column that varies by less than this fraction of its size differs only by rounding.
_ROUNDING = 1e-15


class Standardized(NamedTuple):
    """``values = (original - mean) / scale``. A constant column is all 0, with scale 1."""

    values: np.ndarray
    mean: np.ndarray
    scale: np.ndarray


def standardize(X: np.ndarray) -> Standardized:
    """A new C-ordered array in which each column has mean 0 and variance 1."""
    high, low = X.max(axis=0), X.min(axis=0)
    # Dividing by a power of two is exact, and keeps the squares of huge values finite.
    unit = np.ldexp(1.0, np.frexp(np.maximum(high, -low))[1] - 1)
    values = np.divide(X, unit, order="C")
    # Subtract the first row before summing, so that a large offset loses no precision.
    origin = values[0].copy()
    values -= origin
    shift = values.mean(axis=0)
    values -= shift
    mean = origin + shift
    constant = high / unit - low / unit <= _ROUNDING
    spread = np.sqrt(np.einsum("i...,i...->...", values, values) / len(values))
    values /= np.where(constant, np.inf, spread)
    return Standardized(values, mean * unit, np.where(constant, 1.0, spread * unit))


def standardize_observed(X: np.ndarray) -> np.ndarray:
    """Standardise each column by the values that it has, and leave NaN where it is."""
    missing = np.isnan(X)
    if not missing.any():
        return standardize(X).values
    counts = np.maximum(len(X) - missing.sum(axis=0), 1)
    lowest = np.nan_to_num(np.fmin.reduce(X))
    means = lowest + np.nansum((X - lowest) / counts, axis=0)
    # Filling in the mean adds rows and no squares, which the last factor makes up for.
    values = standardize(np.where(missing, means, X)).values * np.sqrt(counts / len(X))
    return np.where(missing, np.nan, values)


def standardize_target(y: Targets, n_rows: int) -> Standardized:
    """Check and standardise a numeric target, which has to vary."""
    target = standardize(as_targets(y, n_rows))
    if not target.values.any():
        raise ValueError(
            f"y is constant ({float(target.mean):g}, like one class), so no variable can explain "
            "it. Check that it is the right column."
        )
    return target
