"""The nearest point of a convex hull, against the condition that defines it."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from lecturepkg._base.simplex import nearest_point


# More than 64 points are solved for in stages.
@given(seed=st.integers(0, 2**31), n_points=st.sampled_from([1, 3, 150]), shift=st.integers(0, 4))
def test_no_point_lies_on_the_origins_side_of_the_nearest(seed, n_points, shift):
    points = np.random.default_rng(seed).normal(shift, size=(n_points, 4))
    weights = nearest_point(points, points).weights
    assert weights.min() >= 0
    assert_allclose(weights.sum(), 1)
    g = weights @ points
    assert (points @ g >= g @ g - 1e-9).all()
