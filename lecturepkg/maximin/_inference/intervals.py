"""Intervals for the combined slopes, by inverting a test (:prf:ref:`thm-mag-interval`).

For fixed weights the slopes have an ordinary interval. The weights are not known, so we join the
intervals of all those that are *plausible*: that pass the tests of ``conditions``.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtri

from .conditions import Conditions, Estimate, slope_spread, student_factor
from .evidence import INTERVAL_GROUPS, Evidence

# A function of the weights that returns its value and its gradient.
Objective: TypeAlias = Callable[[np.ndarray], tuple[float, np.ndarray]]

# The fraction of alpha that is spent on the chance of rejecting the true weights.
_FRACTION_FOR_WEIGHTS = 0.2
# The number of starts from which each end of an interval is sought.
_STARTS = 5
# A search may end this far outside the set, in units of a typical slack.
_TOLERANCE = 1e-4


def joined_intervals(
    weights: np.ndarray, slopes: np.ndarray, errors: np.ndarray, z: float
) -> tuple[np.ndarray, np.ndarray]:
    """The ends of the union, over the rows w of weights, of w'slopes ± z sqrt(sum w^2 errors^2).

    See :prf:ref:`thm-mag-interval`.
    """
    centres = weights @ slopes
    margins = z * np.sqrt(weights**2 @ errors**2)
    return np.min(centres - margins, axis=0), np.max(centres + margins, axis=0)


def confidence_intervals(
    evidence: Evidence, own_weights: np.ndarray, criterion: str, alpha: float
) -> tuple[np.ndarray, np.ndarray]:
    """The lower and upper ends for each slope."""
    if evidence.no_interval:
        raise ValueError(f"There is no interval: {evidence.no_interval}")
    groups = evidence.moments
    B = INTERVAL_GROUPS.check(len(groups), "groups")
    assert evidence.fitted is not None
    delta = _FRACTION_FOR_WEIGHTS * alpha if B > 1 else 0.0
    tail = (alpha - delta) / 2
    z = -ndtri(tail)
    slopes = np.array([group.slopes for group in groups])
    errors = np.array([np.hypot.reduce(slope_spread(each), axis=1, initial=0.0) for each in groups])
    errors *= [[student_factor(group.freedom, tail)] for group in groups]

    # With the fit's own weights among them, the interval always holds the estimate.
    weights = [own_weights]
    if B > 1:
        search = Search(Conditions(groups, evidence.fitted, criterion, delta / B), own_weights)
        for a, s in zip(slopes.T, errors.T, strict=True):
            weights += [search.highest_end(a, z * s), search.highest_end(-a, z * s)]
    return joined_intervals(np.array(weights), slopes, errors, z)


class Search:
    """Finds extreme points of the set of plausible weights.

    The set is not convex, so a search may end at a local extreme. Each end is therefore sought
    from several starts, among the plausible weights that give most to one group.
    """

    def __init__(self, conditions: Conditions, own_weights: np.ndarray) -> None:
        B = len(own_weights)
        self._conditions = conditions
        self._unit = float(np.abs(conditions.slack(np.full(B, 1 / B)).value).mean())
        self._last: tuple[bytes, Estimate] | None = None
        corners = filter(self.is_plausible, map(self._most_weight_on, np.eye(B)))
        starts = np.array([_stationary_weights(conditions, own_weights), *corners])
        self._starts = starts[np.unique(starts.round(4) + 0.0, axis=0, return_index=True)[1]]

    def is_plausible(self, w: np.ndarray) -> bool:
        """Whether the weights pass every group's test."""
        return bool(self._slack(w).value.min() >= -_TOLERANCE)

    def highest_end(self, a: np.ndarray, margins: np.ndarray) -> np.ndarray:
        """The plausible weights at which w'a + sqrt(sum w^2 margins^2) is greatest."""
        unit = np.ptp(a) + margins.max() or 1.0
        a, variances = (a - a.mean()) / unit, (margins / unit) ** 2

        def negated(w: np.ndarray) -> tuple[float, np.ndarray]:
            margin = np.sqrt(w**2 @ variances)
            return -(w @ a + margin), -(a + w * variances / (margin or 1.0))

        starts = sorted(self._starts, key=lambda w: negated(w)[0])[:_STARTS]
        ends = [self._minimise(negated, start) for start in starts]
        return min([*starts, *filter(self.is_plausible, ends)], key=lambda w: negated(w)[0])

    def _most_weight_on(self, vertex: np.ndarray) -> np.ndarray:
        if self.is_plausible(vertex):
            return vertex
        return self._minimise(lambda w: (-w @ vertex, -vertex), vertex)

    def _minimise(self, objective: Objective, start: np.ndarray) -> np.ndarray:
        tests = {
            "type": "ineq",
            "fun": lambda w: self._slack(w).value,
            "jac": lambda w: self._slack(w).jacobian,
        }
        return _minimise_on_simplex(objective, start, tests)

    def _slack(self, w: np.ndarray) -> Estimate:
        # SciPy asks for the values and the derivatives in separate calls.
        if self._last is None or self._last[0] != w.tobytes():
            self._last = w.tobytes(), self._conditions.slack(w)
        value, jacobian = self._last[1]
        return Estimate(value / self._unit, jacobian / self._unit)


def _stationary_weights(conditions: Conditions, start: np.ndarray) -> np.ndarray:
    """Weights at which no estimated r_c is negative. The fit's own ignore the bias of Gamma."""
    Gamma = conditions.Gamma
    offsets = conditions.rho * Gamma.diagonal()
    unit = np.ptp(Gamma) or 1.0

    def objective(w: np.ndarray) -> tuple[float, np.ndarray]:
        return w @ (Gamma @ w - offsets) / unit, (2 * Gamma @ w - offsets) / unit

    return _minimise_on_simplex(objective, start)


def _minimise_on_simplex(
    objective: Objective,
    start: np.ndarray,
    *constraints: dict[str, object],
) -> np.ndarray:
    """A local minimum, by sequential quadratic programming."""
    total = {"type": "eq", "fun": lambda w: w.sum() - 1, "jac": np.ones_like}
    w = minimize(
        objective,
        start,
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * len(start),
        constraints=[total, *constraints],
        tol=_TOLERANCE / 100,
    ).x
    return w / w.sum()
