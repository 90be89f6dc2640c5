"""The scores of a set of rows, and their mean loss round by round."""

import math

import numpy as np

from .._runtime.compiling import read_only
from .._runtime.threads import ThreadTeam
from . import _one_pass
from ._loss import Loss
from ._losses_for_classes import LogLoss
from ._losses_for_numbers import SquaredLoss

# A round may raise the training loss by this share, as one fitted to a subsample often does.
_TOLERATED_RISE = 0.1
_MOST_HALVINGS = 100
# The cost of one score's loss or derivative, in the units of ThreadTeam.split.
WORK_PER_SCORE = 3
_WORK_IN_ONE_PASS = 10


class Scores:
    """The current scores of some rows, and their mean loss at the start and after each round.

    ``losses`` is rescaled if y is huge or tiny, and :meth:`history` undoes that. With K classes
    the scores are stored by column, since each tree reads one.
    """

    # The targets and weights of the next Newton step, if they come with the loss.
    newton: tuple[np.ndarray, np.ndarray] | None = None

    def __init__(
        self,
        y: np.ndarray,
        weights: np.ndarray,
        start: float | np.ndarray,
        loss: Loss,
        team: ThreadTeam,
    ) -> None:
        self.y = y
        self.weights = weights
        self.score = np.full(y.shape, start, dtype=np.float64, order="F")
        self._unit = loss._unit(y, self.score)
        self._loss = loss._in_units_of(self._unit)
        self._team = team
        self._shares = weights / weights.max()
        self._shares /= self._shares.sum()
        self.losses: list[float] = []
        self.move_to(self.score)

    def trial(self, eta: float, f: np.ndarray) -> tuple[np.ndarray, float]:
        """The scores F + eta f, and their mean loss."""
        score = self.score + eta * f
        return score, self.mean_loss(score)

    def mean_loss(self, score: np.ndarray) -> float:
        """The weighted mean loss that these scores would have."""
        each = np.empty(len(score))
        self._team.split(self._row_losses, len(each), score, each, work=WORK_PER_SCORE * score.size)
        return float(np.einsum("i,i", each, self._shares))

    def overshoots(self, loss: float) -> bool:
        """Whether this loss is NaN, or more than a tenth above the current or the starting one."""
        before = min(self.losses[0], self.losses[-1])
        return not loss <= before + _TOLERATED_RISE * abs(before)

    def shortened(self, eta: float, f: np.ndarray) -> float:
        """Halve a step until it does not raise the loss; 0 if no step along f will do."""
        for _ in range(_MOST_HALVINGS):
            eta /= 2
            if self.trial(eta, f)[1] <= self.losses[-1]:
                return eta
        return 0.0

    def move_to(self, score: np.ndarray, loss: float | None = None) -> None:
        """Take these scores, and record their loss."""
        self.score = score
        self.losses.append(self.mean_loss(score) if loss is None else loss)
        if np.isnan(self.losses[-1]) or not np.isfinite(self.losses[0]):
            raise ValueError(
                f"The loss is {self.losses[-1]} after {len(self.losses) - 1} rounds. "
                "Check its formula, or rescale y."
            )

    def history(self) -> np.ndarray:
        """The loss after each round, in its own units."""
        with np.errstate(over="ignore"):
            return np.array(self.losses[1:]) * self._unit * self._unit

    def _row_losses(self, start: int, stop: int, score: np.ndarray, each: np.ndarray) -> None:
        y = self.y[start:stop]
        score = score[start:stop]
        if self._unit != 1:
            y = y / self._unit
            score = score / self._unit
        with np.errstate(over="ignore", invalid="ignore"):
            values = np.asarray(self._loss.value(y, score))
        if values.shape != (len(score),):
            raise ValueError(
                f"{type(self._loss).__name__}.value must return one number a row; "
                f"got shape {values.shape} for scores of shape {score.shape}."
            )
        each[start:stop] = values


class NewtonScores(Scores):
    """Scores under a default loss. A trial also sets ``newton``, so the last one must be taken."""

    def __init__(
        self,
        y: np.ndarray,
        weights: np.ndarray,
        start: float | np.ndarray,
        loss: Loss,
        team: ThreadTeam,
    ) -> None:
        super().__init__(y, weights, start, loss, team)
        if self._unit != 1:
            return
        self._kernel = _one_pass.squared_loss
        if isinstance(loss, LogLoss):
            self._kernel = _one_pass.log_loss if y.ndim == 1 else _one_pass.multiclass_log_loss
        self._labels = _by_score(y)
        self._next = np.empty_like(self.score)
        self._parts = np.empty(math.ceil(len(y) / _one_pass.BLOCK_ROWS))
        self.newton = np.empty(self._labels.shape), np.tile(weights, (len(self._labels), 1))
        self.trial(0.0, self.score)

    @staticmethod
    def suits(loss: Loss) -> bool:
        """A user's subclass may have other formulas, so only the very classes do."""
        return type(loss) in (SquaredLoss, LogLoss)

    def trial(self, eta: float, f: np.ndarray) -> tuple[np.ndarray, float]:
        if self.newton is None:
            return super().trial(eta, f)
        given = self._labels, _by_score(self.score), eta, _by_score(f)
        found = np.atleast_2d(self._next.T), *self.newton, self._parts
        arguments = *given, read_only(self.weights), self._shares, *found
        work = _WORK_IN_ONE_PASS * self.score.size
        self._team.split(self._kernel, len(self._parts), *arguments, work=work)
        return self._next, float(self._parts.sum())

    def move_to(self, score: np.ndarray, loss: float | None = None) -> None:
        # The next trial writes over the old scores.
        self._next = self.score
        super().move_to(score, loss)


def _by_score(values: np.ndarray) -> np.ndarray:
    """A view with a row for each column of the score."""
    return read_only(np.atleast_2d(values.T))
