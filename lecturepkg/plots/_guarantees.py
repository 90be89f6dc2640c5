"""Pictures of certificates, of error against size, and of prediction intervals and sets."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from .._base.types import Labels, Targets
from .._tables import as_targets, check_aligned, positions_of_labels
from ..diagnostics import Certificate
from ._style import BLUE, GREY, INK, RED, SKY, Name, axes_or_new, legend, named_rows

_CERTIFICATES = {"held_out": "binomial", "first_order": "first order", "tandem": "tandem"}
_DASHES = ("-", "--", "-.", ":")
# More intervals than this would merge into a smear.
_MOST_INTERVALS = 200
_MOST_CLASSES = 30


def certificate_bars(result: Certificate, ax: Axes | None = None) -> Axes:
    """One bar for the measured error, and one for each certificate that could be given.

    A dashed line marks the error of always naming the commonest class. Explained in
    :doc:`/book/12_guarantees`.

    Parameters
    ----------
    result : Certificate
        A certificate of 1 or more is marked as vacuous.
    ax : matplotlib Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg import plots
    >>> from lecturepkg.diagnostics import certify_from_votes
    >>> result = certify_from_votes([[0, 1] * 50] * 3, y=[0, 1] * 50)
    >>> len(plots.certificate_bars(result).patches)
    4
    """
    if not isinstance(result, Certificate):
        raise TypeError(f"result must be what certify returns; got {type(result).__name__}.")
    ax = axes_or_new(ax, height=2.6)
    limits = result.limits
    names = ["measured", *(_CERTIFICATES[name] for name in limits)]
    values = [result.error, *limits.values()]
    texts = [f"{result.error:.3g}"]
    texts += [f"{value:.3g}{', vacuous' * (value >= 1)}" for value in limits.values()]
    bars = ax.barh(names, values, height=0.6, color=[RED] + len(limits) * [BLUE])
    ax.bar_label(bars, texts, padding=3, bbox={"facecolor": "white", "lw": 0, "pad": 0.5})
    ax.axvline(result.baseline, color=GREY, linestyle="--", linewidth=1, zorder=0.9)
    ax.annotate(
        "constant",
        (result.baseline, 1),
        xycoords=ax.get_xaxis_transform(),
        ha="center",
        va="bottom",
        color=INK,
        fontsize="small",
    )
    reach = max(*values, result.baseline) or 1
    ax.set(
        xlabel=f"{'out-of-bag ' * result.oob}error, and {100 * (1 - result.delta):g}% upper limits",
        xlim=(0, (1.6 if result.vacuous else 1.25) * reach),
        ylim=(len(values) - 0.5, -0.5),
    )
    ax.grid(False, axis="y")
    return ax


def error_curve(errors: pd.Series | Mapping[Name, pd.Series], ax: Axes | None = None) -> Axes:
    """Error against the number of members, which is on a logarithmic scale.

    Explained in :doc:`/book/03_breimans_theorem`.

    Parameters
    ----------
    errors : Series, or dict of Series
        What :func:`~lecturepkg.diagnostics.error_by_size` returns, or several by name.
    ax : matplotlib Axes, optional
        Where to draw.

    Examples
    --------
    >>> import pandas as pd
    >>> from lecturepkg import plots
    >>> errors = pd.Series([0.3, 0.2, 0.1], index=[1, 2, 3], name="error")
    >>> plots.error_curve({"forest": errors}).get_ylabel()
    'error'
    """
    named = isinstance(errors, Mapping | pd.DataFrame)
    curves: dict[Any, Any] = dict(errors.items()) if named else {"": errors}
    if not curves or not all(isinstance(curve, pd.Series) for curve in curves.values()):
        raise TypeError("errors must be a Series from error_by_size, or a dict of one or more.")
    ax = axes_or_new(ax)
    lines = [
        ax.plot(curve.index, curve, _DASHES[k % 4], marker="o" if len(curve) == 1 else "")[0]
        for k, curve in enumerate(curves.values())
    ]
    squared = all(curve.name == "mean_squared_error" for curve in curves.values())
    ax.set(
        xscale="log",
        xlabel="number of members",
        ylabel="mean squared error" if squared else "error",
        ylim=(0, None),
    )
    plain_numbers = StrMethodFormatter("{x:,g}")
    ax.xaxis.set_major_formatter(plain_numbers)
    few = max(map(len, curves.values())) < 10
    ax.xaxis.set_minor_formatter(plain_numbers if few else NullFormatter())
    if named:
        legend(ax, lines, list(curves))
    return ax


def interval_coverage(
    intervals: pd.DataFrame, y: Targets | None = None, ax: Axes | None = None
) -> Axes:
    """Each row's interval, in the order of the predictions, and the targets that it missed.

    Of more than 200 rows, 200 evenly spaced ones are drawn. The legend counts all of them.
    Explained in :doc:`/book/14_conformal_prediction`.

    Parameters
    ----------
    intervals : DataFrame
        What :func:`~lecturepkg.diagnostics.prediction_intervals` returns. An infinite interval
        spans the axes.
    y : array of shape (m,), optional
        The rows' true targets.
    ax : matplotlib Axes, optional
        Where to draw.

    Examples
    --------
    >>> import pandas as pd
    >>> from lecturepkg import plots
    >>> table = pd.DataFrame({"lower": [0, 1], "prediction": [1, 2], "upper": [2, 3]})
    >>> plots.interval_coverage(table, y=[1.5, 4]).get_legend().get_texts()[-1].get_text()
    'outside (50.0%)'
    """
    columns = ["lower", "prediction", "upper"]
    if not isinstance(intervals, pd.DataFrame) or not set(columns) <= set(intervals.columns):
        raise TypeError("intervals must be a DataFrame with lower, prediction and upper.")
    if intervals.empty:
        raise ValueError("intervals has no rows.")
    lower, prediction, upper = intervals[columns].to_numpy(float).T
    if y is not None:
        check_aligned(intervals, y=y)
        y = as_targets(y, len(intervals))
    ax = axes_or_new(ax)
    ranks = np.linspace(0, len(prediction) - 1, min(len(prediction), _MOST_INTERVALS)).astype(int)
    rows = np.argsort(prediction, kind="stable")[ranks]
    x = ranks + 1
    bounded = np.isfinite(upper[rows] - lower[rows])
    ends = lower[rows][bounded], upper[rows][bounded]
    ax.vlines(x[bounded], *ends, color=SKY, linewidth=1, label="interval")
    ax.vlines(x[~bounded], 0, 1, color=SKY, linewidth=1, transform=ax.get_xaxis_transform())
    ax.plot(x, prediction[rows], color=BLUE, linewidth=1, label="prediction")
    if y is not None:
        inside = (lower <= y) & (y <= upper)
        groups = ("inside", inside, ".", INK), ("outside", ~inside, "x", RED)
        for name, chosen, marker, colour in groups:
            shown = chosen[rows]
            label = f"{name} ({chosen.mean():.1%})"
            ax.plot(x[shown], y[rows][shown], marker, color=colour, markersize=4, label=label)
    ax.set(xlabel="row, in the order of the predictions", ylabel="target")
    ax.legend(loc="upper left")
    return ax


def set_coverage(sets: pd.DataFrame, y: Labels, ax: Axes | None = None) -> Axes:
    """For each true class, how often the set held it alone, held it with others, or missed it.

    A dashed line marks the coverage that was asked for. Of more than 30 classes, the 30 that are
    covered least are drawn. Explained in :doc:`/book/14_conformal_prediction`.

    Parameters
    ----------
    sets : DataFrame
        What :func:`~lecturepkg.diagnostics.prediction_sets` returns.
    y : labels of shape (m,)
        The rows' true classes. A class that has no row is left out.
    ax : matplotlib Axes, optional
        Where to draw.

    Examples
    --------
    >>> import pandas as pd
    >>> from lecturepkg import plots
    >>> sets = pd.DataFrame({"cat": [True, True, True], "dog": [False, True, False]})
    >>> ax = plots.set_coverage(sets, ["cat", "dog", "dog"])
    >>> [float(bar.get_width()) for bar in ax.containers[2]]
    [0.0, 0.5]
    """
    if not isinstance(sets, pd.DataFrame) or not all(map(pd.api.types.is_bool_dtype, sets.dtypes)):
        raise TypeError("sets must be a DataFrame of booleans, with a column for each class.")
    if sets.empty:
        raise ValueError("sets has no rows.")
    check_aligned(sets, y=y)
    truth = positions_of_labels(y, sets.columns.to_numpy(), len(sets))
    holds = sets.to_numpy(bool)
    covered = holds[np.arange(len(truth)), truth]
    alone = holds.sum(axis=1) == 1
    outcomes = {"alone": covered & alone, "with others": covered & ~alone, "missed": ~covered}
    rates = pd.DataFrame(outcomes).groupby(truth).mean()
    rates = rates.nlargest(_MOST_CLASSES, "missed").sort_index()
    ax = named_rows(ax, sets.columns[rates.index], room=0.3)
    starts = rates.cumsum(axis=1) - rates
    for name, colour in zip(outcomes, [BLUE, SKY, RED], strict=True):
        ax.barh(range(len(rates)), rates[name], 0.7, starts[name], color=colour, label=name)
    if "alpha" in sets.attrs:
        ax.axvline(1 - sets.attrs["alpha"], color=INK, linestyle="--", linewidth=1)
    ax.set(xlabel="proportion of the class's rows", ylabel="true class", xlim=(0, 1))
    ax.grid(False, axis="y")
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0, handlelength=1)
    return ax
