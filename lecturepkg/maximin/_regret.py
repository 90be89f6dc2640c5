"""The coefficients whose largest regret over the groups is least."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._base.display import TableDisplay
from .._base.types import Table
from ._arguments import read_groups
from ._ball import smallest_ball
from ._effect import effect_remark, omega


@dataclass(frozen=True, repr=False, eq=False)
class MinimaxRegret(TableDisplay):
    r"""What :func:`minimax_regret` returns; :func:`lecturepkg.plots.regret_ball` draws it.

    Attributes
    ----------
    effect : ndarray of shape (p,)
        :math:`\beta^\circ = \sum_b w_b \beta_b`, the centre of the ball.
    weights : ndarray of shape (B,)
        :math:`w`, non-negative with sum 1. Identical groups get equal weights.
    gap : float
        The largest regret minus the weighted mean regret, divided by the largest. No coefficients
        can lower the largest regret by more than this fraction. It is 0 at the optimum.
    regret : ndarray of shape (B,)
        :math:`\|\beta_b - \beta^\circ\|_\Sigma^2`. The largest is the ball's squared radius.
    explained_variance : ndarray of shape (B,)
        :math:`\Omega(\beta_b, \beta^\circ)`, which may be negative.
    coefficients, covariance : ndarray of shapes (B, p) and (p, p)
        Copies of the arguments. ``covariance`` is ``None`` for the identity.
    points : ndarray of shape (B, r)
        The groups, in coordinates in which the :math:`\Sigma`-norm is the ordinary length.
    groups, features : tuple
        The names of the rows and of the columns of ``coefficients``.
    """

    effect: np.ndarray
    weights: np.ndarray
    gap: float
    regret: np.ndarray
    explained_variance: np.ndarray
    coefficients: np.ndarray
    covariance: np.ndarray | None
    points: np.ndarray
    groups: tuple[Hashable, ...]
    features: tuple[Hashable, ...]

    def summary(self) -> pd.DataFrame:
        """Each group's weight and regret, and the variance that the effect explains in it."""
        columns = {
            "weight": self.weights,
            "regret": self.regret,
            "explained_variance": self.explained_variance,
        }
        return pd.DataFrame(columns, pd.Index(self.groups, name="group", tupleize_cols=False))

    def _remark(self) -> str:
        return effect_remark(self.effect)


def minimax_regret(coefficients: Table, covariance: Table | None = None) -> MinimaxRegret:
    r"""The effect :math:`\beta^\circ = \arg\min_\gamma \max_b \|\beta_b - \gamma\|_\Sigma^2`.

    A group's *regret* is the variance that its own coefficients would explain, minus the variance
    that :math:`\gamma` explains. The largest is least at the centre of the smallest
    :math:`\Sigma`-ball round the groups (:prf:ref:`thm-mag-regret`), which an active-set method
    finds exactly. Unlike :func:`maximin_effect` it does not shrink towards 0, and it may explain
    a negative variance in a group. Groups may repeat or outnumber the variables.

    The effect is unique if :math:`\Sigma` is positive definite; otherwise only its predictions are.
    The weights need not be unique.

    Parameters
    ----------
    coefficients : array-like of shape (B, p)
        A row for each group. A DataFrame's index and columns name the groups and variables.
    covariance : array-like of shape (p, p), optional
        :math:`\Sigma`, symmetric and positive semi-definite. ``None`` is the identity.

    Returns
    -------
    MinimaxRegret
        With ``effect``, ``weights`` and the optimality ``gap``. A gap above 1e-9 gives a warning.

    Examples
    --------
    >>> from lecturepkg.maximin import minimax_regret
    >>> minimax_regret([[1, 0], [2, 1], [5, 2]])
    MinimaxRegret
           weight  regret  explained_variance
    group...
    0         0.5       5                  -4
    1           0       1                   4
    2         0.5       5                  24
    effect: (3, 1)
    """
    given = read_groups(coefficients, covariance)
    ball = smallest_ball(given.points, given.coefficients)
    return MinimaxRegret(
        effect=ball.weights @ given.coefficients,
        weights=ball.weights,
        gap=ball.gap,
        regret=ball.squared_distances,
        explained_variance=omega(given.points, ball.weights @ given.points),
        **given._asdict(),
    )
