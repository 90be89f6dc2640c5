"""Paying the players' bets and keeping their accounts: in batch, or one event after another."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, rel_entr
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches

from ..._base.messages import listed, warn
from ..._runtime.progress import progress
from .._market import Market, warn_unless_cleared
from .events import Events
from .log_market import run_log_players

# EM creeps at the end, and any wealth makes a valid market, so a near miss is not worth a warning.
_SLACK = 100
# Beliefs that are read at once: few enough to stay in the processor's cache.
_BLOCK = 50_000


class Course(NamedTuple):
    """What happened in T events."""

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
        # Log players' shares, which an online run starts from and keeps up to date.
        with np.errstate(divide="ignore"):
            self.log_shares = np.log(market.wealth) - np.log(market.wealth.sum())

    def online(self, events: Events, outcomes: np.ndarray, weights: np.ndarray) -> Course:
        """Settle one event after another. An outcome of -1 is not known, and is only priced."""
        n_events, n_players, n_outcomes = events.shape
        self._market.check_outcomes(n_outcomes)
        course = Course(
            prices=np.empty((n_events, n_outcomes)),
            wealth=np.empty((n_events + 1, n_players)),
            loss=np.empty(n_events),
            regret=np.zeros(n_players),
        )
        course.wealth[0] = self._market.wealth
        size = max(1, _BLOCK // (n_players * n_outcomes)) if self._market.all_log else 64
        run = self._run_log if self._market.all_log else self._run_any
        blocks = list(gen_batches(n_events, size))
        for block in progress(blocks, verbose=self._verbose, label="markets"):
            reached = run(events.read(block), outcomes, weights, block, course)
            if reached < block.stop:
                raise events.nobody_can_bet(reached)
        warn_unless_cleared(self._residual)
        return course

    def _run_log(
        self, f: np.ndarray, outcomes: np.ndarray, weights: np.ndarray, block: slice, course: Course
    ) -> int:
        history = course.wealth[1:][block]
        settled = run_log_players(
            f,
            outcomes[block].astype(np.int64),
            weights[block].astype(np.float64),
            self._tax,
            self.log_shares,
            course.regret,
            course.prices[block],
            history,
            course.loss[block],
        )
        history[:settled] *= self._start.sum()
        # Rounding must not pile up in the total.
        top = self.log_shares.max()
        self.log_shares -= top + np.log(np.exp(self.log_shares - top).sum())
        return block.start + settled

    def _run_any(
        self, f: np.ndarray, outcomes: np.ndarray, weights: np.ndarray, block: slice, course: Course
    ) -> int:
        for t, beliefs in enumerate(f.transpose(0, 2, 1).copy(), block.start):
            wealth = course.wealth[t]
            present = ~np.isnan(beliefs[:, 0])
            w = self._market.above_floor(wealth)
            if not (w[present].any() or self._market.exponential[present].any()):
                return t
            market = self._market if present.all() else self._market.among(present, wealth)
            y = outcomes[t]
            prices, s, residual = market.pay(beliefs[None, present], y[None], wealth[present], t)
            self._residual = np.maximum(self._residual, residual)
            course.prices[t] = prices[0]
            if y < 0:
                course.loss[t] = np.nan
                course.wealth[t + 1] = wealth
                continue
            with np.errstate(divide="ignore"):
                course.loss[t] = -np.log(prices[0, y])
                if course.loss[t] < np.inf:
                    course.regret[present] += np.log(beliefs[present, y]) + course.loss[t]
            betting = present & ~self._market.exponential
            w[betting] = _paid(w[betting], s[0, ~market.exponential], weights[t])
            rate = self._tax if weights[t] == 1 else 1 - (1 - self._tax) ** weights[t]
            course.wealth[t + 1] = self._wealth(_taxed(w[self._learners], rate))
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
        shares = weights / weights.max()
        for _ in progress(range(max_iter), verbose=self._verbose, label="rounds"):
            before = history[-1]
            paid = np.zeros(len(before))
            for chunk in self._market.chunks(len(beliefs), beliefs.shape[2]):
                paid += shares[chunk] @ self._final_wealth(beliefs, outcomes, chunk, before)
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

    def _final_wealth(
        self, beliefs: np.ndarray, outcomes: np.ndarray, chunk: slice, w: np.ndarray
    ) -> np.ndarray:
        """What each learner is left with in each market of the chunk."""
        if not (self.can_learn or self._tax):
            return np.tile(w, (len(outcomes[chunk]), 1))
        _, s, residual = self._market.pay(
            beliefs[chunk], outcomes[chunk], self._wealth(w), chunk.start
        )
        self._residual = np.maximum(self._residual, residual)
        return s[:, self._learners]

    def _wealth(self, w: np.ndarray) -> np.ndarray:
        """Everybody's wealth, from the learners' wealth above their floors."""
        wealth = np.empty((*w.shape[:-1], len(self._market.wealth)))
        wealth[...] = self._market.wealth
        wealth[..., self._learners] = w + self._floors
        return wealth


def _paid(before: np.ndarray, after: np.ndarray, weight: float) -> np.ndarray:
    """before * (after / before)^weight, rescaled to the total before."""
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
    """Take a share of everybody's wealth, and pay it back in equal parts."""
    return (1 - tax) * w + tax * w.mean() if tax and len(w) else w
