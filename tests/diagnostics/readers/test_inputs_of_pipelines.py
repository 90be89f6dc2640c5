"""feature_groups="inputs": a pipeline's features under the columns from which they are made."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn import preprocessing as pre
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline, make_union

from lecturepkg.diagnostics import decompose_margins, explain, margin_shares

rng = np.random.default_rng(0)
# "job" and "job_a" are a trap for whoever goes by the start of a name.
X = pd.DataFrame({"job": rng.choice(["a_b", "c", "d"], 300), "job_a": rng.choice(["b", "e"], 300)})
X = X.assign(
    u=rng.random(300),
    v=rng.random(300),
    holed=np.where(rng.random(300) < 0.3, np.nan, X["job"] == "d"),
)
X["text"] = rng.choice(["red fox", "red hen", "old fox"], 300)
SIGNAL = (X["job"] == "c") + X["u"] + X["v"] + X["holed"].isna() + (X["job_a"] == "e")
Y = SIGNAL + X["text"].str.contains("fox") + rng.normal(size=300) > 2.7


def fit(*steps, rows=X, depth=3):
    last = GradientBoostingClassifier(n_estimators=20, max_depth=depth, random_state=0)
    return make_pipeline(*steps, last).fit(rows, Y)


def by_hand(model, rows, owners):
    values = pd.DataFrame(explain(model[-1], model[:-1].transform(rows)).values)
    return values.T.groupby(np.array(owners)).sum().T


def assert_owners(model, rows, owners):
    result = explain(model, rows, feature_groups="inputs").to_frame()
    expected = by_hand(model, rows, owners).reindex(columns=result.columns, fill_value=0)
    assert set(owners) <= set(result.columns)
    assert_allclose(result, expected, atol=1e-14)
    return list(result.columns)


def encoder(**settings):
    return make_column_transformer(
        (pre.OneHotEncoder(), ["job", "job_a"]),
        (make_pipeline(SimpleImputer(add_indicator=True), pre.StandardScaler()), ["holed", "u"]),
        (CountVectorizer(), "text"),
        **settings,
    )


OWNERS = [*["job"] * 3, *["job_a"] * 2, "holed", "u", "holed", *["text"] * 4]


@pytest.mark.parametrize("sparse_threshold", [0, 1])
def test_dummies_indicators_and_words_go_to_their_columns(sparse_threshold):
    model = fit(encoder(sparse_threshold=sparse_threshold))
    assert assert_owners(model, X, OWNERS) == list(X.columns)
    assert assert_owners(model, X.iloc[:1, ::-1], OWNERS) == list(X.columns[::-1])
    assert explain(model, X, feature_groups="inputs").features.equals(X)
    table = margin_shares(model, X, Y, feature_groups="inputs")
    assert list(table.loc["v"]) == [0, 0]
    assert table.loc["job", "share"] == pytest.approx(margin_shares(model, X, Y)["share"][:3].sum())


def test_the_decomposition_takes_it_too():
    model = fit(encoder(remainder="passthrough"), depth=1)
    parts = decompose_margins(model, X, Y, center=True, feature_groups="inputs")
    assert_allclose(parts.share, margin_shares(model, X, Y, feature_groups="inputs")["share"])
    assert list(parts.share.index) == [*X.columns, "(offset)"]


def test_selection_after_encoding():
    model = fit(encoder(), SelectKBest(k=5))
    assert_owners(model, X, np.array(OWNERS)[model[1].get_support()])


NUMBERS = X[["u", "v"]].assign(w=SIGNAL)


@pytest.mark.parametrize(
    ("step", "owners"),
    [
        (pre.FunctionTransformer(np.log1p), ["u", "v", "w"]),
        (pre.FunctionTransformer(lambda rows: np.asarray(rows)[:, ::-1]), ["w", "v", "u"]),
        (pre.SplineTransformer(2, 1), ["u", "u", "v", "v", "w", "w"]),
        (make_union(pre.MinMaxScaler(), PCA(1)), ["u", "v", "w", "u & v & w"]),
        (
            pre.PolynomialFeatures(interaction_only=True),
            ["u", "u", "v", "w", "u & v", "u & w", "v & w"],
        ),
        (make_column_transformer((PCA(1), slice(2)), remainder="passthrough"), ["u & v", "w"]),
        (make_column_transformer(("passthrough", make_column_selector("[vw]"))), ["v", "w"]),
    ],
)
def test_steps_that_move_mix_or_do_not_name_their_columns(step, owners):
    model = fit(step, rows=NUMBERS)
    names = assert_owners(model, NUMBERS, owners)
    assert assert_owners(model, NUMBERS[:1], owners) == names
    assert ("u" in names) == (owners != ["u & v", "w"])


def test_a_function_that_derives_columns_from_a_date():
    def split(rows):
        return pd.DataFrame(
            {"year": rows["day"].dt.year, "u": rows["u"], "month": rows["day"].dt.month}
        )

    rows = X[["u"]].assign(day=pd.to_datetime(400 * SIGNAL, unit="D"))
    assert_owners(fit(pre.FunctionTransformer(split), rows=rows), rows, ["day", "u", "day"])


def test_polars_arrays_and_documents():
    table = pl.from_pandas(NUMBERS)
    flip = pre.FunctionTransformer(lambda rows: rows.to_numpy()[:, ::-1])
    assert_owners(fit(flip, rows=table), table, ["w", "v", "u"])
    array = NUMBERS.to_numpy()
    assert_owners(fit(pre.StandardScaler(), rows=array), array, ["x0", "x1", "x2"])
    assert assert_owners(fit(CountVectorizer(), rows=X["text"]), X["text"], ["text"] * 4) == [
        "text"
    ]


def test_without_a_pipeline_it_changes_nothing_and_other_words_are_refused():
    model = fit(rows=NUMBERS)[-1]
    assert margin_shares(model, NUMBERS, Y, feature_groups="inputs").equals(
        margin_shares(model, NUMBERS, Y)
    )
    with pytest.raises(TypeError, match="'inputs'; got 'input'"):
        explain(model, NUMBERS, feature_groups="input")
