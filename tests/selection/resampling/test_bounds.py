import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq, linprog
from scipy.stats import norm

from lecturepkg.selection import false_selection_bound, stability_parameters
from lecturepkg.selection._resampling.bounds import ErrorBound
from lecturepkg.selection._resampling.r_concave import largest_tail

STABS = json.loads((Path(__file__).parent / "reference/stability_bounds.json").read_text())


@pytest.mark.parametrize("case", STABS["cases"])
def test_agrees_with_stabs(case):
    asked, wanted = case["input"], case["result"]
    published = ErrorBound(asked["p"], asked["B"], asked["assumption"])
    solved = published.solve(asked.get("q"), asked.get("cutoff"), asked.get("PFER"))
    assert solved.q == wanted["q"]
    assert solved.threshold == pytest.approx(wanted["cutoff"], abs=1e-12)
    bound = wanted.get("PFER_tight", wanted["PFER_unrounded"])
    assert solved.max_false == pytest.approx(bound, rel=1e-6)


@given(st.integers(20, 10**6), st.integers(60, 100), st.floats(0.5, 5), st.booleans())
def test_solved_q_is_the_largest_that_meets_the_bound(p, percent, max_false, unimodal):
    settings = {"threshold": percent / 100, "assumption": "unimodal" if unimodal else "none"}
    solved = stability_parameters(p, max_false=max_false, **settings)
    assert solved.max_false <= max_false * (1 + 1e-9)
    if 3 * (solved.q + 1) ** 2 <= p**2:
        assert false_selection_bound(p, solved.q + 1, **settings) > max_false


@pytest.mark.parametrize(("p", "threshold", "q"), [(20, 0.6, 2), (1000, 0.7, 20), (500, 0.9, 20)])
def test_a_bound_met_exactly_survives_rounding(p, threshold, q):
    assert stability_parameters(p, threshold=threshold, max_false=1).q == q


@pytest.mark.parametrize("threshold", [0.6, 0.75, 0.9, 1.0])
@pytest.mark.parametrize("q", [5, 20, 57, 90])
def test_unimodal_bound_covers_the_worst_unimodal_law(q, threshold):
    p, B = 100, 10
    try:
        bound = false_selection_bound(p, q, threshold, n_pairs=B, assumption="unimodal")
    except ValueError:
        assert (q, threshold) in {(57, 0.6), (57, 0.75)}
        return
    support, rises = np.arange(B + 1) / B, np.diff(np.eye(B + 1), axis=0)
    tail = (support >= 2 * threshold - 1 - 1e-9).astype(float)
    for mode in range(B + 1):
        shape = np.vstack([-rises[:mode], rises[mode:], support])
        worst = linprog(-tail, shape, np.r_[np.zeros(B), (q / p) ** 2], np.ones((1, B + 1)), [1])
        # The bound is q / theta = p times the tail of the share of pairs that both select.
        assert not worst.success or -p * worst.fun <= bound + 1e-7


@pytest.mark.parametrize("power", [2, 4])
@pytest.mark.parametrize("share", [1e-4, 0.02, 0.2])
def test_r_concave_tail_matches_plain_sums(share, power):
    size, t = 20, 12
    mean, i = share * size, np.arange(size + 1)

    def offset(k):
        return brentq(lambda a: (i[: k + 1] - mean) @ (a + i[: k + 1]) ** -power, 1e-9, 1e6)

    tails = []
    for k in range(t - 1, size):
        for a in np.linspace(offset(k + 1), offset(k), 200):
            weights = (a + i[: k + 1]) ** -power
            last_atom = (mean - i[: k + 1]) @ weights / (k + 1 - mean)
            tails.append((weights[t:].sum() + last_atom) / (weights.sum() + last_atom))
    assert largest_tail(share, t, size, power) == pytest.approx(max(tails), rel=1e-5)


def law_of_votes_on_pure_noise(share, B):
    """The law of the number of halves on which a screen by correlation selects a noise column.

    In large samples, a pair's two statistics are (z + e) / sqrt(2) and (z - e) / sqrt(2), where z
    is the whole sample's and e is new for each pair.
    """
    z, step = np.linspace(0, 9, 900, endpoint=False, retstep=True)
    z += step / 2
    cut = np.sqrt(2) * norm.isf(share / 2)
    both = np.maximum(1 - 2 * norm.cdf(cut - z), 0) + 2 * norm.sf(cut + z)
    one = 2 * (norm.sf(cut - z) + norm.sf(cut + z) - both)
    law = np.eye(2 * B + 1)[:, :1]
    for _ in range(B):
        law = (1 - one - both) * law + one * np.roll(law, 1, 0) + both * np.roll(law, 2, 0)
    return law @ (2 * norm.pdf(z) * step)


@pytest.mark.parametrize("B", [5, 50, 120])
@pytest.mark.parametrize("q", [1, 100, 500, 2000])
def test_the_bounds_that_are_used_hold_on_pure_noise(q, B):
    p = 10_000
    law = law_of_votes_on_pure_noise(q / p, B)
    assert law @ np.arange(2 * B + 1) == pytest.approx(2 * B * q / p, rel=1e-3)
    for assumption in ("none", "unimodal", "r-concave"):
        for threshold in (0.56, 0.6, 0.72, 0.75, 0.8, 1.0)[2 * (B == 5) :]:
            settings = {"threshold": threshold, "n_pairs": B, "assumption": assumption}
            false = p * law[math.ceil(2 * B * threshold - 1e-9) :].sum()
            assert false <= stability_parameters(p, q=q, **settings).max_false


@pytest.mark.parametrize(("threshold", "B"), [(0.6, 50), (0.7, 120)])
def test_the_published_r_concave_bound_does_not(threshold, B):
    false = 1000 * law_of_votes_on_pure_noise(0.01, B)[round(2 * B * threshold) :].sum()
    bound = false_selection_bound(1000, 10, threshold, n_pairs=B, assumption="r-concave")
    assert false > 1.2 * bound


def test_stronger_assumptions_give_smaller_bounds_on_a_million_columns():
    bounds = [
        false_selection_bound(10**6, 10, 0.8, assumption=name)
        for name in ("none", "unimodal", "r-concave")
    ]
    assert bounds[0] > bounds[1] > bounds[2] > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"q": 5}, "exactly two"),
        ({"q": 5, "threshold": 0.7, "max_false": 1}, "exactly two"),
        ({"q": 100, "threshold": 0.7}, r"q must be a number in \(0, 100\)"),
        ({"q": 5, "threshold": 0.5}, r"threshold must be a number in \(0.5, 1\]"),
        ({"q": 5, "threshold": 0.51, "assumption": "unimodal"}, r"\(0.52, 1\]"),
        ({"q": 5, "threshold": 1, "assumption": "unimodal", "n_pairs": 1}, "n_pairs of 2"),
        ({"q": 50, "max_false": 1}, "even threshold=1 gives a bound of 25"),
        ({"threshold": 0.75, "max_false": 0.001}, "even q=1 gives a bound of 0.02"),
        ({"threshold": 0.75, "max_false": 0}, "max_false must be"),
        ({"q": 5, "threshold": 0.7, "assumption": "concave"}, "assumption must be one of"),
    ],
)
def test_impossible_requests_name_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        stability_parameters(100, **arguments)


def test_result_displays_as_a_table():
    solved = stability_parameters(6248, threshold=0.75, max_false=1)
    assert repr(solved).split()[-4:] == ["6248", "55", "0.75", "0.9683"]
