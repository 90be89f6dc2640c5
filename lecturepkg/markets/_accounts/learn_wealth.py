"""Learning the players' wealth from the outcomes of past markets."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ..._base.messages import listed
from ..._base.parameters import check_choice, check_integer, check_real
from ..._base.types import Table, Vector, Weights
from ..._tables import as_targets, as_weights, check_aligned, check_time_order
from .._inputs import as_beliefs, as_numbers
from .._market import Market
from .._utilities import LogUtility, Utility
from .ledger import Ledger

_LOG = LogUtility()


def learn_wealth(
    beliefs: Table,
    outcomes: Vector,
    wealth: Vector | None = None,
    utility: Utility | Sequence[Utility] = _LOG,
    *,
    update: Literal["batch", "online"] = "batch",
    tax: float = 0.0,
    max_iter: int = 100,
    tol: float = 1e-6,
    sample_weight: Weights = None,
    verbose: bool = False,
) -> np.ndarray:
    r"""Pay the players' bets, :math:`w_b \leftarrow w_b + z_b(y)`, and record their wealth.

    Online, the n markets are settled in turn, which for log players is Bayes' rule. In batch, each
    round pays every player the mean of :math:`z_b(y)` over all the markets, which for log players
    is the EM step for mixture weights. See :prf:ref:`thm-market-bayes` and
    :prf:ref:`thm-market-em`. For the prices and regret of an online market, use :func:`run_market`.

    Parameters
    ----------
    beliefs : array-like of shape (n, B, K)
        Each player's probabilities in each market.
    outcomes : array-like of shape (n,)
        The column, from 0 to K - 1, of the outcome that occurred.
    wealth : array-like of shape (B,), optional
        The wealth at the start. By default each player has 1.
    utility : utility, or sequence of B utilities
        A custom utility must not have a negative floor.
    update : {"batch", "online"}
        The rule.
    tax : float
        The fraction of wealth that is taken after each round or market, and paid back equally.
    max_iter : int
        The most rounds in batch. If the last still moves wealth by more than ``100 * tol``, a
        warning says by how much.
    tol : float
        Rounds stop when the Kullback-Leibler divergence of the new fractions of wealth from the old
        is at most this. For log players, a round lowers the mean log loss by at least that much.
    sample_weight : array-like of shape (n,), optional
        A whole number counts as that many repeats of the market. Online, a fraction raises the
        factor by which the market multiplies wealth to that power, and ``1 - tax`` likewise.
    verbose : bool
        Show a progress bar.

    Returns
    -------
    ndarray of shape (steps + 1, B)
        The wealth at the start and after each round or market. Every row has the same total.

    Notes
    -----
    An exponential player's wealth moves no price and could turn to debt, so it is left as it is.
    The other players' wealth is rescaled after each step to keep its total.

    Examples
    --------
    >>> from lecturepkg.markets import learn_wealth
    >>> beliefs = [[[0.9, 0.1], [0.5, 0.5]]] * 2
    >>> learn_wealth(beliefs, [0, 1], wealth=[0.5, 0.5], update="online").round(3)
    array([[0.5  , 0.5  ],
           [0.643, 0.357],
           [0.265, 0.735]])
    """
    check_choice("update", update, ["batch", "online"])
    check_rounds(max_iter, tol)
    stack = as_numbers(beliefs, "beliefs")
    if stack.ndim != 3 or stack.size == 0:
        raise ValueError(
            "beliefs must have shape (markets, players, outcomes), with at least one of each; "
            f"got shape {stack.shape}."
        )
    n_markets, n_players, n_outcomes = stack.shape
    check_aligned(outcomes, sample_weight=sample_weight)
    if update == "online":
        check_time_order(outcomes, "outcomes")
    columns = as_targets(outcomes, n_markets, "outcomes")
    if (unknown := np.setdiff1d(columns, np.arange(n_outcomes))).size:
        raise ValueError(
            f"outcomes must be columns of beliefs, 0..{n_outcomes - 1}; got {listed(unknown)}."
        )
    market = Market(utility, wealth, range(n_players))
    ledger = Ledger(market, check_real("tax", tax, 0, 1), verbose)
    stack = as_beliefs(stack, market.players, 0)
    columns = columns.astype(np.intp)
    weights = as_weights(sample_weight, n_markets)
    if update == "batch":
        return ledger.batch(stack, columns, weights, max_iter, tol)
    return ledger.online_wealth(stack, columns, weights)


def check_rounds(max_iter: int, tol: float) -> None:
    """Check the settings that :func:`learn_wealth` and the classifier share."""
    check_integer("max_iter", max_iter)
    check_real("tol", tol, 0)
