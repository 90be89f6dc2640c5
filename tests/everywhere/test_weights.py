"""One rule for weights: a whole number counts as that many rows, and 0 as none."""

import inspect

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import is_classifier

from tests.everywhere.catalogue import ESTIMATORS, make, output, taking

# A market's folds are made of the table's lines, so it has tests of its own.
WEIGHTED = [
    name
    for name, estimator in ESTIMATORS.items()
    if "sample_weight" in inspect.signature(estimator.fit).parameters and name not in taking("cv")
]
# Without random samples, whose distinct copies the short table can only estimate.
EXACT = {"bootstrap": False, "subsample": 1.0, "min_samples_leaf": 7, "max_depth": 3}


@pytest.mark.parametrize("name", WEIGHTED)
@settings(max_examples=3, phases=[Phase.generate])
@given(seed=st.integers(0, 2**31 - 1))
def test_a_table_of_counts_fits_as_its_repeated_rows_do(name, seed):
    rng = np.random.default_rng(seed)
    shop = rng.integers(25, size=90)
    X = pd.DataFrame({"a": rng.normal(size=90), "b": rng.normal(size=90)})
    y = X["a"].to_numpy() + rng.normal(size=25)[shop] + rng.normal(size=90)
    y = y > 0 if is_classifier(ESTIMATORS[name]) else y
    if name in taking("categorical_features"):
        X["shop"] = pd.Categorical(shop)
    count = rng.integers(6, size=90)
    rows = np.repeat(np.arange(90), count)
    chosen = {key: value for key, value in EXACT.items() if name in taking(key)}
    counted = make(name, **chosen).fit(X, y, sample_weight=count)
    repeated = make(name, **chosen).fit(X.iloc[rows], y[rows])
    seen = X[count > 0]
    assert_allclose(output(counted, seen), output(repeated, seen), rtol=1e-7, atol=1e-9)
