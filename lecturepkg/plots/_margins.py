"""Pictures of margins and of their decomposition by feature."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from .._base.display import value_as_text
from .._base.messages import listed
from .._base.parameters import check_integer
from .._base.types import Table, Vector
from .._tables import (
    Schema,
    as_given,
    as_matrix,
    as_pandas,
    as_targets,
    column_names,
    count_rows,
    names_of,
    take_columns,
    take_rows,
)
from ..diagnostics import OFFSET, MarginDecomposition, named_position
from ._style import BLUE, GREY, RED, Name, as_dates, axes_or_new, legend, named_rows, plain

# A curve is thinned to this many steps, which keeps the file of a slider small.
_MOST_STEPS = 200


def margin_distribution(margins: Vector | dict[Name, Vector], *, ax: Axes | None = None) -> Axes:
    r"""Draw the fraction of rows with margin at most :math:`\theta`. At 0 it is the error.

    Parameters
    ----------
    margins : array of shape (n,), or dict of them
        As returned by :func:`lecturepkg.diagnostics.margins`. A dict draws labelled curves.
    ax : matplotlib Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg.plots import margin_distribution
    >>> margin_distribution({"train": [0.2, 0.4, 0.9], "test": [-0.1, 0.3]}).get_xlabel()
    'margin θ'
    """
    given = margins.values() if isinstance(margins, dict) else [margins]
    curves = [as_targets(values, None, "margins") for values in given]
    if not curves or any(len(values) == 0 or np.abs(values).max() > 1 for values in curves):
        raise ValueError("margins must hold at least one value, and all must lie in [-1, 1].")
    ax = axes_or_new(ax)
    lines = []
    for values in map(np.sort, curves):
        ranks = np.unique(np.linspace(0, len(values) - 1, _MOST_STEPS).astype(int))
        steps = np.unique(np.concatenate([[-1, 0, 1], values[ranks]]))
        heights = np.searchsorted(values, steps, side="right") / len(values)
        lines += ax.step(steps, heights, where="post")
    ax.axvline(0, color=GREY, linewidth=1, zorder=1)
    ax.set(xlabel="margin θ", ylabel="rows with margin ≤ θ", xlim=(-1.02, 1.02), ylim=(-0.02, 1.02))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    if isinstance(margins, dict):
        legend(ax, lines, list(margins), loc="upper left")
    return ax


def weight_against_share(
    decomposition: MarginDecomposition, *, top: int = 15, ax: Axes | None = None
) -> Axes:
    r"""Draw each feature's weight :math:`\gamma_f` beside its share of the mean margin.

    Parameters
    ----------
    decomposition : MarginDecomposition
        From :func:`lecturepkg.diagnostics.decompose_margins`.
    top : int
        How many features to show: those with the largest weight or absolute share.
    ax : matplotlib Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg.diagnostics import Stump, decompose_margins
    >>> from lecturepkg.plots import weight_against_share
    >>> parts = decompose_margins([Stump(0, 0, -2, 2), Stump(1, 0, -1, 1)], [[1, -1]], [1])
    >>> [label.get_text() for label in weight_against_share(parts).get_yticklabels()]
    ['x0', 'x1']
    """
    check_integer("top", top)
    table = decomposition.summary().query("weight > 0 or abs(share) > 0")
    size = table[["weight", "share"]].abs().max(axis=1)
    table = table[size.rank(method="first", ascending=False) <= top]
    ax = named_rows(ax, table.index)
    rows = np.arange(len(table))
    ax.hlines(rows, table["weight"], table["share"], color=GREY, linewidth=1.2)
    ax.plot(table["weight"], rows, "o", color=RED, markerfacecolor="white", label="weight γ")
    ax.plot(table["share"], rows, "D", color=BLUE, label="share of the mean margin")
    ax.set_xlabel("fraction of the total")
    ax.legend(loc="lower right")
    return ax


def share_intervals(shares: pd.DataFrame, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """Draw each feature's share of the mean margin, with two standard errors on either side.

    Parameters
    ----------
    shares : DataFrame
        From :func:`lecturepkg.diagnostics.margin_shares`.
    top : int
        How many features to show: those with the largest absolute share.
    ax : matplotlib Axes, optional
        Where to draw.

    Examples
    --------
    >>> import pandas as pd
    >>> from lecturepkg.plots import share_intervals
    >>> table = pd.DataFrame({"share": [0.2, 0.8], "std_error": 0.05}, index=["age", "dose"])
    >>> [label.get_text() for label in share_intervals(table).get_yticklabels()]
    ['dose', 'age']
    """
    check_integer("top", top)
    if not {"share", "std_error"} <= set(getattr(shares, "columns", ())):
        raise ValueError("shares needs the columns share and std_error, as from margin_shares.")
    table = shares[shares["share"].abs().rank(method="first", ascending=False) <= top]
    table = table.sort_values("share", ascending=False, kind="stable")
    ax = named_rows(ax, table.index)
    ax.errorbar(
        table["share"],
        range(len(table)),
        xerr=2 * table["std_error"],
        fmt="o",
        color=BLUE,
        markersize=3.5,
    )
    ax.set_xlabel("share of the mean margin, ± 2 standard errors")
    return ax


def instance_margin(
    decomposition: MarginDecomposition,
    row: int,
    *,
    top: int = 12,
    X: Table | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw what each feature adds to one row's margin, or takes from it.

    Parameters
    ----------
    decomposition : MarginDecomposition
        From :func:`lecturepkg.diagnostics.decompose_margins`.
    row : int
        The row's position.
    top : int
        How many features get a bar. The others share one, so the bars add up to the margin.
    X : table of shape (n, p), optional
        The rows that were decomposed. With them, each name is followed by the row's value.
    ax : matplotlib Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg.diagnostics import Stump, decompose_margins
    >>> from lecturepkg.plots import instance_margin
    >>> parts = decompose_margins([Stump(0, 0, -3, 3), Stump(1, 0, -1, 1)], [[1, -1]], [1])
    >>> instance_margin(parts, 0).get_xlabel()
    'contribution to the margin of +0.5'
    """
    check_integer("row", row, 0, len(decomposition.margin) - 1)
    check_integer("top", top)
    parts = decomposition.contribution.iloc[row]
    parts = parts[parts != 0].sort_values(ascending=False, kind="stable")
    shown = parts.abs().rank(method="first", ascending=False) <= top
    names = list(parts.index[shown])
    widths = list(parts[shown])
    if X is not None:
        values = _values_of_row(X, row, len(decomposition.margin))
        names = [f"{name} = {values[name]}" if name in values else name for name in names]
    if not shown.all():
        names.append(f"{(~shown).sum()} more")
        widths.append(parts[~shown].sum())
    ax = named_rows(ax, names)
    ax.barh(range(len(names)), widths, color=[BLUE if width > 0 else RED for width in widths])
    ax.set_xlabel(f"contribution to the margin of {decomposition.margin[row]:+.3g}")
    return ax


def _values_of_row(X: Table, row: int, n_rows: int) -> dict[Hashable, str]:
    if count_rows(X) != n_rows:
        raise ValueError(f"X has {count_rows(X)} rows, but {n_rows} were decomposed.")
    one = pd.DataFrame(as_pandas(take_rows(as_given(X), np.array([row]))))
    names = column_names(X, one.shape[1])
    return {name: value_as_text(one.iat[0, j]) for j, name in enumerate(names)}


def feature_shape(
    decomposition: MarginDecomposition, X: Table, feature: Hashable, *, ax: Axes | None = None
) -> Axes:
    """Draw :math:`H_f` against its feature, over a rug of the values. Missing values are dashed.

    Parameters
    ----------
    decomposition : MarginDecomposition
        From :func:`lecturepkg.diagnostics.decompose_margins`.
    X : table of shape (n, p)
        The rows that were decomposed. For a pipeline, pass ``read(model).features(X)``.
    feature : str or int
        A column's name or position.
    ax : matplotlib Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg.diagnostics import Stump, decompose_margins
    >>> from lecturepkg.plots import feature_shape
    >>> X = [[0], [1], [2]]
    >>> parts = decompose_margins([Stump(0, 0.5, -1, 1)], X, [-1, 1, 1])
    >>> feature_shape(parts, X, "x0").lines[0].get_ydata()
    array([-1.,  1.,  1.])
    """
    table = as_given(X) if names_of(X) else as_matrix(X, allow_nan=True)
    columns = pd.Index(column_names(table, table.shape[1]), dtype=object, tupleize_cols=False)
    j = named_position(feature, columns)
    reported = decomposition.feature_scores.columns.drop(OFFSET)
    if columns[j] not in reported:
        raise ValueError(f"The decomposition has {listed(reported)}, but not {columns[j]!r}.")
    column = take_columns(table, np.array([j]))
    values = as_matrix(column, allow_nan=True)[:, 0]
    scores = decomposition.feature_scores[columns[j]].to_numpy()
    steps, first, position = np.unique(values, return_index=True, return_inverse=True)
    if len(values) != len(scores) or (scores[first][position] != scores).any():
        raise ValueError(
            f"The scores of {columns[j]!r} are not a function of that column of X. Pass the rows "
            "that were decomposed, and a feature that is not in a group."
        )
    present = ~np.isnan(steps)
    x = steps[present]
    if Schema.of(column).kinds == ("date",):
        x = as_dates(x)
    ax = axes_or_new(ax)
    ax.step(x, scores[first][present], where="mid", color=BLUE)
    rug = x[:: max(1, len(steps) // 1000)]
    ax.plot(rug, np.full(len(rug), 0.02), "|", color=GREY, transform=ax.get_xaxis_transform())
    if not present.all():
        ax.axhline(scores[first][-1], color=RED, linestyle="--", linewidth=1.2, label="missing")
        ax.legend()
    ax.margins(y=0.12)
    ax.set(xlabel=plain(ax, [columns[j]], 0.9)[0], ylabel="feature's score $H_f$")
    return ax
