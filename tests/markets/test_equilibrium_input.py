"""What ``equilibrium`` and the price formulas take: batches, layouts, labels and bad input."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from lecturepkg.markets import (
    CustomUtility,
    IsoelasticUtility,
    LogUtility,
    equilibrium,
    mixture_prices,
    product_prices,
)
from tests.markets.solvers.test_equilibrium import KINDS


def test_the_formulas_match_labels_and_name_bad_input():
    beliefs = pd.DataFrame([[1, 0], [0.5, 0.5]], ["al", "bo"])
    assert_allclose(mixture_prices(beliefs, pd.Series({"bo": 3, "al": 1})), [0.625, 0.375])
    assert_array_equal(product_prices(beliefs), [1, 0])
    with pytest.raises(ValueError, match="No prices exist in market 1"):
        product_prices([beliefs, np.eye(2)])
    with pytest.raises(ValueError, match="risk_aversion must hold a positive"):
        product_prices(beliefs, [1, 0])
    with pytest.raises(ValueError, match="player 'al' sum to 2"):
        mixture_prices(2 * beliefs)


@pytest.mark.parametrize("names", [["log"] * 3, ["bold", "timid", "log"], list(KINDS)[2:5]])
def test_many_markets_equal_one_at_a_time_and_in_threads(names):
    beliefs = np.random.default_rng(0).dirichlet(np.full(30, 0.3), size=(60, 3))
    utilities = [KINDS[name][0] for name in names]
    together = equilibrium(beliefs, [1, 2, 3], utilities)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda f: equilibrium(f, [1, 2, 3], utilities), beliefs[::9]))
    # Alone, a linear player goes to the general search, which takes eta to be 1e-11.
    close = 1e-9 if "linear" in names else 1e-11
    assert_allclose(together.prices[::9], [one.prices for one in alone], rtol=close)
    assert_allclose(together.holdings[::9], [one.holdings for one in alone], atol=close)
    assert together.residual.shape == (60,)
    assert equilibrium(beliefs[:0], None, utilities).prices.shape == (0, 30)


def test_working_memory_does_not_grow_with_the_number_of_markets():
    beliefs = np.random.default_rng(0).dirichlet(np.ones(10), size=(6000, 20))

    def working_bytes(markets):
        tracemalloc.start()
        result = equilibrium(markets, utility=IsoelasticUtility(2))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - result.prices.nbytes - result.holdings.nbytes - result.residual.nbytes

    equilibrium(beliefs[:1], utility=IsoelasticUtility(2))
    assert working_bytes(beliefs) < 1.2 * working_bytes(beliefs[:600])


@pytest.mark.parametrize("name", ["log", "timid", "exponential", "linear"])
def test_any_layout_of_the_beliefs_gives_the_same_prices(name):
    beliefs = np.array([[0.25, 0.75], [0.5, 0.5], [0.875, 0.125]])
    beliefs.flags.writeable = False
    expected = equilibrium(beliefs, utility=KINDS[name][0]).prices
    for layout in [
        beliefs.astype(np.float32),
        np.asfortranarray(beliefs),
        np.repeat(beliefs, 2, axis=1)[:, ::2],
        pd.DataFrame(beliefs).astype("Float64"),
        pd.DataFrame(beliefs).astype("float64[pyarrow]"),
    ]:
        assert_array_equal(equilibrium(layout, utility=KINDS[name][0]).prices, expected)
    assert_array_equal(equilibrium([[1], [1]], utility=KINDS[name][0]).prices, [1])


def test_labels_carry_through_and_wealth_is_matched_by_label():
    beliefs = pd.DataFrame([[0.9, 0.1], [0.5, 0.5]], ["<b>", "bo"], ["rain", "sun"])
    result = equilibrium(beliefs, pd.Series({"bo": 3, "<b>": 1}))
    assert result.summary().loc["price", "rain"] == pytest.approx(0.6)
    assert "holdings of &lt;b&gt;" in result._repr_html_()
    with pytest.raises(ValueError, match="player 'bo' sum to 2"):
        equilibrium(beliefs.mul([1, 2], axis=0))
    with pytest.raises(ValueError, match="wealth is labelled"):
        equilibrium(beliefs, pd.Series({"x": 3, "bo": 1}))


FAIR = [[0.5, 0.5], [0.5, 0.5]]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"beliefs": [[0.5, 0.5], [1.2, -0.2]]}, ValueError, "player 1 contain the negative"),
        ({"beliefs": [[0.5, 0.4], [0.5, 0.5]]}, ValueError, "player 0 sum to 0.9"),
        ({"beliefs": [FAIR, [[1, 0], [np.nan, 1]]]}, ValueError, "player 1 in market 1 .* NaN"),
        ({"beliefs": [0.5, 0.5]}, ValueError, "beliefs must have shape"),
        ({"beliefs": np.empty((0, 2))}, ValueError, "at least one player"),
        ({"beliefs": [[1], [0.5, 0.5]]}, ValueError, "beliefs must be a rectangular"),
        ({"beliefs": [["a", "b"]]}, ValueError, "beliefs must hold real numbers"),
        ({"beliefs": sparse.eye(2)}, TypeError, "beliefs is sparse"),
        ({"wealth": [1, -1]}, ValueError, "wealth of player 1 is -1"),
        ({"wealth": [np.inf, 1]}, ValueError, "wealth of player 0 is inf"),
        ({"wealth": [0, 0]}, ValueError, "positive, finite total"),
        ({"wealth": [1]}, ValueError, "each of the 2 players"),
        ({"utility": "log"}, TypeError, "utility must be"),
        ({"utility": LogUtility}, TypeError, "utility must be"),
        ({"utility": [LogUtility()]}, ValueError, "1 entries for 2 players"),
        ({"utility": [LogUtility(), np.log]}, TypeError, "utility of player 1"),
        ({"utility": CustomUtility(np.reciprocal, 2)}, ValueError, "player 0 .* at least 2"),
        ({"utility": CustomUtility(np.reciprocal, 1)}, ValueError, "nobody can trade"),
        ({"utility": [LogUtility(), CustomUtility(np.sqrt)]}, ValueError, "Player 1: marginal"),
        ({"utility": CustomUtility(lambda s: 0.9 - s)}, ValueError, "Player 0 would end with"),
        ({"solver": "exact"}, ValueError, "solver must be one of"),
    ],
)
def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        equilibrium(**{"beliefs": FAIR} | arguments)
