"""Selection on columns with offsets, on each library's tables, and on very many columns."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Lasso
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lecturepkg import selection
from tests.releases import needs_columns_of_any_table

RNG = np.random.default_rng(0)
# Whole numbers, so that adding an offset below 2^53 is exact.
X = RNG.integers(-3, 4, (400, 6)).astype(float)
Y = 3 * X[:, 1] - 2 * X[:, 4] + RNG.integers(-2, 3, 400)
COLUMNS = dict(zip("abcdef", X.T.copy(), strict=True))
SELECTORS = [
    selection.StabilitySelection(q=2, threshold=0.9, n_pairs=3, random_state=0),
    selection.RandomLasso(q1=6, q2=3, n_bootstraps=5, threshold=0.1, random_state=0),
    selection.ParallelGeneticSelector(n_universes=12, n_generations=8, random_state=0),
    selection.StochasticStepwiseSelector(n_paths=8, kappa=1, criterion="bic", random_state=0),
]


@pytest.mark.parametrize("selector", SELECTORS, ids=lambda selector: type(selector).__name__)
def test_offsets_and_units_change_nothing(selector):
    expected = clone(selector).fit(X, Y)
    for y in (Y + 1e15, Y * 2.0**-200):
        assert_allclose(clone(selector).fit(X + 1e15, y).members_, expected.members_)
    if hasattr(selector, "predict"):
        found = clone(selector).fit(X + 1e15, Y).predict(X + 1e15)
        assert_allclose(found, X @ expected.coef_ + expected.intercept_, atol=1e-9)


def test_offsets_change_no_criterion():
    for search in (selection.stepwise, selection.all_subsets):
        pd.testing.assert_frame_equal(search(X - 1e15, Y + 1e15), search(X, Y))


@pytest.mark.parametrize(
    "table",
    [
        pl.DataFrame(COLUMNS),
        pa.table(COLUMNS),
        pd.DataFrame(X, columns=[6, 5, 4, 3, 2, 1]),
        pd.DataFrame(X, columns=pd.MultiIndex.from_product([["u", "v"], [1, 2, 3]])),
        pd.DataFrame(COLUMNS).assign(b=pd.to_timedelta(X[:, 1], "s")),
    ],
)
def test_a_selector_keeps_the_names_and_their_order(table):
    names = list(getattr(table, "column_names", None) or table.columns)
    fitted = clone(SELECTORS[0]).fit(table, Y)
    chosen = [names[1], names[4]]
    assert list(fitted.summary().index[:2]) == chosen
    texts = list(map(str, chosen))
    assert list(fitted.get_feature_names_out()) == texts
    assert "StabilitySelection" in fitted._repr_html_()
    assert_array_equal(fitted.transform(table), X[:, [1, 4]])
    assert list(fitted.set_output(transform="pandas").transform(table)) == texts
    backwards = table.select(names[::-1]) if hasattr(table, "select") else table[names[::-1]]
    with pytest.raises(ValueError, match="same order"):
        fitted.transform(backwards)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("standardize", [False, True])
@needs_columns_of_any_table
def test_a_pipeline_may_pick_and_reorder_columns_by_name(table, standardize):
    picker = make_column_transformer((StandardScaler(), ["e", "a", "b"]))
    selector = clone(SELECTORS[0]).set_params(
        estimator=make_pipeline(picker, Lasso(1.5)), standardize=standardize
    )
    assert_array_equal(selector.fit(table(COLUMNS), Y).scores_, [0, 1, 0, 0, 1, 0])


def test_a_wide_table_gets_a_result_or_a_refusal():
    wide = np.random.default_rng(1).normal(size=(30, 50_000))
    y = wide[:, 7] - wide[:, 40_000] / 4
    with pytest.warns(UserWarning, match="fit by chance"):
        moves = selection.stepwise(wide, y)
    assert moves.variables.iloc[-1] == ("x7", "x40000")
    subsets = np.eye(2, 50_000, 6, dtype=bool)
    expected = selection.score_subsets(wide[:, :9], y, subsets[:, :9])
    assert_allclose(selection.score_subsets(wide, y, subsets), expected)
    for selector in SELECTORS[2:]:
        with pytest.raises(ValueError, match="50,000 columns"):
            clone(selector).fit(wide, y)
