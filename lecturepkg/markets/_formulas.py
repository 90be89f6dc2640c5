"""The two markets whose prices have a formula."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from .._base.messages import listed
from .._base.types import Table, Vector
from .._tables import as_pandas
from ._inputs import (
    Names,
    as_beliefs,
    as_numbers,
    as_wealth,
    in_market,
    in_order_of,
    require_markets,
)


def mixture(f: np.ndarray, w: np.ndarray) -> np.ndarray:
    """The log players' prices (:prf:ref:`thm-market-log`), from beliefs f and wealth w.

    The shapes are (..., B, K) and (B,). :prf:ref:`thm-stack-timid` is about such a mixture.
    """
    fractions = w / w.sum()
    return fractions @ f


def exponents(a: np.ndarray) -> np.ndarray:
    """Each exponential player's fraction v of the risk tolerance, from the risk aversions a."""
    return (1 / a) / np.sum(1 / a)


def product(log_f: np.ndarray, a: np.ndarray) -> np.ndarray:
    """The exponential players' prices (:prf:ref:`thm-market-product`).

    The log beliefs have shape (..., B, K), and the risk aversions a have shape (B,).
    """
    # A product of powers, scaled to sum to 1, is the softmax of a weighted sum of logarithms.
    return softmax(np.einsum("b,...bk->...k", exponents(a), log_f), axis=-1)


def mixture_prices(beliefs: Table, wealth: Vector | None = None) -> np.ndarray:
    r"""The prices of log players, :math:`p_k = \sum_b w_b f_b(k) / \sum_b w_b`.

    This is the *linear opinion pool*. See :prf:ref:`thm-market-log` in :doc:`/book/09_markets`.

    Parameters
    ----------
    beliefs : array-like of shape (B, K) or (M, B, K)
        Each of B players' probabilities for K outcomes, in one market or in M separate ones.
    wealth : array-like of shape (B,), optional
        Non-negative, and equal by default. A Series is matched to a DataFrame's rows by label.

    Returns
    -------
    ndarray of shape (K,) or (M, K)

    Examples
    --------
    >>> from lecturepkg.markets import mixture_prices
    >>> mixture_prices([[0.9, 0.1], [0.5, 0.5]], wealth=[3, 1])
    array([0.8, 0.2])
    """
    f, players = _read(beliefs)
    w = as_wealth(in_order_of(players, wealth, "wealth"), np.zeros(len(players)), players)
    return mixture(f, w)


def product_prices(beliefs: Table, risk_aversion: Vector | None = None) -> np.ndarray:
    r"""The prices of exponential players, :math:`p_k \propto \prod_b f_b(k)^{v_b}`.

    The exponents :math:`v_b` are proportional to :math:`1 / a_b`, and sum to 1. This is the
    *logarithmic opinion pool*. See :prf:ref:`thm-market-product` in :doc:`/book/09_markets`.

    Parameters
    ----------
    beliefs : array-like of shape (B, K) or (M, B, K)
        Each of B players' probabilities for K outcomes, in one market or in M separate ones. One
        belief of 0 makes an outcome's price 0, and if that leaves no outcome it is an error.
    risk_aversion : array-like of shape (B,), optional
        The :math:`a_b`: positive, and equal by default. A Series is matched by label.

    Returns
    -------
    ndarray of shape (K,) or (M, K)

    Examples
    --------
    >>> from lecturepkg.markets import product_prices
    >>> product_prices([[0.9, 0.1], [0.5, 0.5]])
    array([0.75, 0.25])
    """
    f, players = _read(beliefs)
    given = in_order_of(players, risk_aversion, "risk_aversion")
    a = np.ones(len(players)) if given is None else as_numbers(given, "risk_aversion")
    if a.shape != (len(players),) or not (np.isfinite(a) & (a > 0)).all():
        raise ValueError(
            f"risk_aversion must hold a positive, finite number for each of the {len(players)} "
            f"players; got {listed(a.ravel())}."
        )
    require_an_outcome(f.all(axis=-2).reshape(-1, f.shape[-1]), 0 if f.ndim == 3 else None)
    with np.errstate(divide="ignore"):
        return product(np.log(f), a.astype(np.float64))


SMOOTH = "Smooth the beliefs, as in (1 - 1e-6) * beliefs + 1e-6 / K, or set smoothing > 0."


def require_an_outcome(possible: np.ndarray, first: int | None) -> None:
    """Refuse a market (a row) in which the exponential players rule out every outcome."""
    priced = possible.any(axis=1)
    if not priced.all():
        raise ValueError(
            f"No prices exist{in_market(first, int(priced.argmin()))}: every outcome has belief 0 "
            f"for some exponential player, who would sell it without limit. {SMOOTH}"
        )


def _read(beliefs: Table) -> tuple[np.ndarray, Names]:
    """Checked beliefs, in the shape given, and the players' labels."""
    beliefs = as_pandas(beliefs)
    f = as_numbers(beliefs, "beliefs")
    require_markets(f)
    players = beliefs.index if isinstance(beliefs, pd.DataFrame) else range(f.shape[-2])
    if f.ndim == 3:
        return as_beliefs(f, players, 0), players
    return as_beliefs(f[None], players, None)[0], players
