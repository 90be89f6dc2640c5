"""A scalar argument is returned as a plain value, or refused under its name."""

import numpy as np
import pytest

from lecturepkg._base.parameters import check_choice, check_flag, check_integer, check_real


@pytest.mark.parametrize("ends", ["[]", "()", "(]", "[)"])
@pytest.mark.parametrize("end", [0, 1])
def test_an_end_belongs_to_an_interval_as_its_bracket_says(ends, end):
    if ends[end] in "[]":
        assert check_real("rate", np.float32(end), 0, 1, ends) == end
    else:
        with pytest.raises(ValueError, match="rate must be a number in"):
            check_real("rate", end, 0, 1, ends)


@pytest.mark.parametrize(
    ("check", "value"),
    [
        (check_integer, True),
        (check_integer, 2.0),
        (check_integer, 0),
        (check_real, np.nan),
        (check_real, np.inf),
        (check_real, "1"),
        (check_flag, "no"),
        (check_flag, 1),
        (lambda name, value: check_choice(name, value, ["a"]), np.array(["a"])),
    ],
)
def test_a_value_that_only_resembles_the_right_one_is_refused(check, value):
    with pytest.raises((TypeError, ValueError), match=r"^size must be"):
        check("size", value)
