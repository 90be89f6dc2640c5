"""Rounding that gives the same digits on every processor."""

# The extra decimals of the first rounding: enough to keep real differences, and few enough to
# remove floating-point error.
_GUARD = 5


def steady_round(value: float, decimals: int) -> float:
    """``round``, but a tie such as 0.125 goes the same way whatever error it has picked up.

    The first rounding takes 0.125 ± 1e-16 to one number. Adding 0 turns -0.0 into 0.0.
    """
    return round(round(float(value), decimals + _GUARD), decimals) + 0.0
