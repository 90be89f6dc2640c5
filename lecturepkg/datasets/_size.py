"""Checking the numbers of rows and columns asked of a simulated table."""

from .._base.limits import Limit
from .._base.parameters import check_integer

SIMULATED_VALUES = Limit(1_000_000_000, "simulated values", "Ask for a smaller table.")


def check_shape(n_samples: int, n_features: int, fewest_features: int) -> tuple[int, int]:
    """The rows and columns asked for, if a design can have them."""
    n = check_integer("n_samples", n_samples)
    p = check_integer("n_features", n_features, fewest_features)
    SIMULATED_VALUES.check(n * p, "n_samples × n_features")
    return n, p
