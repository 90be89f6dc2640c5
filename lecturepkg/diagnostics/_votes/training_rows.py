"""Whether a model was fitted on some rows. ``truth`` is as from ``Reading.truth``."""

from contextlib import suppress

import numpy as np

from .._readers.reading import Reading
from .._readers.voting import Bagged
from .leaves import fills_the_leaves
from .replay import OtherRowsError, replay_the_fit


def are_the_training_rows(reading: Reading, truth: np.ndarray | None) -> bool | None:
    """Whether there is evidence that the model was fitted on these rows; ``None`` without trees."""
    reader = reading.trees
    if truth is not None and isinstance(reader, Bagged) and reader.n_training_rows == len(truth):
        samples = reader.model.estimators_samples_
        target = reading.wrapping.transform_target(truth)
        with suppress(OtherRowsError):
            if len(samples) == len(reader.members) and replay_the_fit(
                reader, reading.rows, target, samples
            ):
                return True
    return fills_the_leaves(reader, reading.rows) if reader else None


def require_held_out(reading: Reading, truth: np.ndarray) -> None:
    """Refuse, for a guarantee, rows that the model is known to have seen."""
    if are_the_training_rows(reading, truth):
        remedy = " Use oob=True." if isinstance(reading.reader, Bagged) else ""
        raise ValueError(
            "A guarantee needs held-out rows, and these are the rows that the model was fitted "
            f"on, so its errors on them are too small.{remedy}"
        )
