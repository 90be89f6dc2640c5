"""What a fit keeps for its test and its intervals, or the reason why it can have neither."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LinearRegression

from ..._base.limits import Limit
from ..._base.messages import listed
from ..._base.types import Learner, Table
from ..._tables import refuse_copied_rows
from .._fitting.group_fits import Geometry, GroupFit, numeric
from .._fitting.groups import Groups
from .._fitting.least_squares import GroupMoments, fit_least_squares

INTERVAL_GROUPS = Limit(50, "groups in an interval", "Merge similar groups.")

# Enough rows to tell how uncertain Sigma is.
_SAMPLED_ROWS = 2_000


class Evidence(NamedTuple):
    """Least squares in each group. ``fitted`` holds centred fitted values of a sample of rows.

    ``no_test`` and ``no_interval`` give the reason for a refusal, and are empty if there is none.
    """

    moments: Sequence[GroupMoments] = ()
    fitted: np.ndarray | None = None
    no_test: str = ""
    no_interval: str = ""


def refusal(reason: str) -> Evidence:
    """The evidence of a fit that has neither a test nor intervals."""
    return Evidence(no_test=reason, no_interval=reason)


def gather_evidence(
    fits: Sequence[GroupFit], groups: Groups, geometry: Geometry, X: Table, y: np.ndarray
) -> Evidence:
    """Summarise the groups, so that the rows themselves need not be kept."""
    if geometry.slopes is None:
        return refusal("the members are not linear, so they have no slopes. Use estimator=None.")
    if groups.codes is None:
        return refusal(
            "subsamples overlap and all estimate the same slopes, so they are not independent "
            'groups. Use grouping="labels" or "blocks".'
        )
    p = geometry.slopes.shape[1]
    sizes = np.array([len(rows) for rows in groups.rows])
    if (small := np.flatnonzero(sizes <= p + 1)).size:
        return refusal(
            f"group {listed(groups.names[small])} is too small to measure its noise: {p} slopes "
            f"and an intercept need at least {p + 2} rows, and the smallest has {sizes.min()}. "
            "Merge groups or drop columns."
        )
    if geometry.covariance is None:
        return refusal("X is sparse or has over 500 columns. Pass fewer columns, as a dense table.")

    X = numeric(X)
    try:
        refuse_copied_rows(X, y, "Drop the copies.")
    except ValueError as copies:
        # The fit itself is right, so the refusal waits until a test or an interval is asked for.
        return refusal(str(copies))
    moments = [
        fit.moments or fit_least_squares(rows, X, y)[1]
        for fit, rows in zip(fits, groups.rows, strict=True)
    ]
    no_test = "there is only one group." if len(fits) == 1 else ""
    no_interval = _why_no_interval(fits[0].estimator, moments, groups.names)
    if no_interval or len(fits) > INTERVAL_GROUPS.most:
        return Evidence(moments, None, no_test, no_interval)

    # Evenly spaced rows could fall in step with a cycle in the data.
    sample = np.arange(len(y))
    if len(y) > _SAMPLED_ROWS:
        sample = np.random.default_rng(0).choice(len(y), _SAMPLED_ROWS, replace=False)
    means = np.array([group.mean for group in moments])
    fitted = (X[sample] - means[groups.codes[sample]]) @ geometry.slopes.T
    return Evidence(moments, fitted, no_test)


def _why_no_interval(member: Learner, moments: Sequence[GroupMoments], names: np.ndarray) -> str:
    settings = member.get_params()
    if (
        type(member) is not LinearRegression
        or settings["positive"]
        or not settings["fit_intercept"]
    ):
        return (
            f"the members ({type(member).__name__}) are not plain least squares with an intercept, "
            "so their slopes may be biased by an unknown amount. Use estimator=None."
        )
    if short := [b for b, group in enumerate(moments) if group.rank < len(group.slopes)]:
        return (
            f"the slopes of group {listed(names[short])} are not determined, since a column is "
            "constant in it or its columns are collinear. Drop that column."
        )
    return ""
