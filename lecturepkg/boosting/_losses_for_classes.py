"""The built-in losses for classification."""

from dataclasses import dataclass

import numpy as np

from ._loss import LeafRule, Loss, newton_damping

Array = np.ndarray


class ClassificationLoss(Loss):
    """A built-in loss whose scores are log-odds."""

    def best_constant(self, y: Array, weights: Array) -> float | Array:
        """The log-odds of the second class, or the logarithms of K classes' proportions."""
        if y.ndim == 1:
            return float(np.log(weights[y > 0].sum()) - np.log(weights[y < 0].sum()))
        return np.log((y.T * weights).sum(axis=1)) - np.log(weights.sum())

    def _default_penalty(self, y: Array, start: Array, weights: Array) -> float:
        # A rare class has a Hessian near 0, and that is where the penalty is needed most.
        return 1.0

    def _leaf_rule(
        self, y: Array, score: Array, weights: Array, residuals: Array, floor: float
    ) -> LeafRule:
        """One Newton step, since in a leaf of one class the exact minimiser is infinite."""
        hessians = self.hessian(y, score).reshape(len(y), -1).T

        def newton_steps(leaves: Array, n_nodes: int, k: int) -> Array:
            R = np.bincount(leaves, weights * residuals[k], n_nodes)
            C = np.bincount(leaves, weights * hessians[k], n_nodes)
            return newton_damping(score) * R / np.maximum(C, floor)

        return newton_steps


@dataclass(frozen=True)
class LogLoss(ClassificationLoss):
    r""":math:`L = \log(1 + e^{-yF})` for :math:`y = \pm 1`: ``loss="log_loss"``.

    For K classes it is :math:`\log \sum_k e^{F_k} - F_y`. Both are derived, with their gradients,
    in :prf:ref:`thm-gb-log-loss`. Under ``step="leaf"`` each leaf takes one Newton step
    (:prf:ref:`thm-gb-newton`).

    Examples
    --------
    >>> import numpy as np
    >>> from lecturepkg.boosting import LogLoss
    >>> -LogLoss().gradient(np.array([1.0, -1.0]), np.zeros(2))
    array([ 0.5, -0.5])
    """

    def value(self, y: Array, score: Array) -> Array:
        if score.ndim > 1:
            # Subtracting a row's largest score leaves its loss unchanged, and prevents overflow.
            F = score - score.max(axis=1, keepdims=True)
            return np.log(np.exp(F).sum(axis=1)) - (y * F).sum(axis=1)
        # log(1 + e^-m) = log(1 + e^-|m|) - min(m, 0), which cannot overflow.
        m = y * score
        return np.log1p(np.exp(-np.abs(m))) - np.minimum(m, 0)

    def gradient(self, y: Array, score: Array) -> Array:
        """The probability less the outcome, :math:`q - z`: :prf:ref:`thm-gb-log-loss`."""
        if score.ndim > 1:
            return _softmax(score) - y
        # For y = 2z - 1 this equals q - z, without the cancellation where q is near 1.
        with np.errstate(over="ignore"):
            return -y / (1 + np.exp(y * score))

    def hessian(self, y: Array, score: Array) -> Array:
        if score.ndim > 1:
            p = _softmax(score)
        else:
            # p (1 - p) is the same for either class, and the smaller p has less rounding error.
            odds = np.exp(-np.abs(score))
            p = odds / (1 + odds)
        return p * (1 - p)


def _softmax(score: Array) -> Array:
    p = np.exp(score - score.max(axis=1, keepdims=True))
    p /= p.sum(axis=1, keepdims=True)
    return p


@dataclass(frozen=True)
class ExponentialLoss(ClassificationLoss):
    r""":math:`L = e^{-yF/2}` for :math:`y = \pm 1`: ``loss="exponential"``, for two classes only.

    This is AdaBoost's loss, with :math:`F = 2H` so that the score is log-odds. Under
    ``step="leaf"`` each leaf takes one Newton step. See :prf:ref:`thm-gb-adaboost`.

    Examples
    --------
    >>> import numpy as np
    >>> from lecturepkg.boosting import ExponentialLoss
    >>> ExponentialLoss().value(np.array([1.0, -1.0]), np.array([2.0, 2.0])).round(3)
    array([0.368, 2.718])
    """

    def value(self, y: Array, score: Array) -> Array:
        return np.exp(-y * score / 2)

    def gradient(self, y: Array, score: Array) -> Array:
        """Minus the label times AdaBoost's row weight, up to scale: :prf:ref:`thm-gb-adaboost`."""
        return -y / 2 * self.value(y, score)

    def hessian(self, y: Array, score: Array) -> Array:
        return self.value(y, score) / 4
