"""The compiled loop of AdaHedge: exponential weights at a rate that tunes itself.

Hedge (:prf:ref:`thm-stack-hedge`) gives forecaster b a weight proportional to exp(-eta L_b), where
L_b is its total loss. Subtracting the same number from every loss changes no weight. So the loop
keeps R_b, the total of r_b = w'l - l_b, and the weights are proportional to exp(eta R_b). A
forecaster who sits an event out has r_b = 0, as if it had repeated the combined forecast.

The proof of Hedge's bound pays (1 / eta) log(sum of w_b exp(eta r_b)) in each event. AdaHedge adds
these *mixability gaps* up in D, and takes eta = log B / D (:prf:ref:`thm-stack-adahedge`).
"""

import numpy as np

from .._runtime.arithmetic import exp_of_negative
from .._runtime.compiling import compiled, inlined

# Until D is positive the rate is infinite, and a difference this small must not pick a leader.
_ROUNDING = 1e-12


@compiled
def adahedge(
    forecasts: np.ndarray,
    outcomes: np.ndarray,
    is_log_loss: bool,
    by_slope: bool,
    R: np.ndarray,
    D: float,
    weights: np.ndarray,
    predictions: np.ndarray,
    losses: np.ndarray,
    regret: np.ndarray,
) -> float:
    """Run the events from the state (R, D). Update R, fill the last four arrays and return D."""
    n_events, B = forecasts.shape
    r = np.zeros(B)
    spare = np.empty(B)
    for t in range(n_events):
        f = forecasts[t]
        y = outcomes[t]
        w = weights[t]
        eta = np.log(B) / D if D > 0 else 0.0
        before = _exponential_weights(R, f, eta, w)
        p = _weighted_mean(w, f) if before > -np.inf else np.nan
        if is_log_loss and p > 0.5:
            p = min(p, _greatest(f, f))  # so that rounding cannot make it 1
        predictions[t] = p
        losses[t] = loss = np.nan if np.isnan(y) else _loss(p, y, is_log_loss)
        if np.isnan(loss):
            continue

        # Exponentiated gradient (thm-stack-gradient) takes slope * f_b as the loss of b.
        slope = _slope(p, y, is_log_loss)
        for b in range(B):
            own = _loss(f[b], y, is_log_loss)
            regret[b] += 0.0 if np.isnan(f[b]) else loss - own
            r[b] = slope * (f[b] - p) if by_slope else own
        mean = 0.0 if by_slope else _weighted_mean(w, r)
        for b in range(B):
            r[b] = 0.0 if np.isnan(f[b]) else mean - r[b]

        if D == 0 and not _exceeds_rounding(r, f, y):
            continue
        for b in range(B):
            R[b] += r[b]
        if D == 0:
            D = _greatest(r, f)
        else:
            D += max(0.0, _exponential_weights(R, f, eta, spare) - before)

    r[:] = 0.0  # nobody is absent from the weights for the next event
    _exponential_weights(R, r, np.log(B) / D if D > 0 else 0.0, weights[n_events])
    return D


@inlined
def _exponential_weights(R: np.ndarray, f: np.ndarray, eta: float, w: np.ndarray) -> float:
    """Fill w in proportion to exp(eta R) for those present. Returns log(their sum) / eta.

    An event's mixability gap is the rise in that number. It is -inf if nobody is present.
    """
    top = _greatest(R, f)
    for b in range(len(R)):
        w[b] = exp_of_negative(-np.inf if np.isnan(f[b]) else eta * (R[b] - top))
    total = 0.0
    for b in range(len(R)):
        total += w[b]
    if total == 0:
        return -np.inf
    for b in range(len(R)):
        w[b] /= total
    return top + np.log(total) / eta if eta > 0 else top


@inlined
def _greatest(values: np.ndarray, f: np.ndarray) -> float:
    top = -np.inf
    for b in range(len(f)):
        top = max(top, -np.inf if np.isnan(f[b]) else values[b])
    return top


@inlined
def _weighted_mean(w: np.ndarray, values: np.ndarray) -> float:
    total = 0.0
    for b in range(len(w)):
        total += w[b] * values[b] if w[b] > 0 else 0.0
    return total


@inlined
def _loss(p: float, y: float, is_log_loss: bool) -> float:
    if is_log_loss:
        return -np.log(p) if y == 1 else -np.log1p(-p)
    return (p - y) ** 2


@inlined
def _slope(p: float, y: float, is_log_loss: bool) -> float:
    """The derivative of the loss with respect to the forecast."""
    if is_log_loss:
        return -1 / p if y == 1 else 1 / (1 - p)
    return 2 * (p - y)


@inlined
def _exceeds_rounding(r: np.ndarray, f: np.ndarray, y: float) -> bool:
    """Whether some r_b is more than the rounding of a product of two differences."""
    size = abs(y)
    error = 0.0
    for b in range(len(f)):
        if not np.isnan(f[b]):
            size = max(size, abs(f[b]))
            error = max(error, abs(f[b] - y))
    return _greatest(r, f) > _ROUNDING * size * error
