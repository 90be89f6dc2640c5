"""The conditions that the true weights satisfy, estimated with their standard errors.

Gamma holds the groups' inner products. The best weights minimise w'Gamma w - rho w'diag(Gamma) on
the simplex, where rho is 0 for the maximin effect and 1 for minimax regret.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import ndtri, stdtrit

from .._fitting.least_squares import GroupMoments

# Added to each variance, whose root would have no derivative at 0. y is scaled to variance 1.
_LEAST_VARIANCE = 1e-20


def optimality_conditions(w: np.ndarray, Gamma: np.ndarray, rho: float) -> np.ndarray:
    """r_c(w) for each group c. The weights are best exactly when none is negative.

    With g the mixture, r_c is <beta_c - g, g> for the maximin effect (:prf:ref:`thm-mag-nearest`).
    For regret it is half of the mean regret less group c's (:prf:ref:`thm-mag-regret`).
    """
    gradient = Gamma @ w - rho * Gamma.diagonal() / 2
    return gradient - w @ gradient


def slope_spread(group: GroupMoments) -> np.ndarray:
    """L with L L' = s^2 (X'X)^-1, the covariance of the group's slopes."""
    p = len(group.slopes)
    return np.sqrt(group.rss / group.freedom) * solve_triangular(group.root[:p], np.eye(p))


def student_factor(freedom: int, tail: float) -> float:
    """Student's quantile over the normal one, which allows for an estimated level of noise."""
    return float(stdtrit(freedom, tail) / ndtri(tail))


class Estimate(NamedTuple):
    """A value for each group c, and its derivative in each weight."""

    value: np.ndarray  # (B,)
    jacobian: np.ndarray  # (B, B)


class Conditions:
    """One-sided tests of r_c(w) >= 0, each of which wrongly rejects with probability ``tail``.

    ``fitted`` holds the groups' centred fitted values on a sample of all the rows.
    """

    def __init__(
        self, groups: Sequence[GroupMoments], fitted: np.ndarray, criterion: str, tail: float
    ) -> None:
        self.rho = 1.0 if criterion == "regret" else 0.0
        self._z = -ndtri(tail)
        self._n = sum(group.size for group in groups)
        unit = np.sqrt(sum(group.total_squares for group in groups) / self._n) or 1.0
        self._fitted = np.asfortranarray(fitted / unit)
        self._half_squares = self.rho * self._fitted**2 / 2

        # In coordinates in which Sigma is the identity, a group is a point with an error.
        root = np.linalg.qr(np.vstack([group.root for group in groups]), mode="r")
        root = root / (np.sqrt(self._n) * unit)
        points = np.array([root @ group.slopes for group in groups])
        # To first order only the errors within the span of the B points matter.
        span = np.linalg.qr(points.T)[0]
        self._points = points @ span
        bias, covariances = [], []
        for group in groups:
            noise = root @ slope_spread(group)
            bias.append(np.sum(noise**2))
            within = student_factor(group.freedom, tail) * span.T @ noise
            covariances.append(within @ within.T)
        self._covariances = np.array(covariances)
        # Noise makes a point's squared length too large on average, by the sum of its variances.
        self.Gamma = points @ points.T - np.diag(bias)

    def slack(self, w: np.ndarray) -> Estimate:
        """r_c(w) + z se_c(w). The weights are plausible if this is negative for no group."""
        r = optimality_conditions(w, self.Gamma, self.rho)
        r_jacobian = self.Gamma - 2 * self.Gamma @ w + self.rho * self.Gamma.diagonal() / 2
        slopes, sigma = self.variance_from_slopes(w), self.variance_from_sigma(w)
        se = np.sqrt(slopes.value + sigma.value + _LEAST_VARIANCE)
        se_jacobian = (slopes.jacobian + sigma.jacobian) / (2 * se[:, None])
        return Estimate(r + self._z * se, r_jacobian + self._z * se_jacobian)

    def variance_from_slopes(self, w: np.ndarray) -> Estimate:
        """The delta method: the sum over groups b of J' Cov(beta_b) J, with J = dr_c / dbeta_b."""
        beta, own = self._points, np.arange(len(w))
        g = w @ beta
        # These arrays are indexed [b, c, coordinate].
        per_weight = self.rho * beta[:, None] + beta - 2 * g
        J = w[:, None, None] * per_weight
        J[own, own] += g - self.rho * beta
        covariance_J = J @ self._covariances
        # A weight enters J directly, and through g.
        direct = np.einsum("bck,bck->cb", covariance_J, per_weight)
        through_g = covariance_J[own, own] - 2 * np.einsum("b,bck->ck", w, covariance_J)
        variance = np.einsum("bck,bck->c", covariance_J, J)
        return Estimate(np.maximum(variance, 0), 2 * (direct + through_g @ beta.T))

    def variance_from_sigma(self, w: np.ndarray) -> Estimate:
        """Sigma is a mean over the n rows. So is r_c, of terms in the rows' fitted values f."""
        f, half_squares = self._fitted, self._half_squares
        g = (f @ w)[:, None]
        terms = f * g
        terms -= half_squares
        terms -= (terms @ w)[:, None]
        terms -= terms.mean(axis=0)
        # The derivative of a row's term c in the weight b is (f_c - 2 g) f_b + rho f_b^2 / 2.
        weighted = f - 2 * g
        weighted *= terms
        jacobian = weighted.T @ f + (terms.T @ half_squares if self.rho else 0.0)
        divisor = (len(f) - 1) * self._n
        return Estimate(np.einsum("ic,ic->c", terms, terms) / divisor, 2 * jacobian / divisor)
