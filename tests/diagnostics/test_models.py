"""Every model and wrapper, held to its own predictions and to its library's Shapley values."""

import pickle
import warnings

import numpy as np
import pytest
import xgboost as xgb
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from lecturepkg.diagnostics import (
    breiman_bound,
    certify,
    error_by_size,
    examine,
    explain,
    margin_effects,
    margin_shares,
    margins,
    prediction_intervals,
    prediction_sets,
)
from lecturepkg.diagnostics._readers import reading
from lecturepkg.reports import model_report
from tests.diagnostics import model_table
from tests.diagnostics.model_table import CASES, MODELS, TARGETS, TEST, TRAIN, X, fitted, unfitted

cb = pytest.importorskip("catboost")

pytestmark = pytest.mark.filterwarnings("ignore:predict_proba gives the shares")

ROWS = X[TEST]


def shap_values(model, rows):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import shap

        return shap.TreeExplainer(model).shap_values(rows)


def own_values(name, model, rows):
    """The library's values, as (n, p) or (n, p, K), and the tolerance that its floats allow."""
    n, p = rows.shape
    if name == "XGBoost":
        matrix = xgb.DMatrix(rows, enable_categorical=True)
        parts = model.get_booster().predict(matrix, pred_contribs=True)
    elif name == "LightGBM":
        parts = model.predict(rows, pred_contrib=True)
    else:
        pool = cb.Pool(rows, cat_features=model.get_cat_feature_indices())
        parts = model.get_feature_importance(pool, type="ShapValues")
    values = parts.reshape(n, -1, p + 1)[:, :, :p].transpose(0, 2, 1)
    return values[:, :, 0] if values.shape[2] == 1 else values, 1e-4 if name == "XGBoost" else 1e-6


@pytest.mark.parametrize(("name", "target"), CASES)
def test_the_explained_score_gives_the_models_own_predictions(name, target):
    model = fitted(name, target)
    y = TARGETS[target][TEST]
    rows = examine(model, ROWS)
    result = rows.explain()
    assert result.values.shape == ((150, 8, 4) if target == "K" else (150, 8))
    assert_allclose(result.base + result.values.sum(axis=1), result.score, atol=1e-12)
    assert_allclose(result.score, rows.score, rtol=1e-5, atol=1e-5)
    assert result.features.equals(ROWS)
    assert_allclose(rows.prediction, np.ravel(model.predict(ROWS)), rtol=1e-6)
    assert_array_equal(explain(model, ROWS[3:4]).values, result.values[3:4])
    if target != "number":
        assert_allclose(rows.probability, model.predict_proba(ROWS), atol=1e-6)
        assert_array_equal(rows.margins(y), margins(model, ROWS, y))
    for function in ("explain", "margin_shares", "margins", "breiman_bound"):
        assert (rows.why_not(function) is None) == model_table.works(function, name, target)


@pytest.mark.parametrize(("name", "target"), [case for case in CASES if case[1] != "2"])
def test_every_model_has_a_guarantee_on_held_out_rows(name, target):
    model = fitted(name, target)
    y = TARGETS[target][TEST]
    predicted = np.ravel(model.predict(ROWS))
    if target == "number":
        table = prediction_intervals(model, ROWS, y, ROWS[:2], oob=False)
        radius = np.sort(np.abs(y - predicted))[135]
        assert_allclose(table["upper"], predicted[:2] + radius, rtol=1e-6)
        return
    result = certify(model, ROWS, y)
    is_vote = any(word in name for word in ("bagging", "forests", "extra", "AdaBoost"))
    assert len(result.limits) == (3 if is_vote else 1)
    assert np.mean(predicted != y) == result.error < result.held_out
    # Of the 150 rows that calibrate, the 136 least strange are in their own sets.
    own = model.predict_proba(ROWS)[np.asarray(y)[:, None] == model.classes_]
    sets = prediction_sets(model, ROWS, y, ROWS, by_class=False)
    assert_array_equal(sets, model.predict_proba(ROWS) >= np.sort(own)[-136])


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", ["XGBoost", "LightGBM", "CatBoost"])
def test_values_equal_the_boosters_own(name, target):
    result = explain(fitted(name, target), ROWS)
    expected, tolerance = own_values(name, fitted(name, target), ROWS)
    assert_allclose(result.values, expected, rtol=0, atol=tolerance * result.score.std())


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "kind", ["trees", "random forests", "extra trees", "gradient boosting", "histogram boosting"]
)
def test_scikit_learns_values_equal_shaps(kind, target):
    model = fitted(f"scikit-learn's {kind}", target)
    if (kind, target) == ("gradient boosting", "K"):
        # shap refuses this model, but takes its trees.
        each = [[shap_values(tree, ROWS) for tree in trees] for trees in model.estimators_]
        expected = model.learning_rate * np.sum(each, axis=0).transpose(1, 2, 0)
    else:
        expected = shap_values(model, ROWS)
    expected = expected[:, :, 1] if expected.shape[2:] == (2,) else expected
    result = explain(model, ROWS)
    assert_allclose(result.values, expected, rtol=0, atol=1e-6 * result.score.std())


def test_the_manuals_table_is_what_the_tests_find():
    page = model_table.PAGE.read_text(encoding="utf-8")
    assert model_table.TABLE.search(page)[0] == model_table.table()


@pytest.mark.parametrize("name", MODELS)
def test_wrappers_give_the_model_inside_them(name):
    y = TARGETS["2"]
    inner = make_pipeline(FunctionTransformer(), unfitted(name, "2"))
    search = GridSearchCV(inner, {}, cv=[(np.arange(50), np.arange(50, 100))])
    frozen = FrozenEstimator(search.fit(X[TRAIN], y[TRAIN]))
    tuned = TunedThresholdClassifierCV(frozen, cv="prefit", refit=False, thresholds=5)
    tuned.fit(X[650:], y[650:])
    expected = explain(search.best_estimator_[-1], ROWS)
    for model in (search.best_estimator_, search, frozen, tuned):
        result = explain(model, ROWS)
        assert_array_equal(result.values, expected.values)
        assert result.scale == expected.scale
        assert bool(result.note) == (model is tuned)
    assert f"threshold {tuned.best_threshold_:.4g}" in repr(result)
    assert margin_shares(tuned, ROWS, y[TEST]).attrs["note"] == result.note
    assert_array_equal(examine(tuned, ROWS).prediction, np.ravel(tuned.predict(ROWS)))


def test_a_transformed_target_is_explained_on_its_own_scale():
    y = TARGETS["number"]
    inner = unfitted("Our gradient boosting", "number")
    model = TransformedTargetRegressor(inner, func=np.log, inverse_func=np.exp)
    rows = examine(model.fit(X[TRAIN], y[TRAIN]), ROWS)
    assert rows.scale == "prediction of the transformed target"
    assert_allclose(np.exp(rows.explain().score), rows.prediction)
    assert_allclose(
        rows.margin_shares(y[TEST]), margin_shares(model.regressor_, ROWS, np.log(y[TEST]))
    )


def test_a_calibrated_model_is_explained_before_calibration():
    y = TARGETS["2"]
    inner = fitted("LightGBM", "2")
    model = CalibratedClassifierCV(FrozenEstimator(inner)).fit(X[650:], y[650:])
    rows = examine(model, ROWS)
    assert "before calibration" in rows.note
    assert_array_equal(rows.explain().values, explain(inner, ROWS).values)
    assert_array_equal(rows.probability, model.predict_proba(ROWS))
    several = CalibratedClassifierCV(unfitted("LightGBM", "2"), cv=2).fit(X, y)
    with pytest.raises(TypeError, match="ensemble=False"):
        explain(several, ROWS)


def test_anything_else_is_told_what_is_supported():
    with pytest.raises(TypeError, match=r"(?s)SVC.*forests.*CatBoost.*FrozenEstimator"):
        explain(make_pipeline(SVC()).fit(X, TARGETS["2"]), ROWS)
    search = GridSearchCV(unfitted("Our trees", "2"), {}, cv=2, refit=False)
    for model in (search, *(unfitted(name, "2") for name in MODELS)):
        with pytest.raises(NotFittedError):
            explain(model, ROWS)
    with pytest.raises(ValueError, match="refit=True"):
        explain(search.fit(X, TARGETS["2"]), ROWS)


@pytest.mark.parametrize(
    "diagnostic",
    [margins, margin_shares, margin_effects, breiman_bound, certify, error_by_size, model_report],
)
def test_each_call_reads_the_model_and_runs_the_steps_once(diagnostic, monkeypatch):
    calls = []
    reader_of = reading.reader_of
    monkeypatch.setattr(reading, "reader_of", lambda model: calls.append(0) or reader_of(model))
    count = FunctionTransformer(lambda rows: calls.append(len(rows)) or rows)
    model = make_pipeline(count, fitted("Our random forests", "2", 1))
    options = {"feature_groups": {}} if diagnostic is model_report else {}
    diagnostic(model, ROWS, TARGETS["2"][TEST], **options)
    assert calls.count(0) == 1
    # The pipeline's own predict and predict_proba run its steps too.
    assert calls.count(150) <= {model_report: 3, certify: 2, error_by_size: 2}.get(diagnostic, 1)


def test_one_pass_serves_every_diagnostic():
    calls = []
    count = FunctionTransformer(lambda rows: calls.append(len(rows)) or rows)
    forest = fitted("Our random forests", "K")
    y = TARGETS["K"][TEST]
    rows = examine(make_pipeline(count, forest), ROWS)
    assert rows.margin_shares(y).equals(margin_shares(forest, ROWS, y))
    assert rows.breiman_bound(y) == breiman_bound(forest, ROWS, y)
    assert rows.explain().values.base is rows.explain().values.base
    assert calls == [150]
    assert (rows.margins(y) > 0).mean() <= (rows.prediction == y).mean()
    with pytest.raises(ValueError, match="diagnostic"):
        rows.why_not("plot")


@pytest.mark.parametrize("name", [name for name in MODELS if "oosting" in name or name[0] in "XLC"])
def test_the_leaves_of_boosted_trees_know_their_training_rows(name):
    model = fitted(name, "number")
    assert examine(model, X[TRAIN][::-1]).on_training_rows() is True
    assert examine(model, X[-346:]).on_training_rows() is (False if "Our" in name else None)


def test_an_explanation_shows_itself_picks_a_class_and_pickles():
    model = fitted("LightGBM", "K")
    rows = ROWS.copy()
    result = explain(model, rows, feature_groups={"<b>": [0, 2]})
    rows.iloc[:, 1] = 0.0
    each = explain(model, ROWS)
    assert_allclose(result.values[:, 0], each.values[:, 0] + each.values[:, 2])
    assert result.features["<b>"].isna().all()
    assert result.features.iloc[:, 1].equals(ROWS.iloc[:, 1])
    assert "&lt;b&gt;" in result._repr_html_() and "log-odds, for each of 4" in repr(result)
    assert_allclose(result.summary().loc["<b>"], np.abs(result.values[:, 0]).mean())
    one = pickle.loads(pickle.dumps(result)).of_class(2)
    assert_allclose(one.base + one.to_frame().sum(axis=1), each.score[:, 2])
    assert_array_equal(result.to_frame()["<b>", 2], one.values[:, 0])
    with pytest.raises(ValueError, match="never saw"):
        result.of_class("bus")
    with pytest.raises(ValueError, match="one score"):
        one.of_class(2)
