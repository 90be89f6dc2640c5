"""The smallest ball that holds some points, by an exact active-set method."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dtrsv

from .._base.simplex import distinct_rows, warn_if_not_optimal

# A point is outside if its squared distance exceeds the squared radius by this fraction.
_OUTSIDE = 1e-13
# With the points scaled to size 1, one this near the members' affine span (squared) lies in it.
_IN_THE_SPAN = 1e-26
_MOST_STEPS_PER_POINT = 20


class Ball(NamedTuple):
    """The centre is ``weights @ points``, and ``squared_distances`` are measured from it."""

    weights: np.ndarray
    gap: float
    squared_distances: np.ndarray


def smallest_ball(points: np.ndarray, identities: np.ndarray) -> Ball:
    """Maximise the weighted variance of the points over the simplex (:prf:ref:`thm-mag-regret`).

    Points whose rows of ``identities`` are equal are copies, and share their weight equally.
    """
    first, copy_of = distinct_rows(identities)
    # The ball does not depend on the origin, so move it to a point, which keeps precision.
    points = points - points[first[0]]
    unit = np.abs(points).max(initial=0.0) or 1.0
    points = points / unit
    weights = (_solve(points[first]) / np.bincount(copy_of))[copy_of]

    squared = np.sum((points - weights @ points) ** 2, axis=1)
    # The best squared radius lies between the weighted mean of these and the largest.
    gap = max(0.0, float(1 - weights @ squared / squared.max())) if squared.any() else 0.0
    warn_if_not_optimal(gap)
    with np.errstate(over="ignore"):
        return Ball(weights, gap, squared * unit * unit)


def _solve(points: np.ndarray) -> np.ndarray:
    """Start with a ball of radius 0, and bring the farthest point to its rim until none is out."""
    squared_lengths = np.sum(points**2, axis=1)
    rim = _Rim(points, int(squared_lengths.argmax()))
    for _ in range(_MOST_STEPS_PER_POINT * len(points)):
        centre = rim.centre()
        squared = squared_lengths - 2 * (points @ centre) + centre @ centre
        farthest = int(squared.argmax())
        if squared[farthest] <= (1 + _OUTSIDE) * squared[rim.members].max():
            break
        rim.admit(farthest)
    return rim.weights / rim.weights.sum()


class _Rim:
    """The points that have weight. They are all equally far from their weighted mean.

    The edges from the first of them to the others are independent, and are kept as ``Q @ R``.
    """

    Q: np.ndarray
    R: np.ndarray

    def __init__(self, points: np.ndarray, first: int) -> None:
        self.points = points
        self.members = [first]
        self.weights = np.zeros(len(points))
        self.weights[first] = 1.0
        self._factorise()

    def centre(self) -> np.ndarray:
        return self.weights @ self.points

    def admit(self, new: int) -> None:
        """Move weight to a point outside the ball, until it is no farther than the members."""
        while self.members:
            anchor = self.points[self.members[0]]
            edge = self.points[new] - anchor
            along, normal = self._split(edge)
            # The mixture of the members that is nearest the new point. Moving weight from it to
            # the new point moves the centre along the normal, so the members stay equally far.
            others = dtrsv(self.R, along) if along.size else along
            mixture = np.append(1 - others.sum(), others)

            excess = edge @ (edge + 2 * (anchor - self.centre()))
            height = normal @ normal
            enough = max(excess, 0.0) / (2 * height) if height > _IN_THE_SPAN else np.inf
            room = np.full(len(mixture), np.inf)
            np.divide(self.weights[self.members], mixture, out=room, where=mixture > 0)
            step = min(enough, room.min())
            self.weights[self.members] = np.maximum(self.weights[self.members] - step * mixture, 0)
            self.weights[new] += step
            if step == enough:
                self._extend(new, along, normal)
                return
            # A member has run out of weight, and falls inside the ball.
            self.weights[self.members.pop(int(room.argmin()))] = 0.0
            self._factorise()
        self.members = [new]

    def _split(self, edge: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The edge's coordinates in Q, and the rest. Gram-Schmidt keeps its digits if run twice."""
        along = edge @ self.Q
        normal = edge - self.Q @ along
        correction = normal @ self.Q
        return along + correction, normal - self.Q @ correction

    def _extend(self, new: int, along: np.ndarray, normal: np.ndarray) -> None:
        length = np.sqrt(normal @ normal)
        R = np.zeros((len(self.members), len(self.members)), order="F")
        R[:-1, :-1] = self.R
        R[:-1, -1] = along
        R[-1, -1] = length
        self.R = R
        self.Q = np.column_stack([self.Q, normal / length])
        self.members.append(new)

    def _factorise(self) -> None:
        edges = self.points[self.members[1:]] - self.points[self.members[:1]]
        self.Q, self.R = np.linalg.qr(edges.T)
