r"""Each feature's share of what a score and its target have in common, with standard errors.

The target is coded as Y: -1 and +1 for two classes, :math:`1[y = k] - 1/K` for K, and y less its
mean for a number. Arrays have a last axis for k, of length 1 unless there are K classes.
"""

import numpy as np
import pandas as pd

from ..._base.messages import listed, warn
from .means import shares_of

# Below these, 95% intervals cover under 92% in simulation: rows outside the commonest class, and
# under uneven weights the effective rows of any class.
_FEWEST_ROWS = 10
_FEWEST_EFFECTIVE_ROWS = 30


def coded_classes(truth: np.ndarray, n_classes: int, n_scores: int) -> np.ndarray:
    """Y, from positions among the classes."""
    if n_scores == 1:
        return 2.0 * truth[:, None] - 1
    return (truth[:, None] == np.arange(n_classes)) - 1 / n_classes


def shares_and_errors(
    phi: np.ndarray, H: np.ndarray, Y: np.ndarray, w: np.ndarray, jackknife: np.ndarray, size: float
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
        std_error = share_standard_error(u, m, S, w, jackknife)
        std_error[-1] = np.hypot(std_error[-1], _error_of_product(Y, H, w) / abs(w @ m))
    return pd.DataFrame({"share": S, "std_error": std_error})


def share_standard_error(
    u: np.ndarray, m: np.ndarray, S: np.ndarray, w: np.ndarray, jackknife: np.ndarray
) -> np.ndarray:
    """sd(u - S m) / (sqrt(n) |E m|) for each column of u, as in :prf:ref:`thm-own-error`.

    With equal weights w is 1 / n and ``jackknife`` is 1, so the sum below is Var(u - S m) / n.
    """
    influence = u - np.outer(m, S)
    variance_of_mean = np.einsum("i,ij,ij->j", (w * jackknife) ** 2, influence, influence)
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


def jackknife_factors(truth: np.ndarray, w: np.ndarray) -> np.ndarray:
    """For each row, the factor on its influence that allows for uneven weights within its class.

    A row that has the share h of its class's weight pulls the class's mean towards itself, which
    hides a share h of its own residual. Leaving it out, as the jackknife does, moves the mean by
    h / (1 - h) times that residual, where the delta method counts h. The factor 1 / (1 - h) is
    divided by its value under equal weights, which then give the plain formula.
    """
    h = _shares_of_class(truth, w)
    n_rows = np.maximum(np.bincount(truth, w > 0)[truth], 1)
    return np.divide(1 - 1 / n_rows, 1 - h, out=np.ones(len(w)), where=h < 1)


def have_standard_errors(truth: np.ndarray, w: np.ndarray, classes: np.ndarray | None) -> bool:
    """Whether enough rows carry the weight for their spread to be estimated."""
    n_rows = np.bincount(truth, w > 0)
    if n_rows.sum() - (0 if classes is None else n_rows.max()) < _FEWEST_ROWS:
        return False
    with np.errstate(divide="ignore"):
        effective = 1 / np.bincount(truth, _shares_of_class(truth, w) ** 2)
    too_uneven = effective < np.minimum(_FEWEST_EFFECTIVE_ROWS, n_rows / 2)
    if too_uneven.any():
        k = np.flatnonzero(too_uneven)
        which = "" if classes is None else f" of class {listed(classes[k])}"
        warn(
            f"sample_weight is so uneven that the rows{which} have an effective sample size under "
            f"{_FEWEST_EFFECTIVE_ROWS}, so the shares have no standard errors (NaN). Use more "
            "rows, or trim the largest weights."
        )
    return not too_uneven.any()


def _shares_of_class(truth: np.ndarray, w: np.ndarray) -> np.ndarray:
    return np.divide(w, np.bincount(truth, w)[truth], out=np.zeros(len(w)), where=w > 0)
