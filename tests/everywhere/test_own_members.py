"""Every ensemble that takes the user's own estimators treats them alike."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import is_classifier
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.validation import has_fit_parameter
from xgboost import XGBClassifier

from tests.everywhere.catalogue import ESTIMATORS, data_for, make, output, taking
from tests.releases import needs_columns_of_any_table

pytestmark = [
    pytest.mark.filterwarnings("ignore:The groups share no effect"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]

# A selector's members choose among the columns of X, so they cannot encode them first.
ENSEMBLES = [
    name
    for name in taking("estimator") + taking("estimators")
    if not hasattr(ESTIMATORS[name], "get_support")
]
OF_CLASSIFIERS = [n for n in ENSEMBLES if is_classifier(ESTIMATORS[n]) and "Gradient" not in n]
every_ensemble = pytest.mark.parametrize("name", ENSEMBLES)


def tree(name):
    kind = DecisionTreeClassifier if name in OF_CLASSIFIERS else DecisionTreeRegressor
    return kind(max_depth=2, random_state=0)


def around(name, member):
    if name in taking("estimators"):
        return make(name, estimators=[("one", member), ("other", member)])
    return make(name, estimator=member)


@every_ensemble
@needs_columns_of_any_table
def test_a_pipeline_gets_the_users_own_table_and_picks_columns_by_name(name):
    X, y = data_for(name)
    X["plan"] = np.where(X["dose"] > 9, "paid", "free")
    results = []
    for table in (X, pl.from_pandas(X), pa.table(X)):
        seen = set()
        watch = FunctionTransformer(lambda rows, seen=seen: seen.add(type(rows)) or rows)
        encode = make_column_transformer((OneHotEncoder(), ["plan"]), ("passthrough", ["age"]))
        member = make_pipeline(watch, FunctionTransformer(pl.DataFrame), encode, tree(name))
        results.append(output(around(name, member).fit(table, y), table))
        assert seen == {type(table)}
    assert_allclose(results, [results[0]] * 3)


@every_ensemble
def test_a_pipeline_gets_documents(name):
    X, y = data_for(name)
    documents = [f"dose{dose // 5:.0f} age{age // 5:.0f}" for dose, age in X.to_numpy()[:, :2]]
    member = make_pipeline(CountVectorizer(), tree(name))
    forms = [documents, np.array(documents), pd.Series(documents), pl.Series(documents)]
    fits = [around(name, member).fit(form, y) for form in forms]
    assert_allclose([output(fit, documents) for fit in fits], [output(fits[0], documents)] * 4)
    assert fits[0].score(documents, y) > (0.7 if is_classifier(fits[0]) else 0.2)


@every_ensemble
@pytest.mark.parametrize("form", ["array", "pandas", "polars", "arrow"])
def test_a_member_that_counts_ticks_gets_dates_in_the_unit_of_its_fit(name, form):
    X, y = data_for(name)
    convert = {
        "array": np.asarray,
        "pandas": pd.DataFrame,
        "polars": pl.from_pandas,
        "arrow": pa.table,
    }
    days = X[["dose"]].astype(int).apply(pd.to_datetime, unit="D")
    first, later = (convert[form](days.astype(f"M8[{unit}]")) for unit in ("ns", "ms"))
    fitted = around(name, tree(name)).fit(first, y)
    assert_array_equal(output(fitted, later), output(fitted, first))
    assert np.asarray(later).dtype == "M8[ms]"


@every_ensemble
def test_an_error_names_the_member(name):
    failing = make_pipeline(FunctionTransformer(lambda rows: 1 / 0), tree(name))
    with pytest.raises(ZeroDivisionError, match=r"while fitting .*(\d|'one').* \(Pipeline\)"):
        around(name, failing).fit(*data_for(name))


@pytest.mark.parametrize("name", OF_CLASSIFIERS)
@pytest.mark.filterwarnings("ignore:The least populated class")
def test_xgboost_takes_text_labels_and_samples_that_lack_a_class(name):
    X, y = data_for(name)
    labels = np.array(["low", "top"])[y]
    labels[0] = "mid"
    member = XGBClassifier(n_estimators=3, min_child_weight=0, n_jobs=1)
    assert around(name, member).fit(X, labels).score(X, labels) > 0.9


@pytest.mark.parametrize(
    "name", [name for name in ENSEMBLES if has_fit_parameter(ESTIMATORS[name], "sample_weight")]
)
def test_weights_count_the_same_with_metadata_routing_on_or_off(name):
    X, y = data_for(name)
    weights = 1.0 + 9 * (X["age"] > 12)
    expected = output(around(name, tree(name)).fit(X, y, sample_weight=weights), X)
    assert not np.allclose(expected, output(around(name, tree(name)).fit(X, y), X))
    for routing, requested in [(False, False), (True, False), (True, True)]:
        with config_context(enable_metadata_routing=routing):
            last = tree(name).set_fit_request(sample_weight=True) if requested else tree(name)
            fitted = around(name, make_pipeline(last)).fit(X, y, sample_weight=weights)
        assert_allclose(output(fitted, X), expected)
