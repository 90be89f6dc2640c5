"""A test of whether the groups' slopes differ by more than noise."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, chdtri, fdtrc

from .._fitting.least_squares import COLLINEAR, GroupMoments

# Residuals with a smaller fraction of the sum of squares than this are rounding.
_EXACT_FIT = 1e-22
_MOST_STEPS = 200
_SETTLED = 1e-9


def heterogeneity_pvalue(groups: Sequence[GroupMoments]) -> float:
    """The p-value of "all groups have the same slopes". See :ref:`sec-mag-heterogeneity`.

    Each group has its own intercept and its own noise level. If the common slopes were known, a
    group's F statistic against them would have an exact F distribution. Each is turned into the
    chi-squared value with the same tail, so that a small group's heavy tail counts for no more
    than it should. These are added, and each estimated common slope costs a degree of freedom.
    """
    total = sum(group.total_squares for group in groups)
    # A group in which every column is constant has no slopes to compare.
    groups = [group for group in groups if group.rank]
    if not groups or not total:
        return 1.0
    ranks = np.array([group.rank for group in groups])
    freedom = np.array([group.freedom for group in groups])
    rss = np.maximum([group.rss / total for group in groups], _EXACT_FIT)

    extra, n_common = _cost_of_common_slopes(groups, rss, np.sqrt(total))
    if ranks.sum() <= n_common:
        return 1.0
    F = (extra / ranks) / (rss / freedom)
    chi_squared = chdtri(ranks, fdtrc(ranks, freedom, F))
    return float(chdtrc(ranks.sum() - n_common, chi_squared.sum()))


def _cost_of_common_slopes(
    groups: Sequence[GroupMoments], rss: np.ndarray, unit: float
) -> tuple[np.ndarray, int]:
    """What the best common slopes add to each group's RSS, and how many of them there are.

    They minimise the sum of (n_b - 1) log RSS_b: each group is weighted by its own precision.
    """
    # With slopes g, a group's RSS rises by |root @ (slopes - g)|^2.
    design = np.vstack([group.root for group in groups])
    target = np.concatenate([group.root @ group.slopes for group in groups]) / unit
    owner = np.repeat(np.arange(len(groups)), [len(group.root) for group in groups])
    scale = np.hypot.reduce(design, axis=0)
    basis, values, _ = np.linalg.svd(design / np.where(scale > 0, scale, 1), full_matrices=False)
    basis = basis[:, values > COLLINEAR * values[0]]

    counts = np.array([group.size - 1 for group in groups])
    extra: np.ndarray = np.zeros(len(groups))
    # Each step of reweighted least squares lowers the sum of logarithms.
    for _ in range(_MOST_STEPS):
        before = rss + extra
        weight = np.sqrt(counts / before)[owner]
        common = np.linalg.lstsq(basis * weight[:, None], target * weight)[0]
        extra = np.bincount(owner, (target - basis @ common) ** 2)
        if abs(counts @ np.log((rss + extra) / before)) < _SETTLED * counts.sum():
            break
    return extra, basis.shape[1]
