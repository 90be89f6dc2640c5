"""The members' weights that make a certificate least.

Each function is given a vector, for the first-order certificate, or a matrix, for the tandem one.
The matrix need not be positive semidefinite, so a minimum may be local. A certificate holds for
any weights.
"""

import numpy as np
from scipy import optimize, special

from ..._base.messages import warn
from .vote_bounds import divergence_from_equal, first_order_bound, tandem_bound

_MOST_STEPS = 1_000


def least_union_weights(U: np.ndarray) -> np.ndarray:
    """The w that minimises w'U, given the members' limits, or w'Uw, given those of the pairs."""
    if U.ndim == 1:
        best = np.isclose(U, U.min(), rtol=1e-12, atol=0)
        return best / best.sum()

    # Along the ray v = c w, the least value of v'Uv - 2 sum(v) is -1 / w'Uw. So a search over all
    # v >= 0 finds the best w, with no constraint on the sum.
    scaled = U / U.mean()

    def objective(v: np.ndarray) -> tuple[float, np.ndarray]:
        by_member = scaled @ v
        return v @ by_member - 2 * v.sum(), 2 * by_member - 2

    found = optimize.minimize(
        objective,
        np.full(len(U), 1 / len(U)),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(0, np.inf),
        options={"gtol": 1e-12, "ftol": 1e-15, "maxiter": _MOST_STEPS},
    )
    # A member at 0 may have a positive slope, since its weight can go no lower.
    _warn_unless_flat(np.where(found.x > 0, found.jac, np.minimum(found.jac, 0)), 1e-4)
    return found.x / found.x.sum()


def least_pac_bayes_weights(risks: np.ndarray, n: int, delta: float) -> np.ndarray:
    """The w that minimises the PAC-Bayes certificate, given the risks L or T."""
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
    _warn_unless_flat(found.jac, 1e-6)
    # The smallest weights barely change the bound, so the search leaves them inexact. One step of
    # the fixed-point iteration corrects them.
    settled = at(found.x)[2]
    return special.softmax(settled if at(settled)[0] <= found.fun + 1e-9 else found.x)


def _warn_unless_flat(slopes: np.ndarray, tolerance: float) -> None:
    if (steepest := np.abs(slopes).max()) > tolerance:
        warn(
            f"The search for the weights stopped with a slope of {steepest:.2g}. "
            "The certificate holds, but other weights may give a smaller one."
        )
