"""Magging on columns with offsets, on each library's tables, and on an ID given as groups."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from lecturepkg.maximin import MaggingRegressor, compare_by_group, maximin_effect
from tests.releases import needs_columns_of_any_table

RNG = np.random.default_rng(0)
# Whole numbers, so that adding an offset below 2^53 is exact.
X = RNG.integers(-9, 10, (3000, 3)).astype(float)
SITE = np.arange(3000) % 3
Y = 3 * X[:, 0] + (SITE - 1) * X[:, 1] + RNG.integers(-2, 3, 3000)


@pytest.mark.parametrize("grouping", ["blocks", "subsamples"])
def test_offsets_of_the_columns_change_nothing(grouping):
    model = MaggingRegressor(grouping=grouping, n_groups=3, random_state=0)
    expected = model.fit(X, Y).predict(X)
    shifted = X + np.array([1e15, -3e14, 0])
    assert_allclose(model.fit(shifted, Y).predict(shifted), expected, atol=1e-9)
    nearer = X + 100
    assert_allclose(model.fit(nearer, Y).intercept_ + nearer @ model.coef_, expected, atol=1e-9)


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e12)])
def test_the_answers_follow_the_targets_units(scale, offset):
    y = scale * Y + offset
    expected = MaggingRegressor().fit(X, Y, SITE).predict(X)
    found = MaggingRegressor().fit(X, y, SITE).predict(X)
    assert_allclose((found - offset) / scale, expected, atol=1e-3)
    table = compare_by_group(X + 1e15, y, SITE)
    assert_allclose(table["rmse"] / scale, compare_by_group(X, Y, SITE)["rmse"])


@pytest.mark.parametrize("table", [pl.DataFrame, pa.table])
@pytest.mark.parametrize("by_name", [False, True])
@needs_columns_of_any_table
def test_members_get_each_librarys_table(table, by_name):
    columns = dict(zip("abc", X.T.copy(), strict=True))
    picking = make_pipeline(make_column_transformer((StandardScaler(), ["b", "a"])), Ridge())
    member = picking if by_name else Ridge()
    expected, found = (
        [
            MaggingRegressor(member).fit(rows, Y, SITE).predict(rows),
            compare_by_group(rows, Y, SITE, estimator=member).to_numpy(),
        ]
        for rows in (pd.DataFrame(columns), table(columns))
    )
    assert_allclose(found[0], expected[0])
    assert_allclose(found[1], expected[1])
    assert maximin_effect(table({"a": [1, 0], "b": [0, 2]})).features == ("a", "b")


def test_members_read_a_list_of_documents():
    documents = ["good film", "bad film", "good plot", "bad plot"] * 6
    member = make_pipeline(CountVectorizer(), Ridge(1e-6))
    fitted = MaggingRegressor(member).fit(documents, [5, 1] * 12, SITE[:24])
    assert_allclose(fitted.predict(["good", "bad"]), [5, 1], atol=1e-3)
    table = compare_by_group(documents, [5, 1] * 12, SITE[:24], estimator=member)
    assert table["rmse"].max().max() < 1e-3


def test_too_many_groups_are_refused():
    with pytest.raises(ValueError, match="If it is an ID"):
        MaggingRegressor().fit(X, Y, np.arange(3000))
    many = np.tile(X, (4, 1)), np.tile(Y, 4), np.arange(12000) // 2
    with pytest.raises(ValueError, match="6,000 groups, with members that are not linear"):
        MaggingRegressor(DecisionTreeRegressor()).fit(*many)
    with pytest.raises(ValueError, match="6,000 groups to hold out"):
        compare_by_group(*many)
