"""Pictures of one market: beliefs and prices on the simplex."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from .._base.parameters import check_integer
from ..markets import Equilibrium
from ._style import BLUE, GREY, INK, RED, axes_or_new, plain

_CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [0.5, np.sqrt(3) / 2]])
_MOST_NAMES = 12
# Keeps a name legible where it crosses the frame.
_HALO = [withStroke(linewidth=3.5, foreground="white")]


def simplex_coordinates(probabilities: ArrayLike) -> np.ndarray:
    """Where :func:`market_simplex` draws probabilities of shape (..., 3) or (..., 2).

    Examples
    --------
    >>> from lecturepkg.plots import simplex_coordinates
    >>> simplex_coordinates([[1, 0, 0], [0, 0.5, 0.5]]).round(2)
    array([[0.  , 0.  ],
           [0.75, 0.43]])
    """
    points = np.atleast_1d(np.asarray(probabilities, dtype=np.float64))
    if points.shape[-1] not in (2, 3):
        raise ValueError(
            f"A simplex can be drawn for 2 or 3 outcomes; got {points.shape[-1]}. "
            "Read the result's summary() instead."
        )
    return points @ _CORNERS[: points.shape[-1]]


def market_simplex(
    result: Equilibrium, *, market: int | None = None, ax: Axes | None = None
) -> Axes:
    """The players' beliefs, with areas that grow with wealth, and the price.

    Three outcomes give a triangle and two a line. A corner is certainty of its outcome. See
    :doc:`/book/09_markets`.

    Parameters
    ----------
    result : Equilibrium
        With two or three outcomes.
    market : int, optional
        Which market to draw, if ``result`` holds several.
    ax : Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg.markets import equilibrium
    >>> from lecturepkg.plots import market_simplex
    >>> ax = market_simplex(equilibrium([[0.8, 0.1, 0.1], [0.2, 0.3, 0.5]]))
    """
    if not isinstance(result, Equilibrium):
        raise TypeError(f"result must be what equilibrium returns; got {type(result).__name__}.")
    prices = np.atleast_2d(result.prices)
    if market is None and len(prices) != 1:
        raise ValueError(f"result holds {len(prices)} markets. Choose one, as in market=0.")
    chosen = check_integer("market", 0 if market is None else market, 0, len(prices) - 1)
    price = simplex_coordinates(prices[chosen])
    beliefs = simplex_coordinates(
        result.beliefs[chosen] if result.prices.ndim == 2 else result.beliefs
    )

    ax = axes_or_new(ax, height=None if len(result.outcomes) == 3 else 1.8)
    _draw_frame(ax, result.outcomes)
    areas = 15 + 135 * result.wealth / result.wealth.max()
    x, y = beliefs.T
    ax.scatter(x, y, s=areas, color=BLUE, alpha=0.8, linewidths=0, zorder=3, label="belief")
    x, y = price
    ax.scatter(x, y, s=190, marker="*", color=RED, edgecolors="white", zorder=4, label="price")
    if len(beliefs) <= _MOST_NAMES:
        for player, point in zip(plain(ax, result.players, 0.3), beliefs, strict=True):
            # A name goes above its dot, unless the star is there.
            covered = price[1] > point[1] and np.hypot(*(price - point)) < 0.12
            _label(
                ax, player, point, -15 if covered else 8, color=BLUE, fontsize=9, path_effects=_HALO
            )
    ax.legend(loc="upper right")
    return ax


def _draw_frame(ax: Axes, outcomes: Sequence[object]) -> None:
    corners = _CORNERS[: len(outcomes)]
    if len(outcomes) == 3:
        # Lines on which one outcome has probability 0.2, 0.4, 0.6 or 0.8.
        ends = np.array([[[t, 1 - t, 0], [t, 0, 1 - t], [np.nan] * 3] for t in np.arange(1, 5) / 5])
        grid = np.concatenate([np.roll(ends, k, axis=2) for k in range(3)]).reshape(-1, 3)
        ax.plot(*simplex_coordinates(grid).T, color=GREY, linewidth=0.5, alpha=0.4)
    else:
        ax.plot(np.linspace(0, 1, 6), np.zeros(6), "|", color=GREY)
    ax.plot(*np.vstack([corners, corners[:1]]).T, color=INK, linewidth=1)
    for outcome, corner in zip(plain(ax, outcomes, 0.3), corners, strict=True):
        _label(ax, outcome, corner, 5 if corner[1] else -14, color=INK)
    ax.set(xlim=(-0.12, 1.12), ylim=(-0.08, 0.94 if len(outcomes) == 3 else 0.22), aspect="equal")
    ax.set_axis_off()


def _label(ax: Axes, text: str, point: np.ndarray, rise: float, **style: Any) -> None:
    where = (float(point[0]), float(point[1]))
    ax.annotate(text, where, (0, rise), textcoords="offset points", ha="center", **style)
