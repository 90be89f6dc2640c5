"""The base class of the losses that gradient boosting minimises."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

import numpy as np

from .._base.storing import Storable
from ._line_search import minimise

# Takes each row's leaf, the number of nodes and a column k of the score. Returns each leaf's value.
LeafRule: TypeAlias = Callable[[np.ndarray, int, int], np.ndarray]

_LEAST_CURVATURE = 1e-3


class Loss(Storable, ABC):
    r"""A loss :math:`L(y, F)` of a target and a score, for gradient boosting.

    A subclass needs only :meth:`value` and :meth:`gradient`. The starting score and the step
    lengths are then found numerically, which is exact for a convex loss and finds a local minimum
    of any other. With :meth:`hessian` as well, the built-in trees take Newton steps. These three
    must treat each row by itself, since they may be given any part of the rows, on several threads.

    For regression, ``y`` and ``score`` have shape (n,). For two classes they do too, ``y`` is
    :math:`\pm 1`, and ``predict_proba`` reads the score as log-odds. For K classes both have shape
    (n, K), and ``y`` holds class indicators. Derived in :doc:`/book/06_gradient_boosting`.

    Examples
    --------
    >>> import numpy as np
    >>> from lecturepkg.boosting import Loss
    >>> class Poisson(Loss):
    ...     def value(self, y, score):
    ...         return np.exp(score) - y * score
    ...     def gradient(self, y, score):
    ...         return np.exp(score) - y
    ...
    >>> log_rate = Poisson().best_constant(np.array([1.0, 2.0, 6.0]), np.ones(3))
    >>> float(np.exp(log_rate).round(6))
    3.0
    """

    @abstractmethod
    def value(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """The loss of each row, shape (n,)."""

    @abstractmethod
    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        r""":math:`\partial L / \partial F` for each row, in the shape of ``score``."""

    def hessian(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        r""":math:`\partial^2 L / \partial F^2 \ge 0` in the shape of ``score``, if it is of use."""
        raise NotImplementedError(f"{type(self).__name__} defines no hessian(y, score)")

    def best_constant(self, y: np.ndarray, weights: np.ndarray) -> float | np.ndarray:
        r"""The score :math:`c` that minimises :math:`\sum_i w_i L(y_i, c)`; (K,) for K classes."""
        if y.ndim == 1:
            return self.best_step(y, np.zeros(len(y)), np.ones(len(y)), weights)
        constant = np.zeros(y.shape[1])
        # One class at a time, until a whole sweep changes nothing.
        for _ in range(200):
            before = constant.copy()
            for k, unit in enumerate(np.eye(len(constant))):
                score = np.tile(constant, (len(y), 1))
                direction = np.tile(unit, (len(y), 1))
                constant[k] += self.best_step(y, score, direction, weights)
            if np.allclose(constant, before, rtol=1e-9, atol=1e-9):
                return constant
        raise ValueError(
            f"The best constant of {type(self).__name__} was still moving by "
            f"{np.abs(constant - before).max():.2g}. Define best_constant, or use init='zero'."
        )

    def best_step(
        self, y: np.ndarray, score: np.ndarray, direction: np.ndarray, weights: np.ndarray
    ) -> float:
        r"""The line search: the :math:`\xi` of least :math:`\sum_i w_i L(y_i, F_i + \xi f_i)`.

        ``direction`` is :math:`f`. If the loss approaches its lower bound without reaching it,
        the search ends where the slope has fallen by a factor of :math:`10^{12}`.
        """
        size = float(np.abs(direction).max())
        if size == 0:
            return 0.0
        unit = direction / size
        weighted = (unit.T * (weights / weights.max())).T
        step = minimise(
            lambda step: float((self.gradient(y, score + step * unit) * weighted).sum())
        )
        # If the direction is so small that the step length overflows, do not move.
        return step / size if np.isfinite(step / size) else 0.0

    def adapted(self, y: np.ndarray, score: np.ndarray, weights: np.ndarray) -> "Loss":
        """The loss for a round that starts at these scores. By default, this one unchanged."""
        return self

    def _unit(self, y: np.ndarray, score: np.ndarray) -> float:
        """What to divide y by so that squared residuals neither overflow nor vanish; usually 1."""
        return 1.0

    def _in_units_of(self, unit: float) -> "Loss":
        """The same loss for targets and scores that have been divided by ``unit``."""
        return self

    def _least_curvature(self, y: np.ndarray, weights: np.ndarray) -> float:
        """The floor on a leaf's sum of second derivatives, for rows of weight 1.

        Without it, Newton steps that have no penalty explode.
        """
        return _LEAST_CURVATURE

    def _default_penalty(self, y: np.ndarray, start: np.ndarray, weights: np.ndarray) -> float:
        """The default lambda for rows of weight 1: an average row's Hessian at the start."""
        hessians = np.reshape(self.hessian(y, start), (len(y), -1)).mean(axis=1)
        return max(0.0, float(np.average(hessians, weights=weights)))

    def _leaf_rule(
        self,
        y: np.ndarray,
        score: np.ndarray,
        weights: np.ndarray,
        residuals: np.ndarray,
        floor: float,
    ) -> LeafRule:
        """How one round sets the leaves of its trees. ``floor`` is a leaf's least Hessian."""
        return partial(self._leaf_values, y, score, weights)

    def _leaf_values(
        self,
        y: np.ndarray,
        score: np.ndarray,
        weights: np.ndarray,
        leaves: np.ndarray,
        n_nodes: int,
        k: int,
    ) -> np.ndarray:
        """What to add to score ``k`` in each leaf: a line search on the leaf's rows alone."""
        values = np.zeros(n_nodes)
        for leaf, rows in _rows_by_leaf(leaves):
            direction = np.zeros_like(score[rows])
            direction.reshape(len(rows), -1)[:, k] = 1.0
            values[leaf] = self.best_step(y[rows], score[rows], direction, weights[rows])
        return values


def _rows_by_leaf(leaves: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each leaf with the positions of its rows."""
    # NumPy sorts small integers in linear time.
    order = np.argsort(leaves.astype(np.min_scalar_type(leaves.max())), kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(leaves[order])) + 1):
        yield int(leaves[rows[0]]), rows


def newton_damping(score: np.ndarray) -> float:
    """The factor (K - 1) / K on K classes' Newton steps, which overshoot if all are taken whole."""
    return 1.0 if score.ndim == 1 else 1 - 1 / score.shape[1]
