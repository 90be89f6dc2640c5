"""The exponential players of a market, who face the others as if they were one.

That one believes the product of their beliefs, and has the sum of their risk tolerances, 1 / a.
"""

from typing import NamedTuple

import numpy as np

from ..._base.messages import listed
from .._formulas import SMOOTH, exponents, product, require_an_outcome
from .._inputs import Names, in_market


class Pool(NamedTuple):
    """The beliefs of E exponential players in M markets."""

    possible: np.ndarray  # (M, K) the outcomes that none of them rules out
    own: np.ndarray  # (M, E, K) each one's log beliefs, with 0 for the other outcomes
    joint: np.ndarray  # (M, K) the mean of those, weighted by risk tolerance
    prices: np.ndarray  # (M, K) the product: the prices if they traded alone


def pool_beliefs(
    log_f: np.ndarray,
    a: np.ndarray,
    wanted: np.ndarray,
    players: Names,
    first: int | None,
) -> Pool:
    """Pool the log beliefs (M, E, K). ``wanted`` marks the outcomes that others would buy."""
    possible = log_f.min(axis=1) > -np.inf
    require_an_outcome(possible, first)
    if (wanted & ~possible).any():
        m, k = np.argwhere(wanted & ~possible)[0]
        seller = players[int(log_f[m, :, k].argmin())]
        raise ValueError(
            f"No prices exist{in_market(first, m)}: the exponential player {listed([seller])} "
            f"gives the outcome in column {k} belief 0 and would sell it without limit, to "
            f"players whose means are limited. {SMOOTH}"
        )
    own = np.where(possible[:, None], log_f, 0.0)
    joint = np.einsum("b,mbk->mk", exponents(a), own)
    return Pool(possible, own, joint, product(log_f, a))


def share_holdings(pool: Pool, a: np.ndarray, prices: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Each player's holdings (M, E, K): a part of their total, and bets with each other."""
    bets = pool.own - pool.joint[:, None]
    bets -= np.einsum("mbk,mk->mb", bets, prices)[..., None]
    bets += total[:, None] / np.sum(1 / a)
    return bets / a[:, None] * pool.possible[:, None]


def mark_unbounded(beliefs: np.ndarray, exponential: np.ndarray, holdings: np.ndarray) -> bool:
    """Write infinite holdings where some exponential players, but not all, have belief 0."""
    sellers = (beliefs == 0) & exponential[:, None]
    if not sellers.any():
        return False
    buyers = (beliefs > 0) & exponential[:, None]
    disputed = (sellers.any(axis=1) & buyers.any(axis=1))[:, None]
    holdings[sellers & disputed] = -np.inf
    holdings[buyers & disputed] = np.inf
    return bool(disputed.any())
