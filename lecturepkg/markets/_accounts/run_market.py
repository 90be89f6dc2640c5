"""A market that runs over time."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._base.display import TableDisplay
from ..._base.messages import warn
from ..._base.parameters import check_real
from ..._base.types import Table, Vector
from ..._tables import as_pandas, check_aligned, check_time_order
from .._inputs import as_numbers, in_order_of
from .._market import Market
from .._utilities import LogUtility, Utility
from .events import Events
from .ledger import Ledger
from .rules import regret

_LOG = LogUtility()


@dataclass(frozen=True, repr=False, eq=False)
class MarketRun(TableDisplay):
    r"""The prices, wealth and regret of a market over T events. See :func:`run_market`.

    Attributes
    ----------
    prices : ndarray of shape (T, K)
        Each row was set before its event's outcome was seen.
    wealth : ndarray of shape (T + 1, B)
        At the start, and after each event. Every row has the same total.
    loss : ndarray of shape (T,)
        The market's log loss, :math:`-\log p_t(y_t)`, or NaN where the outcome is not known.
    regret : Series
        For each player, the market's total log loss minus that player's, over the events that
        the player took part in. It is positive if the player did better.
    beliefs : ndarray of shape (T, B, K) or (T, B)
        A read-only view of those given.
    outcomes : ndarray of shape (T,)
        The column of each outcome, or -1 where it is not known.
    events : Index
        The row labels of a DataFrame of beliefs or a Series of outcomes, or else positions.
    players : tuple
        The column labels of a table of beliefs, or else positions.
    log_shares : ndarray of shape (B,) or None
        If all are log players, the logarithms of the final fractions of wealth, however small.
    """

    prices: np.ndarray
    wealth: np.ndarray
    loss: np.ndarray
    regret: pd.Series
    beliefs: np.ndarray
    outcomes: np.ndarray
    events: pd.Index
    players: tuple[Hashable, ...]
    log_shares: np.ndarray | None = None

    def summary(self) -> pd.DataFrame:
        """A row for each player: the wealth at the start and at the end, and the regret."""
        columns = {
            "starting wealth": self.wealth[0],
            "final wealth": self.wealth[-1],
            "regret": self.regret.to_numpy(),
        }
        return pd.DataFrame(columns, self.regret.index)

    def price_table(self) -> pd.DataFrame:
        """The prices, with a row for each event and a column for each outcome."""
        return pd.DataFrame(self.prices, self.events).rename_axis(columns="outcome")

    def wealth_table(self) -> pd.DataFrame:
        """Each player's wealth after each event."""
        return pd.DataFrame(self.wealth[1:], self.events, self.regret.index)

    def regret_table(self) -> pd.DataFrame:
        """The regret against each player after each event. The last row is ``regret``."""
        f = Events(self.beliefs, range(len(self.loss)), self.players).read(slice(0, None))
        likelihoods = f[np.arange(len(f)), self.outcomes]
        counted = np.isfinite(self.loss)[:, None] & ~np.isnan(likelihoods)
        with np.errstate(divide="ignore", invalid="ignore"):
            gains = np.where(counted, regret(likelihoods, -self.loss[:, None]), 0.0)
        return pd.DataFrame(gains.cumsum(axis=0), self.events, self.regret.index)

    def _remark(self) -> str:
        known = self.loss[self.outcomes >= 0]
        if not len(known):
            return "No outcome is known yet."
        return f"Mean log loss {known.mean():.4g}; events settled: {len(known):,}."


def run_market(
    beliefs: Table,
    outcomes: Vector,
    wealth: Vector | MarketRun | None = None,
    utility: Utility | Sequence[Utility] = _LOG,
    *,
    tax: float = 0.0,
) -> MarketRun:
    r"""Combine forecasts as they arrive: price an event, pay its bets, and go on to the next.

    Log players price event :math:`t` at :math:`p_t = \sum_b w_b f_{bt}`, where :math:`w` sums to 1.
    Its outcome :math:`y` and the tax :math:`\alpha` then move the wealth:

    .. math:: w_b \leftarrow (1 - \alpha) \, w_b f_{bt}(y) / p_t(y) + \alpha / B .

    With no tax this is Bayesian model averaging, and on any sequence the regret against player
    :math:`b` is at most :math:`\log (1 / w_b)` (:prf:ref:`thm-stack-regret`). With a tax it is
    *fixed share*, which follows a best player who changes (:prf:ref:`thm-stack-share`). Derived in
    :doc:`/book/13_stacking`.

    Parameters
    ----------
    beliefs : array-like of shape (T, B, K), or table of shape (T, B)
        Each player's probabilities for the K outcomes of each event, in time order. A table holds
        the chance of outcome 1, against outcome 0. NaN means that the player sits the event out.
    outcomes : array-like of shape (T,)
        The outcome that occurred, from 0 to K - 1, or booleans. A missing one is not known yet:
        that event is priced, and no wealth moves.
    wealth : array-like of shape (B,) or MarketRun, optional
        The wealth at the start, 1 / B each by default. A Series is matched to a table's columns by
        label. Pass an earlier run to go on from it, with the results of one longer run.
    utility : utility, or sequence of B utilities
        The bounds on regret are for log players, who are also by far the fastest. An exponential
        player's wealth moves no price, so it is neither learned nor taxed.
    tax : float
        The fraction of wealth, from 0 to 1, that is taken after each event and paid back equally.
        If the best player changes about once in n events, 1 / n is a good choice.

    Returns
    -------
    MarketRun

    Raises
    ------
    ValueError
        Naming the event, if it has no player with wealth, or beliefs that do not sum to 1; and
        if the index holds dates that are not in time order.

    Warns
    -----
    RuntimeWarning
        If an outcome occurs that had price 0. Its loss is infinite, no bet is paid, and the event
        counts in no regret.

    Notes
    -----
    A player who sits out neither wins nor loses, as if they had believed the prices. The tax is
    still taken and paid back, which keeps the bounds true, and funds a player who joins with 0.

    A log player who gave the outcome probability 0 loses everything, and only a tax brings them
    back. The regret against them is :math:`-\infty`. Short of that, nobody is lost to underflow:
    ``wealth`` shows any fraction below 1e-260 as that much, and the run keeps its logarithm.

    Examples
    --------
    >>> import pandas as pd
    >>> from lecturepkg.markets import run_market
    >>> rain = pd.DataFrame({"Ann": [0.8, 0.8, 0.9], "Bob": [0.4, None, 0.3]})
    >>> run = run_market(rain, [1, 0, None])
    >>> run.prices[:, 1]
    array([0.6, 0.8, 0.7])
    >>> run.regret.round(3).to_dict()
    {'Ann': 0.288, 'Bob': -0.405}
    """
    tax = check_real("tax", tax, 0, 1)
    beliefs = as_pandas(beliefs)
    outcomes = as_pandas(outcomes)
    given = as_numbers(beliefs, "beliefs").view()
    given.flags.writeable = False
    if given.ndim not in (2, 3) or given.size == 0:
        raise ValueError(
            "beliefs must have shape (events, players, outcomes), or (events, players) for the "
            f"chance of outcome 1, with at least one of each; got shape {given.shape}."
        )
    n_events, n_players = given.shape[:2]
    check_aligned(beliefs, outcomes=outcomes)
    labels: pd.Index = pd.RangeIndex(n_events)
    players: pd.Index = pd.RangeIndex(n_players)
    if isinstance(outcomes, pd.Series):
        labels = outcomes.index
    if isinstance(beliefs, pd.DataFrame):
        if not beliefs.index.equals(pd.RangeIndex(n_events)):
            labels = beliefs.index
        players = beliefs.columns
    check_time_order(beliefs, "beliefs")
    check_time_order(outcomes, "outcomes")
    start, log_shares = _starting_wealth(wealth, players, labels, isinstance(beliefs, pd.DataFrame))

    events = Events(given, labels, players)
    columns = _as_columns(outcomes, events)
    market = Market(utility, start, players)
    ledger = Ledger(market, tax, verbose=False)
    ledger.resume(log_shares)
    history = ledger.online(events, columns, np.ones(n_events))
    unexpected = np.isinf(history.loss)
    if unexpected.any():
        warn(
            f"The outcome of {events.name(int(unexpected.argmax()))} had price 0, so the market's "
            "loss is infinite. Smooth the beliefs to avoid this.",
            RuntimeWarning,
        )
    regrets = pd.Series(history.regret, players, name="regret")
    return MarketRun(
        history.prices,
        history.wealth,
        history.loss,
        regrets,
        given,
        columns,
        labels,
        tuple(players),
        ledger.log_shares if market.all_log else None,
    )


def _starting_wealth(
    wealth: Vector | MarketRun | None, players: pd.Index, events: pd.Index, by_label: bool
) -> tuple[Vector | None, np.ndarray | None]:
    """The wealth in the order of the players, and an earlier run's logarithms of its fractions."""
    if wealth is None:
        return np.full(len(players), 1 / len(players)), None
    names = players if by_label else range(len(players))
    if not isinstance(wealth, MarketRun):
        return in_order_of(names, wealth, "wealth"), None
    if wealth.events.inferred_type == events.inferred_type:
        check_time_order(wealth.events[-1:].append(events[:1]), "the two runs")
    positions = pd.Series(range(len(wealth.players)), wealth.regret.index)
    order = np.asarray(in_order_of(names, positions, "wealth"))
    return wealth.wealth[-1, order], None if wealth.log_shares is None else wealth.log_shares[order]


def _as_columns(outcomes: Vector, events: Events) -> np.ndarray:
    """Each outcome's column, or -1 if it is missing."""
    n_events, _, n_outcomes = events.shape
    wanted = f"outcomes must be numbers from 0 to {n_outcomes - 1}, or missing"
    if isinstance(outcomes, list | tuple):
        outcomes = [np.nan if each is pd.NA else each for each in outcomes]
    try:
        values = as_numbers(outcomes, "outcomes").astype(np.float64)
    except ValueError as error:
        raise ValueError(f"{wanted}. Code labels first, as in labels == 'rain'.") from error
    if values.shape not in ((n_events,), (n_events, 1)):
        raise ValueError(f"outcomes has shape {values.shape}, for {n_events} events.")
    values = values.ravel()
    missing = np.isnan(values)
    valid = missing | ((values >= 0) & (values < n_outcomes) & (values == np.floor(values)))
    if not valid.all():
        t = int(valid.argmin())
        raise ValueError(f"{wanted}; got {values[t]:g} in {events.name(t)}.")
    return np.where(missing, -1, values).astype(np.intp)
