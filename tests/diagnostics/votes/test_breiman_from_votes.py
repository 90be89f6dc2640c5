import dataclasses
import math
import pickle
import tracemalloc
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lecturepkg.diagnostics import breiman_bound_from_votes

LINKS = ["error", "cantelli", "chebyshev", "jensen", "bound"]


@st.composite
def vote_tables(draw):
    n_members, n_rows = draw(st.integers(1, 7)), draw(st.integers(1, 12))
    n_classes = draw(st.integers(2, 5))
    y = draw(arrays(int, n_rows, elements=st.integers(0, n_classes - 1)))
    # Half the offsets are 0, so that many tables have positive strength.
    offset = st.just(0) | st.integers(0, n_classes - 1)
    offsets = draw(arrays(int, (n_members, n_rows), elements=offset, fill=st.nothing()))
    return (y + offsets) % n_classes, y


def raw_margins(votes, y):
    """m, row by row, from its definition."""
    classes = sorted({*votes.ravel(), *y})
    m = np.zeros(votes.shape)
    for i, column in enumerate(votes.T):
        rival = max((k for k in classes if k != y[i]), key=list(column).count, default=None)
        m[:, i] = [(vote == y[i]) * 1 - (vote == rival) for vote in column]
    return m


def close(value):
    return pytest.approx(value, rel=1e-12, abs=1e-12)


@settings(max_examples=120)
@given(vote_tables())
@example((np.array([[0, 0, 0, 1], [0, 0, 0, 1]]), np.zeros(4, int)))
def test_the_chain_is_ordered_whenever_strength_is_positive(table):
    result = breiman_bound_from_votes(*table)
    assume(result.strength > 0)
    for lower, upper in pairwise(getattr(result, link) for link in LINKS):
        assert lower <= upper or lower == close(upper)
    assert 0 <= result.correlation <= 1
    assert math.isfinite(result.bound)


@settings(max_examples=50)
@given(vote_tables())
def test_the_margins_variance_is_the_mean_of_pairwise_covariances(table):
    m, result = raw_margins(*table), breiman_bound_from_votes(*table)
    covariances = [np.mean(a * b) - a.mean() * b.mean() for a, b in product(m, m)]
    sd_products = [a.std() * b.std() for a, b in product(m, m)]
    assert result.margin_variance == close(np.mean(covariances))
    assert result.correlation == close(
        sum(covariances) / sum(sd_products) if any(sd_products) else 0
    )
    if m.sum() > 0:
        assert result.chebyshev == close(np.mean(covariances) / m.mean() ** 2)


@settings(max_examples=50)
@given(vote_tables())
def test_each_link_follows_its_formula(table):
    m, result = raw_margins(*table), breiman_bound_from_votes(*table)
    s, variance, rho = m.mean(), m.mean(axis=0).var(), result.correlation
    assert result.strength == close(s)
    assert result.error == np.mean(m.sum(axis=0) <= 0)
    assert (result.n_members, result.n_rows) == m.shape
    if m.sum() <= 0:
        assert [getattr(result, link) for link in LINKS[1:]] == [math.inf] * 4
    else:
        assert result.cantelli == close(variance / (variance + s**2))
        assert result.jensen == close(rho * m.var(axis=1).mean() / s**2)
        assert result.bound == close(rho * (1 - s**2) / s**2)


@pytest.mark.parametrize(("shape", "n_classes"), [((70, 2500), 3), ((9, 1200), 300)])
def test_a_table_of_several_blocks_matches_the_definition(shape, n_classes):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=shape[1])
    votes = np.where(rng.random(shape) < rng.random(shape[1]), y, (y + 1) % n_classes)
    votes = np.where(rng.random(shape) < 0.4, rng.integers(n_classes, size=shape), votes)
    m, result = raw_margins(votes, y), breiman_bound_from_votes(votes, y)
    assert result.strength == close(m.mean())
    assert result.correlation == close(np.cov(m, bias=True).mean() / m.std(axis=1).mean() ** 2)


def test_three_members_each_wrong_on_a_different_row():
    result = breiman_bound_from_votes(1 - np.eye(3, dtype=int), [1, 1, 1])
    assert (result.strength, result.correlation, result.bound, result.error) == (1 / 3, 0, 0, 0)


@pytest.mark.parametrize("y", [[0, 1, 2, 1], ["a", "a"], [True]])
def test_members_that_are_always_right(y):
    result = breiman_bound_from_votes([y] * 4, y)
    assert (result.strength, result.correlation) == (1, 0)
    assert [getattr(result, link) for link in LINKS] == [0] * 5


def test_a_strength_of_exactly_zero_gives_no_bound_and_the_display_says_why():
    # The margins 0.2, 0.4 and -0.6 add up to 1e-16 in floating point.
    votes = np.arange(10)[:, None] < [6, 7, 2]
    result = breiman_bound_from_votes(votes, [True] * 3)
    assert (result.strength, result.bound) == (0, math.inf)
    assert "strength is not positive" in repr(result)
    assert "strength is not positive" in result._repr_html_()


def test_a_tie_counts_as_an_error():
    assert breiman_bound_from_votes([[1, 1], [1, 0]], [1, 1]).error == 0.5


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a - 1,
        lambda a: a.astype(np.float32),
        lambda a: np.asfortranarray(a),
        lambda a: np.broadcast_to(a, a.shape),
        lambda a: np.array(["a", "b", "c"])[a],
        lambda a: np.array(["a", "b", "c"])[a].tolist(),
        lambda a: (pd.DataFrame if a.ndim == 2 else pd.Series)(a, dtype="Int64"),
        lambda a: (pd.DataFrame if a.ndim == 2 else pd.Series)(a).astype("string[pyarrow]"),
        lambda a: (pd.DataFrame if a.ndim == 2 else pd.Series)(a).astype("category"),
    ],
)
def test_the_type_of_the_labels_does_not_matter(convert):
    rng = np.random.default_rng(1)
    y = rng.integers(3, size=40)
    votes = np.where(rng.random((6, 40)) < 0.5, y, rng.integers(3, size=(6, 40)))
    assert breiman_bound_from_votes(convert(votes), convert(y)) == breiman_bound_from_votes(
        votes, y
    )


@pytest.mark.parametrize(
    ("votes", "y", "message"),
    [
        ([0, 1], [0, 1], r"shape \(members, rows\)"),
        (np.empty((0, 2)), [0, 1], "at least one of each"),
        ([[], []], [], "at least one of each"),
        ([[0, 1], [0]], [0, 1], "different numbers of votes"),
        ([[0, 1], [0, 1], [1, 1]], [0, 1, 1], "Transpose it"),
        ([[0, np.nan]], [0, 1], "votes contains NaN"),
        ([["a", np.nan]], ["a", "b"], "votes contains NaN"),
        (np.ma.masked_equal([[0, 9]], 9), [0, 1], "masked"),
        ([[0, 1]], [0, None], "y contains NaN"),
        ([[0.2, 0.9]], [0, 1], "votes must hold class labels"),
        ([[0, np.inf]], [0, 1], "votes must hold class labels"),
        ([[0, 1]], [0.5, 1.5], "y must hold class labels"),
        ([[0, 1]], ["a", "b"], "labels of one type"),
    ],
)
def test_refuses_what_is_not_a_table_of_votes(votes, y, message):
    with pytest.raises(ValueError, match=message):
        breiman_bound_from_votes(votes, y)


@pytest.mark.parametrize("shape", [(20_000, 200), (20, 200_000)])
def test_memory_is_a_few_bytes_a_vote_whatever_the_shape(shape):
    votes = np.random.default_rng(0).integers(2, size=shape, dtype=np.int8)
    tracemalloc.start()
    try:
        breiman_bound_from_votes(votes, votes[0])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 6 * votes.size


def test_the_result_is_frozen_and_pickles():
    result = breiman_bound_from_votes([[1, 1, 0], [1, 1, 1]], [1, 1, 1])
    assert pickle.loads(pickle.dumps(result)) == result
    assert result.summary().loc["bound", "value"] == result.bound
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.bound = 0
