"""Intervals for the combined slopes, by Guo's sampling method (:prf:ref:`alg-mag-interval`).

Gamma holds the groups' inner products, and the weights depend on nothing else. They are not a
smooth function of it, so we draw many plausible Gammas and join the intervals of all their weights.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import ndtri, stdtrit

from ..._base.messages import warn
from .._criteria import best_mixture
from .._fitting.least_squares import GroupMoments
from .evidence import INTERVAL_GROUPS, Evidence

# Guo's constants. The floor is in units of the variance of y.
_WIDENING = 0.2
_REJECTED = 0.01
_LEAST_EIGENVALUE = 0.001
# Past this, coverage falls below its level in the design of benchmarks/maximin_inference.py.
_MOST_TRUSTED_GROUPS = 12


def sampling_interval(
    evidence: Evidence,
    own_weights: np.ndarray,
    criterion: str,
    alpha: float,
    n_draws: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The lower and upper ends for each slope."""
    if evidence.no_interval:
        raise ValueError(f"There is no interval: {evidence.no_interval}")
    groups = evidence.moments
    INTERVAL_GROUPS.check(len(groups), "groups")
    if len(groups) > _MOST_TRUSTED_GROUPS:
        warn(
            f"With {len(groups)} groups the intervals may miss more often than alpha: the draws "
            f"cannot reach all plausible weights. Merge groups into at most {_MOST_TRUSTED_GROUPS}."
        )
    assert evidence.fitted is not None
    spreads = [slope_spread(group) for group in groups]
    Gamma, V = estimate_gamma(groups, spreads, evidence.fitted)
    draws = draw_gammas(Gamma, V, min(group.size for group in groups), n_draws, rng)
    # With the fit's own weights among them, the interval always holds the estimate.
    weights = np.vstack([own_weights, weights_of_draws(draws, criterion)])

    slopes = np.array([group.slopes for group in groups])
    errors = np.hypot.reduce(spreads, axis=2, initial=0.0)
    # The noise is estimated too, so each group gets Student's quantile in place of the normal one.
    freedom = np.array([group.freedom for group in groups])
    errors *= (stdtrit(freedom, alpha / 2) / ndtri(alpha / 2))[:, None]
    return joined_intervals(weights, slopes, errors, alpha)


def slope_spread(group: GroupMoments) -> np.ndarray:
    """L with L L' = s^2 (X'X)^-1, the covariance of the group's slopes."""
    p = len(group.slopes)
    return np.sqrt(group.rss / group.freedom) * solve_triangular(group.root[:p], np.eye(p))


def estimate_gamma(
    groups: Sequence[GroupMoments], spreads: Sequence[np.ndarray], fitted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Gamma's distinct entries, row by row, and their covariance V, with y scaled to variance 1."""
    n = sum(group.size for group in groups)
    unit = np.sqrt(sum(group.total_squares for group in groups) / n) or 1.0
    # In coordinates in which Sigma is the identity, a group is a point with an error.
    root = np.linalg.qr(np.vstack([group.root for group in groups]), mode="r") / np.sqrt(n)
    points = np.array([root @ group.slopes for group in groups]) / unit
    noise = [root @ spread / unit for spread in spreads]

    b, c = np.triu_indices(len(groups))
    # Noise makes a point's squared length too large on average, by the sum of its variances.
    Gamma = points @ points.T - np.diag([np.sum(each**2) for each in noise])

    # Gamma_bc is a mean over the rows of a product of fitted values, so Sigma's error is a mean's.
    products = (fitted[:, b] / unit) * (fitted[:, c] / unit)
    V = np.atleast_2d(np.cov(products, rowvar=False)) / n
    # An error e in group g's point moves Gamma_gc by e . points[c], and Gamma_gg by twice that.
    for g, each in enumerate(noise):
        moved = points @ each
        change = (b == g)[:, None] * moved[c] + (c == g)[:, None] * moved[b]
        V += change @ change.T
    return Gamma[b, c], V


def draw_gammas(
    Gamma: np.ndarray, V: np.ndarray, smallest_group: int, n_draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Rows of entries from a normal distribution a little wider than V, without its far tails."""
    D = len(Gamma)
    V = V + max(_WIDENING * V.diagonal().max(), 1 / smallest_group) * np.eye(D)
    errors = rng.standard_normal((n_draws, D)) @ np.linalg.cholesky(V).T
    largest = np.max(np.abs(errors) / np.sqrt(V.diagonal()), axis=1)
    return Gamma + errors[largest <= ndtri(1 - _REJECTED / (2 * D))]


def weights_of_draws(draws: np.ndarray, criterion: str) -> np.ndarray:
    """The best weights for each draw, once its matrix has been made positive definite."""
    B = int(np.sqrt(2 * draws.shape[1]))
    b, c = np.triu_indices(B)
    Gammas = np.empty((len(draws), B, B))
    Gammas[:, b, c] = Gammas[:, c, b] = draws
    values, vectors = np.linalg.eigh(Gammas)
    points = vectors * np.sqrt(np.maximum(values, _LEAST_EIGENVALUE))[:, None, :]
    Gammas = points @ points.transpose(0, 2, 1)

    # Many draws give weight to the same groups. So solve one, and try its groups on the others.
    weights = np.zeros((len(draws), B))
    waiting = np.arange(len(draws))
    while waiting.size:
        first = waiting[0]
        waiting = waiting[1:]
        weights[first] = best_mixture(points[first], np.arange(B)[:, None], criterion).weights
        tried, optimal = _try_groups(Gammas[waiting], np.flatnonzero(weights[first]), criterion)
        weights[waiting[optimal]] = tried[optimal]
        waiting = waiting[~optimal]
    return weights


def _try_groups(
    Gammas: np.ndarray, used: np.ndarray, criterion: str
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise w'Gamma w - 2 w'd with weight on these groups only, and say where that is best."""
    d = Gammas.diagonal(axis1=1, axis2=2) * (0.5 if criterion == "regret" else 0.0)
    # The gradient Gamma w - d is level over the groups in use, and the weights add up to 1.
    system = np.ones((len(Gammas), len(used) + 1, len(used) + 1))
    system[:, :-1, :-1] = Gammas[:, used[:, None], used]
    system[:, -1, -1] = 0.0
    sides = np.column_stack([d[:, used], np.ones(len(Gammas))])
    w = np.zeros(d.shape)
    w[:, used] = np.linalg.solve(system, sides[:, :, None])[:, :-1, 0]
    gradient = np.einsum("mbc,mc->mb", Gammas, w) - d
    level = gradient[:, used].min(axis=1, keepdims=True)
    return w, np.all((w >= 0) & (gradient >= level), axis=1)


def joined_intervals(
    weights: np.ndarray, slopes: np.ndarray, errors: np.ndarray, alpha: float
) -> tuple[np.ndarray, np.ndarray]:
    """The ends of the union, over the rows w of weights, of w'slopes ± z sqrt(sum w^2 errors^2)."""
    centres = weights @ slopes
    margins = -ndtri(alpha / 2) * np.sqrt(weights**2 @ errors**2)
    return np.min(centres - margins, axis=0), np.max(centres + margins, axis=0)
