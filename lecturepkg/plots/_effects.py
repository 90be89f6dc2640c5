"""Pictures of what a feature does to the distribution of margins."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .._base.parameters import check_integer
from ..diagnostics import MarginEffects, named_position
from ._style import BLUE, GREY, INK, RED, axes_or_new, legend

# A curve is thinned to this many steps, which is finer than a figure can show.
_MOST_STEPS = 400
_MARKERS = "osD^vP"


def margin_shift(effects: MarginEffects, feature: Hashable, *, ax: Axes | None = None) -> Axes:
    """Draw the distribution of the margins with a feature, and with that feature silenced.

    The area between the curves is blue where the feature raises the margins, and red where it
    lowers them. The blue area minus the red is its mean contribution, and the gap at 0 is the
    error that it saves. Explained in :doc:`/book/05_feature_margins`.

    Parameters
    ----------
    effects : MarginEffects
        From :func:`lecturepkg.diagnostics.margin_effects`.
    feature : str or int
        A feature's name or position.
    ax : matplotlib Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg.diagnostics import Stump, margin_effects
    >>> from lecturepkg.plots import margin_shift
    >>> effects = margin_effects([Stump(0, 0.5, -1, 1)], [[0], [1]], [-1, 1])
    >>> [text.get_text() for text in margin_shift(effects, "x0").get_legend().get_texts()]
    ['the model', 'without x0']
    """
    _require_effects(effects)
    name = effects.without.columns[named_position(feature, effects.without.columns)]
    w = effects.row_weight
    silenced = effects.silenced(feature)
    values = np.unique(np.concatenate([effects.margin[w > 0], silenced[w > 0], [0]]))
    ranks = np.unique(np.linspace(0, len(values) - 1, _MOST_STEPS).astype(int))
    room = 0.04 * (np.ptp(values) or 1)
    steps = np.union1d(values[ranks], [values[0] - room, 0, values[-1] + room])
    with_it = _distribution(effects.margin, w, steps)
    without_it = _distribution(silenced, w, steps)

    ax = axes_or_new(ax)
    lines = ax.step(steps, with_it, where="post", color=INK, linewidth=1.2)
    lines += ax.step(steps, without_it, "--", where="post", color=INK, linewidth=1)
    shade: dict[str, Any] = {"step": "post", "alpha": 0.45, "linewidth": 0}
    ax.fill_between(steps, with_it, np.maximum(with_it, without_it), color=BLUE, **shade)
    ax.fill_between(steps, with_it, np.minimum(with_it, without_it), color=RED, **shade)
    ax.axvline(0, color=GREY, linewidth=1, zorder=1)
    ax.set(xlabel="margin θ", ylabel="rows with margin ≤ θ")
    ax.set(xlim=(steps[0], steps[-1]), ylim=(-0.02, 1.02))
    ax.locator_params(axis="x", nbins=6)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend(ax, lines, ["the model", f"without {name}"], loc="lower right")
    return ax


def contribution_by_band(
    effects: MarginEffects,
    features: Iterable[Hashable] | None = None,
    *,
    top: int = 5,
    ax: Axes | None = None,
) -> Axes:
    """Draw each feature's mean contribution by quantile group of the margin without it.

    On the left are the rows that the rest of the model gets wrong or doubts, and on the right those
    that it is sure of. Explained in :doc:`/book/05_feature_margins`.

    Parameters
    ----------
    effects : MarginEffects
        From :func:`lecturepkg.diagnostics.margin_effects`.
    features : list of str or int, optional
        Names or positions. ``None`` draws the features of largest mean contribution.
    top : int
        How many of those to draw.
    ax : matplotlib Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg.diagnostics import Stump, margin_effects
    >>> from lecturepkg.plots import contribution_by_band
    >>> model = [Stump(0, 0.5, -1, 1), Stump(1, 0.5, -3, 3)]
    >>> X = [[1, 0], [0, 1], [0, 1], [1, 0], [1, 1], [0, 0]]
    >>> effects = margin_effects(model, X, [1, -1, 1, -1, 1, -1], n_bands=3)
    >>> contribution_by_band(effects, ["x0"]).lines[0].get_ydata().round(2).tolist()
    [0.25, 0.0, 0.0]
    """
    _require_effects(effects)
    check_integer("top", top)
    bands = effects.by_band.iloc[:, :-1]
    if features is None:
        shown = list(np.argsort(-bands.mean().round(12).to_numpy(), kind="stable")[:top])
    else:
        wanted = [features] if isinstance(features, str | int) else features
        shown = [named_position(feature, bands.columns) for feature in wanted]
    if not shown:
        raise ValueError("features is empty. Name at least one, or pass None for the leading ones.")
    ax = axes_or_new(ax)
    lines = []
    for k, f in enumerate(shown):
        marker = _MARKERS[k % len(_MARKERS)]
        lines += ax.plot(bands.index, bands.iloc[:, f].to_numpy(), marker=marker, markersize=4)
    ax.axhline(0, color=INK, linewidth=0.8, zorder=1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    group = "decile" if len(bands) == 10 else "quantile group"
    ax.set(xlabel=f"{group} of the margin without the feature", ylabel="mean centred contribution")
    legend(ax, lines, list(bands.columns[shown]), loc="best")
    return ax


def _distribution(margin: np.ndarray, w: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The weight of the rows at or below each step."""
    order = np.argsort(margin)
    weight_so_far = np.append(0, np.cumsum(w[order]))
    return weight_so_far[np.searchsorted(margin[order], steps, side="right")]


def _require_effects(effects: object) -> None:
    if not isinstance(effects, MarginEffects):
        raise TypeError(f"effects must come from margin_effects; got a {type(effects).__name__}.")
