"""Arithmetic for compiled loops, where a call of the C library would take most of the time."""

import math

import numpy as np

from .compiling import inlined

_LEAST_EXPONENT = -700.0
_ROUNDER = 1.5 * 2**52
_LOG_2 = math.log(2)
# log 2 in two parts, of which the first is short enough for k times it to be exact.
_LOG_2_HIGH = 0.693359375
_LOG_2_LOW = -2.1219444005469058e-4
_SERIES = np.array([1 / math.factorial(power) for power in range(13, -1, -1)])


@inlined
def exp_of_negative(x: float) -> float:
    """exp(x) for x <= 0, in arithmetic that a processor can do for several rows at once.

    It is 2^k exp(r), where k is the integer nearest x / log 2. Then |r| < 0.35, and 14 terms of the
    series give exp(r) to the last digit.
    """
    bounded = max(x, _LEAST_EXPONENT)
    # Adding this much leaves no room for a fraction, so it rounds, and k is in the last bits.
    shifted = np.float64(bounded * (1 / _LOG_2) + _ROUNDER)
    k = shifted - _ROUNDER
    r = bounded - k * _LOG_2_HIGH - k * _LOG_2_LOW
    series = 0.0
    for term in range(len(_SERIES)):
        series = series * r + _SERIES[term]
    power = np.int64((shifted.view(np.int64) + 1023) << 52).view(np.float64)
    return series * power if x >= _LEAST_EXPONENT else 0.0
