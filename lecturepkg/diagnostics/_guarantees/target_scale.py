"""Intervals on the scale on which a model was fitted, and their way back to the units of y."""

import numpy as np

from ..._tables import as_targets
from .._readers.wrappers import Wrapping


class TargetScale:
    """The transformation of a ``TransformedTargetRegressor``, or none. ``y`` holds some targets.

    A monotone transformation keeps a target inside or outside an interval, so the coverage is the
    same on both scales.
    """

    def __init__(self, wrapping: Wrapping, y: np.ndarray) -> None:
        self._wrapping = wrapping
        steps = np.diff(self.of(np.unique(y)))
        self._rises = bool((steps >= 0).all())
        if not self._rises and not (steps <= 0).all():
            raise ValueError("The transformation of y is not monotone, so it gives no intervals.")

    def of(self, y: np.ndarray) -> np.ndarray:
        """Numbers in the units of y, on the model's scale."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return as_targets(self._wrapping.transform_target(y), None, "The transformed y")

    def restore(self, lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ends of intervals on the model's scale, in the units of y."""
        if not self._wrapping.target_steps:
            return lower, upper
        if not self._rises:
            lower, upper = upper, lower
        least = -np.inf if self._takes(-1e-9) else 0.0
        return self._restore_end(lower, least), self._restore_end(upper, np.inf)

    def _restore_end(self, ends: np.ndarray, otherwise: float) -> np.ndarray:
        """An end that no target is transformed to, such as a negative root, sets no limit."""
        restored = np.full(len(ends), np.nan)
        with np.errstate(all="ignore"):
            if (finite := np.isfinite(ends)).any():
                restored[finite] = self._wrapping.restore_target(ends[finite])
            if (finite := np.isfinite(restored)).any():
                again = self._transformed(restored[finite])
                tolerance = 1e-6 * np.abs(ends[finite]).max()
                finite[finite] = np.abs(again - ends[finite]) <= tolerance
        return np.where(finite, restored, otherwise)

    def _takes(self, value: float) -> bool:
        with np.errstate(all="ignore"):
            return bool(np.isfinite(self._transformed(np.array([value]))).all())

    def _transformed(self, y: np.ndarray) -> np.ndarray:
        """NaN for a value that the transformation refuses, as Box and Cox's does a negative one."""
        try:
            return self._wrapping.transform_target(y)
        except ValueError:
            if len(y) == 1:
                return np.array([np.nan])
            return np.concatenate([self._transformed(half) for half in np.array_split(y, 2)])
