"""Early stopping: tracking the loss of the held-out rows."""

import numpy as np

from .._base.types import Table
from ._scores import Scores


class EarlyStopping:
    """Watches the held-out loss. A fall counts if it exceeds ``tol`` times the starting loss."""

    def __init__(self, X: Table, held_out: Scores, patience: int, tol: float) -> None:
        self.X = X
        self.held_out = held_out
        self._patience = patience
        self._least_fall = tol * abs(held_out.losses[0])
        self._to_beat = np.inf
        self._rounds_without_fall = 0

    @property
    def best_round(self) -> int:
        """The first round with the least held-out loss, counting from 1."""
        return 1 + int(np.argmin(self.held_out.losses[1:]))

    def should_stop(self, length: float, direction: np.ndarray) -> bool:
        """Add a round to the held-out scores. True if the loss has not fallen for too long."""
        self.held_out.move_to(self.held_out.score + length * direction)
        self._rounds_without_fall += 1
        if self.held_out.losses[-1] < self._to_beat:
            self._to_beat = self.held_out.losses[-1] - self._least_fall
            self._rounds_without_fall = 0
        return self._rounds_without_fall >= self._patience
