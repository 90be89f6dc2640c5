"""Pipelines and searches, each held to the bare model inside it."""

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from lecturepkg.datasets import load_adult
from lecturepkg.diagnostics import breiman_bound, decompose_margins, margin_shares, margins, read

RAW, TEXT = (part[:1500] for part in load_adult())
RAW = RAW.assign(age=RAW["age"].mask(np.arange(1500) % 7 == 0))
WORDS = list(RAW.select_dtypes(exclude="number"))
DUMMIES = pd.get_dummies(RAW.drop(columns="native-country"))
FILLED = DUMMIES.fillna(40)
BINARY = (TEXT == "small").astype(int)
TEST = slice(1000, None)


@pytest.mark.parametrize(
    "last",
    [
        xgb.XGBClassifier(n_estimators=6, max_depth=1),
        lgb.LGBMClassifier(n_estimators=6, num_leaves=2, verbose=-1),
        ensemble.GradientBoostingClassifier(n_estimators=6, max_depth=1),
    ],
)
@pytest.mark.parametrize("sparse_threshold", [0, 1])
def test_a_pipeline_is_read_under_its_output_names(last, sparse_threshold):
    encode = make_column_transformer(
        (OneHotEncoder(), WORDS), remainder=SimpleImputer(), sparse_threshold=sparse_threshold
    )
    pipeline = make_pipeline(encode, last).fit(RAW, BINARY)
    parts = decompose_margins(pipeline, RAW[TEST], BINARY[TEST])
    direct = decompose_margins(last, encode.transform(RAW[TEST]), BINARY[TEST])
    assert list(parts.share.index) == [*encode.get_feature_names_out(), "(offset)"]
    assert parts.fraction.index.equals(RAW[TEST].index)
    assert_array_equal(parts.share, direct.share)
    assert_array_equal(parts.margin > 0, pipeline.predict(RAW[TEST]) == BINARY[TEST])


def test_nested_pipelines_searches_and_unnamed_steps():
    trees = ensemble.GradientBoostingClassifier(n_estimators=5, random_state=0)
    inner = make_pipeline(FunctionTransformer(np.asarray), make_pipeline(trees))
    search = GridSearchCV(make_pipeline(StandardScaler(), inner), {}, cv=2).fit(FILLED, TEXT)
    table = margin_shares(search, FILLED, TEXT)
    scaled = StandardScaler().fit_transform(FILLED)
    # The unnamed step might have moved the columns, so their old names would be a guess.
    assert list(table.index[:2]) == ["x0", "x1"]
    assert_allclose(table, margin_shares(trees.fit(scaled, TEXT), scaled, TEXT))
    with pytest.raises(ValueError, match="Column 0 of X is 'sex_Male'"):
        margins(search, FILLED.iloc[:, ::-1], TEXT)


def test_names_follow_columns_through_nested_and_idle_steps():
    reorder = make_column_transformer((StandardScaler(), [3]), remainder="passthrough")
    trees = ensemble.GradientBoostingClassifier(n_estimators=5, max_depth=1, random_state=0)
    flat = make_pipeline(StandardScaler(), reorder, trees).fit(FILLED, TEXT)
    nested = make_pipeline(flat[0], "passthrough", make_pipeline(reorder, trees))
    table = margin_shares(nested, FILLED, TEXT)
    assert table.index[0] == "standardscaler__capital-loss"
    assert table.equals(margin_shares(flat, FILLED, TEXT))
    idle = make_pipeline("passthrough", trees).fit(FILLED, TEXT)
    assert margin_shares(idle, FILLED, TEXT).equals(margin_shares(trees, FILLED, TEXT))


def test_breimans_bound_reads_a_pipeline():
    forest = ensemble.RandomForestClassifier(10, random_state=0)
    pipeline = make_pipeline(SimpleImputer(), forest).fit(DUMMIES[:1000], TEXT[:1000])
    direct = breiman_bound(forest, pipeline[0].transform(DUMMIES[TEST]), TEXT[TEST])
    assert breiman_bound(pipeline, DUMMIES[TEST], TEXT[TEST]).bound == direct.bound


@pytest.mark.parametrize(
    ("diagnostic", "depth"), [(margins, 1), (decompose_margins, 1), (margin_shares, 2)]
)
def test_the_steps_run_once(diagnostic, depth):
    calls = []
    count = FunctionTransformer(lambda rows: calls.append(len(rows)) or rows)
    pipeline = make_pipeline(count, xgb.XGBClassifier(n_estimators=5, max_depth=depth))
    pipeline.fit(FILLED, BINARY)
    calls.clear()
    diagnostic(pipeline, FILLED[TEST], BINARY[TEST])
    assert calls == [500]


def test_a_pipelines_reader_takes_the_raw_rows():
    last = xgb.XGBClassifier(n_estimators=5, max_depth=2)
    pipeline = make_pipeline(StandardScaler(), last).fit(FILLED, BINARY)
    reader, scores = read(pipeline), pipeline.predict(FILLED, output_margin=True)
    assert_allclose(reader.features(FILLED), pipeline[0].transform(FILLED), rtol=1e-6)
    assert_allclose(reader.scores(FILLED), scores, atol=1e-5)
    assert margin_shares(reader, FILLED, BINARY).equals(margin_shares(pipeline, FILLED, BINARY))
