"""The largest tail probability of an r-concave law with a given mean."""

import math

import numpy as np
from scipy.special import digamma, zeta

# Keeps a product that should be a whole number from being rounded up past it.
ROUNDING = 1e-9


def largest_tail(fraction: float, t: int, size: int, power: int) -> float:
    """The largest P(X >= t) among (-1 / power)-concave laws on 0..size with mean fraction * size.

    The extreme laws have weights (a + i)^-power on 0..k and one more atom at k + 1.
    """
    mean = fraction * size
    shortest = math.ceil(2 * mean - ROUNDING) + 1
    if t < max(shortest, 2) or shortest >= size:
        return 1.0
    lengths = np.arange(max(shortest, t - 1), size + 1)
    offsets = _offsets_with_mean(mean, lengths, power)
    k, low, high = lengths[:-1], offsets[1:], offsets[:-1]

    def tail(a: np.ndarray) -> np.ndarray:
        # One minus the mass below t, arranged so that a tiny tail keeps its digits.
        below = a**-power + _sum_of_weights(a, 1, t - 1, power)
        above, moment = _sum_of_weights(a, t, k, power), _first_moment(a, k, power)
        return ((k + 1) * above - moment + mean * below) / ((k + 1) * (below + above) - moment)

    # Every interval is searched at once, on a grid that closes in on its best point.
    intervals = np.arange(len(k))
    for _ in range(6):
        grid = np.linspace(low, high, 9)
        tails = tail(grid)
        best = tails.argmax(axis=0)
        low, high = (
            grid[np.maximum(best - 1, 0), intervals],
            grid[np.minimum(best + 1, 8), intervals],
        )
    return float(np.clip(tails.max(), 0, 1))


def _offsets_with_mean(mean: float, k: np.ndarray, power: int) -> np.ndarray:
    """For each k, the a at which the weights on 0..k have this mean. It rises with a."""
    low, high = np.full(len(k), -40.0), np.log(10.0 * power * (k + 1.0) ** 2)
    for _ in range(52):
        middle = (low + high) / 2
        a = np.exp(middle)
        short = _first_moment(a, k, power) < mean * (a**-power + _sum_of_weights(a, 1, k, power))
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return np.exp(high)


def _sum_of_weights(a: np.ndarray, first: int, last: np.ndarray | int, power: int) -> np.ndarray:
    if power == 1:
        return digamma(a + (last + 1)) - digamma(a + first)
    return zeta(power, a + first) - zeta(power, a + (last + 1))


def _first_moment(a: np.ndarray, k: np.ndarray, power: int) -> np.ndarray:
    return _sum_of_weights(a, 1, k, power - 1) - a * _sum_of_weights(a, 1, k, power)
