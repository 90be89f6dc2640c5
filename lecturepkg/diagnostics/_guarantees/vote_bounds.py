"""The formulas of the certificates.

Members have weights w. L holds their risks, and T the risks of pairs: the chance that both err.
"""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special, stats

# These narrow an interval of length 1 to the spacing of floats.
_HALVINGS = 53


def binomial_bound(mistakes: ArrayLike, n: ArrayLike, delta: float) -> np.ndarray:
    """The largest p with P(Binomial(n, p) <= mistakes) >= delta.

    This is Clopper and Pearson's limit, :prf:ref:`thm-guarantees-binomial`.
    """
    k = np.asarray(mistakes)
    return np.where(k == n, 1.0, stats.beta.isf(delta, k + 1, n - k))


def union_limits(risks: np.ndarray, sizes: np.ndarray, delta: float, *, soft: bool) -> np.ndarray:
    """Limits U on all of L, or all of T, that hold together; see :prf:ref:`thm-guarantees-union`.

    ``sizes`` says on how many rows each risk was measured. The losses of a ``soft`` vote lie
    between 0 and 1, so their sum is not binomial. They get Hoeffding's limit, a little larger.
    """
    B = len(risks)
    level = delta / (B if risks.ndim == 1 else B * (B + 1) // 2)
    # Whole numbers of mistakes repeat, so each limit is found once. A fraction is rounded up.
    mistakes = np.clip(np.ceil(risks * sizes - 1e-6), 0, sizes).astype(np.int64)
    base = int(sizes.max()) + 1
    which, distinct = pd.factorize((mistakes * base + sizes.astype(np.int64)).ravel())
    k, n = np.divmod(distinct, base)
    U = kl_upper(k / n, -math.log(level) / n) if soft else binomial_bound(k, n, level)
    return U[which].reshape(risks.shape)


def union_bound(U: np.ndarray, w: np.ndarray) -> float:
    """2 w'U from the members' limits, or 4 w'Uw from the pairs'."""
    return float(2 * w @ U if U.ndim == 1 else 4 * w @ U @ w)


def binary_kl(q: np.ndarray, p: np.ndarray) -> np.ndarray:
    """The divergence between coins of chances q and p; see :prf:ref:`def-guarantees-kl`."""
    return special.rel_entr(q, p) + special.rel_entr(1 - q, 1 - p)


def kl_upper(rate: ArrayLike, c: np.ndarray | float) -> np.ndarray:
    """The largest p with kl(rate, p) <= c, by bisection; see :prf:ref:`def-guarantees-kl`."""
    q = np.minimum(rate, 1.0)
    low = q
    high = np.ones_like(q)
    for _ in range(_HALVINGS):
        p = (low + high) / 2
        is_allowed = binary_kl(q, p) <= c
        low = np.where(is_allowed, p, low)
        high = np.where(is_allowed, high, p)
    return high


def divergence_from_equal(w: np.ndarray) -> float:
    """KL = sum_b w_b log(B w_b), which is 0 for equal weights and log B for one member."""
    return max(0.0, float(special.xlogy(w, len(w) * w).sum())) if np.ptp(w) else 0.0


def c_bound(g: float, t: float) -> float:
    """(t - g^2) / (t - g + 1/4) for g < 1/2: :prf:ref:`thm-breiman-cantelli` for 1 - 2W."""
    if g >= 0.5:
        return math.inf
    # Out of bag g and t come from different rows, and t can fall a little short of g^2.
    variance = max(t - g**2, 0.0)
    return variance / (variance + (0.5 - g) ** 2)


def first_order_bound(g: float, KL: float, n: int, delta: float) -> float:
    """Twice the PAC-Bayes limit on the Gibbs risk; see :prf:ref:`thm-guarantees-certificates`."""
    return 2 * float(kl_upper(g, (KL + _log_term(n, delta)) / n))


def tandem_bound(t: float, KL: float, n: int, delta: float) -> float:
    """Four times that on the tandem risk; see :prf:ref:`thm-guarantees-certificates`."""
    return 4 * float(kl_upper(t, (2 * KL + _log_term(n, delta)) / n))


def _log_term(n: int, delta: float) -> float:
    """log(2 sqrt(n) / delta), of :prf:ref:`thm-guarantees-pac-bayes`."""
    return math.log(2 * math.sqrt(n)) - math.log(delta)
