"""Checks that a reader suits a diagnostic, and that what it returns is consistent."""

import numpy as np

from .additive import AnyReader


def require_classes(reader: AnyReader) -> np.ndarray:
    """Return the classes, or refuse a regressor."""
    if reader.classes is None:
        raise ValueError(
            "The model predicts a number, and margins need classes. "
            "explain() and margin_shares() take a regressor."
        )
    return np.asarray(reader.classes)


def require_two_class_model(reader: AnyReader) -> None:
    """Refuse a model whose margin is not a sum."""
    if (n_classes := len(require_classes(reader))) != 2:
        raise ValueError(
            f"The model has {n_classes} classes, and only a two-class margin is a sum "
            "over features. margins(), margin_shares() and explain() take any number."
        )


def check_sum(sums: np.ndarray, scores: np.ndarray, reader: AnyReader, largest: float) -> None:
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


def require_margins(reader: AnyReader) -> None:
    """Refuse a model that has no margins."""
    if len(require_classes(reader)) < 2:
        raise ValueError("The model knows only one class, and a margin needs a rival class.")
    if not 0 < reader.total_weight < np.inf:
        raise ValueError(
            f"The model's total weight is {reader.total_weight}, so it has no margins."
        )


def check_scores(reader: AnyReader, scores: np.ndarray) -> np.ndarray:
    """Return a classifier's scores, or refuse those of the wrong shape or size."""
    n_classes = len(require_classes(reader))
    if scores.shape[1:] != (n_classes,) and not (scores.ndim == 1 and n_classes == 2):
        raise ValueError(f"Scores of shape {scores.shape} do not fit {n_classes} classes.")
    # The tolerance is for a library that adds in float32.
    if not np.abs(scores).max() <= reader.total_weight * (1 + 1e-4):
        raise ValueError("The model's scores are not finite, or exceed its total weight.")
    return scores
