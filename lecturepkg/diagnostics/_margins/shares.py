r"""Each feature's share of what a score and its target have in common, with standard errors.

The target is coded as Y: -1 and +1 for two classes, :math:`1[y = k] - 1/K` for K, and y less its
mean for a number. Arrays have a last axis for k, of length 1 unless there are K classes.
"""

import numpy as np
import pandas as pd
from scipy import stats

from ..._base.messages import listed, warn
from .._readers.checks import shares_of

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
    """share_f = sum_k cov(Y_k, phi_fk) / sum_k mean(Y_k H_k), and then the offset's.

    The errors are the delta method's: a row's influence on the numerator, less the share times its
    influence on the denominator. ``w`` adds up to 1, and ``size`` is the most that H can be.
    """
    mean_Y = w @ Y
    mean_H = w @ H
    label_gap = Y - mean_Y
    # Row i's term in each covariance. Taking the means apart spares a centred copy of phi.
    terms = np.einsum("ik,ijk->ij", label_gap, phi)
    terms -= label_gap @ np.einsum("i,ijk->jk", w, phi).T
    lead = np.einsum("ik,ik->i", Y, H)
    covariances = w @ terms
    share = shares_of(np.append(covariances, w @ lead - covariances.sum()) / size)

    influence = terms
    influence -= lead[:, None] * share[:-1]
    influence -= w @ influence
    counted = (w * leverage) ** 2
    variance = np.einsum("i,ij,ij->j", counted, influence, influence)
    # The shares add up to 1, so the offset moves against all the others.
    of_offset = counted @ influence.sum(axis=1) ** 2
    # The offset is mean(Y) . mean(H). With balanced classes both are near 0, the first-order
    # term vanishes, and the variance of the product of their errors is all there is.
    label_errors = w[:, None] * label_gap
    score_errors = w[:, None] * (H - mean_H)
    between = label_errors.T @ score_errors
    of_offset += np.sum((label_errors.T @ label_errors) * (score_errors.T @ score_errors))
    of_offset += np.sum(between * between.T)
    with np.errstate(divide="ignore", invalid="ignore"):
        std_error = np.sqrt(np.append(variance, of_offset)) / abs(w @ lead)
    return pd.DataFrame({"share": share, "std_error": std_error})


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
