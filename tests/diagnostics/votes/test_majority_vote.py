from fractions import Fraction
from itertools import product
from math import comb, prod

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from lecturepkg.diagnostics import majority_vote_error

rates = st.lists(st.floats(0, 1), min_size=1, max_size=8)


@given(rates)
def test_equals_the_sum_over_every_pattern_of_mistakes(rates):
    expected = 0.0
    for wrong in product([False, True], repeat=len(rates)):
        chance = prod(e if w else 1 - e for e, w in zip(rates, wrong, strict=True))
        expected += chance * (1 + np.sign(2 * sum(wrong) - len(rates))) / 2
    assert majority_vote_error(rates) == pytest.approx(expected, rel=1e-12, abs=1e-290)


@given(rates)
def test_reversing_every_voter_reverses_the_vote(rates):
    reversed_rates = 1 - np.array(rates)
    assert majority_vote_error(rates) + majority_vote_error(reversed_rates) == pytest.approx(1)


@pytest.mark.parametrize("size", [1, 5, 101])
def test_an_even_jury_is_no_better_than_the_odd_one_below(size):
    odd, even = majority_vote_error([0.3] * size), majority_vote_error([0.3] * (size + 1))
    assert even == pytest.approx(odd, rel=1e-12, abs=0)


def test_a_tiny_tail_keeps_its_digits():
    exact = Fraction(sum(comb(1001, k) * 7 ** (1001 - k) for k in range(501, 1002)), 8**1001)
    assert exact < 1e-180
    assert majority_vote_error([1 / 8] * 1001) == pytest.approx(float(exact), rel=1e-11, abs=0)


def test_a_large_jury_matches_the_binomial_law():
    expected = stats.binom.sf(10_000, 20_001, 0.49)
    assert majority_vote_error(np.full(20_001, 0.49)) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("rates", "error"), [([0, 0, 1], 0), ([0, 1], 0.5), ([1, 1, 0], 1)])
def test_certain_voters(rates, error):
    assert majority_vote_error(rates) == error


def test_takes_a_nullable_series():
    rates = pd.Series([0.1, 0.2, 0.5], index=list("abc"), dtype="Float64")
    assert majority_vote_error(rates) == pytest.approx(0.15)


@pytest.mark.parametrize(
    ("rates", "message"),
    [
        ([], "one rate for each member"),
        (0.3, "one rate for each member"),
        ([[0.1, 0.2]], "one rate for each member"),
        ([0.1, 30], "between 0 and 1; got 30.0 at position 1"),
        ([-0.1], "between 0 and 1"),
        ([0.1, np.nan], "error_rates contains NaN"),
        ([np.inf], "error_rates contains infinity"),
        (["low"], "error_rates must hold numbers"),
    ],
)
def test_refuses_what_is_not_a_list_of_rates(rates, message):
    with pytest.raises(ValueError, match=message):
        majority_vote_error(rates)
