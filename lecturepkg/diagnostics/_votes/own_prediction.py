"""Checks that the members, as they were read, add up to what the model's own ``predict`` gives."""

import numpy as np

from .._readers.reading import Reading


def checked_classes(reading: Reading, wins: np.ndarray) -> np.ndarray:
    """The model's predictions, which must be among the classes that win all the members' vote."""
    predicted = reading.predicted_positions
    _refuse_other_predictions(reading, ~wins[np.arange(len(wins)), predicted])
    return predicted


def check_numbers(reading: Reading, numbers: np.ndarray) -> None:
    """``numbers`` is what all the members give together, on the scale of the fit."""
    own = reading.prediction
    gaps = np.abs(reading.wrapping.restore_target(numbers) - own)
    _refuse_other_predictions(reading, ~(gaps <= 1e-6 * np.abs(own).max()))


def _refuse_other_predictions(reading: Reading, differs: np.ndarray) -> None:
    if differs.any():
        raise ValueError(
            f"On {differs.sum():,} of {len(differs):,} rows the {type(reading.model).__name__} "
            "predicts otherwise than all its members together, as when a threshold is moved or "
            "the probabilities are calibrated. A result from the members would not be its "
            "own. To judge the members, pass the model inside."
        )
