"""Explained variance, and the coefficients that maximise its minimum over groups."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._base.display import TableDisplay
from .._base.simplex import combine, nearest_point
from .._base.types import Table
from .._tables import as_pandas
from ._arguments import (
    as_covariance,
    as_stack,
    check_same_names,
    read_groups,
    shape_of,
    square_root,
)


@dataclass(frozen=True, repr=False, eq=False)
class MaximinEffect(TableDisplay):
    r"""What :func:`maximin_effect` returns; :func:`lecturepkg.plots.maximin_hull` draws it.

    Attributes
    ----------
    effect : ndarray of shape (p,)
        :math:`\beta^* = \sum_b w_b \beta_b`. It is exactly 0 when :math:`\|\beta^*\|_\Sigma` is.
    weights : ndarray of shape (B,)
        :math:`w`, non-negative with sum 1. Identical groups get equal weights.
    gap : float
        :math:`\max_b (\beta^* - \beta_b)^\top \Sigma \beta^*` divided by
        :math:`\max_b \beta_b^\top \Sigma \beta_b`. It is 0 at the optimum and only there.
    explained_variance : ndarray of shape (B,)
        :math:`\Omega(\beta_b, \beta^*)`. The smallest is :math:`\|\beta^*\|_\Sigma^2`.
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
    explained_variance: np.ndarray
    coefficients: np.ndarray
    covariance: np.ndarray | None
    points: np.ndarray
    groups: tuple[Hashable, ...]
    features: tuple[Hashable, ...]

    def summary(self) -> pd.DataFrame:
        """Each group's weight, and the variance that the effect explains in it."""
        columns = {"weight": self.weights, "explained_variance": self.explained_variance}
        return pd.DataFrame(columns, pd.Index(self.groups, name="group", tupleize_cols=False))

    def _remark(self) -> str:
        if not self.effect.any():
            return "The effect is 0: the hull of the groups holds the origin."
        return effect_remark(self.effect)


def explained_variance(
    beta: Table, gamma: Table, covariance: Table | None = None
) -> np.ndarray | float:
    r"""The variance explained, :math:`2 \beta^\top \Sigma \gamma - \gamma^\top \Sigma \gamma`.

    This is :math:`\Omega(\beta, \gamma) = \operatorname{Var}(y) - \operatorname{Var}(y - x^\top
    \gamma)` when :math:`y = x^\top \beta + \text{noise}` and the noise is uncorrelated with
    :math:`x`. It is negative when :math:`\gamma` does worse than a constant. Derived in
    :doc:`/book/10_magging`.

    Parameters
    ----------
    beta : array-like of shape (p,) or (B, p)
        The true coefficients, or a row of them for each group.
    gamma : array-like of shape (p,) or (G, p)
        The coefficients that predict, or a row for each candidate.
    covariance : array-like of shape (p, p), optional
        :math:`\Sigma`, symmetric and positive semi-definite. ``None`` is the identity.

    Returns
    -------
    float or ndarray
        A float for two vectors. Each stack adds an axis: shape (B,), (G,) or (B, G).

    Examples
    --------
    >>> from lecturepkg.maximin import explained_variance
    >>> explained_variance([[3, 0], [0, 1]], [1, 0], [[1, 0], [0, 1]])
    array([ 5., -1.])
    """
    beta, gamma, covariance = as_pandas(beta), as_pandas(gamma), as_pandas(covariance)
    check_same_names(beta=beta, gamma=gamma, covariance=covariance)
    truths = as_stack(beta, "beta")
    candidates = as_stack(gamma, "gamma")
    if truths.shape[1] != candidates.shape[1]:
        raise ValueError(
            f"beta has {truths.shape[1]} coefficients and gamma has {candidates.shape[1]}; "
            "both need one for each variable."
        )
    if covariance is not None:
        root = square_root(as_covariance(covariance, truths.shape[1]))
        truths = truths @ root
        candidates = candidates @ root
    table = omega(truths, candidates).reshape(
        shape_of(beta, "beta")[:-1] + shape_of(gamma, "gamma")[:-1]
    )
    return table if table.ndim else float(table)


def omega(beta: np.ndarray, gamma: np.ndarray) -> np.ndarray:
    """Explained variance (:prf:ref:`thm-mag-omega`), where Sigma is the identity."""
    return 2 * beta @ gamma.T - np.sum(gamma**2, axis=-1)


def maximin_effect(coefficients: Table, covariance: Table | None = None) -> MaximinEffect:
    r"""The effect :math:`\beta^* = \arg\max_\gamma \min_b \Omega(\beta_b, \gamma)`, exactly.

    It is the point of the convex hull of the :math:`\beta_b` that is nearest the origin in the norm
    :math:`\|u\|_\Sigma^2 = u^\top \Sigma u`, and non-negative least squares finds it.
    No ridge is added, so groups may repeat or outnumber the variables. Neither the units of the
    variables nor the order of the groups matters. See :prf:ref:`thm-mag-maximin`, and
    :prf:ref:`thm-mag-zero` for when it is 0.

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
    MaximinEffect
        With ``effect``, ``weights`` and the optimality ``gap``. A gap above 1e-9 gives a warning.

    Examples
    --------
    >>> from lecturepkg.maximin import maximin_effect
    >>> maximin_effect([[1, 0], [0, 2], [3, 3]])
    MaximinEffect
           weight  explained_variance
    group...
    0         0.8                 0.8
    1         0.2                 0.8
    2           0                 6.4
    effect: (0.8, 0.4)
    """
    given = read_groups(coefficients, covariance)
    nearest = nearest_point(given.points, given.coefficients)
    return MaximinEffect(
        effect=combine(nearest, given.coefficients),
        weights=nearest.weights,
        gap=nearest.gap,
        explained_variance=nearest.explained_variance,
        **given._asdict(),
    )


def effect_remark(effect: np.ndarray) -> str:
    """The first few coefficients, as a line under a result's table."""
    shown = ", ".join(f"{value:.4g}" for value in effect[:8])
    return f"effect: ({shown}{', ...' if len(effect) > 8 else ''})"
