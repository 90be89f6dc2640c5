"""Equilibrium prices, for one market or many."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from .._base.display import TableDisplay
from .._base.messages import warn
from .._base.parameters import check_choice
from .._base.types import Table, Vector
from .._tables import as_pandas
from ._inputs import as_beliefs, as_numbers, in_order_of, require_markets
from ._market import Market, warn_unless_cleared
from ._utilities import LogUtility, Utility

_LOG = LogUtility()


@dataclass(frozen=True, repr=False, eq=False)
class Equilibrium(TableDisplay):
    r"""Prices at which the players' best holdings sum to zero. See :func:`equilibrium`.

    With M markets, ``prices``, ``holdings``, ``residual`` and ``beliefs`` gain a first axis of
    that length.

    Attributes
    ----------
    prices : ndarray of shape (K,)
        They sum to 1.
    holdings : ndarray of shape (B, K)
        What each player gains if each outcome occurs, with :math:`p^\top z_b = 0`.
    residual : float
        :math:`\max_k |\sum_b z_b(k)| / \sum_b w_b`, over the outcomes whose holdings are finite.
    beliefs : ndarray of shape (B, K)
        A read-only view of those given.
    wealth : ndarray of shape (B,)
        The wealth before trading.
    players, outcomes : tuple
        The labels of a DataFrame of beliefs, or else positions.
    """

    prices: np.ndarray
    holdings: np.ndarray
    residual: float | np.ndarray
    beliefs: np.ndarray
    wealth: np.ndarray
    players: tuple[Hashable, ...]
    outcomes: tuple[Hashable, ...]

    def summary(self) -> pd.DataFrame:
        """A column for each outcome: the prices and holdings, or the prices of each market."""
        columns = pd.Index(self.outcomes, name="outcome")
        if self.prices.ndim == 2:
            return pd.DataFrame(self.prices, columns=columns).rename_axis("market")
        rows = ["price", *(f"holdings of {player}" for player in self.players)]
        return pd.DataFrame(np.vstack([self.prices, self.holdings]), rows, columns)

    def _remark(self) -> str:
        worst = np.max(self.residual, initial=0.0)
        return "Residual below 1e-08." if worst < 1e-8 else f"Not cleared: residual {worst:.2g}."


def equilibrium(
    beliefs: Table,
    wealth: Vector | None = None,
    utility: Utility | Sequence[Utility] = _LOG,
    *,
    solver: Literal["auto", "general"] = "auto",
) -> Equilibrium:
    r"""The prices :math:`p` at which the players' best holdings satisfy :math:`\sum_b z_b = 0`.

    Player :math:`b` maximises :math:`\sum_k f_b(k) u_b(w_b + z_b(k))` subject to
    :math:`p^\top z_b = 0`. Log players give the mixture :math:`\sum_b w_b f_b / \sum_b w_b`, and
    exponential players the product :math:`p \propto \prod_b f_b^{v_b}` with
    :math:`v_b \propto 1 / a_b`. These are :func:`mixture_prices` and :func:`product_prices`. Any
    other market is solved by Newton's method. With positive beliefs the prices exist, and they are
    unique unless a utility is custom: see :prf:ref:`thm-market-unique` in :doc:`/book/09_markets`.
    They sum to 1 (:prf:ref:`thm-market-sum`) and minimise the players' total gain
    (:prf:ref:`thm-market-gain`).

    Parameters
    ----------
    beliefs : array-like of shape (B, K) or (M, B, K)
        Each of B players' probabilities for K outcomes, in one market or in M separate ones.
        They must sum to 1 within 1e-5, or within 1e-3 if they are float32.
    wealth : array-like of shape (B,), optional
        Non-negative, and the same in every market. By default each player has 1.
    utility : utility, or sequence of B utilities
        Shared by all the players, or one for each.
    solver : {"auto", "general"}
        ``"general"`` uses the general solver even where a closed form or a shortcut applies.

    Returns
    -------
    Equilibrium

    Warns
    -----
    ConvergenceWarning
        If a residual is above 1e-8. Rounding alone causes this when exponential players' bets,
        of size :math:`1 / a_b`, are thousands of times the total wealth.
    RuntimeWarning
        If exponential players disagree on whether an outcome is possible. Its price is then the
        limit, 0, and their holdings of it are infinite.

    Notes
    -----
    An outcome that no player with wealth believes in has price 0 and is not traded. If an
    exponential player gives belief 0 to an outcome that a player of another kind would buy, or if
    such players rule out every outcome, no prices exist and a ValueError is raised.

    With linear players the prices are right to about :math:`10^{-10}`.
    Very cautious players bet so little that a market of them fixes its
    prices only to about :math:`10^{-13} \eta`. A Newton step costs :math:`O(BK^2 + K^3)`. Markets
    are solved in chunks, so working memory does not grow with M.

    Examples
    --------
    >>> from lecturepkg.markets import ExponentialUtility, LinearUtility, equilibrium
    >>> beliefs = [[0.9, 0.1], [0.5, 0.5]]
    >>> equilibrium(beliefs).prices
    array([0.7, 0.3])
    >>> equilibrium(beliefs, utility=ExponentialUtility()).prices
    array([0.75, 0.25])
    >>> equilibrium(beliefs, utility=[ExponentialUtility(), LinearUtility()]).prices.round(3)
    array([0.524, 0.476])
    """
    check_choice("solver", solver, ["auto", "general"])
    beliefs = as_pandas(beliefs)
    given = as_numbers(beliefs, "beliefs").view()
    given.flags.writeable = False
    require_markets(given)
    many = given.ndim == 3
    stack = given if many else given[None]
    n_markets, n_players, n_outcomes = stack.shape
    players: tuple[Hashable, ...] = tuple(range(n_players))
    outcomes: tuple[Hashable, ...] = tuple(range(n_outcomes))
    if isinstance(beliefs, pd.DataFrame):
        players = tuple(beliefs.index)
        outcomes = tuple(beliefs.columns)
        wealth = in_order_of(beliefs.index, wealth, "wealth")
    market = Market(utility, wealth, players, shortcuts=solver == "auto")

    prices = np.empty((n_markets, n_outcomes))
    holdings = np.empty(stack.shape)
    residual = np.empty(n_markets)
    unbounded = False
    for chunk in market.chunks(n_markets, n_outcomes):
        first = chunk.start if many else None
        settled = market.settle(as_beliefs(stack[chunk], players, first), market.wealth, first)
        prices[chunk], holdings[chunk], residual[chunk] = settled[:3]
        unbounded |= settled.unbounded
    if unbounded:
        warn(
            "The holdings are unbounded: an exponential player gives an outcome belief 0 and "
            "another does not. Its price is the limit, 0. Smooth the beliefs to avoid this.",
            RuntimeWarning,
        )
    warn_unless_cleared(residual.max(initial=0.0))
    context = given, market.wealth, players, outcomes
    if many:
        return Equilibrium(prices, holdings, residual, *context)
    return Equilibrium(prices[0], holdings[0], float(residual[0]), *context)
