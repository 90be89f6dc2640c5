"""Pictures of forecasts combined over time: prices, wealth, weights and regret."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.ticker import MaxNLocator
from sklearn.utils.validation import check_is_fitted

from .._base.parameters import check_integer
from .._base.types import Table
from .._tables import as_matrix, names_of
from ..markets import MarketClassifier, MarketRun
from ..stacking import ForecastRun
from ._style import BLUE, GREY, INK, RED, axes_or_new, legend

_MOST_NAMES = 12
_DASHES = ["-", "--", ":", "-."]


def wealth_history(
    history: MarketClassifier | MarketRun | Table,
    *,
    players: Sequence[object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each player's fraction of the wealth after each update. See :doc:`/book/09_markets`.

    Parameters
    ----------
    history : MarketClassifier, MarketRun, or array-like of shape (steps + 1, B)
        A fitted model, or what ``run_market`` or ``learn_wealth`` returns.
    players : sequence, optional
        Names for the legend, which lists the twelve richest at most.
    ax : Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg.plots import wealth_history
    >>> ax = wealth_history([[1, 1], [1.5, 0.5], [1.8, 0.2]], players=["forest", "tree"])
    """
    step = "update"
    names: Any = names_of(history)
    if isinstance(history, MarketClassifier):
        check_is_fitted(history)
        step = "rows seen" if history.update == "online" else "round"
        names = history.named_estimators_
        history = history.wealth_history_
    times = None
    if isinstance(history, MarketRun):
        times, step = _time_axis(history)
        names = history.players
        # The starting wealth has no date, so it is left out of a picture over dates.
        times = None if step == "event" else times
        history = history.wealth if times is None else history.wealth[1:]
    wealth = as_matrix(history, name="history")
    if (wealth < 0).any() or not wealth.any(axis=1).all():
        raise ValueError("history must hold non-negative wealth, with a positive total each row.")
    names = players if players is not None else names
    names = list(range(wealth.shape[1]) if names is None else names)
    if len(names) != wealth.shape[1]:
        raise ValueError(f"players has {len(names)} names for {wealth.shape[1]} players.")

    ax = axes_or_new(ax)
    fractions = wealth / wealth.sum(axis=1, keepdims=True)
    _draw_players(ax, np.arange(len(fractions)) if times is None else times, fractions, names)
    ax.set(xlabel=step, ylabel="fraction of wealth", ylim=(-0.03, 1.03))
    return ax


def regret_history(run: MarketRun, *, ax: Axes | None = None) -> Axes:
    """The market's total log loss minus each player's, after each event.

    Where a line rises, that player is beating the market. The line of a player who gave an outcome
    probability 0 ends there. See :doc:`/book/13_stacking`.

    Parameters
    ----------
    run : MarketRun
        The legend lists the twelve best players at most.
    ax : Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg.markets import run_market
    >>> from lecturepkg.plots import regret_history
    >>> ax = regret_history(run_market([[0.9, 0.4], [0.8, 0.5], [0.7, 0.1]], [1, 1, 0]))
    """
    times, step = _time_axis(run)
    ax = axes_or_new(ax)
    _draw_players(ax, times, run.regret_table().to_numpy(), run.players)
    ax.axhline(0, color=GREY, linewidth=1, zorder=1)
    ax.set(xlabel=step, ylabel="regret")
    return ax


def price_history(run: MarketRun, *, outcome: int = 1, ax: Axes | None = None) -> Axes:
    """The price of one outcome in each event, within the range of the players' beliefs.

    Ticks along the top mark the events in which it occurred, and along the bottom those in which
    it did not. See :doc:`/book/13_stacking`.

    Parameters
    ----------
    run : MarketRun
        What ``run_market`` returns.
    outcome : int
        The outcome's column.
    ax : Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg.markets import run_market
    >>> from lecturepkg.plots import price_history
    >>> ax = price_history(run_market([[0.9, 0.4], [0.8, 0.5], [0.7, 0.1]], [1, 1, 0]))
    """
    times, step = _time_axis(run)
    k = check_integer("outcome", outcome, 0, run.prices.shape[1] - 1)
    if run.beliefs.ndim == 3:
        beliefs = run.beliefs[:, :, k].astype(np.float64)
    else:
        beliefs = run.beliefs.astype(np.float64) if k == 1 else 1.0 - run.beliefs
    known = run.outcomes >= 0

    ax = axes_or_new(ax)
    lowest = np.nanmin(beliefs, axis=1)
    highest = np.nanmax(beliefs, axis=1)
    ax.fill_between(times, lowest, highest, color=BLUE, alpha=0.2, linewidth=0, label="beliefs")
    ax.plot(times, run.prices[:, k], color=RED, marker="o" * (len(times) == 1), label="price")
    heights = np.where(run.outcomes == k, 1.04, -0.04)
    ax.plot(times[known], heights[known], "|", color=INK, label="outcome")
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0)
    ax.set(xlabel=step, ylabel=f"probability of outcome {k}", ylim=(-0.09, 1.09))
    _mark_times(ax, times)
    return ax


def weight_history(run: ForecastRun, *, smooth: int = 1, ax: Axes | None = None) -> Axes:
    """The weight that each forecaster had in each event. See :doc:`/book/13_stacking`.

    Parameters
    ----------
    run : ForecastRun
        What ``combine_forecasts`` returns. The legend lists the twelve heaviest at most.
    smooth : int
        Draw the mean over this many events, up to and including each.
    ax : Axes, optional
        Where to draw.

    Examples
    --------
    >>> from lecturepkg.plots import weight_history
    >>> from lecturepkg.stacking import combine_forecasts
    >>> ax = weight_history(combine_forecasts([[8, 16], [9, 17], [7, 15]], [10, 11, 9]))
    """
    times, step = _time_axis(run, ForecastRun)
    weights = run.weight_table().rolling(check_integer("smooth", smooth), min_periods=1).mean()
    ax = axes_or_new(ax)
    _draw_players(ax, times, weights.to_numpy(), list(weights.columns))
    ax.set(xlabel=step, ylabel="weight", ylim=(-0.03, 1.03))
    return ax


def _time_axis(run: MarketRun | ForecastRun, kind: type = MarketRun) -> tuple[np.ndarray, str]:
    """The events' dates, if they have them in order, or else their numbers from 1."""
    given = type(run)
    if not issubclass(given, kind):
        maker = "run_market" if kind is MarketRun else "combine_forecasts"
        raise TypeError(f"run must be what {maker} returns; got {given.__name__}.")
    events = run.events.to_timestamp() if isinstance(run.events, pd.PeriodIndex) else run.events
    if isinstance(events, pd.DatetimeIndex) and events.is_monotonic_increasing:
        return events.tz_localize(None).to_numpy(), "date"
    return np.arange(1, len(events) + 1), "event"


def _mark_times(ax: Axes, times: np.ndarray) -> None:
    if times.dtype.kind == "M":
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    else:
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _draw_players(ax: Axes, times: np.ndarray, values: np.ndarray, names: Sequence[object]) -> None:
    """A line for each column, and a legend of those that end highest."""
    marker = "o" if len(values) == 1 else ""
    lines = [
        ax.plot(times, column, linestyle=_DASHES[b % len(_DASHES)], marker=marker)[0]
        for b, column in enumerate(values.T)
    ]
    shown = np.sort(np.argsort(-values[-1], kind="stable")[:_MOST_NAMES])
    legend(ax, [lines[b] for b in shown], [names[b] for b in shown], loc="best")
    _mark_times(ax, times)
