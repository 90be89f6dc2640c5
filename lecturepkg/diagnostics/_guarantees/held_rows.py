"""Held-out rows for a guarantee: their targets, and how many rows each one stands for."""

from typing import NamedTuple

import numpy as np

from ..._base.types import Vector, Weights
from ..._tables import as_given, as_weights, check_aligned, copies_of, count_rows, take_rows
from .._readers.reading import Reading
from .._votes.training_rows import require_held_out


class HeldRows(NamedTuple):
    """``truth`` is as from ``Reading.truth``, and ``counts`` holds positive integers."""

    reading: Reading
    truth: np.ndarray
    counts: np.ndarray


def held_rows(
    reading: Reading, y: Vector, sample_weight: Weights = None, name: str = "y"
) -> HeldRows:
    """Drop the rows of weight 0, and refuse rows that the model is known to have seen."""
    check_aligned(reading.X, **{name: y}, sample_weight=sample_weight)
    counts = _as_counts(sample_weight, count_rows(reading.X))
    if not counts.all():
        kept = np.flatnonzero(counts)
        reading = reading.on(take_rows(as_given(reading.X), kept))
        y = take_rows(y, kept)
        counts = counts[kept]
    truth = reading.truth(y, name=name)
    require_held_out(reading, truth)
    return HeldRows(reading, truth, counts)


def refuse_weights_out_of_bag(sample_weight: Weights) -> None:
    if sample_weight is not None:
        raise ValueError(
            "sample_weight counts held-out rows, and out of bag each training row counts once. "
            "Leave it out, or pass held-out rows and oob=False."
        )


def _as_counts(sample_weight: Weights, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows, dtype=np.int64)
    weights = as_weights(sample_weight, n_rows)
    if copies_of(weights) is not None:
        return weights.astype(np.int64)
    if np.ptp(weights[weights > 0]):
        raise ValueError(
            "sample_weight must hold whole numbers, which say how often each row was observed. A "
            "guarantee is for rows that matter equally, and none follows under other weights."
        )
    return (weights > 0).astype(np.int64)
