"""The fast path for isoelastic markets: undamped Newton steps on many of them at once.

Markets lie along the last axis, so that each inner loop runs on the processor's vector units.
The few left unsolved go to the general solver. Wealth sums to 1, and every player spends it at any
scale of prices, so a root of log(demand) has prices that sum to 1. Boldness is 1 / eta.
"""

import numpy as np

from ..._runtime.compiling import compiled

# Bolder players make undamped steps overshoot.
BOLDEST_FAST = 10.0
_TOLERANCE = 1e-13
_MOST_STEPS = 12


def clear_isoelastic_markets(
    beliefs: np.ndarray, wealth: np.ndarray, boldness: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Prices (M, K), final wealth per unit held (M, B, K), and the markets left unsolved."""
    prices = np.empty(beliefs.shape[::2])
    growth = np.empty(beliefs.shape)
    unsolved = np.arange(len(beliefs))
    # Overflow and outcomes that nobody believes in give NaN, which leaves a market unsolved.
    with np.errstate(all="ignore"):
        logs = beliefs.transpose(1, 2, 0).copy()
        weights = wealth * np.sqrt(boldness)
        log_p = np.log(np.einsum("b,bkm->km", weights / weights.sum(), logs))
        np.log(logs, out=logs)
        tilts = np.empty(logs.shape)
        for count in range(_MOST_STEPS):
            _scale_ratios(logs, log_p, boldness, tilts)
            p = np.exp(log_p)
            demand = _spend(np.exp(tilts, out=tilts), p, wealth)
            gap = np.log(demand)
            cleared = np.abs(gap).max(axis=0) <= _TOLERANCE
            last = cleared.all() or count == _MOST_STEPS - 1
            if not last:
                step = _newton_step(tilts, p, demand * gap, wealth, boldness)
                log_p += np.where(cleared, 0.0, np.clip(step, -2, 2))
            # Removing the cleared markets costs about a step, so do it only when most have cleared.
            if last or cleared.mean() > 0.7:
                prices[unsolved] = (p / p.sum(axis=0)).T
                growth[unsolved] = tilts.transpose(2, 0, 1)
                unsolved = unsolved[~cleared]
                logs = logs.compress(~cleared, axis=2)
                log_p = log_p.compress(~cleared, axis=1)
                tilts = np.empty(logs.shape)
            if last:
                break
    return prices, growth, unsolved


@compiled
def _scale_ratios(
    logs: np.ndarray, log_p: np.ndarray, boldness: np.ndarray, tilts: np.ndarray
) -> None:
    """Fill ``tilts`` with boldness * log(f / p)."""
    for b in range(len(boldness)):
        factor = boldness[b]
        for k in range(len(log_p)):
            for m in range(log_p.shape[1]):
                tilts[b, k, m] = factor * (logs[b, k, m] - log_p[k, m])


@compiled
def _spend(tilts: np.ndarray, p: np.ndarray, wealth: np.ndarray) -> np.ndarray:
    """Scale each player's (f / p)^boldness to cost 1, and return the total demand."""
    size, n_markets = p.shape
    demand = np.zeros((size, n_markets))
    scale = np.empty(n_markets)
    for b in range(len(wealth)):
        own = wealth[b]
        for m in range(n_markets):
            scale[m] = 0.0
        for k in range(size):
            for m in range(n_markets):
                scale[m] += p[k, m] * tilts[b, k, m]
        for m in range(n_markets):
            scale[m] = 1 / scale[m]
        for k in range(size):
            for m in range(n_markets):
                tilts[b, k, m] *= scale[m]
            for m in range(n_markets):
                demand[k, m] += own * tilts[b, k, m]
    return demand


@compiled
def _newton_step(
    growth: np.ndarray, p: np.ndarray, target: np.ndarray, wealth: np.ndarray, boldness: np.ndarray
) -> np.ndarray:
    """The change of log p that lowers demand by ``target``, to first order.

    Demand falls by H dp, where H is the Hessian of the total gain G. Overwrites ``target``.
    """
    size, n_markets = p.shape
    hessian = np.zeros((size, size, n_markets))
    scratch = np.empty(n_markets)
    for k in range(size):
        for m in range(n_markets):
            scratch[m] = 0.0
        for b in range(len(wealth)):
            own = wealth[b] * boldness[b]
            cross = wealth[b] * (1 - boldness[b])
            for m in range(n_markets):
                scratch[m] += own * growth[b, k, m]
            for j in range(k, size):
                for m in range(n_markets):
                    hessian[k, j, m] += cross * growth[b, k, m] * growth[b, j, m]
        for m in range(n_markets):
            hessian[k, k, m] += scratch[m] / p[k, m]
    step = solve_symmetric(hessian, target)
    for k in range(size):
        for m in range(n_markets):
            step[k, m] /= p[k, m]
    return step


@compiled
def solve_symmetric(hessian: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Solve a system (K, K, M) for each market. Overwrites both, and returns ``target``.

    A positive definite matrix needs only its upper triangle, and no pivoting.
    """
    size, n_markets = target.shape
    scratch = np.empty(n_markets)
    for k in range(size):
        for i in range(k + 1, size):
            for m in range(n_markets):
                scratch[m] = hessian[k, i, m] / hessian[k, k, m]
            for m in range(n_markets):
                target[i, m] -= scratch[m] * target[k, m]
            for j in range(i, size):
                for m in range(n_markets):
                    hessian[i, j, m] -= scratch[m] * hessian[k, j, m]
    for k in range(size - 1, -1, -1):
        for j in range(k + 1, size):
            for m in range(n_markets):
                target[k, m] -= hessian[k, j, m] * target[j, m]
        for m in range(n_markets):
            target[k, m] /= hessian[k, k, m]
    return target
