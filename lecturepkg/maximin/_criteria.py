"""The groups' weights under either criterion: maximin, or minimax regret."""

import numpy as np

from .._base.simplex import NearestPoint, nearest_point
from ._ball import smallest_ball
from ._effect import omega

CRITERIA = ("maximin", "regret")


def best_mixture(points: np.ndarray, identities: np.ndarray, criterion: str) -> NearestPoint:
    """The point of the hull that is nearest the origin, or that is nearest its farthest group."""
    if criterion == "maximin":
        return nearest_point(points, identities)
    ball = smallest_ball(points, identities)
    return NearestPoint(ball.weights, ball.gap, False, omega(points, ball.weights @ points))
