"""Square roots that are built a chunk at a time, against the products of the whole table."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from lecturepkg.maximin._fitting.least_squares import fit_least_squares
from lecturepkg.maximin._fitting.scatter import within_root


@given(seed=st.integers(0, 2**31), chunk_rows=st.integers(1, 40))
def test_the_root_within_groups_does_not_depend_on_the_chunks(seed, chunk_rows):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(30) % 4
    table = rng.normal(size=(30, 3)) + 10 * codes[:, None]
    centred = table - np.array([table[codes == code].mean(axis=0) for code in codes])
    root, means = within_root(lambda rows: table[rows], codes, chunk_rows)
    assert_allclose(root.T @ root, centred.T @ centred, atol=1e-9)
    assert_allclose(means, table.mean(axis=0))


def test_a_group_of_many_chunks_gets_its_least_squares_fit():
    rng = np.random.default_rng(0)
    X, y = rng.normal(5, size=(9000, 3)), rng.normal(size=9000)
    rows = np.flatnonzero(X[:, 0] > 4)
    expected, (rss,), *_ = np.linalg.lstsq(np.column_stack([np.ones(len(rows)), X[rows]]), y[rows])
    member, moments = fit_least_squares(rows, X, y)
    assert_allclose([member.intercept_, *member.coef_, moments.rss], [*expected, rss])
