"""The weighted average of members' predictions that has the least squared error."""

from typing import Any, Self

import numpy as np
from sklearn.utils import Tags, gen_batches

from .._base.fitting import all_or_nothing
from .._base.simplex import nearest_point
from .._base.storing import Estimator
from .._base.types import Table, Targets, Weights
from .._tables import RegressorMixin, as_targets, as_weights, read_new, read_training

_VALUES_IN_CACHE = 2**15


class SimplexRegressor(RegressorMixin, Estimator):
    r"""The weights :math:`w \ge 0`, adding up to 1, that minimise :math:`\lVert y - Z w \rVert^2`.

    Column :math:`b` of the input :math:`Z` holds member :math:`b`'s predictions for rows that it
    was not fitted to. scikit-learn's ``StackingRegressor`` makes them, and takes this as its
    ``final_estimator``. There is no intercept and nothing to tune, and a prediction always lies
    between those of the members. The weights are exact: they meet the condition of
    :prf:ref:`thm-stack-optimum` in :doc:`/book/13_stacking`.

    Attributes
    ----------
    coef_ : ndarray of shape (B,)
        The weights. Identical members share theirs equally. If other members are linearly
        dependent, several weightings may give the best fit, and this is one of them.
    gap_ : float
        The worst violation of that condition, over the worst member's mean squared error. It is 0
        but for rounding, and above 1e-9 it brings a warning.

    Notes
    -----
    Fitting takes :math:`O(nB^2)` time. Leave ``passthrough=False`` in ``StackingRegressor``, since
    every column is taken for a prediction of y. For the log loss of classifiers, the same weights
    are the wealth of a :class:`~lecturepkg.markets.MarketClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.ensemble import StackingRegressor
    >>> from sklearn.linear_model import LinearRegression
    >>> from sklearn.neighbors import KNeighborsRegressor
    >>> from lecturepkg.stacking import SimplexRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> members = [("line", LinearRegression()), ("neighbours", KNeighborsRegressor(10))]
    >>> stack = StackingRegressor(members, final_estimator=SimplexRegressor()).fit(X, y)
    >>> stack.final_estimator_.coef_.round(1)
    array([0.7, 0.3])
    """

    @all_or_nothing
    def fit(self, X: Table, y: Targets, sample_weight: Weights = None) -> Self:
        """Find the weights, from the members' held-out predictions X, of shape (n, B)."""
        Z = read_training(self, X, y, sample_weight=sample_weight)
        y = as_targets(y, len(Z))
        weights = as_weights(sample_weight, len(Z))
        if not weights.all():
            # Drop the rows of weight 0, so that members that differ only there count as identical.
            Z, y, weights = (each[weights > 0] for each in (Z, y, weights))

        blocks = list(gen_batches(len(Z), max(_VALUES_IN_CACHE // Z.shape[1], 4 * Z.shape[1])))
        points = _residual_points(Z, y, weights, blocks)
        nearest = nearest_point(points, _ranks_of_columns(Z, blocks))
        self.coef_ = nearest.weights
        self.gap_ = nearest.gap
        return self

    def predict(self, X: Table) -> np.ndarray:
        """The weighted average of each row of the members' predictions."""
        return read_new(self, X) @ self.coef_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # An average of the columns fits y only if they are predictions of it.
        tags.regressor_tags.poor_score = True
        return tags


def _residual_points(
    Z: np.ndarray, y: np.ndarray, weights: np.ndarray, blocks: list[slice]
) -> np.ndarray:
    """A point for each member, with the lengths and angles of the members' weighted residuals.

    As the members' weights sum to 1, an average's residual is the same average of theirs.
    """

    def residuals(rows: slice) -> np.ndarray:
        # Halves keep a difference from overflowing, and no common factor changes the answer.
        return Z[rows] / 2 - y[rows, None] / 2

    unit = max(np.abs(residuals(rows)).max() for rows in blocks) or 1.0
    roots = np.sqrt(weights / weights.max())[:, None]
    # The triangle R of a QR factorisation has the same lengths and angles in B rows, so it can
    # stand in for all the rows so far.
    R: Any = np.empty((0, Z.shape[1]))
    for rows in blocks:
        R = np.linalg.qr(np.vstack([R, residuals(rows) / unit * roots[rows]]), mode="r")
    return R.T


def _ranks_of_columns(Z: np.ndarray, blocks: list[slice]) -> np.ndarray:
    """Each column's rank among the distinct columns, shape (B, 1). Identical ones share it."""
    ranks = [0] * Z.shape[1]
    for rows in blocks:
        # Adding 0.0 turns -0.0 into 0.0. Comparing bytes is far quicker than sorting long rows.
        keys = [(r, (column + 0.0).tobytes()) for r, column in zip(ranks, Z[rows].T, strict=True)]
        rank_of = {key: r for r, key in enumerate(sorted(set(keys)))}
        ranks = [rank_of[key] for key in keys]
        if len(rank_of) == len(ranks):
            break
    return np.array(ranks)[:, None]
