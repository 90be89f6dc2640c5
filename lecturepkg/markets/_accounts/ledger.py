"""Paying the players' bets and keeping their accounts: in batch, or one event after another."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, rel_entr
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches

from ..._base.limits import Limit
from ..._base.messages import listed, warn
from ..._runtime.progress import progress
from .._market import AGAINST_UNDERFLOW, Market, warn_unless_cleared
from .events import Events
from .log_market import LEAST_SHARE, run_log_players
from .rules import em_round, fixed_share, regret

REPEATED_EVENTS = Limit(
    10_000_000, "events, counting a weight as that many repeats,", "Scale the weights down."
)

# Warn only if the last change exceeds tol by this factor: EM converges slowly near its optimum.
_SLACK = 100
# The number of beliefs that are read at once: few enough to stay in the processor's cache.
_BLOCK = 50_000


class History(NamedTuple):
    """The record of an online market over T events."""

    prices: np.ndarray  # (T, K)
    wealth: np.ndarray  # (T + 1, B)
    loss: np.ndarray  # (T,)
    regret: np.ndarray  # (B,)


class Ledger:
    """The accounts of a market's players. After each update, ``tax`` is levied and paid back."""

    def __init__(self, market: Market, tax: float, verbose: bool) -> None:
        self._market = market
        self._tax = tax
        self._verbose = verbose
        self._residual = 0.0
        # The learners are the players whose wealth is learned: all but the exponential ones.
        self._learners = np.flatnonzero(~market.exponential)
        self._floors = market.floors[self._learners]
        if (self._floors < 0).any():
            debtor = market.players[self._learners[self._floors.argmin()]]
            raise ValueError(
                f"Player {listed([debtor])} has a negative floor and could end in debt, "
                "so wealth cannot be learned. Raise the floor to 0, or leave wealth as it is."
            )
        # All the arithmetic is on wealth above the floors, which is what can change hands.
        self._start = market.wealth[self._learners] - self._floors
        self.converged = True
        self.can_learn = np.count_nonzero(self._start) > 1
        # The logarithms of the fractions of wealth, which an online run of log players keeps.
        with np.errstate(divide="ignore"):
            self.log_shares = np.log(market.wealth) - np.log(market.wealth.sum())

    def resume(self, log_shares: np.ndarray | None) -> None:
        """Take from an earlier run's logarithms the wealth that was too small for a float."""
        if log_shares is not None:
            shown = self.log_shares > np.log(2 * LEAST_SHARE)
            self.log_shares = np.where(shown, self.log_shares, log_shares)

    def online_wealth(
        self, beliefs: np.ndarray, outcomes: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """The wealth at the start and after each event. A weight of k repeats an event k times."""
        players = self._market.players
        # Without a tax, repeating Bayes' rule raises the likelihoods to a power, in one step.
        if weights.max() <= 1 or (self._market.all_log and not self._tax):
            events = Events(beliefs, range(len(beliefs)), players)
            return self.online(events, outcomes, weights).wealth

        repeats = np.maximum(np.ceil(weights), 1)
        total = REPEATED_EVENTS.check(int(repeats.sum()), "sample_weight")
        ends = np.cumsum(repeats)
        history = [self._market.wealth[None]]
        wealth = self._market.wealth
        for block in gen_batches(total, max(1, 20 * _BLOCK // beliefs[0].size)):
            steps = np.arange(block.start, block.stop)
            rows = np.searchsorted(ends, steps, side="right")
            is_last = steps + 1 == ends[rows]
            # An event's last repeat takes the fraction that is left of its weight.
            parts = np.where(is_last, weights[rows] - (repeats[rows] - 1), 1.0)
            events = Events(beliefs[rows], rows.tolist(), players)
            after = self.online(events, outcomes[rows], parts, wealth).wealth[1:]
            history.append(after[is_last])
            wealth = after[-1]
        return np.vstack(history)

    def online(
        self,
        events: Events,
        outcomes: np.ndarray,
        weights: np.ndarray,
        start: np.ndarray | None = None,
    ) -> History:
        """Settle one event after another. An outcome of -1 is not known, and is only priced.

        ``start`` is the last row of wealth of an earlier call, which this one continues.
        """
        n_events, n_players, n_outcomes = events.shape
        self._market.check_outcomes(n_outcomes)
        history = History(
            prices=np.empty((n_events, n_outcomes)),
            wealth=np.empty((n_events + 1, n_players)),
            loss=np.empty(n_events),
            regret=np.zeros(n_players),
        )
        history.wealth[0] = self._market.wealth if start is None else start
        size = max(1, _BLOCK // (n_players * n_outcomes)) if self._market.all_log else 64
        run = self._run_log if self._market.all_log else self._run_any
        blocks = list(gen_batches(n_events, size))
        for block in progress(blocks, verbose=self._verbose, label="markets"):
            reached = run(events.read(block), outcomes, weights, block, history)
            if reached < block.stop:
                raise events.nobody_can_bet(reached)
        warn_unless_cleared(self._residual)
        return history

    def _run_log(
        self,
        f: np.ndarray,
        outcomes: np.ndarray,
        weights: np.ndarray,
        block: slice,
        history: History,
    ) -> int:
        wealth = history.wealth[1:][block]
        settled = run_log_players(
            f,
            outcomes[block].astype(np.int64),
            weights[block].astype(np.float64),
            self._tax,
            self.log_shares,
            history.regret,
            history.prices[block],
            wealth,
            history.loss[block],
        )
        wealth[:settled] *= self._start.sum()
        # Normalise the fractions again, so that rounding errors do not accumulate in their sum.
        top = self.log_shares.max()
        self.log_shares -= top + np.log(np.exp(self.log_shares - top).sum())
        return block.start + settled

    def _run_any(
        self,
        f: np.ndarray,
        outcomes: np.ndarray,
        weights: np.ndarray,
        block: slice,
        history: History,
    ) -> int:
        for t, beliefs in enumerate(f.transpose(0, 2, 1).copy(), block.start):
            wealth = history.wealth[t]
            present = ~np.isnan(beliefs[:, 0])
            w = self._market.above_floor(wealth)
            if not (w[present].any() or self._market.exponential[present].any()):
                return t
            market = self._market if present.all() else self._market.among(present, wealth)
            y = outcomes[t]
            prices, s, residual = market.pay(beliefs[None, present], y[None], wealth[present], t)
            self._residual = np.maximum(self._residual, residual)
            history.prices[t] = prices[0]
            if y < 0:
                history.loss[t] = np.nan
                history.wealth[t + 1] = wealth
                continue
            with np.errstate(divide="ignore"):
                history.loss[t] = -np.log(prices[0, y])
                if history.loss[t] < np.inf:
                    history.regret[present] += regret(beliefs[present, y], -history.loss[t])
            betting = present & ~self._market.exponential
            w[betting] = _paid(w[betting], s[0, ~market.exponential], weights[t])
            rate = self._tax if weights[t] == 1 else 1 - (1 - self._tax) ** weights[t]
            history.wealth[t + 1] = self._wealth(_taxed(w[self._learners], rate))
        return block.stop

    def batch(
        self,
        beliefs: np.ndarray,
        outcomes: np.ndarray,
        weights: np.ndarray,
        max_iter: int,
        tol: float,
    ) -> np.ndarray:
        """Settle all the markets at the same wealth, pay the mean, and repeat."""
        history = [self._start]
        scaled = weights / weights.max()
        pay_round = self._pay_log_round if self._market.all_log else self._pay_any_round
        for _ in progress(range(max_iter), verbose=self._verbose, label="rounds"):
            before = history[-1]
            paid = pay_round(beliefs, outcomes, scaled, before)
            history.append(_taxed(_paid(before, paid, 1.0), self._tax))
            change = rel_entr(history[-1], before).sum() / before.sum() if before.any() else 0.0
            if change <= tol:
                break
        self.converged = bool(change <= tol)
        if change > _SLACK * tol:
            warn(
                f"Wealth was still moving after {max_iter} rounds, by {change:.2g} a round against "
                f"tol={tol:g}. Raise max_iter or tol.",
                ConvergenceWarning,
            )
        warn_unless_cleared(self._residual)
        return self._wealth(np.array(history))

    def _pay_log_round(
        self, beliefs: np.ndarray, outcomes: np.ndarray, weights: np.ndarray, w: np.ndarray
    ) -> np.ndarray:
        """Log players' fractions of wealth after a round. Only the outcomes' prices matter."""
        L = AGAINST_UNDERFLOW * beliefs[np.arange(len(outcomes)), :, outcomes]
        prior = w / w.sum()
        # An outcome of price 0 is not traded, and equal likelihoods move no wealth.
        L[L @ prior == 0] = 1.0
        return em_round(prior, L, weights)

    def _pay_any_round(
        self, beliefs: np.ndarray, outcomes: np.ndarray, weights: np.ndarray, w: np.ndarray
    ) -> np.ndarray:
        """The weighted sum, over the markets, of each learner's final wealth."""
        if not (self.can_learn or self._tax):
            return w
        paid = np.zeros(len(w))
        for chunk in self._market.chunks(len(beliefs), beliefs.shape[2]):
            _, s, residual = self._market.pay(
                beliefs[chunk], outcomes[chunk], self._wealth(w), chunk.start
            )
            self._residual = np.maximum(self._residual, residual)
            paid += weights[chunk] @ s[:, self._learners]
        return paid

    def _wealth(self, w: np.ndarray) -> np.ndarray:
        """Everybody's wealth, from the learners' wealth above their floors."""
        wealth = np.empty((*w.shape[:-1], len(self._market.wealth)))
        wealth[...] = self._market.wealth
        wealth[..., self._learners] = w + self._floors
        return wealth


def _paid(before: np.ndarray, after: np.ndarray, weight: float) -> np.ndarray:
    """The wealth after an event of this weight: before * (after / before)^weight, same total."""
    # If exponential players have won everything, the others learned nothing about each other.
    if weight == 0 or not after.any():
        return before
    if weight != 1:
        alive = after > 0
        logs = np.full(len(after), -np.inf)
        logs[alive] = weight * np.log(after[alive]) + (1 - weight) * np.log(before[alive])
        after = np.exp(logs - logsumexp(logs))
    return after / after.sum() * before.sum()


def _taxed(w: np.ndarray, tax: float) -> np.ndarray:
    return fixed_share(w, tax) if tax and len(w) else w
