"""A fixed set of players, ready to trade on any beliefs.

If they are all log players, or all exponential ones, the prices come from ``_formulas``. The
docstring of ``_solvers`` says which solver takes any other market, and why.

As in chapter 9, boldness is 1 / eta, risk tolerance is 1 / a, and s is final wealth.
"""

import copy
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._base.limits import Limit
from .._base.messages import listed, warn
from .._base.types import Vector
from ._formulas import mixture
from ._inputs import Names, as_wealth
from ._solvers.exponential import mark_unbounded, pool_beliefs, share_holdings
from ._solvers.general_newton import BOLDEST, Players, solve_markets
from ._solvers.interior_point import Traders, clear_linear_markets
from ._solvers.inverse_marginal import require_covered, tabulate
from ._solvers.isoelastic_newton import BOLDEST_FAST, clear_isoelastic_markets
from ._utilities import (
    CustomUtility,
    ExponentialUtility,
    IsoelasticUtility,
    LinearUtility,
    Utility,
    one_each,
)

OUTCOMES = Limit(
    5_000,
    "outcomes, in a market that has no closed form,",
    "Give all the players log utility, or all exponential utility.",
)

# Operations in one Newton step of a chunk. This bounds memory and the wait after Ctrl-C.
_CHUNK_WORK = 3_000_000
_WORK_PER_BELIEF = 40
# A market with very bold players, or with custom ones, takes about this many times as long.
_SLOWER = 8
# With fewer markets than this, the interior-point method's overhead makes it the slower one.
_FEWEST_FOR_INTERIOR = 16
_RESIDUAL_LIMIT = 1e-8
# Beliefs are scaled by this power of 2, which is exact, so that fraction * belief cannot underflow.
AGAINST_UNDERFLOW = 2.0**1000


class Settlement(NamedTuple):
    prices: np.ndarray  # (M, K)
    holdings: np.ndarray  # (M, B, K)
    residual: np.ndarray  # (M,)
    unbounded: bool


class Market:
    """The players' utilities as arrays. Later wealth must have about the same total."""

    def __init__(
        self,
        utility: Utility | Sequence[Utility] | None,
        wealth: Vector | None,
        players: Names,
        *,
        shortcuts: bool = True,
    ) -> None:
        self.players = players
        utilities = one_each(utility, players)
        self.floors = np.array([u._floor for u in utilities])
        self.wealth = as_wealth(wealth, self.floors, players)
        self.exponential = np.array([isinstance(u, ExponentialUtility) for u in utilities])
        self._aversion = np.array([getattr(u, "risk_aversion", np.inf) for u in utilities], float)
        self._boldness = np.array([_boldness(u) for u in utilities])
        self._custom = np.array([isinstance(u, CustomUtility) for u in utilities])
        self._shortcuts = shortcuts
        self._choose_route()
        self._unit = float(self.above_floor(self.wealth).sum()) + self._risk_tolerance
        self._spans, self._table = self._tabulate(utilities)

    def _choose_route(self) -> None:
        self._risk_tolerance = float(np.sum(1 / self._aversion))
        # The moderate players are the isoelastic ones, log included, that are not very bold.
        self._moderate = ~self.exponential & ~self._custom & (self._boldness <= BOLDEST_FAST)
        self._linear = self._boldness == BOLDEST
        self._all_moderate = self._shortcuts and bool(self._moderate.all())
        self.all_log = self._all_moderate and bool((self._boldness == 1).all())
        self._all_exponential = self._shortcuts and bool(self.exponential.all())
        self._closed_form = self.all_log or self._all_exponential
        three_kinds = (self._moderate | self._linear | self.exponential).all()
        self._interior = self._shortcuts and bool(three_kinds and self._linear.any())

    def among(self, present: np.ndarray, wealth: np.ndarray) -> Self:
        """The market of some of the players, given everybody's wealth."""
        market = copy.copy(self)
        market.players = [self.players[b] for b in np.flatnonzero(present).tolist()]
        market.wealth = wealth[present]
        for name in ("floors", "exponential", "_aversion", "_boldness", "_custom", "_spans"):
            setattr(market, name, getattr(self, name)[present])
        market._choose_route()
        # The custom players' table is scaled by the unit of money, which must then stay as it is.
        if not market._custom.any():
            market._unit = float(market.above_floor(market.wealth).sum()) + market._risk_tolerance
        return market

    def check_outcomes(self, n_outcomes: int) -> None:
        """Refuse too many outcomes for a Newton step, which has an equation for each."""
        if not self._closed_form:
            OUTCOMES.check(n_outcomes, "utility")

    def chunks(self, n_markets: int, n_outcomes: int) -> Iterator[slice]:
        """Runs of markets that are small enough to settle in one call."""
        n_players = len(self.players)
        work = _WORK_PER_BELIEF * n_players * n_outcomes
        if not self._closed_form:
            # The Jacobian, and its elimination.
            work += n_players * n_outcomes**2 + n_outcomes**3
        if self._boldness.max() > BOLDEST_FAST and not self._interior:
            work *= _SLOWER
        if self._custom.any():
            work *= _SLOWER
        size = max(1, _CHUNK_WORK // work)
        return (slice(start, start + size) for start in range(0, n_markets, size))

    def settle(self, beliefs: np.ndarray, wealth: np.ndarray, first: int | None) -> Settlement:
        """Clear the markets numbered from ``first``, on checked beliefs of shape (M, B, K)."""
        prices, holdings = self._trade(beliefs, wealth, first)
        holdings -= self.above_floor(wealth)[:, None]
        residual = np.abs(np.einsum("mbk->mk", holdings)).max(axis=1) / wealth.sum()
        unbounded = self._risk_tolerance > 0 and mark_unbounded(beliefs, self.exponential, holdings)
        return Settlement(prices, holdings, residual, unbounded)

    def pay(
        self, beliefs: np.ndarray, outcomes: np.ndarray, wealth: np.ndarray, first: int
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Prices (M, K), final wealth (M, B) on the outcomes that came, and the worst residual.

        Final wealth is computed directly, because wealth + holdings would round a heavy loss to 0.
        """
        if len(beliefs) == 1 and self._all_moderate and not self.all_log:
            prices, s = self._trade_any(beliefs, wealth, first)
        else:
            prices, s = self._trade(beliefs, wealth, first)
        excess = np.einsum("mbk->mk", s) - self.above_floor(wealth).sum()
        residual = np.abs(excess).max() / (wealth.sum() or self._unit)
        return prices, s[np.arange(len(outcomes)), :, outcomes], residual

    def above_floor(self, wealth: np.ndarray) -> np.ndarray:
        """The wealth that can be staked. An exponential player's plays no part."""
        return np.where(self.exponential, 0.0, wealth - self.floors)

    def _trade(
        self, beliefs: np.ndarray, wealth: np.ndarray, first: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Prices, and final wealth above the floor, or an exponential player's holdings."""
        if self.all_log:
            return _trade_log(beliefs, wealth)
        if not self._all_moderate:
            return self._trade_any(beliefs, self.above_floor(wealth), first)
        self.check_outcomes(beliefs.shape[2])
        fractions = wealth / wealth.sum()
        prices, s, unsolved = clear_isoelastic_markets(beliefs, fractions, self._boldness)
        s[unsolved] = 0.0
        s *= wealth[:, None]
        if len(unsolved):
            prices[unsolved], s[unsolved] = self._trade_any(beliefs[unsolved], wealth, first)
        return prices, s

    def _trade_any(
        self, beliefs: np.ndarray, w: np.ndarray, first: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        self.check_outcomes(beliefs.shape[2])
        # The last row is for the exponential players together.
        log_f = np.zeros((len(beliefs), len(w) + 1, beliefs.shape[2]))
        with np.errstate(divide="ignore"):
            np.log(beliefs, out=log_f[:, :-1])
        wanted = np.einsum("b,mbk->mk", (w > 0).astype(np.float64), beliefs) > 0
        # The first guess is the mean belief, weighted by wealth times boldness.
        guess = np.einsum("b,mbk->mk", w / self._unit * np.minimum(self._boldness, 3), beliefs)
        if self._risk_tolerance == 0:
            prices, s = self._search(log_f, guess, wanted, w)
            return prices, s[:, :-1]

        exponential = np.flatnonzero(self.exponential)
        a = self._aversion[exponential]
        names = [self.players[b] for b in exponential.tolist()]
        pool = pool_beliefs(log_f[:, exponential], a, wanted, names, first)
        if self._all_exponential:
            prices = pool.prices
            s = np.zeros(log_f.shape)
        else:
            log_f[:, -1] = pool.joint
            guess += self._risk_tolerance / self._unit * pool.prices
            prices, s = self._search(log_f, guess, pool.possible, w)
        s[:, exponential] = share_holdings(pool, a, prices, s[:, -1])
        return prices, s[:, :-1]

    def _search(
        self, log_f: np.ndarray, guess: np.ndarray, traded: np.ndarray, w: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Prices (M, K) and final wealth (M, B + 1, K). Outcomes not ``traded`` have price 0."""
        w = w / self._unit
        risk_tolerance = self._risk_tolerance / self._unit
        guess = np.where(traded, np.maximum(guess, 1e-320), 0.0)
        prices = np.zeros(guess.shape)
        s = np.zeros(log_f.shape)
        unsolved = np.arange(len(guess))
        if self._interior and len(guess) >= _FEWEST_FOR_INTERIOR and w[self._linear].any():
            smooth = np.flatnonzero(self._moderate & (w > 0))
            linear = np.flatnonzero(self._linear & (w > 0))
            rows = np.r_[smooth, linear, -1]
            traders = Traders(w[smooth], self._boldness[smooth], w[linear], risk_tolerance)
            prices, s[:, rows], unsolved = clear_linear_markets(log_f[:, rows], guess, traders)
        if len(unsolved):
            players = Players(w, self._boldness, self._spans, self._table, risk_tolerance)
            with np.errstate(divide="ignore"):
                starts = np.log(guess[unsolved])
            prices[unsolved], s[unsolved] = solve_markets(log_f[unsolved], starts, players)
        for b in np.flatnonzero(self._custom).tolist():
            who = f"Player {listed([self.players[b]])}"
            require_covered(self._table[slice(*self._spans[b])], s[:, b], who)
        s *= self._unit
        return prices, s

    def _tabulate(self, utilities: list[Utility]) -> tuple[np.ndarray, np.ndarray]:
        """Each custom player's rows in one table, which holds each distinct utility once."""
        spans = np.zeros((len(utilities), 2), dtype=np.int64)
        table = np.empty((0, 7))
        known: dict[int, tuple[int, int]] = {}
        # Nobody ends with more than all the wealth and all the exponential players' debts.
        least = 1e-30 * self._unit
        most = 4 * self._unit + 1e4 * self._risk_tolerance
        for b, utility in enumerate(utilities):
            if not isinstance(utility, CustomUtility):
                continue
            if id(utility) not in known:
                try:
                    rows = tabulate(utility.marginal, utility._floor, least, most)
                except ValueError as error:
                    raise ValueError(f"Player {listed([self.players[b]])}: {error}") from error
                rows[:, 3:] /= self._unit
                known[id(utility)] = len(table), len(table) + len(rows)
                table = np.concatenate([table, rows])
            spans[b] = known[id(utility)]
        return spans, table


def warn_unless_cleared(residual: float) -> None:
    """Report the largest residual, if it is more than rounding explains."""
    if not residual <= _RESIDUAL_LIMIT:
        warn(
            f"A market did not clear: its residual is {residual:.2g} of total wealth. Smooth the "
            "beliefs, or bring the players' wealth and risk aversion to similar scales.",
            ConvergenceWarning,
        )


def _trade_log(f: np.ndarray, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mixture, and s = w f / p. An outcome of price 0 is not traded."""
    f = AGAINST_UNDERFLOW * f
    p = mixture(f, w)[:, None]
    fractions = (w / w.sum())[:, None] * f / np.where(p > 0, p, 1)
    return p[:, 0] / AGAINST_UNDERFLOW, np.where(p > 0, w.sum() * fractions, w[:, None])


def _boldness(utility: Utility) -> float:
    """1 / eta. Exponential and custom players count as log players in the first guess."""
    if isinstance(utility, IsoelasticUtility):
        return min(1 / float(utility.eta), BOLDEST)
    return BOLDEST if isinstance(utility, LinearUtility) else 1.0
