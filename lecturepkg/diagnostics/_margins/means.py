"""Weighted means over the rows, from which every share is made."""

import numpy as np

from ..._base.messages import warn
from ..._base.types import Weights
from ..._tables import as_weights

# A margin below this is rounding error, and dividing by it would give noise.
ZERO_MARGIN = 1e-13


def normalised_weights(sample_weight: Weights, n_rows: int) -> np.ndarray:
    """Row weights that add up to 1."""
    weights = as_weights(sample_weight, n_rows)
    weights = weights / weights.max()
    return weights / weights.sum()


def require_variation(y: np.ndarray, row_weight: np.ndarray, what: str) -> None:
    """Refuse rows that all have the same class or value."""
    if np.ptp(y[row_weight > 0]) == 0:
        raise ValueError(
            f"y has only one {what} in these rows. A centred share is a covariance with y, so "
            "every one would be 0. Pass rows that differ in y, or use explain(), which needs none."
        )


def move_means_to_offset(parts: np.ndarray, sign: np.ndarray, row_weight: np.ndarray) -> None:
    """Subtract each feature's mean score, and add it to the offset, which is the last column.

    A feature's mean contribution is then its covariance with y (:prf:ref:`thm-feature-centring`).
    """
    require_variation(sign, row_weight, "class")
    means = np.einsum("i,ij->j", row_weight, parts[:, :-1])
    parts[:, :-1] -= means
    parts[:, -1] += means.sum()


def shares_of(mean_contributions: np.ndarray) -> np.ndarray:
    """S_f = mean(y H_f) / mean(y H), as in :prf:ref:`thm-feature-share`.

    The shares are NaN, with a warning, if the mean margin is 0.
    """
    mean_margin = mean_contributions.sum()
    if abs(mean_margin) < ZERO_MARGIN:
        message = "The mean margin is 0, so the shares are undefined (NaN)."
        warn(message, RuntimeWarning)
        return np.full(len(mean_contributions), np.nan)
    if mean_margin < 0:
        message = "The mean margin is negative, so a positive share marks a feature that does harm."
        warn(message, RuntimeWarning)
    return mean_contributions / mean_margin + 0.0
