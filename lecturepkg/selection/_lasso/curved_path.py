"""The order in which variables enter the path of a logistic, multinomial or Poisson lasso.

Such a path is curved between its knots. Each iteration takes the quadratic approximation of the
loss, whose path is straight, and moves to that path's next knot: Newton's method for the knot.

A *term* is one variable in the score of one class, and is numbered ``variable * K + class``. A
variable has entered once any of its terms has.
"""

from typing import NamedTuple

import numpy as np

from .adjusted import Adjusted
from .families import Family
from .kernels import DEPENDENT, next_entry, next_exit
from .path import count_entered, cycling_error

# The coefficients of separable classes grow without limit as the penalty goes to 0.
_END_OF_PATH = 1e-4
# The approximation is trusted while the penalty keeps this fraction of its value.
_TRUSTED = 0.6
# A knot is found when no score moves by more than this; the error is about its square.
_SETTLED = 0.02
_MOST_TRIES = 40
# Kept columns may separate some rows, as does a batch of one class. This ridge keeps their
# coefficients finite, and is too small to move a knot.
_RIDGE = 1e-8


class _Line(NamedTuple):
    """The straight path of the quadratic approximation, from a given penalty downwards."""

    newton: np.ndarray  # (m,) the step of the coefficients to its start
    residual: np.ndarray  # (K, n) at its start
    direction: np.ndarray  # (m,) the coefficients' change as the penalty falls by 1
    drift: np.ndarray  # (K, n) the mean's change likewise


class _ActiveModel:
    """The unpenalised coefficients, which come first and have sign 0, and the active terms."""

    def __init__(self, family: Family, kept: np.ndarray) -> None:
        K, n = family.y.shape
        self.family = family
        self.terms: list[int] = []
        fixed = np.vstack([np.full(n, n**-0.5), kept.T])
        # Only differences between classes' scores matter, so the first needs no free coefficients.
        classes = np.arange(1, K) if K > 1 else np.zeros(1, np.intp)
        self.columns = fixed.repeat(len(classes), axis=0)
        self.classes = np.tile(classes, len(fixed))
        self.n_fixed = len(self.classes)
        self.signs = np.zeros(self.n_fixed)
        self.ridge = np.where(np.arange(self.n_fixed) < len(classes), 0, _RIDGE)
        self.coefficients = np.zeros(self.n_fixed)
        self.coefficients[: len(classes)] = family.constant_scores()[classes] * n**0.5

    def fit_unpenalised(self) -> np.ndarray:
        """Fit the intercept and the kept columns, and return the residual."""
        for _ in range(5 * _MOST_TRIES):
            line = self.straighten(0.0)
            if self.move(line.newton, 0.0) < _SETTLED**2:
                break
        return line.residual

    def add(self, term: int, column: np.ndarray, sign: float) -> bool:
        """Add a term, unless it is a combination of those present."""
        K = len(self.family.y)
        columns = np.vstack([self.columns, column])
        classes = np.append(self.classes, term % K)
        # A column added to every class's score changes nothing, hence the 1 / K.
        overlap = (classes[:, None] == classes) - (1 / K if K > 1 else 0.0)
        gram = columns @ columns.T * overlap
        explained = gram[-1, :-1] @ np.linalg.solve(gram[:-1, :-1], gram[:-1, -1])
        if gram[-1, -1] - explained <= DEPENDENT * gram[-1, -1]:
            return False
        self.terms.append(term)
        self.columns = columns
        self.classes = classes
        self.coefficients = np.append(self.coefficients, 0.0)
        self.signs = np.append(self.signs, sign)
        self.ridge = np.append(self.ridge, 0.0)
        return True

    def remove(self, position: int) -> None:
        del self.terms[position - self.n_fixed]
        stay = np.arange(len(self.signs)) != position
        self.columns = self.columns[stay]
        self.classes = self.classes[stay]
        self.coefficients = self.coefficients[stay]
        self.signs = self.signs[stay]
        self.ridge = self.ridge[stay]

    def scores(self, coefficients: np.ndarray) -> np.ndarray:
        """The scores eta that these coefficients give, shape (K, n)."""
        by_class = self.classes == np.arange(len(self.family.y))[:, None]
        return (by_class * coefficients) @ self.columns

    def straighten(self, penalty: float) -> _Line:
        """Approximate the loss here, and find that path from ``penalty`` downwards."""
        mean = self.family.mean(self.scores(self.coefficients))
        residual = self.family.y - mean
        rates = self.family.rates(mean, self.columns, self.classes)
        hessian = np.diag(self.ridge)
        downhill = -penalty * self.signs - self.ridge * self.coefficients
        for k in range(len(mean)):
            own = self.classes == k
            columns = self.columns[own]
            hessian[own] += columns @ rates[:, k].T
            downhill[own] += columns @ residual[k]
        steps = np.linalg.solve(hessian, np.column_stack([downhill, self.signs])).T.copy()
        changes = (steps @ rates.reshape(len(rates), -1)).reshape(2, *mean.shape)
        return _Line(steps[0], residual - changes[0], steps[1], changes[1])

    def move(self, change: np.ndarray, penalty: float) -> float:
        """Take a Newton step, halved until it helps. Returns its full size in the scores."""
        size = shift = self.family.size(self.scores(change))
        # A step that moves no score by more than 1 always lowers the objective.
        while shift > 1 and self._objective(change, penalty) > self._objective(0.0, penalty):
            change = change / 2
            shift /= 2
        self.coefficients = self.coefficients + change
        return size

    def _objective(self, change: np.ndarray | float, penalty: float) -> float:
        coefficients = self.coefficients + change
        penalties = penalty * self.signs + self.ridge * coefficients / 2
        return self.family.loss(self.scores(coefficients)) + penalties @ coefficients


def curved_entry_ranks(
    sample: Adjusted, family: Family, q: int, clusters: np.ndarray | None = None
) -> np.ndarray:
    """1 for the first variable to enter, and so on until ``q`` clusters have; 0 for the others."""
    K = len(family.y)
    ranks = np.zeros(sample.shape[1], np.int32)
    free = np.ones(sample.shape[1] * K, bool)
    model = _ActiveModel(family, sample.basis)
    residual = model.fit_unpenalised()
    if np.abs(residual).max() < _END_OF_PATH * np.ptp(family.y):
        return ranks
    knot = float(np.abs(sample.correlate(*residual)).max())
    end = max(_END_OF_PATH * knot, 1e-12)
    most_entries = q if clusters is None else min(sample.shape)
    for _ in range(50 * K * most_entries + 1000):
        if knot <= end or count_entered(ranks, clusters) == q:
            return ranks
        knot, index, sign = _next_knot(model, sample, free, knot, end)
        if knot <= end:
            continue
        if sign:
            free[index] = False
            variable = index // K
            column = sample.take(np.array([variable]))[:, 0]
            if model.add(index, column, sign) and not ranks[variable]:
                ranks[variable] = ranks.max() + 1
        else:
            model.remove(index)
            free[:] = True
            free[model.terms] = False
    raise cycling_error()


def _next_knot(
    model: _ActiveModel, sample: Adjusted, free: np.ndarray, knot: float, end: float
) -> tuple[float, int, float]:
    """Move to the next knot: its penalty, and the entering term with its sign.

    For an exit, the position in the model and 0.
    """
    penalty = knot
    for _ in range(_MOST_TRIES):
        line = model.straighten(knot)
        by_class = sample.correlate(*line.residual, *line.drift).reshape(2, len(line.drift), -1)
        correlations, slopes = (part.T.ravel() for part in by_class)
        to_entry, entering, sign = next_entry(correlations, slopes, free, knot)
        to_exit, leaving = next_exit(model.coefficients + line.newton, line.direction, model.signs)
        predicted = max(knot - min(to_entry, to_exit), end)
        penalty = max(predicted, _TRUSTED * penalty)
        size = model.move(line.newton + (knot - penalty) * line.direction, penalty)
        if penalty == predicted and size < _SETTLED:
            break
    return (predicted, leaving, 0.0) if to_exit <= to_entry else (predicted, entering, sign)
