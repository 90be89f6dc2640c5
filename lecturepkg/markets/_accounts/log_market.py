"""The compiled loop for log players who trade on one event after another.

Each event applies ``rules.bayes_rule``, w <- w f(y) / p(y), and then ``rules.fixed_share``.

Over a long run a poor player's wealth falls below the range of floats, and yet may recover, or
matter when the rich sit out. So Bayes' rule is kept in logarithms, where it is the identity
log w = log w0 + sum of log(f(y) / p(y)); that sum is the total of ``rules.regret``. A log and an
exp for each belief would take most of the time, so the factors f(y) / p(y) are multiplied up in
``growth``, which is added to the logarithms only when it is far from 1.
"""

import numpy as np

from ..._runtime.compiling import compiled

# Growth is added to the logarithms when it passes this factor or its inverse.
_FAR = 1e15
# A share with a smaller logarithm counts as 0, since arithmetic on subnormal floats is slow.
_LOG_LEAST = -650.0
# The history shows any smaller share that is not 0 as this.
LEAST_SHARE = 1e-260
# If less than this is staked on the outcome, those shares may matter: settle it in logarithms.
_LITTLE = 1e-100


@compiled
def run_log_players(
    f: np.ndarray,
    outcomes: np.ndarray,
    weights: np.ndarray,
    tax: float,
    log_w: np.ndarray,
    regret: np.ndarray,
    prices: np.ndarray,
    history: np.ndarray,
    loss: np.ndarray,
) -> int:
    """Settle the events until one has no wealth to bet, and return how many were settled.

    Beliefs ``f`` are (T, K, B), with NaN for absent players. An outcome of -1 is not known. The
    log shares of wealth and the regrets are updated, and the last three arrays are filled.
    """
    n_events, n_outcomes, n_players = f.shape
    w = np.empty(n_players)
    growth = np.ones(n_players)
    for b in range(n_players):
        w[b] = _share(log_w[b])
    # With a tax no share underflows, so w itself is exact and log_w is derived from it.
    taxed = tax > 0
    for t in range(n_events):
        y = outcomes[t]
        pool = 0.0
        for k in range(n_outcomes):
            staked = 0.0
            for b in range(n_players):
                stake = w[b] * f[t, k, b]
                staked += stake if stake > 0 else 0.0
            prices[t, k] = staked
            pool += staked
        backing = prices[t, y] if y >= 0 else pool

        if backing > _LITTLE and weights[t] == 1 and y >= 0:
            for k in range(n_outcomes):
                prices[t, k] /= pool
            loss[t] = -np.log(prices[t, y])
            odds = 1 / prices[t, y]
            far = False
            for b in range(n_players):
                factor = f[t, y, b] * odds
                factor = 1.0 if np.isnan(factor) else factor
                w[b] *= factor
                growth[b] *= factor
                far |= (growth[b] > _FAR) | (growth[b] < 1 / _FAR)
            if far:
                for b in range(n_players):
                    if not 1 / _FAR <= growth[b] <= _FAR:
                        _add_growth_to_logs(b, taxed, w, growth, log_w, regret)
        else:
            for b in range(n_players):
                _add_growth_to_logs(b, taxed, w, growth, log_w, regret)
            loss[t] = _settle_in_logs(f[t], y, weights[t], log_w, regret, prices[t])
            if np.isnan(prices[t, 0]):
                return t
            for b in range(n_players):
                w[b] = _share(log_w[b])

        if taxed and y >= 0:
            rate = tax if weights[t] == 1 else 1 - (1 - tax) ** weights[t]
            for b in range(n_players):
                w[b] = (1 - rate) * w[b] + rate / n_players
        for b in range(n_players):
            # Only a ruined player is shown with 0, so that a later run can start from this row.
            history[t, b] = w[b] if taxed or log_w[b] == -np.inf else max(w[b], LEAST_SHARE)
    for b in range(n_players):
        _add_growth_to_logs(b, taxed, w, growth, log_w, regret)
    return n_events


@compiled
def _share(log_share: float) -> float:
    return np.exp(log_share) if log_share > _LOG_LEAST else 0.0


@compiled
def _add_growth_to_logs(
    b: int, taxed: bool, w: np.ndarray, growth: np.ndarray, log_w: np.ndarray, regret: np.ndarray
) -> None:
    """Add the logarithm of player b's growth to the log wealth and to the regret."""
    gained = np.log(growth[b])
    growth[b] = 1.0
    regret[b] += gained
    if taxed:
        log_w[b] = np.log(w[b])
    else:
        log_w[b] += gained
        w[b] = _share(log_w[b])


@compiled
def _settle_in_logs(
    f: np.ndarray, y: int, weight: float, log_w: np.ndarray, regret: np.ndarray, prices: np.ndarray
) -> float:
    """Settle one event in logarithms, which cannot underflow. Fill ``prices``; return the loss."""
    log_pool = _log_stakes(log_w, f[0], 0.0)
    for k in range(len(f)):
        prices[k] = np.exp(_log_stakes(log_w, f[k], 1.0) - log_pool)
    if y < 0:
        return np.nan
    loss = log_pool - _log_stakes(log_w, f[y], 1.0)
    if loss < np.inf and weight > 0:
        # A weight raises each factor to a power, and the players present keep their total.
        log_odds = log_pool - _log_stakes(log_w, f[y], weight)
        for b in range(len(log_w)):
            if not np.isnan(f[y, b]):
                log_w[b] += weight * np.log(f[y, b]) + log_odds
                regret[b] += weight * (np.log(f[y, b]) + loss)
    return loss


@compiled
def _log_stakes(log_w: np.ndarray, f: np.ndarray, power: float) -> float:
    """The log of the sum of w f^power over the players present."""
    top = -np.inf
    total = 0.0
    for b in range(len(log_w)):
        if np.isnan(f[b]):
            continue
        term = log_w[b] + (power * np.log(f[b]) if power > 0 else 0.0)
        if term > top:
            total = total * np.exp(top - term) + 1
            top = term
        elif term > -np.inf:
            total += np.exp(term - top)
    return top + np.log(total)
