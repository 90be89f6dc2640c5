"""AIC, BIC and GCV of subsets of one regression problem."""

import numpy as np
from scipy.linalg import solve_triangular

from ..._base.limits import Limit
from ..._base.messages import warn
from ..._base.parameters import check_choice
from ..._base.types import Targets
from .._copies import first_copies
from .._standardize import Standardized, standardize, standardize_target
from .subset_kernels import COLLINEAR, triangular_factor, unexplained_by, unexplained_by_all

SEARCHED_COLUMNS = Limit(
    2_000, "columns in a random subset search", "Use StabilitySelection or RandomLasso."
)
SCORED_COLUMNS = Limit(10_000, "columns in the subsets to judge", "Screen the columns first.")

# The Gram matrix cannot tell a smaller fraction of unexplained variance from 0.
_EXACT_FIT = 1e-12
# Multiplications per compiled call, few enough for Ctrl-C to act promptly.
_WORK_PER_CALL = 200_000_000


def information_criterion(rss: float, k: np.ndarray, n: int, criterion: str) -> np.ndarray:
    """AIC, BIC or GCV of least squares on k variables and an intercept. Lower is better.

    :prf:ref:`thm-search-overfit` is about the subset that minimises it.
    """
    if criterion == "gcv":
        # n log(RSS / n / (1 - (k + 1) / n)^2), which is on the scale of the other two.
        return n * np.log(rss / n) - 2 * n * np.log1p(-(k + 1) / n)
    c = 2 if criterion == "aic" else np.log(n)
    return n * np.log(rss / n) + c * (k + 1)


class Criterion:
    """Turns the fraction of variance that a subset leaves unexplained into its criterion.

    With RSS = fraction * n * Var(y), ``information_criterion`` is n log(fraction), plus its value
    at RSS = n, plus n log Var(y). Values are relative to the empty subset's, which is ``baseline``,
    so they have no units.
    """

    def __init__(self, columns: np.ndarray, target: Standardized, criterion: str) -> None:
        check_choice("criterion", criterion, ("aic", "bic", "gcv"))
        self.n, self.p = n, p = columns.shape
        self.varies = columns.any(axis=0)

        # n - 1 variables and an intercept fit any target, so such subsets get infinity.
        k = np.arange(min(p + 1, n - 1))
        self._penalties = np.full(p + 1, np.inf)
        self._penalties[k] = information_criterion(n, k, n, criterion)
        self.baseline = float(2 * n * np.log(target.scale) + self._penalties[0])
        self._penalties -= self._penalties[0]

        # Where the columns can fit anything, a search finds exact fits by chance. Only one with
        # fewer than half as many variables as there are distinct rows can be the unique one.
        distinct = _distinct_rows(columns, enough=p + 2)
        self._chance_fit = (distinct - 1) / 2 if distinct < p + 2 else None

    def _criterion(self, fractions: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        criteria = self.n * np.log(np.maximum(fractions, _EXACT_FIT)) + self._penalties[sizes]
        if self._chance_fit is not None:
            criteria[(fractions <= _EXACT_FIT) & (sizes > self._chance_fit)] = np.inf
        return criteria


class SubsetScorer(Criterion):
    """Judges subsets from the Gram matrix, at a cost that does not depend on the number of rows.

    With ``among``, subsets may hold only those columns, and no others' products are formed.
    """

    def __init__(
        self, X: np.ndarray, y: Targets, criterion: str, among: np.ndarray | slice = slice(None)
    ) -> None:
        columns = standardize(X).values
        target = standardize_target(y, len(X))
        super().__init__(columns, target, criterion)
        self._among = among
        self.first_copy = first_copies(columns)
        # The columns that a random search may take: one of each set of copies.
        self.candidates = self.varies & (self.first_copy == np.arange(self.p))
        columns = columns[:, among]
        k = columns.shape[1]
        self.gram = np.ones((k + 1, k + 1))
        self.gram[:k, :k] = columns.T @ columns / self.n
        self.gram[k, :k] = self.gram[:k, k] = target.values @ columns / self.n

    def refuse_if_wide(self) -> None:
        """Refuse a random search among columns that can fit any target exactly."""
        if (count := self.candidates.sum()) >= self.n - 1:
            raise ValueError(
                f"X has {count} distinct columns for {self.n} rows, so large subsets fit by chance "
                "and the criterion favours them. Use StabilitySelection or RandomLasso."
            )

    def score(self, subsets: np.ndarray) -> np.ndarray:
        """The criterion of each row of a boolean table with p columns."""
        subsets = np.ascontiguousarray(subsets[:, self._among])
        sizes = subsets.sum(axis=1)
        if len(subsets) * self.p**3 <= _WORK_PER_CALL:
            return self._criterion(unexplained_by(self.gram, subsets), sizes)
        batch = 1 + _WORK_PER_CALL // (self.p + int(sizes.max()) ** 3)
        starts = range(0, len(subsets), batch)
        fractions = [unexplained_by(self.gram, subsets[start : start + batch]) for start in starts]
        return self._criterion(np.concatenate(fractions), sizes)

    def score_all(self) -> tuple[np.ndarray, np.ndarray]:
        """The criteria and sizes of all subsets; bit j of the position stands for variable j."""
        sizes = np.bitwise_count(np.arange(2**self.p)).astype(np.int64)
        return self._criterion(unexplained_by_all(self.gram), sizes), sizes


class NeighbourScorer(Criterion):
    """Judges the subsets one move away from a given one.

    It forms only the Gram matrix's rows of variables that enter, so its cost is linear in p.
    """

    def __init__(self, X: np.ndarray, y: Targets, criterion: str) -> None:
        self._columns = standardize(X).values
        target = standardize_target(y, len(X))
        super().__init__(self._columns, target, criterion)
        self._with_target = target.values @ self._columns / self.n
        self._rows: dict[int, np.ndarray] = {}

    def warn_if_wide(self) -> None:
        """Warn if there are enough columns to fit any target exactly."""
        if self.varies.sum() >= self.n - 1:
            warn(
                f"X has {self.p} columns for {self.n} rows, so large subsets fit by chance and "
                "the criterion favours them. Use StabilitySelection or RandomLasso.",
            )

    def score_around(self, subset: np.ndarray) -> tuple[float, np.ndarray]:
        """The criterion of the subset, and after adding or dropping each variable.

        All come from one factorisation. If the subset has a redundant variable, dropping any other
        gets infinity, so that the redundant one goes first.
        """
        inside = np.flatnonzero(subset)
        rows = self._gram_rows(inside)
        with_target = self._with_target[inside]
        gram = np.block([[rows[:, inside], with_target[:, None]], [with_target, 1.0]])
        factor = triangular_factor(np.ascontiguousarray(gram), np.arange(len(gram)))
        fraction = factor[-1, -1]
        needed = np.flatnonzero(factor.diagonal()[:-1])
        basis = inside[needed]
        triangle = factor[np.ix_(needed, needed)]
        inverse = solve_triangular(triangle, np.eye(len(basis))) if len(basis) else triangle

        # What is left of each variable, and of the target, after regression on the subset.
        projections = inverse.T @ rows[needed]
        projected_target = inverse.T @ with_target[needed]
        variance = self.varies - (projections**2).sum(axis=0)
        covariance = self._with_target - projected_target @ projections
        fractions = fraction - covariance**2 / np.where(variance > COLLINEAR, variance, np.inf)
        fractions[inside] = fraction
        if len(basis) < len(inside):
            fractions[basis] = np.inf
        else:
            fractions[basis] += (inverse @ projected_target) ** 2 / (inverse**2).sum(axis=1)
        own = self._criterion(np.array([fraction]), np.array([len(inside)]))[0]
        return own, self._criterion(fractions, len(inside) + np.where(subset, -1, 1))

    def _gram_rows(self, variables: np.ndarray) -> np.ndarray:
        if new := [j for j in variables.tolist() if j not in self._rows]:
            products = self._columns[:, new].T @ self._columns / self.n
            self._rows.update(zip(new, products, strict=True))
        return np.array([self._rows[j] for j in variables.tolist()]).reshape(-1, self.p)


def _distinct_rows(X: np.ndarray, enough: int) -> int:
    """The number of distinct rows, counted no further than ``enough``."""
    seen = set()
    for row in X:
        seen.add(row.tobytes())
        if len(seen) == enough:
            break
    return len(seen)
