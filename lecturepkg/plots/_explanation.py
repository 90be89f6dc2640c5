"""Pictures of Shapley values: one row, all rows, and one feature against its value."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from .._base.display import value_as_text
from .._base.parameters import check_integer
from .._tables import ORDERED, as_floats, kind_of
from ..diagnostics import Explanation, named_position
from ._style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PINK,
    RED,
    SKY,
    as_dates,
    axes_or_new,
    legend,
    named_rows,
    plain,
)

# More dots than this would hide each other.
_MOST_DOTS = 2000
_FEW_DOTS = 300
_CLASS_COLOURS = (BLUE, RED, GREEN, PINK, ORANGE, SKY)
_LOW_TO_HIGH = LinearSegmentedColormap.from_list("low to high", [BLUE, PINK, ORANGE])
_DOTS: dict[str, Any] = {"s": 9, "alpha": 0.6, "linewidths": 0, "rasterized": True}


def row_explanation(
    explanation: Explanation,
    row: int = 0,
    *,
    label: Hashable = None,
    top: int = 10,
    ax: Axes | None = None,
) -> Axes:
    r"""Draw one row's steps :math:`\phi_f`, from the base :math:`\phi_0` down to its score.

    Explained in :doc:`/book/11_your_own_model`.

    Parameters
    ----------
    explanation : Explanation
        From :func:`lecturepkg.diagnostics.explain`.
    row : int
        The row's position.
    label : class, optional
        Whose score to draw. ``None`` is the second of two classes, or the row's highest of more.
    top : int
        How many features get a step. The others are put in one, so the steps end at the score.
    ax : matplotlib Axes, optional
        Where to draw.

    Examples
    --------
    >>> import pandas as pd
    >>> from lecturepkg.diagnostics import explain
    >>> from lecturepkg.plots import row_explanation
    >>> from lecturepkg.trees import TreeRegressor
    >>> X = pd.DataFrame({"dose": [1, 2]})
    >>> ax = row_explanation(explain(TreeRegressor().fit(X, [10, 30]), X), row=1)
    >>> ax.get_yticklabels()[0].get_text(), ax.get_title(loc="right")
    ('dose = 2', 'from the base 20 to the score 30')
    """
    _require_explanation(explanation)
    check_integer("row", row, 0, len(explanation.values) - 1)
    check_integer("top", top)
    if label is None and explanation.values.ndim == 3:
        label = np.asarray(explanation.classes)[explanation.score[row].argmax()]
    explanation = _of_class(explanation, label)
    phi = explanation.values[row]
    order = _largest_first(np.abs(phi))[: max(1, np.count_nonzero(phi))]
    shown = order[:top]
    steps = list(phi[shown])
    if len(order) > top:
        steps.append(phi[order[top:]].sum())

    ax = axes_or_new(ax, height=1.3 + 0.24 * max(len(steps), 4))
    features = explanation.features
    names = plain(ax, features.columns[shown], 0.3)
    values = plain(ax, [value_as_text(features.iat[row, j]) for j in shown], 0.25)
    texts = [f"{name} = {value}" for name, value in zip(names, values, strict=True)]
    if len(order) > top:
        texts.append(f"{len(order) - top} more")
    base = float(explanation.base)
    ends = base + np.cumsum(steps)
    rows = np.arange(len(steps))
    colours = [BLUE if step > 0 else RED for step in steps]
    bars = ax.barh(rows, steps, left=ends - steps, height=0.6, color=colours)
    # Every number gets the decimals that show the largest step to three significant digits.
    decimals = 2 - int(np.floor(np.log10(np.abs(steps).max() or 1)))
    sizes = [f"{round(step, decimals):+z.12g}" for step in steps]
    ax.bar_label(bars, sizes, padding=2, fontsize="small")
    ax.vlines(ends, rows, rows + 1, color=GREY, linewidth=0.8)
    ax.axvline(base, color=INK, linewidth=0.8, zorder=0.9)
    ax.set_yticks(rows, texts)
    ax.set_ylim(len(steps) - 0.4, -0.6)
    ax.use_sticky_edges = False
    ax.margins(x=0.3)
    ax.locator_params(axis="x", nbins=5)
    ax.grid(False, axis="y")
    ax.set_xlabel(_scale(ax, explanation))
    start, end = (f"{round(each, decimals):z.12g}" for each in (base, explanation.score[row]))
    ax.set_title(f"from the base {start} to the score {end}", loc="right", fontsize="medium")
    return ax


def explanation_overview(
    explanation: Explanation, *, label: Hashable = None, top: int = 12, ax: Axes | None = None
) -> Axes:
    r"""Draw every row's :math:`\phi_f` as a dot, for the features of largest mean :math:`|\phi_f|`.

    A dot's colour is the rank of the feature's value, and grey for a category or a missing value.
    A strip is thickest where most rows lie. Of more than 2,000 rows an evenly spaced sample is
    drawn.

    Parameters
    ----------
    explanation : Explanation
        From :func:`lecturepkg.diagnostics.explain`.
    label : class, optional
        Whose score to draw. ``None`` is the second of two classes. For more it draws bars instead,
        in which the classes' mean :math:`|\phi_f|` are stacked.
    top : int
        How many features to show.
    ax : matplotlib Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg.datasets import load_breast_cancer
    >>> from lecturepkg.diagnostics import explain
    >>> from lecturepkg.plots import explanation_overview
    >>> from lecturepkg.trees import TreeClassifier
    >>> X, y = load_breast_cancer()
    >>> ax = explanation_overview(explain(TreeClassifier(max_depth=3).fit(X, y), X), top=3)
    >>> ax.get_yticklabels()[0].get_text()
    'Cell.size'
    """
    _require_explanation(explanation)
    check_integer("top", top)
    explanation = _of_class(explanation, label)
    sizes = np.abs(explanation.values).mean(axis=0)
    shown = _largest_first(sizes.reshape(len(sizes), -1).sum(axis=1))[:top]
    ax = named_rows(ax, explanation.features.columns[shown])
    ax.grid(False, axis="y")
    if sizes.ndim == 2:
        _stack_classes(ax, sizes[shown], np.asarray(explanation.classes))
        ax.set_xlabel(f"mean |Shapley value|\n({explanation.scale})")
        return ax

    rows = _sample(len(explanation.values))
    values = explanation.values[np.ix_(rows, shown)]
    edges = np.histogram_bin_edges(values, 80)
    style = _DOTS if len(rows) <= _FEW_DOTS else _DOTS | {"s": 4, "alpha": 0.4}
    any_grey = False
    for height, (j, phi) in enumerate(zip(shown, values.T, strict=True)):
        rank = _ranks(explanation.features.iloc[rows, j])
        y = height + _jitter(len(rows)) * _thickness(phi, edges)
        grey = np.isnan(rank)
        any_grey |= bool(grey.any())
        ax.scatter(phi[grey], y[grey], color=GREY, **style)
        dots = ax.scatter(phi[~grey], y[~grey], c=rank[~grey], cmap=_LOW_TO_HIGH, **style)
        dots.set_clim(0, 1)
    bar = ax.figure.colorbar(ScalarMappable(cmap=_LOW_TO_HIGH), ax=ax, aspect=40, pad=0.02)
    bar.set_ticks([0, 1], labels=["low", "high"])
    bar.set_label("the feature's value" + "\n(grey: a category, or missing)" * any_grey)
    ax.set_xlabel(f"Shapley value\n({_scale(ax, explanation)})")
    return ax


def feature_dependence(
    explanation: Explanation,
    feature: Hashable,
    *,
    label: Hashable = None,
    top: int = 14,
    ax: Axes | None = None,
) -> Axes:
    r"""Draw :math:`\phi_f` against the value of feature :math:`f`, a dot for each row.

    Dots that spread at one value show an interaction with other features. Missing values stand
    apart, and categories get a row each. Of more than 2,000 rows an evenly spaced sample is drawn.

    Parameters
    ----------
    explanation : Explanation
        From :func:`lecturepkg.diagnostics.explain`.
    feature : str or int
        A column's name or position.
    label : class, optional
        Whose score to draw. ``None`` is the second of two classes. For more it gives a colour to
        each of the six classes that the feature moves most.
    top : int
        How many categories get a row: the most frequent. The others are put in one.
    ax : matplotlib Axes, optional
        Where to draw.

    Examples
    --------
    >>> import pandas as pd
    >>> from lecturepkg.diagnostics import explain
    >>> from lecturepkg.plots import feature_dependence
    >>> from lecturepkg.trees import TreeRegressor
    >>> X = pd.DataFrame({"dose": [1, 2]})
    >>> ax = feature_dependence(explain(TreeRegressor().fit(X, [10, 30]), X), "dose")
    >>> ax.collections[0].get_offsets().tolist()
    [[1.0, -10.0], [2.0, 10.0]]
    """
    _require_explanation(explanation)
    check_integer("top", top)
    explanation = _of_class(explanation, label)
    j = named_position(feature, explanation.features.columns)
    rows = _sample(len(explanation.values))
    column = explanation.features.iloc[rows, j]
    phi = explanation.values[rows, j].reshape(len(rows), -1)
    drawn = np.sort(_largest_first(np.abs(phi).mean(axis=0))[: len(_CLASS_COLOURS)])
    phi = phi[:, drawn]

    is_flag = pd.api.types.infer_dtype(column) == "boolean"
    if kind_of(column) in ORDERED and not is_flag and column.notna().any():
        ax = axes_or_new(ax)
        dots = _against_numbers(ax, column, phi)
        ax.set_xlabel(plain(ax, [column.name], 0.8)[0])
        ax.set_ylabel(f"Shapley value\n({_scale(ax, explanation, upright=True)})")
    else:
        places, names = _category_rows(column, phi[:, 0], top)
        # With several classes, a legend takes some of the width too.
        ax = named_rows(ax, names, 0.3 if explanation.values.ndim == 3 else 0.55)
        y = places + _jitter(len(rows))
        dots = [ax.scatter(x, y, color=c, **_DOTS) for x, c in _coloured(phi)]
        ax.set_ylabel(plain(ax, [column.name], 0.8, upright=True)[0])
        ax.set_xlabel(f"Shapley value\n({_scale(ax, explanation)})")
    if explanation.values.ndim == 3:
        labels = list(np.asarray(explanation.classes)[drawn])
        legend(ax, dots, labels, 0.3, markerscale=2, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _against_numbers(ax: Axes, column: pd.Series, phi: np.ndarray) -> list[PathCollection]:
    """Dots over a number, a date or a duration, with missing values in a strip on the right."""
    kind = kind_of(column)
    values = as_floats(column, kind)
    placed = np.isfinite(values)
    x = values[placed]
    if kind == "date":
        x = as_dates(x)
    dots = [ax.scatter(x, y[placed], color=c, **_DOTS) for y, c in _coloured(phi)]
    ax.axhline(0, color=INK, linewidth=0.8)
    if kind == "date":
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        ax.locator_params(axis="x", nbins=5)
    if not placed.all():
        left, right = ax.get_xlim()
        width = right - left
        # Fix the ticks first, so that none falls in the strip of missing values.
        ax.set_xticks([tick for tick in ax.get_xticks() if left <= tick <= right])
        ax.set_xlim(left, right + 0.16 * width)
        ax.axvspan(right, right + 0.16 * width, color=GREY, alpha=0.15, linewidth=0)
        middle = right + 0.08 * width
        x = middle + 0.15 * width * _jitter(np.sum(~placed))
        for y, colour in _coloured(phi):
            ax.scatter(x, y[~placed], color=colour, **_DOTS)
        text = "missing or ±∞" if np.isinf(values).any() else "missing"
        ax.text(middle, 1.01, text, ha="center", size="small", transform=ax.get_xaxis_transform())
    return dots


def _category_rows(column: pd.Series, phi: np.ndarray, top: int) -> tuple[np.ndarray, list[str]]:
    """The row of the picture for each value, and the rows' names, from the largest mean down."""
    texts = pd.Series([value_as_text(value) for value in column])
    counts = texts.value_counts(sort=False)
    if len(counts) > top + 1:
        common = counts.index[_largest_first(counts.to_numpy())[:top]]
        kept = texts.isin(common) | column.isna().to_numpy()
        texts = texts.where(kept, f"({texts[~kept].nunique()} others)")
    means = pd.Series(phi).groupby(texts).mean()
    names = means.index[_largest_first(means.to_numpy())]
    return names.get_indexer(pd.Index(texts)), list(names)


def _stack_classes(ax: Axes, sizes: np.ndarray, classes: np.ndarray) -> None:
    """A bar for each row of ``sizes``, stacked by class. Beyond six, the smallest are pooled."""
    order = _largest_first(sizes.sum(axis=0))
    own = np.sort(order[: len(_CLASS_COLOURS)])
    parts = [sizes[:, k] for k in own]
    labels = list(classes[own])
    if len(rest := order[len(own) :]):
        parts.append(sizes[:, rest].sum(axis=1))
        labels.append(f"{len(rest)} more")
    lefts = np.cumsum(parts, axis=0) - parts
    bars = [
        ax.barh(range(len(sizes)), part, left=left, height=0.65, color=colour)
        for part, left, colour in zip(parts, lefts, (*_CLASS_COLOURS, GREY), strict=False)
    ]
    legend(ax, bars, labels, 0.3, loc="lower right")


def _require_explanation(explanation: object) -> None:
    if not isinstance(explanation, Explanation):
        raise TypeError(f"explanation must come from explain; got a {type(explanation).__name__}.")


def _of_class(explanation: Explanation, label: Hashable) -> Explanation:
    return explanation if label is None else explanation.of_class(label)


def _scale(ax: Axes, explanation: Explanation, *, upright: bool = False) -> str:
    """What the score measures, and for which class if it has one."""
    if explanation.classes is None or explanation.values.ndim == 3:
        return explanation.scale
    (label,) = plain(ax, explanation.classes[-1:], 0.25, upright=upright)
    return f"{explanation.scale} of {label}"


def _coloured(phi: np.ndarray) -> list[tuple[np.ndarray, str]]:
    return list(zip(phi.T, _CLASS_COLOURS, strict=False))


def _largest_first(sizes: np.ndarray) -> np.ndarray:
    # Rounded, so that rounding error does not order equal sizes.
    return np.argsort(-np.round(sizes / (np.abs(sizes).max() or 1), 10), kind="stable")


def _ranks(column: pd.Series) -> np.ndarray:
    """Each value's place among the distinct ones, from 0 to 1, or NaN if it has none."""
    if (kind := kind_of(column)) not in ORDERED:
        return np.full(len(column), np.nan)
    ranks = pd.Series(as_floats(column, kind)).rank(method="dense") - 1
    return (ranks / max(1, ranks.max())).to_numpy()


def _sample(n_rows: int) -> np.ndarray:
    return np.linspace(0, n_rows - 1, min(n_rows, _MOST_DOTS)).round().astype(int)


def _thickness(phi: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How far to spread each dot: most where its bin is the fullest."""
    bins = np.digitize(phi, edges)
    counts = np.bincount(bins)
    return 1.4 * np.sqrt(counts[bins] / counts.max())


def _jitter(n_dots: int) -> np.ndarray:
    """Offsets that spread evenly over ±0.3, by steps of the golden ratio, starting at 0."""
    return 0.6 * ((0.5 + 0.618034 * np.arange(n_dots)) % 1 - 0.5)
