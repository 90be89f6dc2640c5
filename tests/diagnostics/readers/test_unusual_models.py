"""If a model predicts on some rows, it is read on them: odd names, values, objectives and steps."""

import lightgbm as lgb
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost as xgb
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn import ensemble
from sklearn.base import BaseEstimator
from sklearn.decomposition import NMF
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from lecturepkg import bagging, boosting
from lecturepkg.datasets import load_adult
from lecturepkg.diagnostics import (
    StumpList,
    breiman_bound,
    certify,
    decompose_margins,
    examine,
    explain,
    margin_shares,
    margins,
    prediction_intervals,
    read,
)
from lecturepkg.trees import StumpClassifier, TreeClassifier
from tests.diagnostics.model_table import QUIET
from tests.diagnostics.test_models import own_values

cb = pytest.importorskip("catboost")

pytestmark = pytest.mark.filterwarnings("ignore:predict_proba gives the shares")

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(400, 4)), columns=list("abcd"))
NUMBER = (X["a"] + X["b"] * X["c"]).to_numpy()
Y = (NUMBER > 0) * 1
THREE = np.digitize(NUMBER, [-0.5, 0.5])

ADULT, INCOME = (part[:1500] for part in load_adult())
WORDS = list(ADULT.select_dtypes(exclude="number"))
ADULT = ADULT.assign(age=ADULT["age"].mask(np.arange(1500) % 7 == 0))
CATEGORIES = ADULT.astype(dict.fromkeys(WORDS, "category"))
RICH = (INCOME != "small").astype(int)


def light(kind=lgb.LGBMClassifier, **settings):
    return kind(**{"n_estimators": 5, "verbose": -1, "n_jobs": 1} | settings)


def extreme(kind=xgb.XGBClassifier, **settings):
    return kind(**{"n_estimators": 5, "n_jobs": 1} | settings)


def cat(kind=cb.CatBoostClassifier, **settings):
    return kind(**{"iterations": 5, "depth": 4} | QUIET | settings)


NAMES = {
    "pivoted": pd.MultiIndex.from_product([["u", "v"], ["mean", "sd"]]),
    "backslash and tab": ["in\\out", "a\tb", "c d", "é=1"],
    "integers": [3, 2, 1, 0],
}


@pytest.mark.parametrize("make", [light, extreme, cat])
@pytest.mark.parametrize("names", NAMES)
def test_odd_names(make, names):
    if (make, names) == (light, "pivoted"):
        pytest.skip("LightGBM refuses a comma in a name.")
    named = X.set_axis(NAMES[names], axis=1)
    table = margin_shares(make().fit(named, Y), named, Y)
    assert list(table.index[:-1]) == list(named.columns)
    assert_allclose(table, margin_shares(make().fit(X, Y), X, Y))


@pytest.mark.parametrize("given", [list("wxyz"), ["a_", "b", "c", "d"]])
def test_lightgbm_with_names_of_its_own(given):
    model = light().fit(X, Y, feature_name=given)
    assert margin_shares(model, X, Y).equals(margin_shares(light().fit(X, Y), X, Y))


def test_catboost_picks_its_columns_by_name():
    model = cat().fit(X, Y)
    result = explain(model, X.iloc[:, ::-1].assign(extra=1))
    assert result.features.equals(X)
    assert_array_equal(result.values, explain(model, X).values)


@pytest.mark.parametrize("make", [light, cat, ensemble.HistGradientBoostingClassifier])
@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")  # scikit-learn's bins
def test_infinity_and_blanks(make, depth):
    rows = X.to_numpy().copy()
    rows[::20, 0] = np.inf
    rows[1::20, 0] = -np.inf
    rows[2::10, :2] = np.nan
    model = make(**{"depth" if make is cat else "max_depth": depth}).fit(rows, Y)
    assert_allclose(expit(explain(model, rows).score), model.predict_proba(rows)[:, 1])
    assert_array_equal(margins(model, rows, Y) > 0, model.predict(rows) == Y)
    assert margin_shares(model, rows, Y)["share"].idxmax() == "x0"
    if depth == 1:
        assert_allclose(decompose_margins(model, rows, Y).margin, margins(model, rows, Y))


def weighted_log_loss(y, score):
    p = expit(score)
    return (1 + y) * (p - y), (1 + y) * p * (1 - p)


def test_custom_objectives():
    model = light(objective=weighted_log_loss).fit(X, Y)
    assert_allclose(explain(model, X).values, own_values("LightGBM", model, X)[0], atol=1e-12)
    assert examine(model, X).probability is None
    assert margin_shares(model.booster_, X, Y).equals(margin_shares(model, X, Y))
    # A bare Booster does not say what it predicts, so y does.
    assert margin_shares(model.booster_, X, NUMBER).loc["(offset)", "share"] == 0
    table = prediction_intervals(model.booster_, X + 0.5, NUMBER, X, oob=False)
    assert_array_equal(table["prediction"], model.booster_.predict(X))
    model = extreme(objective=weighted_log_loss).fit(X, Y)
    assert_array_equal(margins(model, X, Y) > 0, model.predict(X) == Y)
    assert_allclose(explain(model, X).values, own_values("XGBoost", model, X)[0], atol=1e-5)


COUNTS = np.round(np.exp(NUMBER / 2)) + 1
LOG = "log of the prediction"


@pytest.mark.parametrize(
    ("model", "y", "scale"),
    [
        (extreme(multi_strategy="multi_output_tree"), Y, "log-odds"),
        (extreme(multi_strategy="multi_output_tree"), THREE, "log-odds"),
        (extreme(num_parallel_tree=2, subsample=0.5), THREE, "log-odds"),
        (extreme(xgb.XGBRFRegressor), NUMBER, "prediction"),
        (extreme(xgb.XGBRegressor, objective="count:poisson"), COUNTS, LOG),
        (extreme(xgb.XGBRegressor, objective="reg:tweedie"), COUNTS, LOG),
        (extreme(xgb.XGBRegressor, objective="reg:absoluteerror"), NUMBER, "prediction"),
        (light(objective="multiclass", num_class=2), Y, "log-odds"),
        (light(objective="multiclassova"), THREE, "raw score"),
        (light(sigmoid=2), Y, "raw score"),
        (light(min_child_samples=400), THREE, "log-odds"),
        (light(lgb.LGBMRegressor, objective="gamma"), COUNTS, LOG),
        (light(lgb.LGBMRegressor, reg_sqrt=True), COUNTS, "raw score"),
        (light(lgb.LGBMRegressor, boosting_type="rf", colsample_bytree=0.5), NUMBER, "raw score"),
        (cat(loss_function="MultiClass"), Y, "log-odds"),
        (cat(loss_function="MultiClassOneVsAll"), THREE, "raw score"),
        (cat(grow_policy="Lossguide"), np.array(["x", "y", "z"])[THREE], "log-odds"),
        (cat(cb.CatBoostRegressor, loss_function="Poisson"), COUNTS, LOG),
        (ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=5), COUNTS, LOG),
        (ensemble.GradientBoostingRegressor(loss="huber", n_estimators=5), NUMBER, "prediction"),
        (ensemble.GradientBoostingClassifier(loss="exponential"), Y, "half log-odds"),
        (boosting.GradientBoostingRegressor(loss="poisson", n_estimators=5), COUNTS, LOG),
        (boosting.AdaBoostClassifier(n_estimators=9), THREE, "weighted vote"),
        (StumpClassifier(), THREE, "mean vote"),
    ],
    ids=lambda each: each if isinstance(each, str) else type(each).__name__,
)
def test_every_objective_names_its_scale_and_gives_its_predictions(model, y, scale):
    rows = examine(model.fit(X, y), X)
    assert rows.scale == scale
    assert_allclose(rows.explain().score, rows.score, atol=1e-5)
    if rows.classes is None:
        assert_allclose(rows.prediction, model.predict(X), rtol=1e-5)
        return
    assert_array_equal(rows.prediction, np.ravel(model.predict(X)))
    if hasattr(model, "predict_proba"):
        assert_allclose(rows.probability, model.predict_proba(X), atol=1e-6)


def test_lightgbms_early_stop_in_prediction():
    model = light(pred_early_stop=True, pred_early_stop_freq=1, pred_early_stop_margin=0.3)
    rows = examine(model.fit(X, Y), X)
    assert_array_equal(rows.margins(Y) > 0, model.predict(X) == Y)
    assert "all its trees" in rows.explain().note
    assert_allclose(rows.explain().score, model.booster_.predict(X, raw_score=True))


def test_lightgbms_chains_on_dummies_add_up():
    level = rng.integers(0, 100, 4000)
    y = rng.random(4000) < rng.random(100)[level]
    model = light(num_leaves=63, n_estimators=2).fit(np.eye(100)[level], y)
    scores = explain(model, np.eye(100)).score
    assert_allclose(scores, model.predict(np.eye(100), raw_score=True), atol=1e-12)


@pytest.mark.parametrize("target", [RICH, ADULT["education-num"] % 3])
@pytest.mark.parametrize("name", ["XGBoost", "LightGBM", "CatBoost", "CatBoost by depth"])
def test_native_categories_have_the_librarys_own_values(name, target):
    table = CATEGORIES.assign(sex=CATEGORIES["sex"].cat.rename_categories(["féminin", "mâle"]))
    if name.startswith("CatBoost"):
        table = table.astype(dict.fromkeys(WORDS, object)).fillna(dict.fromkeys(WORDS, "?"))
        policy = "Depthwise" if "depth" in name else "SymmetricTree"
        settings = {"max_ctr_complexity": 3, "one_hot_max_size": 5, "grow_policy": policy}
        model = cat(cat_features=WORDS, iterations=25, **settings)
    else:
        model = (
            extreme(enable_categorical=True) if name == "XGBoost" else light(min_data_per_group=9)
        )
    model.fit(table[:1200], target[:1200])
    # As from a second file, in which some levels are absent and so the codes are others.
    rows = (
        table[1200:].astype(dict.fromkeys(WORDS, object)).astype(dict.fromkeys(WORDS, "category"))
    )
    result = explain(model, rows)
    assert np.abs(result.to_frame()[WORDS]).max(axis=None) > 0.01
    assert result.features.equals(rows)
    if name == "CatBoost by depth":
        # Its own values for these trees miss its own score by up to 0.06, so they are no oracle.
        assert_allclose(result.score, model.predict(rows, "RawFormulaVal"), atol=1e-12)
        return
    expected, tolerance = own_values(name, model, rows)
    assert_allclose(result.values, expected, rtol=0, atol=tolerance * result.score.std())


@pytest.mark.parametrize(
    "model",
    [
        ensemble.HistGradientBoostingClassifier(max_iter=5),
        boosting.GradientBoostingClassifier(n_estimators=5),
        boosting.AdaBoostClassifier(TreeClassifier(max_depth=3), n_estimators=5),
        bagging.RandomForestClassifier(n_estimators=5, voting="hard", random_state=0),
        bagging.BaggingClassifier(
            StumpClassifier(), n_estimators=9, class_weight="balanced", random_state=0
        ),
    ],
    ids=lambda model: type(model).__name__,
)
def test_trees_on_categories_are_read_with_unseen_ones_too(model):
    model.fit(CATEGORIES[:1000], RICH[:1000])
    table = CATEGORIES[1000:].copy()
    table["occupation"] = table["occupation"].cat.rename_categories({"Sales": "Astronaut"})
    rows = examine(model, table)
    assert_allclose(rows.probability, model.predict_proba(table))
    assert_allclose(rows.explain().score, rows.score, atol=1e-12)
    assert rows.margin_shares(RICH[1000:], offset=False).loc[WORDS, "share"].sum() > 0.2
    if isinstance(model, bagging.RandomForestClassifier):
        strength = breiman_bound(model, table, RICH[1000:]).strength
        assert strength == pytest.approx(rows.margins(RICH[1000:]).mean())
        model.set_params(n_estimators=30, oob_score=True).fit(CATEGORIES, RICH)
        lead = model.oob_decision_function_ @ [-1, 1] * (2 * RICH - 1)
        assert breiman_bound(model, CATEGORIES, RICH, oob=True).strength == pytest.approx(
            lead.mean()
        )
        rows = examine(model, table)
        assert_array_equal(explain(model, pl.from_pandas(table)).values, rows.explain().values)


@pytest.mark.parametrize(
    "model",
    [
        boosting.AdaBoostClassifier(),
        boosting.AdaBoostClassifier(StumpClassifier(), n_estimators=9),
        boosting.GradientBoostingClassifier(max_depth=1),
    ],
)
def test_our_stumps_on_text_are_decomposed(model):
    model.fit(ADULT[:1000], INCOME[:1000])
    rows, y = ADULT[1000:].replace({"Sales": "Astronaut"}), INCOME[1000:]
    parts = decompose_margins(model, rows, y, center=True)
    assert_allclose(parts.feature_scores.sum(axis=1), model.decision_function(rows), atol=1e-12)
    assert parts.weight[WORDS].sum() > 0.1
    assert_allclose(margin_shares(model, rows, y)["share"], parts.share, atol=1e-12)
    values = explain(model, rows).values
    assert_allclose(values - values.mean(axis=0), parts.feature_scores.iloc[:, :-1], atol=1e-12)
    stumps = StumpList(read(model).stumps())
    assert_allclose(
        explain(stumps, read(model).features(rows)).score, model.decision_function(rows)
    )


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
@pytest.mark.parametrize(
    "model",
    [
        TreeClassifier(max_depth=1),
        boosting.AdaBoostClassifier(n_estimators=5),
        boosting.GradientBoostingClassifier(n_estimators=5, max_depth=1),
        bagging.RandomForestClassifier(n_estimators=25, max_depth=1, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_our_models_read_sparse_rows_in_every_diagnostic(model, form):
    dense = X.where(X > 0, 0).to_numpy()
    model.fit(form(dense), Y)

    def diagnostics(rows):
        yield explain(model, rows).values
        yield explain(model, rows).features
        yield margins(model, rows, Y)
        yield margin_shares(model, rows, Y)
        yield decompose_margins(model, rows, Y).share
        yield examine(model, rows).on_training_rows()
        if isinstance(model, bagging.RandomForestClassifier):
            yield breiman_bound(model, rows, Y, oob=True).bound

    for found, expected in zip(diagnostics(form(dense)), diagnostics(dense), strict=True):
        assert_array_equal(found, expected)


@pytest.mark.parametrize("make", [light, lambda: extreme(enable_categorical=True)])
def test_integer_categories_as_an_array_are_refused(make):
    table = X.assign(d=pd.Categorical(10 + 10 * THREE))
    for diagnostic in (margins, certify):
        with pytest.raises(ValueError, match="numbers for the codes"):
            diagnostic(make().fit(table, Y), table.to_numpy(float), Y)


def test_a_sliced_booster_warns_that_it_lost_its_encodings():
    booster = extreme(enable_categorical=True).fit(CATEGORIES, RICH).get_booster()
    with pytest.warns(UserWarning, match="no encodings"):
        margins(booster[:3], CATEGORIES, RICH)
    with pytest.raises(TypeError, match=r"-999.*replace it with NaN"):
        margins(booster, xgb.DMatrix(X), Y)


class Sampler(BaseEstimator):
    def fit_resample(self, X, y):
        return X, y


def test_a_sampler_acts_only_in_fit():
    forest = bagging.RandomForestClassifier(n_estimators=5).fit(X, Y)
    model = Pipeline([("sample", Sampler()), ("forest", forest)])
    assert margin_shares(model, X, Y).equals(margin_shares(forest, X, Y))
    with pytest.raises(ValueError, match="resampled"):
        breiman_bound(model, X, Y, oob=True)


def test_out_of_bag_behind_steps_that_do_not_repeat_their_fit():
    forest = ensemble.RandomForestClassifier(40, random_state=0)
    rows = X.abs().round(1)
    model = make_pipeline(NMF(3, random_state=0, max_iter=5000), forest).fit(rows, Y)
    assert breiman_bound(model, rows, Y, oob=True).n_rows == 400
    with pytest.raises(ValueError, match="y does not give the trees"):
        breiman_bound(model, rows, np.roll(Y, 1), oob=True)
    with pytest.raises(ValueError, match="other values in fit_transform"):
        breiman_bound(make_pipeline(StandardScaler(), forest).fit(X, Y), X + 1, Y, oob=True)


@pytest.mark.parametrize("kind", [bagging.RandomForestClassifier, ensemble.RandomForestClassifier])
def test_the_bound_on_training_rows_is_refused_in_any_order(kind):
    deep, shallow = (kind(n_estimators=20, max_depth=d, random_state=0) for d in (None, 2))
    for model, rows in [(deep, slice(199, None, -1)), (shallow, slice(200))]:
        model.fit(X[:200], Y[:200])
        with pytest.raises(ValueError, match="oob=True"):
            breiman_bound(model, X[rows], Y[rows])
        assert breiman_bound(model, X[200:], Y[200:]).n_rows == 200
