"""A figure's drawn points summarised as text, so that a test can compare a slider's pictures."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

from .._base.rounding import steady_round

# Numbers are given to about a thousandth of their axis, which is as finely as it can be read.
_DIGITS = 3


def summarise(figure: Figure) -> str:
    """For each panel, the mean and standard deviation of the drawn points along each axis.

    Each line or shape has the same weight, so that one marker is not lost beside a long curve.
    """
    panels = []
    for ax in figure.axes:
        ax.autoscale_view()  # the ends of a guide depend on the limits
        shapes = [points[np.isfinite(points).all(axis=1)] for points in _drawn_points(ax)]
        shapes = [points for points in shapes if len(points)]
        if shapes:
            weights = np.concatenate([np.full(len(points), 1 / len(points)) for points in shapes])
            x, y = np.vstack(shapes).T
            across = _centre_and_spread(x, weights, ax.get_xlim())
            up = _centre_and_spread(y, weights, ax.get_ylim())
            panels.append(f"x {across}, y {up}")
    return " | ".join(panels)


def _drawn_points(ax: Axes) -> Iterator[np.ndarray]:
    """Vertices in the data's coordinates, also of guides that span the axes, like axhline."""
    for line in ax.lines:
        yield (line.get_transform() - ax.transData).transform(line.get_xydata())
    for patch in ax.patches:
        if patch.get_data_transform() is ax.transData:
            yield patch.get_patch_transform().transform(patch.get_path().vertices)
    for collection in ax.collections:
        if isinstance(collection, PathCollection):
            yield np.ma.filled(np.ma.asarray(collection.get_offsets(), float), np.nan)
        elif collection.get_transform() is ax.transData:
            yield from (np.asarray(path.vertices) for path in collection.get_paths())


def _centre_and_spread(values: np.ndarray, weights: np.ndarray, limits: tuple[float, float]) -> str:
    mean = np.average(values, weights=weights)
    spread = np.sqrt(np.average((values - mean) ** 2, weights=weights))
    magnitude = math.floor(steady_round(math.log10(abs(limits[1] - limits[0])), 2))
    decimals = _DIGITS - magnitude
    shown = (f"{steady_round(number, decimals):.{max(decimals, 0)}f}" for number in (mean, spread))
    return " ± ".join(shown)
