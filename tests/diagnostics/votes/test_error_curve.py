"""The error by size, held to models that were fitted with fewer members."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lecturepkg import bagging
from lecturepkg.diagnostics import error_by_size, examine
from tests.diagnostics.model_table import CASES, TARGETS, TEST, TRAIN, X, fitted, unfitted

WITHOUT_STAGES = ("Our trees", "scikit-learn's trees", "XGBoost", "LightGBM")


def error(model, y):
    predicted = np.ravel(model.predict(X[TEST]))
    return np.mean((predicted - y) ** 2 if y.dtype.kind == "f" else predicted != y)


@pytest.mark.parametrize(("name", "target"), [case for case in CASES if case[1] != "2"])
def test_each_entry_is_a_smaller_models_error(name, target):
    y = TARGETS[target]
    model = fitted(name, target)
    if name in WITHOUT_STAGES:
        with pytest.raises(TypeError, match="Supported are"):
            error_by_size(model, X[TEST], y[TEST])
        return
    curve = error_by_size(model, X[TEST], y[TEST])
    assert list(curve.index) == [1, 2, 3, 4]
    assert curve.equals(examine(model, X[TEST]).error_by_size(y[TEST]))
    assert curve[4] == pytest.approx(error(model, y[TEST]))
    if name != "CatBoost":  # Its learning rate depends on the number of rounds.
        smaller = unfitted(name, target)
        smaller.set_params(**{"max_iter" if "histogram" in name else "n_estimators": 2})
        assert curve[2] == pytest.approx(error(smaller.fit(X[TRAIN], y[TRAIN]), y[TEST]))


@pytest.mark.filterwarnings("ignore:Only .* rows were left out")
@pytest.mark.parametrize("target", ["K", "number"])
def test_out_of_bag_entries_are_smaller_models_estimates(target):
    y = TARGETS[target]
    kind = bagging.RandomForestRegressor if target == "number" else bagging.RandomForestClassifier
    model = kind(n_estimators=30, oob_score=True, random_state=0).fit(X, y)
    curve = error_by_size(model, X, y, oob=True)
    for size in (3, 30):
        smaller = clone(model).set_params(n_estimators=size).fit(X, y)
        if target == "number":
            assert curve[size] == pytest.approx(np.nanmean((smaller.oob_prediction_ - y) ** 2))
        else:
            assert curve[size] == pytest.approx(1 - smaller.oob_score_)
    with pytest.raises(ValueError, match="needs held-out rows"):
        error_by_size(model, X, y)
    with pytest.warns(UserWarning, match="drawn by every member"):
        error_by_size(model.set_params(n_estimators=3).fit(X, y), X, y, oob=True)
    with pytest.raises(ValueError, match="boosted member"):
        error_by_size(fitted("Our gradient boosting", target), X[TRAIN], y[TRAIN], oob=True)


def test_out_of_bag_under_uneven_weights_every_row_must_be_judged():
    y = TARGETS["K"]
    weights = 1.5 + (y == 0)
    model = bagging.RandomForestClassifier(n_estimators=80, random_state=0).fit(X, y, weights / 3)
    curve = error_by_size(model, X, y, oob=True)
    left_out = [~np.isin(np.arange(len(y)), drawn) for drawn in model.estimators_samples_]
    is_complete = np.logical_or.accumulate(left_out).all(axis=1)
    assert curve.notna().tolist() == is_complete.tolist() and 0 < is_complete.mean() < 1
    with pytest.raises(ValueError, match="heaviest rows"):
        error_by_size(model.set_params(n_estimators=3).fit(X, y, weights / 3), X, y, oob=True)


def test_wrappers_keep_the_units_of_y():
    y = TARGETS["number"]
    inner = make_pipeline(StandardScaler(), unfitted("Our random forests", "number"))
    model = TransformedTargetRegressor(inner, func=np.log, inverse_func=np.exp)
    curve = error_by_size(model.fit(X[TRAIN], y[TRAIN]), X[TEST], y[TEST])
    assert_allclose(curve[4], error(model, y[TEST]))
