"""A model's own predict, on the user's own table, is what every guarantee and error is about."""

import lightgbm as lgb
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost as xgb
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import ensemble, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lecturepkg import bagging
from lecturepkg.diagnostics import (
    breiman_bound,
    certify,
    error_by_size,
    examine,
    explain,
    margins,
    prediction_intervals,
)
from tests.diagnostics.model_table import QUIET

cb = pytest.importorskip("catboost")

_rng = np.random.default_rng(1)
X = _rng.normal(size=(599, 3))
NUMBER = X[:, 0] + X[:, 1] * X[:, 2] / 2 + _rng.normal(size=599)
LABEL = (NUMBER > 0.3).astype(int)
COUNT = _rng.poisson(np.exp(1 + X[:, 0] / 2))
FRACTION = stats.norm.cdf(NUMBER)
TRAIN, HELD = slice(400), slice(400, None)
CAT = {"iterations": 8, "depth": 2, "learning_rate": 0.4, **QUIET}
XGB = {"n_estimators": 6, "max_depth": 2, "n_jobs": 1}
LGB = {"n_estimators": 6, "n_jobs": 1, "verbose": -1}


class Cautious(bagging.RandomForestClassifier):
    """A user's forest with a decision of its own."""

    def predict(self, X):
        return self.classes_[(self.predict_proba(X)[:, 1] > 0.8).astype(int)]


class Plain:
    """A classifier that is no estimator."""

    classes_ = np.array([0, 1])

    def fit(self, X, y):
        return self

    def predict(self, X):
        return [int(row[0] > 0) for row in X]


CLASSIFIERS = {
    "raw logits": xgb.XGBClassifier(objective="binary:logitraw", **XGB),
    "linear booster": xgb.XGBClassifier(booster="gblinear", n_estimators=3, verbosity=0),
    "other link": lgb.LGBMClassifier(objective="cross_entropy_lambda", **LGB),
    "linear leaves": lgb.LGBMClassifier(linear_tree=True, **LGB),
    "moved CatBoost": cb.CatBoostClassifier(**CAT),
    "ties": FixedThresholdClassifier(ensemble.RandomForestClassifier(4, random_state=0)),
    "even vote": bagging.RandomForestClassifier(n_estimators=4, voting="hard", random_state=0),
    "subclass": Cautious(n_estimators=9, random_state=0),
    "several calibrations": CalibratedClassifierCV(tree.DecisionTreeClassifier(max_depth=2)),
    "no trees": make_pipeline(StandardScaler(), GaussianNB()),
    "no estimator": Plain(),
}


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_certificate_counts_the_mistakes_of_predict(name):
    model = CLASSIFIERS[name].fit(X[TRAIN], LABEL[TRAIN])
    if name == "moved CatBoost":
        model.set_probability_threshold(0.7)
    predicted = np.array(model.predict(X[HELD]))
    mistakes = np.sum(predicted != LABEL[HELD])
    result = certify(model, X[HELD], LABEL[HELD])
    assert result.error == mistakes / 199
    assert stats.binom.cdf(mistakes, 199, result.held_out) == pytest.approx(0.05)
    assert ("tandem" in result.limits) == (name in ("ties", "even vote"))
    rows = examine(model, X[HELD])
    assert_array_equal(rows.prediction, predicted)
    assert name == "no estimator" or np.allclose(rows.probability.sum(axis=1), 1)
    if name == "subclass":
        with pytest.raises(ValueError, match="Cautious predicts otherwise"):
            rows.error_by_size(LABEL[HELD])
    elif not rows.why_not("error_by_size"):
        assert rows.error_by_size(LABEL[HELD]).iloc[-1] == result.error


def test_a_model_that_cannot_be_read_says_what_it_lacks():
    rows = examine(GaussianNB().fit(X, LABEL), X)
    assert rows.why_not("certify") is None and rows.on_training_rows(LABEL) is None
    assert "Cannot read a model of type GaussianNB" in rows.why_not("explain")
    with pytest.raises(NotFittedError):
        certify(GaussianNB(), X, LABEL)
    with pytest.raises(TypeError, match="Cannot read a model of type str"):
        certify("model.pickle", X, LABEL)


def native(parameters, y):
    return xgb.train(parameters | {"nthread": 1}, xgb.DMatrix(X[TRAIN], y[TRAIN]), 5)


def catboost(loss, y, kind=cb.CatBoostRegressor, **fit):
    return kind(loss_function=loss, **CAT).fit(X[TRAIN], y[TRAIN], **fit)


# Each gives a model, its target, and its own way to predict the held-out rows.
REGRESSORS = {
    "neighbours": lambda: (KNeighborsRegressor().fit(X[TRAIN], NUMBER[TRAIN]), NUMBER, None),
    "native fractions": lambda: (
        native({"objective": "reg:logistic"}, FRACTION),
        FRACTION,
        lambda model: model.predict(xgb.DMatrix(X[HELD])),
    ),
    "square roots": lambda: (
        lgb.LGBMRegressor(reg_sqrt=True, **LGB).fit(X[TRAIN], COUNT[TRAIN]).booster_,
        COUNT,
        None,
    ),
    "Tweedie": lambda: (catboost("Tweedie:variance_power=1.3", COUNT), COUNT, None),
    "uncertainty": lambda: (
        catboost("RMSEWithUncertainty", NUMBER),
        NUMBER,
        lambda model: model.predict(X[HELD])[:, 0],
    ),
    "ranker": lambda: (
        catboost("YetiRank", COUNT, cb.CatBoostRanker, group_id=np.arange(400) // 8),
        COUNT,
        None,
    ),
    "sum of counts": lambda: (
        cb.sum_models([catboost("Poisson", COUNT), catboost("Poisson", COUNT + 1)], [0.5, 0.5]),
        COUNT,
        lambda model: model.predict(X[HELD], prediction_type="Exponent"),
    ),
}


@pytest.mark.parametrize("name", REGRESSORS)
def test_intervals_curves_and_explanations_are_those_of_predict(name):
    model, y, predict = REGRESSORS[name]()
    own = predict(model) if predict else model.predict(X[HELD])
    table = prediction_intervals(model, X[HELD], y[HELD], X[HELD], oob=False)
    assert_allclose(table["upper"], own + np.sort(np.abs(y[HELD] - own))[179], rtol=1e-6)
    if isinstance(model, cb.CatBoost):
        curve = error_by_size(model, X[HELD], y[HELD])
        assert curve.iloc[-1] == pytest.approx(np.mean((own - y[HELD]) ** 2))
        result = explain(model, X[HELD])
        assert_allclose(np.exp(result.score) if "log" in result.scale else result.score, own)


def test_a_booster_of_fractions_is_examined_as_a_regressor():
    model = xgb.XGBRegressor(objective="reg:logistic", **XGB).fit(X[TRAIN], FRACTION[TRAIN])
    rows = examine(model, X[HELD])
    assert rows.for_target(LABEL[HELD]) is rows
    settled = rows.for_target(FRACTION[HELD])
    assert settled.classes is None
    assert_allclose(settled.prediction, model.predict(X[HELD]))


def test_catboosts_native_class_and_a_class_without_rows():
    y = np.array(list("zxw"))[np.digitize(NUMBER, [-0.5, 0.5])]
    settings = {"loss_function": "MultiClass", "class_names": list("zyxw"), **CAT}
    model = cb.CatBoost(settings).fit(X[TRAIN], y[TRAIN])
    result = explain(model, X[HELD])
    assert result.classes.tolist() == list("zxw")
    assert_allclose(result.score, model.predict(X[HELD])[:, [0, 2, 3]], atol=1e-9)
    wrong = model.predict(X[HELD], prediction_type="Class").ravel() != y[HELD]
    assert_array_equal(margins(model, X[HELD], y[HELD]) < 0, wrong)
    assert error_by_size(model, X[HELD], y[HELD]).iloc[-1] == wrong.mean()


@pytest.mark.parametrize(
    ("model", "column"),
    [
        (
            xgb.XGBRegressor(enable_categorical=True, **XGB),
            pl.Series(np.array(["Łódź", "São Paulo", "Oslo"])[COUNT % 3]).cast(
                pl.Enum(["São Paulo", "Łódź", "Oslo"])
            ),
        ),
        (cb.CatBoostRegressor(**CAT), pl.Series([[None, False, True][k] for k in COUNT % 3])),
    ],
)
def test_polars_tables_are_scored_as_the_library_scores_them(model, column):
    table = pl.DataFrame({"x": X[:, 0], "odd": column})
    model.fit(table, NUMBER + 5 * (COUNT % 3))
    assert_allclose(explain(model, table).score, model.predict(table), atol=1e-4)


@pytest.mark.parametrize("kind", [tree.DecisionTreeRegressor, ensemble.ExtraTreesRegressor])
def test_blank_arrow_durations_go_where_scikit_learn_sends_them(kind):
    wait = pd.Series(pd.to_timedelta(COUNT, "D")).mask(LABEL == 1)
    table = pd.DataFrame({"wait": wait, "x": X[:, 0]})
    table = table.astype({"wait": "duration[s][pyarrow]", "x": "float64[pyarrow]"})
    y = np.where(LABEL, 50.0, COUNT)
    model = kind(max_depth=3, random_state=0).fit(table, y)
    assert_allclose(explain(model, table).score, model.predict(table))


@pytest.mark.skipif(
    "categorical_features" not in tree.DecisionTreeClassifier().get_params(),
    reason="scikit-learn's trees split on categories from version 1.10.",
)
# Its forests give this warning in their own fit.
@pytest.mark.filterwarnings("ignore:X does not have valid feature names, but .*Classifier")
@pytest.mark.parametrize("name", ["tree", "forest", "extra trees", "bagging", "AdaBoost"])
def test_scikit_learns_trees_on_categories(name):
    codes = np.random.default_rng(0).integers(7, size=599)
    table = pd.DataFrame({"x": X[:, 0], "shop": 10.0 * codes})
    table.loc[::17, "shop"] = 70.0 if name == "AdaBoost" else np.nan
    y = (NUMBER + 2 * (codes % 2) > 1).astype(int)
    options = {"categorical_features": [1], "random_state": 0}
    member = tree.DecisionTreeClassifier(**options)
    model = {
        "tree": lambda: member,
        "forest": lambda: ensemble.RandomForestClassifier(25, **options),
        "extra trees": lambda: ensemble.ExtraTreesClassifier(25, bootstrap=True, **options),
        "bagging": lambda: bagging.BaggingClassifier(member, n_estimators=25, random_state=0),
        "AdaBoost": lambda: ensemble.AdaBoostClassifier(member.set_params(max_depth=2)),
    }[name]().fit(table[TRAIN], y[TRAIN])
    result = explain(model, table[HELD])
    assert np.abs(result.values[:, 1]).mean() > 0.05
    assert certify(model, table[HELD], y[HELD]).error == pytest.approx(
        1 - model.score(table[HELD], y[HELD])
    )
    if name != "AdaBoost":
        assert_allclose(result.score, model.predict_proba(table[HELD])[:, 1], atol=1e-9)
        with pytest.raises(ValueError, match="held-out rows"):
            certify(model, table[TRAIN], y[TRAIN])
    if name not in ("tree", "AdaBoost"):
        assert breiman_bound(model, table[TRAIN], y[TRAIN], oob=True).strength > 0
