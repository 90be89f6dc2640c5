"""The compiled exponential, against NumPy's."""

import numpy as np
from numba import njit
from numpy.testing import assert_allclose

from lecturepkg._runtime.arithmetic import exp_of_negative


def test_the_exponential_is_right_to_the_last_digit():
    x = -np.append(np.geomspace(1e-20, 700, 5000), 0)
    found = np.array(list(map(njit(lambda x: exp_of_negative(x)), [*x, -701.0, -np.inf])))
    assert_allclose(found[:-2], np.exp(x), rtol=3e-16)
    assert not found[-2:].any()
