"""Attitudes to risk, and what a player with each of them buys."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from .._base.messages import listed
from .._base.parameters import check_real
from .._base.storing import Storable
from .._base.types import Table
from ._inputs import Names, as_distributions
from ._solvers.demand import tabulated_demand
from ._solvers.inverse_marginal import Marginal, require_covered, tabulate


class Utility(Storable, ABC):
    """The base of the five utilities. For one of your own, use :class:`CustomUtility`."""

    def holdings(self, beliefs: Table, prices: Table, wealth: float = 1.0) -> np.ndarray:
        r"""The :math:`z` that maximises :math:`\sum_k f(k) u(w + z(k))` with :math:`p^\top z = 0`.

        Each utility solves :math:`f(k) u'(w + z(k)) = \lambda p_k` (:prf:ref:`thm-market-demand`).

        Parameters
        ----------
        beliefs, prices : array-like of shape (..., K)
            Each sums to 1 along the last axis, and the two broadcast. Prices are positive.
        wealth : float
            The player's wealth before trading.

        Returns
        -------
        ndarray of shape (..., K)
            What the player gains if each outcome occurs. An exponential player sells an outcome
            of belief 0 without limit, which raises an error.
        """
        f = as_distributions(beliefs, "beliefs")
        p = as_distributions(prices, "prices")
        wealth = check_real("wealth", wealth, max(self._floor, 0))
        if not p.all():
            raise ValueError("prices must be positive: demand for a free bet has no limit.")
        mismatch = f"beliefs of shape {f.shape} do not match prices of shape {p.shape}."
        if f.shape[-1] != p.shape[-1]:
            raise ValueError(mismatch)
        try:
            f, p = np.broadcast_arrays(f, p)
        except ValueError as error:
            raise ValueError(mismatch) from error
        with np.errstate(divide="ignore"):
            return self._holdings(np.log(f) - np.log(p), p, wealth)

    @property
    def _floor(self) -> float:
        """The least wealth that the player can be left with."""
        return 0.0

    @abstractmethod
    def _holdings(self, ratios: np.ndarray, prices: np.ndarray, wealth: float) -> np.ndarray:
        """The holdings, given log(f / p)."""


@dataclass(frozen=True)
class LogUtility(Utility):
    r""":math:`u(s) = \log s`. The player stakes :math:`w f(k)` on outcome k, at any prices.

    A market of such players prices at their wealth-weighted mean belief. Derived in
    :doc:`/book/09_markets`.

    Examples
    --------
    >>> from lecturepkg.markets import LogUtility
    >>> LogUtility().holdings([0.8, 0.2], prices=[0.5, 0.5], wealth=10)
    array([ 6., -6.])
    """

    def _holdings(self, ratios: np.ndarray, prices: np.ndarray, wealth: float) -> np.ndarray:
        return wealth * np.expm1(ratios)


@dataclass(frozen=True)
class ExponentialUtility(Utility):
    r""":math:`u(s) = -e^{-as}`, with holdings :math:`\frac1a \log (f(k) / p_k)` plus a constant.

    Wealth plays no part, and the player may end in debt. A market of such players prices at a
    weighted geometric mean of their beliefs. Derived in :doc:`/book/09_markets`.

    Parameters
    ----------
    risk_aversion : float
        :math:`a`, which is positive. Its unit is one over that of wealth.

    Examples
    --------
    >>> from lecturepkg.markets import ExponentialUtility
    >>> ExponentialUtility(2.0).holdings([0.8, 0.2], prices=[0.5, 0.5]).round(3)
    array([ 0.347, -0.347])
    """

    risk_aversion: float = 1.0

    def __post_init__(self) -> None:
        check_real("risk_aversion", self.risk_aversion, 0, ends="()")

    @property
    def _floor(self) -> float:
        return -np.inf

    def _holdings(self, ratios: np.ndarray, prices: np.ndarray, wealth: float) -> np.ndarray:
        if np.isinf(ratios).any():
            raise ValueError(
                "beliefs contain 0, and an exponential player sells such an outcome without "
                "limit. Smooth the beliefs."
            )
        return (ratios - (prices * ratios).sum(axis=-1, keepdims=True)) / self.risk_aversion


@dataclass(frozen=True)
class IsoelasticUtility(Utility):
    r""":math:`u(s) = s^{1 - \eta} / (1 - \eta)`, with final wealth as :math:`(f(k)/p_k)^{1/\eta}`.

    Derived in :doc:`/book/09_markets`.

    Parameters
    ----------
    eta : float
        The relative risk aversion, which is positive. 1 is :class:`LogUtility`, and the limit at
        0 is :class:`LinearUtility`.

    Examples
    --------
    >>> from lecturepkg.markets import IsoelasticUtility
    >>> IsoelasticUtility(2.0).holdings([0.8, 0.2], prices=[0.5, 0.5], wealth=3)
    array([ 1., -1.])
    """

    eta: float

    def __post_init__(self) -> None:
        check_real("eta", self.eta, 0, ends="()")

    def _holdings(self, ratios: np.ndarray, prices: np.ndarray, wealth: float) -> np.ndarray:
        tilt = (ratios - ratios.max(axis=-1, keepdims=True)) / self.eta
        return wealth * np.expm1(tilt - logsumexp(tilt + np.log(prices), axis=-1, keepdims=True))


@dataclass(frozen=True)
class LinearUtility(Utility):
    r""":math:`u(s) = s` with :math:`s \ge 0`: everything goes on the largest :math:`f(k) / p_k`.

    Any split between tied outcomes is optimal. :meth:`holdings` makes them pay equally, and
    :func:`equilibrium` finds a split that clears the market. Derived in :doc:`/book/09_markets`.

    Examples
    --------
    >>> from lecturepkg.markets import LinearUtility
    >>> LinearUtility().holdings([0.6, 0.4], prices=[0.75, 0.25])
    array([-1.,  3.])
    """

    def _holdings(self, ratios: np.ndarray, prices: np.ndarray, wealth: float) -> np.ndarray:
        best = ratios >= ratios.max(axis=-1, keepdims=True) - 1e-12
        return wealth * (best / (prices * best).sum(axis=-1, keepdims=True) - 1)


@dataclass(frozen=True)
class CustomUtility(Utility):
    r"""A strictly concave utility, whose holdings solve :math:`f(k) u'(w + z(k)) = \lambda p_k`.

    :math:`u'` is inverted by interpolation, to about ten digits. A market with such a player can
    have several equilibria, of which :func:`equilibrium` returns one; :doc:`/book/09_markets`
    has an example.

    Parameters
    ----------
    marginal : callable
        :math:`u'`, applied to an array of wealths above ``floor``. It is positive and strictly
        decreasing. To pickle a model that uses it, define it at the top level of a module.
    floor : float
        The least wealth that the player can be left with, a finite number. If :math:`u'` is
        finite there, the player may choose exactly that. A negative floor allows debt.

    Examples
    --------
    A player who must keep 4 of 10 bets like a log player who has 6.

    >>> from lecturepkg.markets import CustomUtility
    >>> careful = CustomUtility(lambda s: 1 / (s - 4), floor=4)
    >>> careful.holdings([0.8, 0.2], prices=[0.5, 0.5], wealth=10).round(6)
    array([ 3.6, -3.6])
    """

    marginal: Marginal
    floor: float = 0.0

    def __post_init__(self) -> None:
        if not callable(self.marginal):
            raise TypeError(f"marginal must be a function that gives u'; got {self.marginal!r}.")
        check_real("floor", self.floor)

    @property
    def _floor(self) -> float:
        return float(self.floor)

    def _holdings(self, ratios: np.ndarray, prices: np.ndarray, wealth: float) -> np.ndarray:
        above_floor = wealth - self._floor
        if above_floor == 0 or ratios.size == 0:
            return np.zeros(ratios.shape)
        most = min(4 * above_floor / float(prices.min()), 1e300)
        table = tabulate(self.marginal, self._floor, 1e-20 * above_floor, most)
        final_wealth = np.empty(ratios.shape)
        slope, pull = np.empty((2, ratios.shape[-1]))
        for at in np.ndindex(ratios.shape[:-1]):
            row = ratios[at].copy()
            p = prices[at].copy()
            tabulated_demand(row, p, above_floor, table, final_wealth[at], slope, pull)
        require_covered(table, final_wealth, "The player")
        return final_wealth - above_floor


_KINDS = (LogUtility, ExponentialUtility, IsoelasticUtility, LinearUtility, CustomUtility)


def one_each(utility: Utility | Sequence[Utility] | None, players: Names) -> list[Utility]:
    """A utility for each player, from one for all or a list."""
    if utility is None or isinstance(utility, _KINDS):
        return [utility or LogUtility()] * len(players)
    if isinstance(utility, Utility | str | dict | set) or not np.iterable(utility):
        raise TypeError(
            "utility must be a utility such as LogUtility(), or a list with one for each player; "
            f"got {utility!r}."
        )
    utilities = list(utility)
    if len(utilities) != len(players):
        raise ValueError(
            f"utility has {len(utilities)} entries for {len(players)} players. "
            "Give one utility, or one for each player."
        )
    for player, entry in zip(players, utilities, strict=True):
        if not isinstance(entry, _KINDS):
            raise TypeError(
                f"The utility of player {listed([player])} is {entry!r}. Use one such as "
                "LogUtility(), or CustomUtility(marginal) for your own."
            )
    return utilities
