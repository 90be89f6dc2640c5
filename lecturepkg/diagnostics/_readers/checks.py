"""What every split of a score among features has in common."""

from typing import Any

import numpy as np

from ..._base.messages import warn
from ..._tables import as_weights

# A margin below this is rounding error, and dividing by it would give noise.
ZERO_MARGIN = 1e-13


def require_classes(reader: Any) -> None:
    """Refuse a regressor."""
    if reader.classes is None:
        raise ValueError(
            "The model predicts a number, and margins need classes. "
            "explain() and margin_shares() take a regressor."
        )


def require_two_class_model(reader: Any) -> None:
    """Refuse a model whose margin is not a sum."""
    require_classes(reader)
    if len(reader.classes) != 2:
        raise ValueError(
            f"The model has {len(reader.classes)} classes, and only a two-class margin is a sum "
            "over features. margins(), margin_shares() and explain() take any number."
        )


def check_sum(sums: np.ndarray, scores: np.ndarray, reader: Any, largest: float) -> None:
    """Raise unless the sums of the rows' parts are the model's own scores, up to rounding."""
    tolerance = getattr(reader, "precision", 1e-9) * largest
    gaps = np.abs(sums - scores)
    if not gaps.max() <= tolerance:
        worst = np.unravel_index(gaps.argmax(), gaps.shape)
        raise RuntimeError(
            f"The parts do not add up to the model's own score: on row {worst[0]} they give "
            f"{sums[worst]:.9g} and the model gives {scores[worst]:.9g}. "
            "The model has a feature that its reader does not understand."
        )


def normalised_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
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
    """Centre every column but the last, which takes up the difference."""
    require_variation(sign, row_weight, "class")
    means = np.einsum("i,ij->j", row_weight, parts[:, :-1])
    parts[:, :-1] -= means
    parts[:, -1] += means.sum()


def shares_of(mean_contributions: np.ndarray) -> np.ndarray:
    """Each part's share of the mean margin; NaN, with a warning, if that is 0."""
    mean_margin = mean_contributions.sum()
    if abs(mean_margin) < ZERO_MARGIN:
        message = "The mean margin is 0, so the shares are undefined (NaN)."
        warn(message, RuntimeWarning)
        return np.full(len(mean_contributions), np.nan)
    if mean_margin < 0:
        message = "The mean margin is negative, so a positive share marks a feature that does harm."
        warn(message, RuntimeWarning)
    return mean_contributions / mean_margin + 0.0
