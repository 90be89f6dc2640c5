"""The book's rules for wealth: by hand, and against the compiled loop that rearranges them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lecturepkg.markets import run_market
from lecturepkg.markets._accounts.rules import bayes_rule, em_round, fixed_share, regret


def test_the_rules_by_hand():
    w = np.array([0.25, 0.75])
    L = np.array([[0.9, 0.1], [0.2, 0.6]])
    assert_allclose(bayes_rule(w, L), [[0.75, 0.25], [0.1, 0.9]])
    assert_allclose(em_round(w, L, np.array([1, 3])), [0.2625, 0.7375])
    assert_allclose(fixed_share(w, 0.2), [0.3, 0.7])
    assert_allclose(regret(L[0], np.log(0.3)), np.log([3, 1 / 3]))


@pytest.mark.parametrize("tax", [0, 0.05])
def test_the_compiled_loop_applies_the_rules(tax):
    rng = np.random.default_rng(0)
    beliefs = rng.dirichlet(np.ones(3), size=(300, 4))
    outcomes = rng.integers(3, size=300)
    w = rng.dirichlet(np.ones(4))
    run = run_market(beliefs, outcomes, w, tax=tax)
    total = np.zeros(4)
    for t, L in enumerate(beliefs[np.arange(300), :, outcomes]):
        total += regret(L, np.log(w @ L))
        w = fixed_share(bayes_rule(w, L), tax)
        assert_allclose(run.wealth[t + 1], w, rtol=1e-10)
    assert_allclose(run.regret, total)
