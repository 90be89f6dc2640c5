"""The fast path for markets with linear players: an interior-point method on many at once.

A linear player's bet jumps from one outcome to another as prices move, and Newton's method cannot
follow a jump. So the bets become unknowns beside x = log p. Let ``split`` be the fraction of a
linear player's wealth that is staked on an outcome, and ``shortfall`` how far that outcome's log(f
/ p) is below the player's best. The bet is best exactly when

    split >= 0,    shortfall >= 0,    split * shortfall = 0.

Each step aims at a small positive product instead, which is smooth, and the next at a smaller one
(Mehrotra's predictor and corrector). Markets lie along the last axis. Money is scaled so that
wealth and risk tolerance sum to 1. A market that does not clear goes to the general solver.
"""

from typing import NamedTuple

import numpy as np

from .isoelastic_newton import solve_symmetric

_MOST_STEPS = 25
_FIRST_SHORTFALL = 0.2
_TOLERANCE = 1e-13
# An outcome this close to a linear player's best is tied with it.
_TIE = 1e-11
# Regularisation: a shortfall also rises by this times its split, or the last system is singular.
_STIFFNESS = 1e-11
# A step changes no log price by more than this, and goes at most so far towards a bound.
_LONGEST_STEP = 1.0
_TO_THE_BOUND = 0.9999


class Traders(NamedTuple):
    """The players, in three kinds."""

    wealth: np.ndarray  # (I,) of the isoelastic players, log players among them
    boldness: np.ndarray  # (I,) their 1 / eta
    linear_wealth: np.ndarray  # (L,)
    risk_tolerance: float  # of the exponential players together


class _Point(NamedTuple):
    """The unknowns, or a change in them."""

    x: np.ndarray  # (K, M)
    split: np.ndarray  # (L, K, M)
    shortfall: np.ndarray  # (L, K, M)


def clear_linear_markets(
    log_f: np.ndarray, guess: np.ndarray, traders: Traders
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Prices (M, K), final wealth (M, I + L + 1, K), and the markets left unsolved.

    ``log_f`` has the isoelastic players, the linear ones, and then the exponential ones' joint
    belief. The last row of final wealth is their holdings.
    """
    prices = np.zeros(guess.shape)
    final_wealth = np.zeros(log_f.shape)
    solved = np.zeros(len(guess), dtype=bool)
    n_smooth = len(traders.wealth)
    wealth = np.r_[traders.wealth, traders.linear_wealth]
    total = wealth.sum()
    tolerance = _TOLERANCE * max(total, 1e-4)
    # Overflow and beliefs of 0 give NaN, which leaves a market unsolved.
    with np.errstate(all="ignore"):
        pending = np.arange(len(guess))
        log_f = log_f.transpose(1, 2, 0).copy()
        point = _start(log_f[n_smooth:-1], np.log(guess.T.copy()))
        for _ in range(_MOST_STEPS):
            p = np.exp(point.x)
            splits = _isoelastic_splits(log_f[:n_smooth], point.x, traders.boldness)
            z = traders.risk_tolerance * (log_f[-1] - point.x)
            z -= np.sum(p * z, axis=0)
            smooth_excess = _stakes(traders.wealth, splits) + p * (z - total)

            # Test the definition of an equilibrium: linear players back only their best outcomes.
            tied = point.shortfall < _TIE
            going = np.isfinite(point.x).all(axis=0)
            if tied.any():
                best = point.split * tied
                best /= best.sum(axis=1, keepdims=True)
                excess = (smooth_excess + _stakes(traders.linear_wealth, best)) / p
                cleared = np.abs(excess).max(axis=0) <= tolerance
                done = pending[cleared]
                bets = np.vstack([splits[..., cleared], best[..., cleared]]) / p[:, cleared]
                final_wealth[done, :-1] = wealth[:, None] * bets.transpose(2, 0, 1)
                final_wealth[done, -1] = z[:, cleared].T
                prices[done] = p[:, cleared].T
                solved[done] = True
                going &= ~cleared
            if not going.any():
                break
            if not going.all():
                pending = pending[going]
                point = _Point(*(each.compress(going, axis=-1) for each in point))
                log_f, splits, p, z, smooth_excess = (
                    each.compress(going, axis=-1) for each in (log_f, splits, p, z, smooth_excess)
                )
            point = _step(point, _smooth_hessian(splits, p, z, traders), smooth_excess, traders)
    return prices, final_wealth, np.flatnonzero(~solved)


def _start(log_f: np.ndarray, x: np.ndarray) -> _Point:
    """A starting point well inside the bounds, at which each player's products are equal."""
    x = _normalised(x)
    ratios = log_f - x
    shortfall = ratios.max(axis=1, keepdims=True) - ratios + _FIRST_SHORTFALL
    split = 1 / shortfall
    return _Point(x, split / split.sum(axis=1, keepdims=True), shortfall)


def _normalised(x: np.ndarray) -> np.ndarray:
    return x - np.log(np.exp(x).sum(axis=0))


def _stakes(wealth: np.ndarray, splits: np.ndarray) -> np.ndarray:
    """The money that these players put on each outcome."""
    return np.einsum("b,bkm->km", wealth, splits)


def _isoelastic_splits(log_f: np.ndarray, x: np.ndarray, boldness: np.ndarray) -> np.ndarray:
    """Stakes are proportional to p (f / p)^boldness."""
    splits = log_f - x
    splits *= boldness[:, None, None]
    splits += x
    np.exp(splits, out=splits)
    splits /= splits.sum(axis=1, keepdims=True)
    return splits


def _smooth_hessian(
    splits: np.ndarray, p: np.ndarray, z: np.ndarray, traders: Traders
) -> np.ndarray:
    """How fast p times the other players' demand falls as x rises, shape (K, K, M)."""
    cross = traders.wealth * (1 - traders.boldness)
    hessian = np.einsum("bkm,blm->klm", cross[:, None, None] * splits, splits)
    # The exponential players' budget gives p (p z)'. Its mirror image keeps the matrix symmetric,
    # and changes nothing, since a step keeps the sum of the prices.
    budget = p[:, None] * (p * z)
    hessian += budget
    hessian += budget.transpose(1, 0, 2)
    k = np.arange(len(p))
    hessian[k, k] += _stakes(traders.wealth * traders.boldness, splits) + traders.risk_tolerance * p
    return hessian


def _step(
    point: _Point, hessian: np.ndarray, smooth_excess: np.ndarray, traders: Traders
) -> _Point:
    """Newton's step, with the linear players' unknowns eliminated from the system."""
    x, split, shortfall = point
    w = traders.linear_wealth
    staked = _stakes(w, split)
    # A rise in an outcome's shortfall drives this much of the stake to the other outcomes.
    cushioned = shortfall + _STIFFNESS * split
    rate = split / cushioned
    total_rate = rate.sum(axis=1)
    destination = rate / total_rate[:, None]
    flows = np.einsum("bkm,blm->klm", w[:, None, None] * rate, destination)
    # The diagonal is summed from the rest, because a difference would lose all its digits.
    k = np.arange(len(x))
    flows[k, k] = 0.0
    hessian -= flows
    hessian[k, k] += flows.sum(axis=1) + staked

    products = split * shortfall

    def change_for(target: np.ndarray | float) -> _Point:
        """The change that, to first order, clears the market and takes the products to target."""
        wanted = (target - products) / cushioned
        surplus = wanted.sum(axis=1)
        withdrawn = np.einsum("bkm,bm->km", destination, w[:, None] * surplus)
        excess = smooth_excess + staked + _stakes(w, wanted) - withdrawn
        dx = solve_symmetric(hessian.copy(), excess)
        # Each player's best ratio moves so that the splits still sum to 1.
        level = surplus / total_rate - np.einsum("bkm,km->bm", destination, dx)
        rise = level[:, None] + dx
        d_split = wanted - rate * rise
        return _Point(dx, d_split, rise + _STIFFNESS * d_split)

    def mean_product(splits: np.ndarray, shortfalls: np.ndarray) -> np.ndarray:
        return np.einsum("bkm,bkm->m", splits, shortfalls) / (len(w) * len(x))

    # Predict how far a step towards products of 0 would get, and aim accordingly.
    trial = change_for(0.0)
    length = _length(point, trial)
    now = mean_product(split, shortfall)
    then = mean_product(split + length * trial.split, shortfall + length * trial.shortfall)
    target = now * (then / now) ** 3
    change = change_for(target - trial.split * trial.shortfall)

    length = _length(point, change)
    split = split + length * change.split
    split /= split.sum(axis=1, keepdims=True)
    return _Point(_normalised(x + length * change.x), split, shortfall + length * change.shortfall)


def _length(point: _Point, change: _Point) -> np.ndarray:
    """The fraction of the change that each market can take."""
    of_split = (change.split / point.split).min(axis=(0, 1))
    of_shortfall = (change.shortfall / point.shortfall).min(axis=(0, 1))
    to_bound = -np.minimum(of_split, of_shortfall) / _TO_THE_BOUND
    in_price = np.abs(change.x).max(axis=0) / _LONGEST_STEP
    return 1 / np.maximum(np.maximum(to_bound, in_price), 1)
