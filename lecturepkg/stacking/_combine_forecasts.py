"""Combining forecasts as they arrive, with weights that are learned along the way."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._base.display import TableDisplay
from .._base.messages import listed
from .._base.parameters import check_choice
from .._base.types import Table, Vector
from .._runtime.compiling import read_only
from .._tables import TIMES, as_matrix, as_pandas, check_aligned, check_time_order, kind_of
from ._adahedge import adahedge

# Within these sizes, a sum of squared errors neither overflows nor vanishes.
_SMALLEST, _LARGEST = 1e-100, 1e100


@dataclass(frozen=True, repr=False, eq=False)
class ForecastRun(TableDisplay):
    """What :func:`combine_forecasts` did over T events with B forecasters.

    Attributes
    ----------
    predictions : ndarray of shape (T,)
        Each was made before its outcome was seen. NaN where nobody gave a forecast.
    weights : ndarray of shape (T + 1, B)
        Those used for each event, with 0 for a forecaster who sat it out. The last row holds the
        weights for the next event.
    loss : ndarray of shape (T,)
        The loss of each prediction, or NaN where it or the outcome is missing.
    regret : Series
        For each forecaster, the predictions' total loss minus that forecaster's, over the events
        of this run that it took part in. It is positive if the forecaster did better.
    events : Index
        The row labels of a DataFrame of forecasts or a Series of outcomes, or else positions.
    loss_name, rival : str
        The arguments ``loss`` and ``rival``.
    totals : ndarray of shape (B,)
        With ``gap``, the state from which a later run resumes. The next weights are proportional
        to ``exp(totals * log(B) / gap)``.
    gap : float
        The sum D of the mixability gaps. With no forecast missing, the total loss since the first
        run is at most 2 D above the best rival's (:prf:ref:`thm-stack-adahedge`).
    """

    predictions: np.ndarray
    weights: np.ndarray
    loss: np.ndarray
    regret: pd.Series
    events: pd.Index
    loss_name: str
    rival: str
    totals: np.ndarray
    gap: float

    def summary(self) -> pd.DataFrame:
        """A row for each forecaster: its mean weight, its weight for the next event, the regret."""
        columns = {
            "mean weight": self.weights[:-1].mean(axis=0),
            "next weight": self.weights[-1],
            "regret": self.regret.to_numpy(),
        }
        return pd.DataFrame(columns, self.regret.index)

    def weight_table(self) -> pd.DataFrame:
        """The weights that were used, with a row for each event."""
        return pd.DataFrame(self.weights[:-1], self.events, self.regret.index)

    def _remark(self) -> str:
        known = self.loss[~np.isnan(self.loss)]
        if not len(known):
            return "No prediction has an outcome yet."
        name = self.loss_name.replace("_", " ")
        return f"Mean {name} {known.mean():.4g}; events with an outcome: {len(known):,}."


def combine_forecasts(
    forecasts: Table,
    outcomes: Vector,
    *,
    loss: str = "squared_error",
    rival: str = "mixture",
    resume: ForecastRun | None = None,
) -> ForecastRun:
    r"""A weighted average of forecasts for each event, with weights learned from earlier events.

    .. math:: p_t = \sum_b w_b f_{bt}, \qquad w_b \propto e^{-\eta L_b}, \qquad \eta = \log B / D .

    :math:`L_b` is the total loss of forecaster :math:`b` so far. The rate :math:`\eta` is that of
    AdaHedge (:prf:ref:`thm-stack-adahedge`), so there is nothing to tune, and the weights are the
    same in any units. Derived in :doc:`/book/13_stacking`.

    Parameters
    ----------
    forecasts : table of shape (T, B)
        A row for each event, in time order, and a column for each forecaster. A missing value
        means that the forecaster sits the event out.
    outcomes : array-like of shape (T,)
        What happened. A missing one is not known yet: the event is predicted, and no weight moves.
    loss : "squared_error" or "log_loss"
        Under ``"log_loss"`` the forecasts are chances, and the outcomes 0 and 1 or booleans.
    rival : "mixture" or "forecaster"
        What to compete with: the best fixed weighted average, or the best single forecaster. For
        the first, :math:`L_b` adds up :math:`f_{bt}` times the slope of the loss at :math:`p_t`,
        which is exponentiated gradient (:prf:ref:`thm-stack-gradient`).
    resume : ForecastRun, optional
        An earlier run to go on from, with the results of one longer run. Pass only the events
        after its last known outcome.

    Returns
    -------
    ForecastRun

    Raises
    ------
    ValueError
        If dated events are out of order, or a forecaster gave the outcome a chance of 0.

    Notes
    -----
    Each outcome is taken to be known before the next forecast is made. For forecasts h steps ahead,
    run every h-th event by itself. One huge error lowers the rate for a long time, so mend faulty
    readings first. For a best forecaster who changes, see :func:`~lecturepkg.markets.run_market`.

    Examples
    --------
    >>> import pandas as pd
    >>> from lecturepkg.stacking import combine_forecasts
    >>> sales = pd.DataFrame({"low": [8, 9, 7, 9], "high": [16, 17, 15, 17]})
    >>> run = combine_forecasts(sales, [10, 11, 9, None])
    >>> run.predictions.round(1)
    array([12. , 10.6,  9. , 11. ])
    """
    check_choice("loss", loss, ("squared_error", "log_loss"))
    check_choice("rival", rival, ("mixture", "forecaster"))
    forecasts, outcomes = as_pandas(forecasts), as_pandas(outcomes)
    check_aligned(forecasts, outcomes=outcomes)
    check_time_order(forecasts, "forecasts")
    check_time_order(outcomes, "outcomes")
    f = _as_numbers(forecasts, "forecasts")
    y = _as_outcomes(outcomes)
    events, names = _labels(forecasts, outcomes, f.shape)
    if loss == "log_loss":
        _check_chances(f, y, events, names)
    else:
        _check_size(f, y)

    T, B = f.shape
    R, D = (np.zeros(B), 0.0) if resume is None else _state(resume, loss, rival, events, names)
    predictions, losses, weights, regret = np.empty(T), np.empty(T), np.empty((T + 1, B)), R * 0
    problem = read_only(f), read_only(y), loss == "log_loss", rival == "mixture"
    D = adahedge(*problem, R, D, weights, predictions, losses, regret)
    regrets = pd.Series(regret, names, name="regret")
    return ForecastRun(predictions, weights, losses, regrets, events, loss, rival, R, D)


def _as_numbers(table: Table, name: str) -> np.ndarray:
    if isinstance(table, pd.DataFrame):
        dated = [label for label, column in table.items() if kind_of(column) in TIMES]
        if dated:
            raise ValueError(
                f"Column {listed(dated)} of {name} holds dates or durations. Make it the index, "
                "or convert it to numbers."
            )
    return as_matrix(table, allow_nan=True, name=name)


def _as_outcomes(outcomes: Vector | None) -> np.ndarray:
    values = np.asarray(outcomes)
    if values.ndim != 1 and values.shape[1:] != (1,):
        raise ValueError(f"outcomes must hold one value an event; got shape {values.shape}.")
    column = pd.DataFrame({"outcomes": values.ravel()})
    return _as_numbers(column, "outcomes")[:, 0]


def _labels(
    forecasts: Table, outcomes: Vector, shape: tuple[int, ...]
) -> tuple[pd.Index, pd.Index]:
    """The user's labels for the events and the forecasters, or else their positions."""
    positions = pd.RangeIndex(shape[0])
    events = outcomes.index if isinstance(outcomes, pd.Series) else positions
    if not isinstance(forecasts, pd.DataFrame):
        return events, pd.RangeIndex(shape[1])
    return events if forecasts.index.equals(positions) else forecasts.index, forecasts.columns


def _check_size(f: np.ndarray, y: np.ndarray) -> None:
    ends = [
        reduce(each, axis=None) for each in (f, y) for reduce in (np.fmin.reduce, np.fmax.reduce)
    ]
    size = np.fmax.reduce(np.abs(ends))
    if size > _LARGEST or 0 < size < _SMALLEST:
        raise ValueError(f"Values of size {size:.3g} cannot be squared and added up. Rescale them.")


def _check_chances(f: np.ndarray, y: np.ndarray, events: pd.Index, names: pd.Index) -> None:
    if (wrong := np.flatnonzero((y != 0) & (y != 1) & ~np.isnan(y))).size:
        raise ValueError(
            f"Under log loss the outcomes are 0 and 1; got {y[wrong[0]]:g} in event "
            f"{events[wrong[0]]}."
        )
    faults = {
        "is not a chance between 0 and 1": (f < 0) | (f > 1),
        "ruled out what happened, so its loss is infinite. Clip the forecasts, as with "
        "clip(0.001, 0.999)": np.abs(f - (1 - y[:, None])) < _SMALLEST,
    }
    for fault, where in faults.items():
        if where.any():
            t, b = np.argwhere(where)[0]
            raise ValueError(
                f"The forecast {f[t, b]:g} of {listed([names[b]])} in event {events[t]} {fault}."
            )


def _state(
    earlier: ForecastRun, loss: str, rival: str, events: pd.Index, names: pd.Index
) -> tuple[np.ndarray, float]:
    """The state at the end of an earlier run, if this run can follow it."""
    if not isinstance(earlier, ForecastRun):
        raise TypeError(f"resume must be a ForecastRun; got {type(earlier).__name__}.")
    if (earlier.loss_name, earlier.rival) != (loss, rival):
        raise ValueError(
            f"The run to resume had loss={earlier.loss_name!r} and rival={earlier.rival!r}. "
            "Pass the same."
        )
    if not names.equals(earlier.regret.index):
        raise ValueError(
            f"The run to resume had the forecasters {listed(earlier.regret.index)}, and this one "
            f"has {listed(names)}. Pass the same columns in the same order."
        )
    if earlier.events.inferred_type == events.inferred_type:
        last_known = earlier.events[~np.isnan(earlier.loss)][-1:]
        check_time_order(last_known.append(events[:1]), "the two runs")
    return earlier.totals.copy(), earlier.gap
