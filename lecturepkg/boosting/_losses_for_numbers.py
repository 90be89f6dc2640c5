"""The built-in losses for regression. Each replaces a search by a formula where it can."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import kl_div

from .._base.messages import listed
from .._base.parameters import check_real
from ._line_search import quantiles_by_group, weighted_quantile
from ._loss import Loss

Array = np.ndarray

_NO_CURVATURE = "is piecewise linear, so its second derivative is 0 wherever it exists"
_SAFE_TO_SQUARE = 1e100


class RegressionLoss(Loss):
    """A built-in loss for a numeric target."""


@dataclass(frozen=True)
class SquaredLoss(RegressionLoss):
    r""":math:`L = \frac{1}{2} (y - F)^2`, which aims at the mean: ``loss="squared_error"``.

    Its pseudo-residuals are the residuals: :prf:ref:`cor-gb-squared`.

    Examples
    --------
    >>> import numpy as np
    >>> from lecturepkg.boosting import SquaredLoss
    >>> -SquaredLoss().gradient(np.array([1.0, 5.0]), np.array([2.0, 2.0]))
    array([-1.,  3.])
    """

    def value(self, y: Array, score: Array) -> Array:
        return (y - score) ** 2 / 2

    def gradient(self, y: Array, score: Array) -> Array:
        """Minus the residual: :prf:ref:`cor-gb-squared`."""
        return score - y

    def hessian(self, y: Array, score: Array) -> Array:
        return np.ones(len(y))

    def _default_penalty(self, y: Array, start: Array, weights: Array) -> float:
        # Newton's step is the leaf's mean residual, which cannot overshoot.
        return 0.0

    def _unit(self, y: Array, score: Array) -> float:
        return _unit_for_squares(y - score)

    def best_step(self, y: Array, score: Array, direction: Array, weights: Array) -> float:
        size = np.abs(direction).max()
        if size == 0:
            return 0.0
        weighted = weights * (direction / size)
        return float((weighted * (y - score)).sum() / (weighted * direction).sum())

    def _leaf_values(
        self, y: Array, score: Array, weights: Array, leaves: Array, n_nodes: int, k: int
    ) -> Array:
        return _leaf_means(y - score, weights, leaves, n_nodes)


def _unit_for_squares(residuals: Array) -> float:
    size = float(np.abs(residuals).max())
    return size if size > _SAFE_TO_SQUARE or 0 < size < 1 / _SAFE_TO_SQUARE else 1.0


def _leaf_means(values: Array, weights: Array, leaves: Array, n_nodes: int) -> Array:
    weight = np.bincount(leaves, weights, n_nodes)
    return np.bincount(leaves, weights * values, n_nodes) / np.where(weight, weight, 1)


@dataclass(frozen=True)
class AbsoluteLoss(RegressionLoss):
    r""":math:`L = |y - F|`, which aims at the median: ``loss="absolute_error"``.

    Derived in :doc:`/book/06_gradient_boosting`.

    Examples
    --------
    >>> import numpy as np
    >>> from lecturepkg.boosting import AbsoluteLoss
    >>> AbsoluteLoss().best_constant(np.array([1.0, 2.0, 900.0]), np.ones(3))
    2.0
    """

    def value(self, y: Array, score: Array) -> Array:
        return np.abs(y - score)

    def gradient(self, y: Array, score: Array) -> Array:
        return np.sign(score - y)

    def hessian(self, y: Array, score: Array) -> Array:
        raise NotImplementedError(f"absolute loss {_NO_CURVATURE}")

    def best_step(self, y: Array, score: Array, direction: Array, weights: Array) -> float:
        return QuantileLoss(0.5).best_step(y, score, direction, weights)

    def _leaf_values(
        self, y: Array, score: Array, weights: Array, leaves: Array, n_nodes: int, k: int
    ) -> Array:
        return quantiles_by_group(y - score, weights, 0.5, leaves, n_nodes)


@dataclass(frozen=True)
class QuantileLoss(RegressionLoss):
    r""":math:`L = (a - \mathbf{1}[y < F]) (y - F)`, which aims at the :math:`a`-quantile.

    It is also called the pinball loss. Derived in :prf:ref:`thm-gb-quantile`.

    Parameters
    ----------
    quantile : float
        :math:`a`, strictly between 0 and 1. ``loss="quantile"`` takes the default.

    Examples
    --------
    >>> import numpy as np
    >>> from lecturepkg.boosting import QuantileLoss
    >>> QuantileLoss(0.9).best_constant(np.arange(101.0), np.ones(101))
    90.0
    """

    quantile: float = 0.9

    def __post_init__(self) -> None:
        check_real("quantile", self.quantile, 0, 1, "()")

    def value(self, y: Array, score: Array) -> Array:
        return (self.quantile - (y < score)) * (y - score)

    def gradient(self, y: Array, score: Array) -> Array:
        """:math:`1 - a` above the target and :math:`-a` below it: :prf:ref:`thm-gb-quantile`."""
        # At y = F any slope between the two is a subgradient. With 0, a tree can split such rows
        # from those on either side.
        return (1 - self.quantile) * (y < score) - self.quantile * (y > score)

    def hessian(self, y: Array, score: Array) -> Array:
        raise NotImplementedError(f"quantile loss {_NO_CURVATURE}")

    def best_step(self, y: Array, score: Array, direction: Array, weights: Array) -> float:
        # Row i's term has its kink at r_i / f_i, with weight w_i |f_i|, mirrored if f_i < 0.
        if not (moved := direction != 0).any():
            return 0.0
        direction = direction[moved]
        weighted = weights[moved] * np.abs(direction)
        level = np.average(
            np.where(direction > 0, self.quantile, 1 - self.quantile), weights=weighted
        )
        return weighted_quantile((y - score)[moved] / direction, weighted, float(level))

    def _leaf_values(
        self, y: Array, score: Array, weights: Array, leaves: Array, n_nodes: int, k: int
    ) -> Array:
        return quantiles_by_group(y - score, weights, self.quantile, leaves, n_nodes)


@dataclass(frozen=True)
class HuberLoss(RegressionLoss):
    r""":math:`L = r^2 / 2` if :math:`|r| \le \delta`, else :math:`\delta (|r| - \delta / 2)`.

    Here :math:`r = y - F`. Under ``step="leaf"`` a leaf's value is its median residual plus the
    mean of the clipped distances from that median. Derived in :doc:`/book/06_gradient_boosting`.

    Parameters
    ----------
    quantile : float
        Each round sets :math:`\delta` to this quantile of the absolute residuals, or of those that
        are not 0 if it would be 0. ``loss="huber"`` takes the default.
    delta : float, optional
        A fixed :math:`\delta` in the units of y, to use instead.

    Examples
    --------
    >>> import numpy as np
    >>> from lecturepkg.boosting import HuberLoss
    >>> -HuberLoss(delta=2).gradient(np.array([1.0, -50.0]), np.zeros(2))
    array([ 1., -2.])
    """

    quantile: float = 0.9
    delta: float | None = None

    def __post_init__(self) -> None:
        check_real("quantile", self.quantile, 0, 1, "(]")
        if self.delta is not None:
            check_real("delta", self.delta, 0, ends="()")

    def value(self, y: Array, score: Array) -> Array:
        size = np.abs(y - score)
        clipped = np.minimum(size, self._delta(y, score))
        return clipped * (size - clipped / 2)

    def gradient(self, y: Array, score: Array) -> Array:
        delta = self._delta(y, score)
        return np.clip(score - y, -delta, delta)

    def hessian(self, y: Array, score: Array) -> Array:
        raise NotImplementedError("Huber loss has a second derivative of 0 at every large residual")

    def best_constant(self, y: Array, weights: Array) -> float:
        median = np.full(len(y), weighted_quantile(y, weights, 0.5))
        return float(median[0]) + self.best_step(y, median, np.ones(len(y)), weights)

    def best_step(self, y: Array, score: Array, direction: Array, weights: Array) -> float:
        return Loss.best_step(self.adapted(y, score, weights), y, score, direction, weights)

    def adapted(self, y: Array, score: Array, weights: Array) -> "HuberLoss":
        return replace(self, delta=self._delta(y, score, weights))

    def _unit(self, y: Array, score: Array) -> float:
        return _unit_for_squares(y - score)

    def _in_units_of(self, unit: float) -> "HuberLoss":
        return self if self.delta is None else replace(self, delta=self.delta / unit)

    def _delta(self, y: Array, score: Array, weights: Array | None = None) -> float:
        if self.delta is not None:
            return self.delta
        size = np.abs(y - score)
        weights = np.ones(len(y)) if weights is None else weights
        if not size.any():
            return 1.0
        return weighted_quantile(size, weights, self.quantile) or weighted_quantile(
            size[size > 0], weights[size > 0], self.quantile
        )

    def _leaf_values(
        self, y: Array, score: Array, weights: Array, leaves: Array, n_nodes: int, k: int
    ) -> Array:
        residuals = y - score
        delta = self._delta(y, score, weights)
        medians = quantiles_by_group(residuals, weights, 0.5, leaves, n_nodes)
        clipped = np.clip(residuals - medians[leaves], -delta, delta)
        return medians + _leaf_means(clipped, weights, leaves, n_nodes)


@dataclass(frozen=True)
class PoissonLoss(RegressionLoss):
    r""":math:`L = y \log(y / \mu) - y + \mu` with :math:`\mu = e^F`: ``loss="poisson"``.

    It is for counts and other targets of at least 0, and aims at the mean :math:`\mu`, which is
    what ``predict`` returns. Under ``step="leaf"`` a leaf's value is the exact minimiser or, if all
    its targets are 0, the Newton step of -1. See :doc:`/book/06_gradient_boosting`.

    Examples
    --------
    >>> import numpy as np
    >>> from lecturepkg.boosting import PoissonLoss
    >>> -PoissonLoss().gradient(np.array([0.0, 3.0]), np.zeros(2))
    array([-1.,  2.])
    """

    def value(self, y: Array, score: Array) -> Array:
        return kl_div(y, np.exp(score))

    def gradient(self, y: Array, score: Array) -> Array:
        return np.exp(score) - y

    def hessian(self, y: Array, score: Array) -> Array:
        return np.exp(score)

    def best_constant(self, y: Array, weights: Array) -> float:
        return float(np.log(self._mean(y, weights)))

    def _mean(self, y: Array, weights: Array) -> float:
        """The mean of y, if Poisson loss suits it."""
        if y.min() < 0 or y.max() == 0:
            raise ValueError(
                "Poisson loss needs targets of at least 0, some of them positive; y runs from "
                f"{listed([y.min()])} to {listed([y.max()])}."
            )
        return float(np.average(y, weights=weights))

    def _least_curvature(self, y: Array, weights: Array) -> float:
        # The second derivative has the units of y.
        return super()._least_curvature(y, weights) * self._mean(y, weights)

    def _default_penalty(self, y: Array, start: Array, weights: Array) -> float:
        # One event, in whatever units the events are counted.
        return float(y[y > 0].min(initial=y.max()))

    def _leaf_values(
        self, y: Array, score: Array, weights: Array, leaves: Array, n_nodes: int, k: int
    ) -> Array:
        observed = np.bincount(leaves, weights * y, n_nodes)
        expected = np.bincount(leaves, weights * np.exp(score), n_nodes)
        values = np.full(n_nodes, -1.0)
        some = (observed > 0) & (expected > 0)
        values[some] = np.log(observed[some] / expected[some])
        return values
