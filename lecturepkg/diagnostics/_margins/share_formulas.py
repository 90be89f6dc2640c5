r"""Each feature's share of what a score and its target have in common, with standard errors.

The target is coded as Y: -1 and +1 for two classes, :math:`1[y = k] - 1/K` for K, and y less its
mean for a number. Arrays have a last axis for k, of length 1 unless there are K classes.
"""

import numpy as np
import pandas as pd
from scipy import stats

from ..._base.messages import listed, warn
from .means import shares_of

# With fewer effective rows than this in a class, even widened intervals are not to be trusted.
_FEW_EFFECTIVE_ROWS = 30


def coded_classes(truth: np.ndarray, n_classes: int, n_scores: int) -> np.ndarray:
    """Y, from positions among the classes."""
    if n_scores == 1:
        return 2.0 * truth[:, None] - 1
    return (truth[:, None] == np.arange(n_classes)) - 1 / n_classes


def shares_and_errors(
    phi: np.ndarray, H: np.ndarray, Y: np.ndarray, w: np.ndarray, leverage: np.ndarray, size: float
) -> pd.DataFrame:
    """S_f = sum_k cov(Y_k, phi_fk) / sum_k mean(Y_k H_k) for each feature, and then the offset's.

    The weights ``w`` add up to 1, and ``size`` is the most that H can be.
    """
    label_gap = Y - w @ Y
    # u = sum_k (Y_k - E Y_k)(phi_fk - E phi_fk), in two terms, which spares a centred copy of phi.
    u = np.einsum("ik,ijk->ij", label_gap, phi)
    u -= label_gap @ np.einsum("i,ijk->jk", w, phi).T
    m = np.einsum("ik,ik->i", Y, H)
    # The offset gets what the features leave of m.
    u = np.column_stack([u, m - u.sum(axis=1)])
    S = shares_of(w @ u / size)
    with np.errstate(divide="ignore", invalid="ignore"):
        std_error = share_standard_error(u, m, S, w, leverage)
        std_error[-1] = np.hypot(std_error[-1], _error_of_product(Y, H, w) / abs(w @ m))
    return pd.DataFrame({"share": S, "std_error": std_error})


def share_standard_error(
    u: np.ndarray, m: np.ndarray, S: np.ndarray, w: np.ndarray, leverage: np.ndarray
) -> np.ndarray:
    """sd(u - S m) / (sqrt(n) |E m|) for each column of u, as in :prf:ref:`thm-own-error`.

    With equal weights w is 1 / n and ``leverage`` is 1, so the sum below is Var(u - S m) / n.
    """
    influence = u - np.outer(m, S)
    variance_of_mean = np.einsum("i,ij,ij->j", (w * leverage) ** 2, influence, influence)
    return np.sqrt(variance_of_mean) / abs(w @ m)


def _error_of_product(Y: np.ndarray, H: np.ndarray, w: np.ndarray) -> float:
    """The standard deviation of the product of the errors in mean(Y) and in mean(H).

    The offset's numerator is mean(Y) . mean(H). The delta method neglects this product, but with
    balanced classes both means are near 0, and it is all the error that is left. For jointly normal
    errors a and b, Var(a b) = Var(a) Var(b) + Cov(a, b)^2.
    """
    a = w[:, None] * (Y - w @ Y)
    b = w[:, None] * (H - w @ H)
    between = a.T @ b
    return np.sqrt(np.sum((a.T @ a) * (b.T @ b)) + np.sum(between * between.T))


def widening(truth: np.ndarray, w: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    """For each row, the factor on its influence that allows for uneven weights within its class.

    A heavy row pulls its class's mean towards itself, which hides its own influence; the jackknife
    divides by 1 - h, where h is the row's share of the class. And a variance that rests on m
    effective rows calls for Student's t. Both are taken relative to equal weights, which get 1.
    """
    factor = np.ones(len(w))
    used = w > 0
    k = truth[used]
    n_rows = np.bincount(k)[k]
    h = w[used] / np.bincount(k, w[used])[k]
    effective = 1 / np.bincount(k, h**2)[k]
    if np.allclose(effective, n_rows):
        return factor
    # A small class has most likely missed the heaviest weights, which the others show.
    seen = effective
    effective = np.minimum(seen, n_rows / np.mean((h * n_rows) ** 2))
    # Its variance is then too small, though not if its own weights are even.
    missed = np.minimum(seen / effective, n_rows / seen)
    jackknife = np.maximum(1 - 1 / n_rows, 0.5) / np.maximum(1 - h, 0.1)
    jackknife[n_rows == 1] = 1
    fewest = effective.argmin()
    t_uneven, t_even = stats.t.ppf(
        0.975, np.maximum([effective[fewest] - 1, n_rows[fewest] - 1], 2)
    )
    factor[used] = jackknife * np.sqrt(missed) * t_uneven / t_even
    if effective[fewest] < min(_FEW_EFFECTIVE_ROWS, n_rows[fewest] / 2):
        which = "" if classes is None else f" of class {listed([classes[k[fewest]]])}"
        warn(
            f"sample_weight is so uneven that the rows{which} have an effective sample size under "
            f"{_FEW_EFFECTIVE_ROWS}. The standard errors are widened for it, but are rough. Use "
            "more rows, or trim the largest weights."
        )
    return factor
