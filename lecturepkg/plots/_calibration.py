"""The reliability diagram: observed outcomes against predicted ones."""

import pandas as pd
from matplotlib.axes import Axes

from ._style import BLUE, GREY, axes_or_new

_COLUMNS = ("predicted", "observed", "low", "high")


def reliability_diagram(calibration: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw what was observed against what was predicted. A calibrated model is on the diagonal.

    Parameters
    ----------
    calibration : DataFrame
        The ``calibration`` of a :class:`lecturepkg.reports.Report`: for each bin of rows, the mean
        ``predicted``, and the mean ``observed`` with an interval from ``low`` to ``high``.
    ax : matplotlib Axes, optional
        Where to draw.

    Examples
    --------
    >>> import pandas as pd
    >>> from lecturepkg.plots import reliability_diagram
    >>> bins = pd.DataFrame({"predicted": [0.2], "observed": [0.3], "low": [0.1], "high": [0.5]})
    >>> reliability_diagram(bins).get_xlabel()
    'mean prediction'
    """
    if not set(_COLUMNS) <= set(getattr(calibration, "columns", ())):
        raise ValueError(f"calibration needs the columns {', '.join(_COLUMNS)}, as a Report's has.")
    predicted, observed, low, high = (calibration[name].to_numpy() for name in _COLUMNS)
    ax = axes_or_new(ax)
    ax.axline((predicted[0], predicted[0]), slope=1, color=GREY, linewidth=1)
    ax.vlines(predicted, low, high, color=BLUE, linewidth=1)
    ax.plot(predicted, observed, "o", color=BLUE)
    ax.locator_params(nbins=6)
    ax.set(xlabel="mean prediction", ylabel="mean outcome, with 95% interval")
    return ax
