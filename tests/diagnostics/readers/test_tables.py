"""Every reader takes a table of any library, and holds it to the model's columns."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose
from sklearn import ensemble
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from lecturepkg import bagging, boosting
from lecturepkg.diagnostics import breiman_bound, decompose_margins, margin_shares, margins
from lecturepkg.trees import TreeClassifier

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.integers(0, 50, (120, 3)), columns=["dose", "age", "day"])
Y = (X["dose"] + X["day"] + rng.integers(0, 20, 120) > 60).to_numpy(int)
STUMP = DecisionTreeClassifier(max_depth=1)

OURS = {
    "AdaBoost": boosting.AdaBoostClassifier(n_estimators=5),
    "AdaBoost of our trees": boosting.AdaBoostClassifier(
        TreeClassifier(max_depth=1), n_estimators=5
    ),
    "gradient boosting": boosting.GradientBoostingClassifier(n_estimators=5, max_depth=1),
    "forest": bagging.RandomForestClassifier(n_estimators=9, max_depth=1, random_state=0),
}
# These count a date in ticks of its unit.
OTHERS = {
    "AdaBoost of scikit-learn's trees": boosting.AdaBoostClassifier(STUMP, n_estimators=5),
    "scikit-learn's AdaBoost": ensemble.AdaBoostClassifier(n_estimators=5),
    "scikit-learn's forest": ensemble.RandomForestClassifier(5, max_depth=1),
    "scikit-learn's bagging": ensemble.BaggingClassifier(STUMP, 5),
}
MODELS = {
    **OURS,
    **OTHERS,
    "XGBoost": XGBClassifier(n_estimators=5, max_depth=1, n_jobs=1),
    "LightGBM": LGBMClassifier(n_estimators=5, max_depth=1, n_jobs=1, verbose=-1),
    "pipeline": make_pipeline(StandardScaler(), boosting.AdaBoostClassifier(n_estimators=5)),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table])
def test_every_library_gives_the_same_shares_and_is_held_to_the_order(name, convert):
    model = MODELS[name].fit(X, Y)
    pd.testing.assert_frame_equal(margin_shares(model, convert(X), Y), margin_shares(model, X, Y))
    for function in (margins, margin_shares, decompose_margins):
        with pytest.raises(ValueError, match="Column 0 of X is 'day'"):
            function(model, convert(X.iloc[:, ::-1]), Y)


@pytest.mark.parametrize("name", ["XGBoost", "LightGBM"])
def test_a_boosters_categories_are_matched_by_value_in_any_library(name):
    frame = X.assign(dose=pd.Categorical.from_codes(X["dose"] // 17, ["low", "mid", "high"]))
    settings = {"enable_categorical": True} if name == "XGBoost" else {"min_data_per_group": 5}
    model = clone(MODELS[name]).set_params(n_estimators=30, **settings)
    expected = margin_shares(model.fit(frame, Y), frame, Y)
    assert expected.loc["dose", "share"] > 0.1
    # The newest XGBoost takes an Enum, and refuses Polars' other kind of categories.
    polars = pl.from_pandas(frame).cast({"dose": pl.Enum(["high", "low", "mid"])})
    for table in (polars, pa.table(frame)):
        pd.testing.assert_frame_equal(margin_shares(model, table, Y), expected)


@pytest.mark.parametrize("name", [*OURS, *OTHERS])
def test_dates_are_read_as_the_model_reads_them(name):
    model = MODELS[name].set_params(random_state=0)
    expected = margin_shares(model.fit(X, Y), X, Y)
    dates = X.apply(pd.to_datetime, unit="D").astype("M8[ms]")
    later = dates.astype("M8[ns]") if name.startswith(("Ada", "gradient", "forest")) else dates
    assert_allclose(margin_shares(model.fit(dates, Y), later, Y), expected)


@pytest.mark.filterwarnings("ignore:.*drawn by every member|Only .* rows were left out")
def test_out_of_bag_votes_on_dates_and_on_documents():
    dates = pl.from_pandas(X.assign(day=pd.to_datetime(X["day"], unit="D")))
    documents = [f"dose{dose // 10} day{day // 10}" for dose, _, day in X.to_numpy()]
    for rows, member in [
        (dates, None),
        (documents, make_pipeline(CountVectorizer(), MultinomialNB())),
    ]:
        model = bagging.BaggingClassifier(
            member, n_estimators=9, voting="hard", oob_score=True, random_state=0
        )
        votes = model.fit(rows, Y).oob_decision_function_[np.arange(len(Y)), Y]
        strength = breiman_bound(model, rows, Y, oob=True).strength
        assert strength == pytest.approx(np.nanmean(2 * votes - 1))
        assert_allclose(
            margins(model, rows, Y), (2 * Y - 1) * (model.predict_proba(rows) @ [-1, 1])
        )


def test_a_member_whose_sample_had_one_class_is_a_constant_among_deep_trees():
    y = np.arange(len(X)) == 0
    voters = bagging.BaggingClassifier(DecisionTreeClassifier(), n_estimators=9, random_state=0)
    members = voters.fit(X, y).estimators_
    assert {len(member.classes_) for member in members} == {1, 2}
    model = boosting.AdaBoostClassifier(STUMP, n_estimators=1).fit(X, y)
    model.estimators_ = members
    model.estimator_weights_ = np.ones(9)
    assert margin_shares(model, X, y)["share"].sum() == pytest.approx(1)
