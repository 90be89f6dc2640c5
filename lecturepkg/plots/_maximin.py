"""The groups' hull, the ball round them, and what each method explains in each group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.spatial import ConvexHull, QhullError
from sklearn.utils.validation import check_is_fitted

from .._base.parameters import check_choice
from .._tables import schema_of
from ..maximin import MaggingRegressor, MaximinEffect, MinimaxRegret, maximin_effect, minimax_regret
from ._style import BLUE, GREEN, GREY, INK, ORANGE, PINK, RED, axes_or_new, legend, plain

Result = MaximinEffect | MinimaxRegret | MaggingRegressor
# The groups in two coordinates, Sigma in those coordinates, and the axes' labels.
Plane = tuple[np.ndarray, np.ndarray, list[str]]

_MOST_NAMED_POINTS = 12
# If a name has more characters than this, the axes get wider margins.
_SHORT_NAME = 12
_MOST_TICKS = 30
_MEASURES = {"explained_variance": "explained variance", "rmse": "RMSE"}
_LOOKS = [(RED, "D"), (BLUE, "o"), (GREEN, "^"), (ORANGE, "s"), (PINK, "v"), (INK, "x")]


def maximin_hull(result: Result, *, names: bool = True, ax: Axes | None = None) -> Axes:
    r"""Draw the groups' hull, and the ellipse :math:`\|u\|_\Sigma = \|\beta^*\|_\Sigma`.

    The two touch at the maximin effect :math:`\beta^*`. With two variables the axes are their
    coefficients. Otherwise, and for members that are not linear, the groups are projected on the
    plane of the effect and of their largest spread at right angles to it. Distance in that plane is
    the :math:`\Sigma`-norm, so the ellipse is a circle, and the effect is still the hull's nearest
    point. See :doc:`/book/10_magging`.

    Parameters
    ----------
    result : MaximinEffect, MinimaxRegret or fitted MaggingRegressor
        Its groups are drawn with their maximin effect, whichever criterion it used.
    names : bool
        Write each group's name beside it. Of more than 12, only those with weight are named.
    ax : matplotlib axes, optional

    Examples
    --------
    >>> from lecturepkg.maximin import maximin_effect
    >>> from lecturepkg.plots import maximin_hull
    >>> maximin_hull(maximin_effect([[1, 0], [0, 2], [3, 3]])).get_xlabel()
    'coefficient of x0'
    """
    groups, weights, explained = _groups_of(result)
    if _minimises_regret(result):
        nearest = maximin_effect(_points_of(result))
        weights = nearest.weights
        explained = nearest.explained_variance
    ax = axes_or_new(ax)
    points, covariance, axis_labels = _own_axes(result, ax) or _along_the_effect(result, weights)
    # Where the hull holds the origin, the weighted mean is 0 only up to rounding.
    effect = weights @ points if explained.any() else np.zeros(2)

    ax.fill(*_outline(points).T, facecolor=(GREY, 0.2), edgecolor=GREY, lw=1, label="hull")
    ax.plot(*points.T, "o", color=INK, markersize=4, label="groups")
    ax.plot(0, 0, "+", color=INK, markersize=9)
    ellipse = _ellipse(effect, covariance, reach=np.abs(points).max())
    ax.plot(*ellipse.T, color=RED, lw=1.2, label="equal Σ-norm")
    ax.plot(*effect, "D", color=RED, markersize=7, label="maximin effect")
    if names:
        _name_points(ax, groups, points, weights)
    return _finish(ax, covariance, axis_labels)


def regret_ball(result: Result, *, names: bool = True, ax: Axes | None = None) -> Axes:
    r"""Draw the smallest :math:`\Sigma`-ball round the groups, and its centre.

    The centre is the minimax-regret effect (:prf:ref:`thm-mag-regret`). With two variables the axes
    are their coefficients. Otherwise, and for members that are not linear, the groups are projected
    on the plane of their largest spread about the centre. The ball is then a circle of the true
    radius, and a group on its rim may appear inside it.

    Parameters
    ----------
    result : MinimaxRegret, MaximinEffect or fitted MaggingRegressor
        Its groups are drawn with their smallest ball, whichever criterion it used.
    names : bool
        Write each group's name beside it. Of more than 12, only those with weight are named.
    ax : matplotlib axes, optional

    Examples
    --------
    >>> from lecturepkg.maximin import minimax_regret
    >>> from lecturepkg.plots import regret_ball
    >>> regret_ball(minimax_regret([[1, 0], [2, 1], [5, 2]])).get_xlabel()
    'coefficient of x0'
    """
    groups, _, _ = _groups_of(result)
    ball = minimax_regret(_points_of(result))
    ax = axes_or_new(ax)
    points, covariance, axis_labels = _own_axes(result, ax) or _spread(ball.points - ball.effect)
    centre = ball.weights @ points

    farthest = points[ball.regret.argmax()] - centre
    if np.array_equal(covariance, np.eye(2)):
        # The points may have been projected, so take the radius from the regret itself.
        farthest = np.array([np.sqrt(ball.regret.max()), 0.0])
    rim = centre + _ellipse(farthest, covariance, reach=np.abs(points - centre).max())
    ax.plot(*points.T, "o", color=INK, markersize=4, label="groups")
    ax.plot(*rim.T, color=PINK, lw=1.2, label="smallest ball")
    ax.plot(*centre, "v", color=PINK, markersize=8, label="minimax regret")
    if names:
        _name_points(ax, groups, points, ball.weights)
    return _finish(ax, covariance, axis_labels)


def explained_variance_by_group(
    result: pd.DataFrame | Result,
    *,
    measure: str = "explained_variance",
    ax: Axes | None = None,
) -> Axes:
    r"""Draw :math:`\Omega` in each group, with a marker for each method.

    Below the line at 0, a method does worse than a constant. See :doc:`/book/10_magging`.

    Parameters
    ----------
    result : DataFrame, MaximinEffect, MinimaxRegret or fitted MaggingRegressor
        The table of :func:`lecturepkg.maximin.compare_by_group`, or any table with a row for each
        group and a column for each method. For a maximin effect or model, a dashed line marks the
        guarantee :math:`\|\beta^*\|_\Sigma^2`.
    measure : {"explained_variance", "rmse"}
        The part of the table to draw.
    ax : matplotlib axes, optional

    Examples
    --------
    >>> from lecturepkg.maximin import maximin_effect
    >>> from lecturepkg.plots import explained_variance_by_group
    >>> explained_variance_by_group(maximin_effect([[1, 0], [0, 2], [3, 3]])).get_ylabel()
    'explained variance'
    """
    check_choice("measure", measure, _MEASURES)
    table = _by_group(result, measure)
    ax = axes_or_new(ax)
    position = np.arange(len(table))
    n_methods = table.shape[1]
    artists = []
    labels = list(table.columns)
    for k, (_, values) in enumerate(table.items()):
        colour, marker = _LOOKS[k % len(_LOOKS)]
        shift = 0.6 * (k - (n_methods - 1) / 2) / n_methods
        artists += ax.plot(position + shift, values.to_numpy(dtype=float), marker, color=colour)
    if measure == "explained_variance":
        ax.axhline(0, color=GREY, lw=1)
    if not isinstance(result, pd.DataFrame) and not _minimises_regret(result):
        artists.append(ax.axhline(table.min().iloc[0], color=RED, lw=1, ls="--"))
        labels.append("guarantee")

    ticks = position[:: -(-len(table) // _MOST_TICKS)]
    texts = plain(ax, table.index[ticks])
    crowded = len(texts) * max(map(len, texts)) > 64
    if crowded:
        texts = plain(ax, table.index[ticks], 0.4, upright=True)
    ax.set_xticks(ticks, texts, rotation=90 if crowded else 0)
    if n_methods > 1 and len(table) <= _MOST_TICKS:
        # Grid lines between the groups show which markers belong together.
        ax.set_xticks(position[1:] - 0.5, minor=True)
        ax.grid(False, axis="x", which="major")
        ax.grid(True, axis="x", which="minor", color=GREY, lw=0.5)
    ax.set(xlabel=plain(ax, [table.index.name or "group"], 0.9)[0], ylabel=_MEASURES[measure])
    ncols = min(len(labels), 4 if max(len(str(label)) for label in labels) <= 16 else 2)
    legend(ax, artists, labels, 0.35, loc="lower left", bbox_to_anchor=(0, 1), ncols=ncols)
    return ax


def _name_points(
    ax: Axes, groups: Sequence[object], points: np.ndarray, weights: np.ndarray
) -> None:
    named = list(range(len(groups)))
    if len(groups) > _MOST_NAMED_POINTS:
        named = np.flatnonzero(weights)[:_MOST_NAMED_POINTS].tolist()
    texts = plain(ax, [groups[b] for b in named], 0.25)
    if any(len(str(groups[b])) > _SHORT_NAME for b in named):
        ax.margins(x=0.5)
    for b, text in zip(named, texts, strict=True):
        # On the side that faces away from the other groups.
        away = np.where(points[b] >= points.mean(axis=0), 1, -1)
        side: dict[str, Any] = {"ha": "left" if away[0] > 0 else "right", "va": "center"}
        ax.annotate(text, points[b], tuple(4 * away), textcoords="offset points", **side)


def _finish(ax: Axes, covariance: np.ndarray, axis_labels: list[str]) -> Axes:
    ax.set(xlabel=axis_labels[0], ylabel=axis_labels[1])
    # Right angles mean something only where the norm is the ordinary length.
    if np.array_equal(covariance, np.eye(2)):
        ax.set_aspect("equal", adjustable="datalim")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return ax


def _minimises_regret(result: Result) -> bool:
    return isinstance(result, MinimaxRegret) or getattr(result, "criterion", "") == "regret"


def _points_of(result: Result) -> np.ndarray:
    points = result.points_ if isinstance(result, MaggingRegressor) else result.points
    # A covariance of rank below 2 leaves too few coordinates for a plane.
    return np.pad(points, [(0, 0), (0, 2)])


def _groups_of(result: object) -> tuple[Sequence[object], np.ndarray, np.ndarray]:
    """Names, weights and explained variances."""
    if isinstance(result, MaximinEffect | MinimaxRegret):
        return result.groups, result.weights, result.explained_variance
    if not isinstance(result, MaggingRegressor):
        raise TypeError(
            "result must come from maximin_effect or minimax_regret, or be a fitted "
            f"MaggingRegressor; got {type(result).__name__}."
        )
    check_is_fitted(result)
    return list(pd.Index(result.groups_).astype(str)), result.weights_, result.explained_variance_


def _by_group(result: pd.DataFrame | Result, measure: str) -> pd.DataFrame:
    if isinstance(result, pd.DataFrame):
        if result.empty:
            raise ValueError(f"result needs at least one row and column; got shape {result.shape}.")
        if result.columns.nlevels == 1:
            return result
        if measure not in result.columns:
            raise ValueError(f"result has no columns under {measure!r}. Choose another measure.")
        return pd.DataFrame(result[measure])
    groups, _, explained = _groups_of(result)
    if measure != "explained_variance":
        raise ValueError(f"measure={measure!r} needs the table of compare_by_group as result.")
    label = "minimax regret" if _minimises_regret(result) else "maximin effect"
    return pd.DataFrame({label: explained}, index=list(groups))


def _own_axes(result: Result, ax: Axes) -> Plane | None:
    """The plane of the coefficients, if there are just two."""
    if isinstance(result, MaggingRegressor):
        if not hasattr(result, "covariance_"):
            return None
        features = tuple(schema_of(result).labels)
        coefficients = result.group_coef_
        covariance = result.covariance_
    else:
        features = result.features
        coefficients = result.coefficients
        covariance = np.eye(2) if result.covariance is None else result.covariance
    if len(features) != 2:
        return None
    texts = plain(ax, features, 0.5, upright=True)
    return coefficients, covariance, [f"coefficient of {text}" for text in texts]


def _along_the_effect(result: Result, weights: np.ndarray) -> Plane:
    points = _points_of(result)
    effect = weights @ points
    if np.linalg.norm(effect) <= 1e-12 * (weights @ np.linalg.norm(points, axis=1)):
        return _spread(points)
    return _flatten(points, effect / np.linalg.norm(effect), "along the maximin effect")


def _spread(points: np.ndarray) -> Plane:
    return _flatten(points, _widest_direction(points), "along the groups' largest spread")


def _flatten(points: np.ndarray, first: np.ndarray, along: str) -> Plane:
    rest = points - np.outer(points @ first, first)
    flat = np.column_stack([points @ first, rest @ _widest_direction(rest)])
    return flat, np.eye(2), [f"{along} (Σ-norm)", "at right angles (Σ-norm)"]


def _widest_direction(points: np.ndarray) -> np.ndarray:
    direction = np.linalg.svd(points, full_matrices=False)[2][0]
    # The SVD may return either sign; put the farthest group on the positive side.
    reach = points @ direction
    return -direction if reach[np.abs(reach).argmax()] < 0 else direction


def _outline(points: np.ndarray) -> np.ndarray:
    try:
        return points[ConvexHull(points / np.where(s := np.ptp(points, axis=0), s, 1)).vertices]
    except QhullError:
        # One point, or several on a line.
        return points[np.lexsort(points.T)]


def _ellipse(effect: np.ndarray, covariance: np.ndarray, reach: float) -> np.ndarray:
    """The points with the same Sigma-norm as the effect: two lines if Sigma is singular."""
    scale = np.where(sd := np.sqrt(np.diag(covariance)), sd, 1.0)
    values, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    radius = np.sqrt(max(effect @ covariance @ effect, 0.0))
    if values[1] <= 0:
        return np.empty((0, 2))
    if values[0] > 1e-12:
        angle = np.linspace(0, 2 * np.pi, 181)
        circle = radius * np.column_stack([np.cos(angle), np.sin(angle)])
        return circle / np.sqrt(values) @ vectors.T / scale
    free = vectors[:, 0] / scale
    line = effect + np.outer([-1, 1], reach * free / np.abs(free).max())
    return np.vstack([line, [np.nan, np.nan], -line])
