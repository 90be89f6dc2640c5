import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lecturepkg.exercises import AnswerKey, answer_key, check

WEIGHTS = np.array([0.5317, 0.2871, 0.1812])


def sealed(value, **options):
    return AnswerKey.of("answer", value, about="it", **options).sealed()


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=5), st.sampled_from([None, 1e-6, 0.1]))
def test_a_solution_passes_its_own_key_and_half_as_much_again_fails(values, rtol):
    key = sealed(values, rtol=rtol)
    assert check(values, key)
    assert bool(check(1.5 * np.array(values), key)) == (not any(values))


@pytest.mark.parametrize("value", [0.125, 0.1234550, 1.0, 1000.0, [0.5, 0.0], [1.0, 0.0001]])
def test_a_key_does_not_hinge_on_rounding_error(value):
    noise = 4e-16 * np.max(value)
    assert len({sealed(np.add(value, sign * noise)) for sign in (-1, 0, 1)}) == 1


@pytest.mark.parametrize("answer", [0.6667, Fraction(2, 3), np.float32(2 / 3), [2 / 3]])
def test_any_spelling_of_the_number_passes(answer):
    assert check(answer, sealed(2 / 3))


def test_counts_are_exact_and_a_series_is_an_array():
    assert check(1001.0, sealed(1001)) and not check(1002, sealed(1001))
    assert check(pd.Series(WEIGHTS, list("abc")), sealed(WEIGHTS))


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (..., "has no value"),
        ("half", "should be an array of shape (3,), not this str"),
        (0.5, "not one number"),
        (WEIGHTS * [1, np.nan, 1], "NaN"),
        (WEIGHTS[::-1], "another order"),
        (100 * WEIGHTS, "wrong scale"),
        (WEIGHTS * [1, 2, 1], "off in 1 of 3 entries. Entry [1] is too large"),
        (WEIGHTS * [1, 1, 0.99], "Entry [2] is close, but a little too small"),
    ],
)
def test_a_wrong_answer_learns_what_is_off_and_not_the_answer(answer, says):
    verdict = check(answer, sealed(WEIGHTS))
    assert not verdict and says in repr(verdict)
    assert not re.search(r"\d\.\d", verdict.message)


def test_a_function_is_tried_on_fresh_arguments_of_the_same_types():
    calls = [(np.array([1.0, 3.0]), 1), (np.array([2.0, 2.0]), np.int64(2))]
    key = AnswerKey.of("share", lambda w, a: w**a / (w**a).sum(), about="shares", calls=calls)

    def in_place(w, a):
        w **= a
        w /= w.sum()
        return w

    assert check(in_place, key) and check(in_place, key.sealed())
    assert calls[0][0].tolist() == [1, 3]
    assert "share(array([2., 2.]), 2) has" in check(lambda w, a: w**a / 4, key.sealed()).message
    assert "raised ZeroDivisionError" in check(lambda w, a: 1 / 0, key).message
    assert "has no value" in check(lambda w, a: ..., key).message
    assert "End the function with return" in check(lambda w, a: print(w), key).message
    assert "a function of w, a" in check(0.5, key).message


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: AnswerKey.of("a b", 1, about=""), "name"),
        (lambda: sealed(abs), "calls"),
        (lambda: sealed(np.inf), "finite"),
        (lambda: check(1, sealed(1)[:-9]), "damaged"),
    ],
)
def test_a_bad_key_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_the_printed_line_is_the_key(capsys):
    answer_key("twice", lambda x: 2 * x, about="double", calls=[(np.array([1.5]),)])
    key = AnswerKey.from_json(capsys.readouterr().out)
    assert key.parameters == ["x"] and key.expected == [[3.0]]
    assert check(lambda x: x + x, key)
