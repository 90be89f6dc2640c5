"""The default member: least squares that does not depend on the variables' units."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LinearRegression

from .scatter import chunks, stacked_root

# Standardised columns count as collinear below this ratio of singular values.
COLLINEAR = 1e-7


class GroupMoments(NamedTuple):
    """Least squares in one group. ``root`` is R, with R'R the centred inputs' X'X."""

    size: int
    mean: np.ndarray
    root: np.ndarray
    slopes: np.ndarray
    rank: int
    rss: float
    total_squares: float

    @property
    def freedom(self) -> int:
        """The residuals' degrees of freedom."""
        return self.size - self.rank - 1


def joint_rank(groups: Sequence[GroupMoments]) -> int:
    """The number of directions in which the inputs vary within some group."""
    root = np.vstack([group.root for group in groups])
    if not root.size:
        return 0
    scale = np.hypot.reduce(root, axis=0)
    return int(np.linalg.matrix_rank(root / np.where(scale > 0, scale, 1), rtol=COLLINEAR))


def fit_least_squares(
    rows: np.ndarray, X: np.ndarray, y: np.ndarray
) -> tuple[LinearRegression, GroupMoments]:
    """Fit these rows.

    Where the slopes are not determined, take the shortest in standardised units.
    """
    # Measuring from the first row makes a constant column exactly 0.
    x0 = X[rows[0]]
    y0 = y[rows[0]]

    def table(part: np.ndarray) -> np.ndarray:
        return np.column_stack([np.ones(len(part)), X[part] - x0, y[part] - y0])

    # Eliminating the column of ones centres the others, and leaves their means in the first row.
    triangle = stacked_root(table(rows[part]) for part in chunks(len(rows)))
    means = triangle[0, 1:] / triangle[0, 0]
    root = triangle[1:, 1:-1]
    target = triangle[1:, -1]
    scale = np.hypot.reduce(root, axis=0, initial=0.0)
    scale[scale == 0] = np.inf
    slopes, _, rank, _ = np.linalg.lstsq(root / scale, target, rcond=COLLINEAR)

    member = LinearRegression()
    member.coef_ = slopes / scale
    member.rank_ = int(rank)
    member.n_features_in_ = X.shape[1]
    member.intercept_ = float(y0 + means[-1] - (x0 + means[:-1]) @ member.coef_)
    with np.errstate(over="ignore"):
        rss = float(np.sum((target - root @ member.coef_) ** 2))
        total = float(np.sum(target**2))
    moments = GroupMoments(len(rows), x0 + means[:-1], root, member.coef_, int(rank), rss, total)
    return member, moments
