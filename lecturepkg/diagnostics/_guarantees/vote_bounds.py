"""The formulas of the certificates, and the weights that make one of them least.

Members have weights w. L holds their risks, and T the risks of pairs: the chance that both err.
"""

import math

import numpy as np
from scipy import optimize, special, stats

from ..._base.messages import warn

_BELOW_ONE = math.nextafter(1, 0)
_MOST_STEPS = 1_000


def binary_kl(q: float, p: float) -> float:
    """The divergence between coins of chances q and p; see :prf:ref:`def-guarantees-kl`."""
    return float(special.rel_entr(q, p) + special.rel_entr(1 - q, 1 - p))


def kl_upper(q: float, budget: float) -> float:
    """The largest p with kl(q, p) <= budget; see :prf:ref:`def-guarantees-kl`."""
    if q >= _BELOW_ONE or binary_kl(q, _BELOW_ONE) <= budget:
        return 1.0
    return optimize.brentq(lambda p: binary_kl(q, p) - budget, q, _BELOW_ONE, xtol=1e-15)


def divergence_from_equal(w: np.ndarray) -> float:
    """KL = sum_b w_b log(B w_b), which is 0 for equal weights and log B for one member."""
    return max(0.0, float(special.xlogy(w, len(w) * w).sum())) if np.ptp(w) else 0.0


def binomial_bound(mistakes: int, n: int, delta: float) -> float:
    """The largest p with P(Binomial(n, p) <= mistakes) >= delta.

    This is Clopper and Pearson's limit, :prf:ref:`thm-guarantees-binomial`.
    """
    return 1.0 if mistakes == n else float(stats.beta.isf(delta, mistakes + 1, n - mistakes))


def c_bound(g: float, t: float) -> float:
    """(t - g^2) / (t - g + 1/4) for g < 1/2; see :prf:ref:`thm-guarantees-c-bound`."""
    if g >= 0.5:
        return math.inf
    # Out of bag g and t come from different rows, and t can fall a little short of g^2.
    variance = max(t - g**2, 0.0)
    return variance / (variance + (0.5 - g) ** 2)


def first_order_bound(g: float, KL: float, n: int, delta: float) -> float:
    """Twice an upper limit on the Gibbs risk; see :prf:ref:`thm-guarantees-certificates`."""
    return 2 * kl_upper(g, (KL + _log_term(n, delta)) / n)


def tandem_bound(t: float, KL: float, n: int, delta: float) -> float:
    """Four times one on the tandem risk; see :prf:ref:`thm-guarantees-certificates`."""
    return 4 * kl_upper(t, (2 * KL + _log_term(n, delta)) / n)


def _log_term(n: int, delta: float) -> float:
    """log(2 sqrt(n) / delta), of :prf:ref:`thm-guarantees-pac-bayes`."""
    return math.log(2 * math.sqrt(n)) - math.log(delta)


def least_bound_weights(risks: np.ndarray, n: int, delta: float) -> np.ndarray:
    """The w that minimises the first-order bound, given L, or the tandem bound, given T.

    T need not be positive semidefinite, so the minimum may be local. The bound holds for any w.
    """
    order = risks.ndim
    bound = first_order_bound if order == 1 else tandem_bound

    def at(logits: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The upper limit p on the risk q, its gradient, and the logits at which that is 0."""
        w = special.softmax(logits)
        by_member = risks if order == 1 else risks @ w
        q = max(float(w @ by_member), 1e-15)
        p = bound(q, divergence_from_equal(w), n, delta) / 2**order
        if p == 1:
            return p, np.zeros(len(w)), logits
        # Differentiate kl(q, p) = (order * KL + constant) / n, in which p depends on w.
        stationary = -n * (special.logit(p) - special.logit(q)) * by_member
        slope = order * p * (1 - p) / (n * (p - q)) * (logits - stationary)
        return p, w * (slope - w @ slope), stationary

    logits = np.zeros(len(risks))
    if order == 1:
        # The stationary logits are -lambda L, so only lambda is sought, and each step improves it.
        for _ in range(_MOST_STEPS):
            previous = logits
            logits = at(previous)[2]
            if np.allclose(logits, previous, rtol=1e-10):
                break
        return special.softmax(logits)

    found = optimize.minimize(
        lambda trial: at(trial)[:2],
        logits,
        jac=True,
        method="L-BFGS-B",
        options={"gtol": 1e-12, "ftol": 1e-15, "maxiter": _MOST_STEPS},
    )
    if np.abs(found.jac).max() > 1e-6:
        warn(
            f"The search for the weights stopped with a slope of {np.abs(found.jac).max():.2g}. "
            "The certificate holds, but other weights may give a smaller one."
        )
    # The smallest weights barely change the bound, so the search leaves them inexact. One step of
    # the fixed-point iteration corrects them.
    settled = at(found.x)[2]
    return special.softmax(settled if at(settled)[0] <= found.fun + 1e-9 else found.x)
