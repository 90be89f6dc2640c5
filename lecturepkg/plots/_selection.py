"""Pictures of variable selection."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._base.messages import listed
from .._base.parameters import check_integer
from .._tables import schema_of
from ..selection import (
    RandomLasso,
    SelectionEnsemble,
    StabilityParameters,
    StabilitySelection,
    false_selection_bound,
)
from ._style import BLUE, GREY, INK, RED, SKY, axes_or_new, legend, named_rows, plain

_MOST_NAMED_PATHS = 10


def criterion_by_size(
    table: pd.DataFrame, *, truth: Iterable[Hashable] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw every subset's criterion against its size, and ring the best.

    Parameters
    ----------
    table : DataFrame
        From :func:`~lecturepkg.selection.all_subsets`. Infinite criteria are left out.
    truth : iterable of column names, optional
        The true variables. The subsets that hold them all get their own colour, and the true
        model a star.
    ax : Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg import datasets, plots, selection
    >>> table = selection.all_subsets(*datasets.make_three_of_ten(random_state=0))
    >>> plots.criterion_by_size(table, truth=["x2", "x5", "x8"]).get_ylabel()
    'AIC'
    """
    if not {"variables", "size", "score"} <= set(getattr(table, "columns", ())):
        raise TypeError("table needs the columns variables, size and score, as all_subsets gives.")
    criterion = table.attrs.get("criterion", "criterion").upper()
    true = None if truth is None else _known(truth, set().union(*table["variables"]))
    table = table[np.isfinite(table["score"])]
    sizes, values = table["size"].to_numpy(), table["score"].to_numpy()
    # Multiples of the golden ratio spread the points evenly, and the same way every time.
    x = sizes + 0.5 * ((np.arange(len(table)) * 0.6180339887 + 0.5) % 1 - 0.5)

    ax = axes_or_new(ax)
    dots: dict[str, Any] = {"s": 9, "linewidths": 0, "rasterized": len(table) > 5000}
    if true is None:
        ax.scatter(x, values, color=GREY, label="subsets", **dots)
    else:
        holds = np.array([true.issubset(subset) for subset in table["variables"]])
        exact = holds & (sizes == len(true))
        ax.scatter(x[~holds], values[~holds], color=GREY, label="lacks a true variable", **dots)
        ax.scatter(x[holds], values[holds], color=BLUE, label="holds them all", **dots)
        ax.scatter(x[exact], values[exact], s=130, marker="*", color=RED, label="true model")
    best = values.argmin()
    ax.scatter(x[best], values[best], s=110, facecolors="none", edgecolors=INK, label="lowest")
    ax.set(xlabel="number of variables", ylabel=criterion)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0)
    return ax


def selection_scores(
    selector: SelectionEnsemble,
    *,
    truth: Iterable[Hashable] | None = None,
    top: int = 20,
    ax: Axes | None = None,
) -> Axes:
    """Draw the highest entries of a fitted selection ensemble's ``scores_``, and its threshold.

    Parameters
    ----------
    selector : SelectionEnsemble
        Any of the four, fitted.
    truth : iterable of column names, optional
        The true variables, whose names get a star.
    top : int
        The most variables to show.
    ax : Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg import datasets, plots, selection
    >>> X, y = datasets.make_sparse_linear(random_state=0)
    >>> selector = selection.StabilitySelection(random_state=0).fit(X, y)
    >>> len(plots.selection_scores(selector, top=8).patches)
    8
    """
    table = _summary(selector)
    true = set() if truth is None else _known(truth, set(table.index))
    shown = table.sort_values("score", ascending=False, kind="stable")
    shown = shown.head(check_integer("top", top))
    ax = axes_or_new(ax, height=1.2 + 0.2 * len(shown))
    rows = np.arange(len(shown))
    ax.barh(
        rows, shown["score"], height=0.7, color=[BLUE if s else GREY for s in shown["selected"]]
    )
    ax.axvline(selector.threshold_, color=RED, linestyle="--", label="threshold")
    texts = zip(shown.index, plain(ax, shown.index), strict=True)
    ax.set_yticks(rows, [f"★ {text}" if name in true else text for name, text in texts])
    part = f"top {len(shown)} of {len(table):,}" if len(shown) < len(table) else "variable"
    measure = (
        "size of mean coefficient" if isinstance(selector, RandomLasso) else "selection frequency"
    )
    ax.set(xlabel=measure, ylabel=part, ylim=(len(shown) - 0.4, -0.6), xlim=(0, None))
    ax.grid(axis="y", visible=False)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    return ax


def cluster_scores(selector: StabilitySelection, *, top: int = 15, ax: Axes | None = None) -> Axes:
    """Draw stability selection's summary: the best clusters, their members, and the bounds.

    A bar is a cluster's selection frequency, and a dot is one member's own. Dots far short of
    their bar's end have split its votes. On the right is the bound on false selections at a
    threshold equal to the bar.

    Parameters
    ----------
    selector : StabilitySelection
        Fitted. Without ``clusters``, each variable is one. Kept columns are not drawn.
    top : int
        The most clusters to show.
    ax : Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg import datasets, plots, selection
    >>> X, y = datasets.make_sparse_linear(correlation=0.9, random_state=0)
    >>> selector = selection.StabilitySelection(clusters=0.9, random_state=0).fit(X, y)
    >>> len(plots.cluster_scores(selector, top=8).patches)
    8
    """
    if not isinstance(selector, StabilitySelection):
        raise TypeError(f"selector must be a StabilitySelection; got {type(selector).__name__}.")
    table = selector.summary().dropna(subset="bound")
    codes, names = pd.factorize(table["cluster"].to_numpy())
    shown = table[np.diff(codes, prepend=-1) > 0].head(check_integer("top", top))
    ax = named_rows(ax, names[: len(shown)])
    rows = np.arange(len(shown))
    colours = [SKY if selected else GREY for selected in shown["selected"]]
    ax.barh(rows, shown["cluster_score"], height=0.7, color=colours)
    members = codes < len(shown)
    dots: dict[str, Any] = {"color": INK, "markersize": 3.5, "clip_on": False}
    ax.plot(table["score"][members], codes[members], "o", label="one member", **dots)
    ax.axvline(selector.threshold_, color=RED, linestyle="--", label="threshold")
    bounds = [f"{bound:.2g}" if np.isfinite(bound) else "none" for bound in shown["bound"]]
    right = ax.secondary_yaxis("right")
    right.set_ticks(rows, bounds)
    right.set_ylabel("bound on false selections")
    ax.set(xlabel="selection frequency", xlim=(0, 1.02))
    ax.grid(axis="y", visible=False)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
    return ax


def stability_path(
    selector: SelectionEnsemble, *, truth: Iterable[Hashable] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each variable's selection frequency against the number allowed to enter the lasso.

    Parameters
    ----------
    selector : StabilitySelection
        Fitted with the default lasso. Up to ten selected variables are named.
    truth : iterable of column names, optional
        The true variables, whose paths get markers.
    ax : Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg import datasets, plots, selection
    >>> X, y = datasets.make_sparse_linear(random_state=0)
    >>> selector = selection.StabilitySelection(random_state=0).fit(X, y)
    >>> plots.stability_path(selector).get_ylabel()
    'selection frequency'
    """
    table = _summary(selector)
    if not hasattr(selector, "stability_path_"):
        raise ValueError(
            "selector has no stability path: only StabilitySelection with estimator=None records "
            "one. Use selection_scores."
        )
    true = set() if truth is None else _known(truth, set(table.index))
    frequencies = np.pad(selector.stability_path_, ((1, 0), (0, 0)))
    order = np.argsort(-selector.scores_, kind="stable")
    named = order[selector.support_[order]][:_MOST_NAMED_PATHS]

    ax = axes_or_new(ax)
    lines: list[Any] = []
    labels = []
    # Drawn in the order of the columns, a variable tends to keep its colour from fit to fit.
    for j, name in enumerate(schema_of(selector).labels):
        style: dict[str, Any] = {"marker": "o" if name in true else "", "markersize": 3.5}
        if j in named:
            lines += ax.plot(frequencies[:, j], linestyle="-" if len(lines) < 7 else "-.", **style)
            labels.append(name)
        elif selector.scores_[j] > 0 or name in true:
            colour = INK if selector.support_[j] else GREY
            ax.plot(frequencies[:, j], color=colour, linewidth=0.7, zorder=1.5, **style)
    lines.append(ax.axhline(selector.threshold_, color=INK, linestyle="--", linewidth=1))
    ax.set(xlabel="variables entered, q", ylabel="selection frequency", ylim=(-0.02, 1.03))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(ax, lines, [*labels, "threshold"], 0.45, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def false_selection_curve(parameters: StabilityParameters, *, ax: Axes | None = None) -> Axes:
    """Draw the bound on false selections against the threshold, and mark the given setting.

    Parameters
    ----------
    parameters : StabilityParameters
        From :func:`~lecturepkg.selection.stability_parameters`.
    ax : Axes, optional
        Where to draw. Curves for several assumptions can share one.

    Examples
    --------
    >>> from lecturepkg import plots, selection
    >>> parameters = selection.stability_parameters(1000, q=20, max_false=1)
    >>> plots.false_selection_curve(parameters).get_yscale()
    'log'
    """
    if not isinstance(parameters, StabilityParameters):
        raise TypeError(
            f"parameters must come from stability_parameters; got {type(parameters).__name__}."
        )
    settings: dict[str, Any] = {"n_pairs": parameters.n_pairs, "assumption": parameters.assumption}
    bounds = {parameters.threshold: parameters.max_false}
    for threshold in np.linspace(min(0.54, parameters.threshold), 1, 24):
        try:
            bounds[threshold] = false_selection_bound(
                parameters.p, parameters.q, threshold, **settings
            )
        except ValueError:
            continue  # The unimodal bound begins some way above 1/2.
    ax = axes_or_new(ax)
    (line,) = ax.plot(*zip(*sorted(bounds.items()), strict=True), label=parameters.assumption)
    ax.plot(parameters.threshold, parameters.max_false, "o", color=line.get_color())
    ax.set(xlabel="threshold", ylabel="expected false selections", yscale="log")
    ax.legend(title="assumption")
    return ax


def _summary(selector: object) -> pd.DataFrame:
    if not isinstance(selector, SelectionEnsemble):
        raise TypeError(
            f"selector must come from lecturepkg.selection; got {type(selector).__name__}."
        )
    return selector.summary()


def _known(truth: Iterable[Hashable], names: set[Hashable]) -> set[Hashable]:
    true = [truth] if isinstance(truth, str) else list(truth)
    if unknown := [name for name in true if name not in names]:
        raise ValueError(f"truth must hold column names, and there is no column {listed(unknown)}.")
    return set(true)
