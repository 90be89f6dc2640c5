"""Pictures of Breiman's bound."""

import math
from collections.abc import Mapping
from numbers import Real

import numpy as np
from matplotlib.axes import Axes

from ..diagnostics import BreimanBound
from ._style import BLUE, GREY, INK, RED, Name, axes_or_new, plain

_LINKS = {
    "error": "error",
    "cantelli": "Cantelli",
    "chebyshev": "Chebyshev",
    "jensen": "Jensen",
    "bound": "Breiman's bound",
}


def breiman_chain(
    result: BreimanBound,
    ax: Axes | None = None,
    *,
    compare: Mapping[Name, float] | None = None,
) -> Axes:
    """One bar for the error and one for each bound on it, from the sharpest to Breiman's.

    Explained in :doc:`/book/03_breimans_theorem`.

    Parameters
    ----------
    result : BreimanBound
        If its strength is not positive, the bounds have no bars and are marked as absent.
    ax : matplotlib Axes, optional
        Where to draw.
    compare : dict of float, optional
        Further rates to judge the bounds by, such as the error of one member. Each key labels a
        grey bar below the chain.

    Examples
    --------
    >>> from lecturepkg import plots
    >>> from lecturepkg.diagnostics import breiman_bound_from_votes
    >>> result = breiman_bound_from_votes([[1, 1, 1, 0], [1, 1, 0, 0]], y=[1, 1, 1, 1])
    >>> len(plots.breiman_chain(result).patches)
    5
    >>> len(plots.breiman_chain(result, compare={"1 - s": 1 - result.strength}).patches)
    6
    """
    _require_bound("result", result)
    others = _checked_rates(compare)
    ax = axes_or_new(ax, height=2.6 + 0.35 * len(others))
    names = [*_LINKS.values(), *plain(ax, others, 0.3)]
    values = [*(getattr(result, name) for name in _LINKS), *others.values()]
    lengths = [value if math.isfinite(value) else 0.0 for value in values]
    colours = [RED] + [BLUE] * (len(_LINKS) - 1) + [GREY] * len(others)
    bars = ax.barh(range(len(names)), lengths, height=0.6, color=colours, tick_label=names)
    ax.bar_label(bars, [_bar_text(value) for value in values], padding=3)
    if max(lengths) > 1:
        ax.axvline(1, color=GREY, linestyle="--", linewidth=1, zorder=0.9)
    ax.set(
        xlabel="error rate, and upper bounds on it" + (" (out of bag)" if result.oob else ""),
        xlim=(0, 1.15 * max(lengths) or 1),
        ylim=(len(values) - 0.5, -0.5),
    )
    ax.grid(False, axis="y")
    return ax


def strength_correlation(
    results: Mapping[Name, BreimanBound] | BreimanBound,
    ax: Axes | None = None,
    *,
    connect: bool = False,
) -> Axes:
    r"""Ensembles as points :math:`(s, \bar\rho)`, over curves on which Breiman's bound is constant.

    Lower right is better. Explained in :doc:`/book/03_breimans_theorem`.

    Parameters
    ----------
    results : dict of BreimanBound, or one BreimanBound
        Each key labels its point.
    ax : matplotlib Axes, optional
        Where to draw.
    connect : bool
        Join the points in order, as for the settings of one parameter.

    Examples
    --------
    >>> from lecturepkg import plots
    >>> from lecturepkg.diagnostics import breiman_bound_from_votes
    >>> alike = breiman_bound_from_votes([[0, 1, 1, 1], [0, 1, 1, 1]], y=[1, 1, 1, 1])
    >>> varied = breiman_bound_from_votes([[0, 1, 1, 1], [1, 0, 1, 1]], y=[1, 1, 1, 1])
    >>> plots.strength_correlation({"alike": alike, "varied": varied}).get_xlabel()
    'strength $s$'
    """
    named = results if isinstance(results, Mapping) else {"": results}
    if not named:
        raise ValueError("results is empty: pass a dict of at least one BreimanBound.")
    for result in named.values():
        _require_bound("results", result)
    ax = axes_or_new(ax)
    strengths = [result.strength for result in named.values()]
    correlations = [result.correlation for result in named.values()]
    ax.plot(strengths, correlations, "o-" if connect else "o", color=BLUE, zorder=3)
    for name, s, rho in zip(plain(ax, named, 0.3), strengths, correlations, strict=True):
        ax.annotate(name, (s, rho), (-4, 4), textcoords="offset points", ha="right", color=INK)
    ax.set(
        xlabel="strength $s$",
        ylabel=r"correlation $\bar\rho$",
        xlim=_padded(strengths),
        ylim=_padded(correlations),
    )
    _draw_level_curves(ax)
    return ax


def _require_bound(name: str, value: object) -> None:
    if not isinstance(value, BreimanBound):
        raise TypeError(
            f"{name} must come from breiman_bound or breiman_bound_from_votes; "
            f"got a {type(value).__name__}."
        )


def _checked_rates(compare: Mapping[Name, float] | None) -> Mapping[Name, float]:
    if compare is None:
        return {}
    if not isinstance(compare, Mapping):
        raise TypeError(
            "compare must be a dict of rates, such as {'one tree': 0.11}; "
            f"got a {type(compare).__name__}."
        )
    for name, rate in compare.items():
        if not (isinstance(rate, Real) and 0 <= float(rate) < math.inf):
            raise ValueError(
                f"compare[{name!r}] must be a finite number of at least 0; got {rate!r}."
            )
    return compare


def _bar_text(value: float) -> str:
    """Three decimals, or three significant digits for a value below 0.001 or from 100 on."""
    if not math.isfinite(value):
        return "none: strength ≤ 0"
    return f"{value:.3f}" if value == 0 or 0.001 <= value < 100 else f"{value:.3g}"


def _padded(values: list[float]) -> tuple[float, float]:
    room = max(0.2 * (max(values) - min(values)), 0.02)
    return min(values) - room, max(values) + room


def _draw_level_curves(ax: Axes) -> None:
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    if right <= 0:
        return
    s, rho = np.meshgrid(
        np.linspace(max(left, right / 1000), min(right, 1), 200),
        np.linspace(max(bottom, 0), top, 200),
    )
    bound = rho * (1 - s**2) / s**2
    # The bound spans many orders of magnitude, so quantiles spread the curves across the picture.
    levels = sorted({float(f"{v:.2g}") for v in np.quantile(bound, [0.1, 0.3, 0.5, 0.7, 0.9])})
    curves = ax.contour(s, rho, bound, levels=levels, colors=GREY, linewidths=0.8)
    ax.clabel(curves, fmt="bound %g", fontsize=8, colors="#666666")
    ax.grid(False)
