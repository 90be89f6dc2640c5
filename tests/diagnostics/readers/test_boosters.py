"""Other libraries' models, each held to its own raw score."""

import re
from functools import cache
from pathlib import Path

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import logit
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import lecturepkg
from lecturepkg import boosting
from lecturepkg.datasets import load_adult, load_glass
from lecturepkg.diagnostics import decompose_margins, explain, margin_shares, margins, read
from lecturepkg.diagnostics._readers.xgboost import starting_score
from lecturepkg.trees import TreeClassifier

# Users still have models made with options that newer releases deprecate.
pytestmark = pytest.mark.filterwarnings(
    "ignore:.*booster=(dart|gblinear).* is deprecated", "ignore:'C' was deprecated"
)

RAW, TEXT = (part[:1500] for part in load_adult())
RAW = RAW.assign(age=RAW["age"].mask(np.arange(1500) % 7 == 0)).rename(columns={"age": "the age"})
WORDS = list(RAW.select_dtypes(exclude="number"))
CATEGORIES = RAW.astype(dict.fromkeys(WORDS, "category"))
DUMMIES = pd.get_dummies(RAW.drop(columns="native-country"))
FILLED = DUMMIES.fillna(40)
BINARY = (TEXT == "small").astype(int)
TRAIN, TEST = slice(1000), slice(1000, None)


def xgb_wrapper(depth, X, **more):
    settings = {"n_estimators": 300, "learning_rate": 0.8, "early_stopping_rounds": 3} | more
    if more.get("objective") != "binary:hinge":
        settings["scale_pos_weight"] = 0.4
    model = xgb.XGBClassifier(
        max_depth=depth, enable_categorical=X is CATEGORIES, n_jobs=1, **settings
    )
    model.fit(X[TRAIN], BINARY[TRAIN], eval_set=[(X[TEST], BINARY[TEST])], verbose=False)
    return model, BINARY, model.predict(X[TEST], output_margin=True)


def xgb_native(depth, X):
    booster = xgb_wrapper(depth, X)[0].get_booster()
    assert booster.best_iteration + 1 < booster.num_boosted_rounds()
    rows = xgb.DMatrix(X[TEST], enable_categorical=True)
    return booster, BINARY, booster.predict(rows, output_margin=True)


def lgb_wrapper(depth, X, **more):
    settings = {"n_estimators": 12, "learning_rate": 0.5, "min_data_per_group": 10} | more
    model = lgb.LGBMClassifier(
        num_leaves=2**depth, class_weight="balanced", verbose=-1, n_jobs=1, **settings
    )
    model.fit(X[TRAIN], TEXT[TRAIN])
    return model, TEXT, model.predict(X[TEST], raw_score=True)


def lgb_stopped(depth, X):
    model = lgb.LGBMClassifier(
        num_leaves=2**depth, n_estimators=500, learning_rate=0.9, verbose=-1, n_jobs=1
    )
    stop = lgb.early_stopping(3, verbose=False)
    model.fit(X[TRAIN], BINARY[TRAIN], eval_X=X[TEST], eval_y=BINARY[TEST], callbacks=[stop])
    assert model.best_iteration_ < 500
    return model, BINARY, model.predict(X[TEST], raw_score=True)


def lgb_native(depth, X):
    settings = {"objective": "binary", "num_leaves": 2**depth, "learning_rate": 0.9, "verbose": -1}
    train = lgb.Dataset(X[TRAIN], BINARY[TRAIN])
    booster = lgb.train(
        settings | {"is_unbalance": True, "num_threads": 1},
        train,
        500,
        valid_sets=[train.create_valid(X[TEST], BINARY[TEST])],
        callbacks=[lgb.early_stopping(3, verbose=False)],
        keep_training_booster=True,
    )
    assert booster.best_iteration < booster.num_trees()
    return booster, BINARY, booster.predict(X[TEST], raw_score=True)


def estimator(make):
    def fit(depth, X):
        model = make(depth).fit(X[TRAIN], TEXT[TRAIN], sample_weight=3 - 2 * BINARY[TRAIN])
        scores = model.decision_function(X[TEST])
        if isinstance(model, ensemble.AdaBoostClassifier):
            scores = scores * model.estimator_weights_.sum() / 2
        return model, TEXT, scores

    return fit


STOPPING = {"n_iter_no_change": 3, "learning_rate": 0.5, "random_state": 0}
KINDS = {
    "xgboost": (xgb_wrapper, DUMMIES),
    "xgboost booster": (xgb_native, DUMMIES),
    "xgboost sparse": (xgb_wrapper, sparse.csr_matrix(FILLED.to_numpy(float))),
    "xgboost marker": (lambda d, X: xgb_wrapper(d, X, missing=40), FILLED),
    "xgboost dart": (lambda d, X: xgb_wrapper(d, X, booster="dart", rate_drop=0.3), DUMMIES),
    "xgboost forest": (lambda d, X: xgb_wrapper(d, X, num_parallel_tree=3, subsample=0.5), DUMMIES),
    "xgboost pruned": (lambda d, X: xgb_wrapper(d, X, tree_method="exact", gamma=6), DUMMIES),
    "xgboost logitraw": (lambda d, X: xgb_wrapper(d, X, objective="binary:logitraw"), DUMMIES),
    "xgboost hinge": (lambda d, X: xgb_wrapper(d, X, objective="binary:hinge"), DUMMIES),
    "xgboost reg": (lambda d, X: xgb_wrapper(d, X, objective="reg:logistic"), DUMMIES),
    "lightgbm": (lgb_wrapper, DUMMIES),
    "lightgbm stopped": (lgb_stopped, DUMMIES),
    "lightgbm booster": (lgb_native, DUMMIES),
    "lightgbm sparse": (lgb_native, sparse.csr_matrix(FILLED.to_numpy(float))),
    "lightgbm zeros": (lambda d, X: lgb_wrapper(d, X, zero_as_missing=True), DUMMIES),
    "lightgbm dart": (lambda d, X: lgb_wrapper(d, X, boosting_type="dart"), DUMMIES),
    "lightgbm entropy": (lambda d, X: lgb_wrapper(d, X, objective="cross_entropy"), DUMMIES),
    "lightgbm forest": (
        lambda d, X: lgb_wrapper(d, X, boosting_type="rf", colsample_bytree=0.5),
        DUMMIES,
    ),
    "scikit-learn": (
        estimator(lambda d: ensemble.GradientBoostingClassifier(max_depth=d, **STOPPING)),
        FILLED,
    ),
    "scikit-learn exponential": (
        estimator(
            lambda d: ensemble.GradientBoostingClassifier(
                max_depth=d, loss="exponential", **STOPPING
            )
        ),
        FILLED,
    ),
    "scikit-learn from zero": (
        estimator(
            lambda d: ensemble.GradientBoostingClassifier(max_depth=d, init="zero", **STOPPING)
        ),
        FILLED,
    ),
    "scikit-learn histogram": (
        estimator(
            lambda d: ensemble.HistGradientBoostingClassifier(
                max_depth=d, early_stopping=True, class_weight="balanced", **STOPPING
            )
        ),
        DUMMIES,
    ),
    "scikit-learn adaboost": (
        estimator(
            lambda d: ensemble.AdaBoostClassifier(
                DecisionTreeClassifier(max_depth=d), random_state=0
            )
        ),
        FILLED,
    ),
    "our adaboost": (
        estimator(lambda d: boosting.AdaBoostClassifier(TreeClassifier(max_depth=d))),
        DUMMIES,
    ),
    "our gradient boosting": (
        estimator(lambda d: boosting.GradientBoostingClassifier(max_depth=d, **STOPPING)),
        DUMMIES,
    ),
}


def signs(y):
    return np.where(y[TEST] == y.max(), 1, -1)


def values_and_base(model, X):
    result = explain(model, X)
    return np.column_stack([result.values, np.full(len(result.values), result.base)])


def centred_shares(parts, sign):
    features = sign @ (parts[:, :-1] - parts[:, :-1].mean(axis=0)) / (sign @ parts.sum(axis=1))
    return np.append(features, 1 - features.sum())


@pytest.mark.parametrize("kind", KINDS)
def test_stumps_add_up_and_their_shares_are_shapleys(kind):
    fit, X = KINDS[kind]
    model, y, raw = fit(1, X)
    parts = decompose_margins(model, X[TEST], y[TEST], center=True)
    assert_allclose(parts.feature_scores.sum(axis=1), raw, atol=2e-5)
    assert_allclose(parts.margin, margins(model, X[TEST], y[TEST]), atol=1e-6)
    assert_allclose(margin_shares(model, X[TEST], y[TEST])["share"], parts.share, atol=1e-12)
    shapley = values_and_base(model, X[TEST])
    assert_allclose(centred_shares(shapley, signs(y)), parts.share, atol=1e-5)


# The plain estimators' deep trees are in test_models.py.
@pytest.mark.parametrize(
    "kind", [kind for kind in KINDS if kind.startswith(("xgboost ", "lightgbm "))]
)
def test_deep_trees_add_up(kind):
    fit, X = KINDS[kind]
    model, y, raw = fit(3, X)
    shapley = values_and_base(model, X[TEST])
    assert_allclose(shapley.sum(axis=1), raw, atol=2e-5)
    table = margin_shares(model, X[TEST], y[TEST])
    assert_allclose(table["share"], centred_shares(shapley, signs(y)), atol=1e-6)
    assert list(table.index[:-1]) == list(
        getattr(X, "columns", (f"x{j}" for j in range(X.shape[1])))
    )
    assert_allclose(
        margins(model, X[TEST], y[TEST]) * read(model).total_weight, signs(y) * raw, atol=1e-5
    )
    with pytest.raises(ValueError, match="margin_shares"):
        decompose_margins(model, X[TEST], y[TEST])


@pytest.mark.parametrize("fit", [xgb_wrapper, xgb_native, lgb_wrapper, lgb_native])
def test_native_categories_have_shares_margins_and_a_decomposition(fit):
    model, y, raw = fit(1, CATEGORIES)
    X = CATEGORIES[TEST]
    assert_allclose(explain(model, X).score, raw, atol=2e-5)
    assert_array_equal(np.sign(margins(model, X, y[TEST])), signs(y) * np.sign(raw))
    assert margin_shares(model, X, y[TEST]).loc[WORDS, "share"].sum() > 0.2
    assert_allclose(decompose_margins(model, X, y[TEST]).feature_scores.sum(axis=1), raw, atol=2e-5)


def test_lightgbm_reads_ordered_categories_by_their_training_codes():
    X = pd.DataFrame({"size": pd.Categorical(list("sml") * 40, list("sml"), ordered=True)})
    y = X["size"] == "l"
    model = lgb.LGBMClassifier(num_leaves=2, n_estimators=5, verbose=-1).fit(X, y)
    recoded = X.assign(size=X["size"].cat.reorder_categories(list("lms")))
    scores = decompose_margins(model, recoded, y).feature_scores.sum(axis=1)
    assert_allclose(scores, model.predict(X, raw_score=True))


def test_total_weight_is_the_start_plus_each_trees_largest_leaf():
    model, _, _ = xgb_wrapper(3, DUMMIES, tree_method="exact", gamma=6, base_score=0.8)
    dumps = model.get_booster().get_dump()[: model.best_iteration + 1]
    leaves = [map(float, re.findall(r"leaf=(\S+)", dump)) for dump in dumps]
    expected = logit(0.8) + sum(max(map(abs, values)) for values in leaves)
    assert read(model).total_weight == pytest.approx(expected, rel=1e-6)

    model, _, _ = lgb_wrapper(3, DUMMIES)
    leaves = model.booster_.trees_to_dataframe().query("left_child.isna()")
    expected = leaves["value"].abs().groupby(leaves["tree_index"]).max().sum()
    assert read(model).total_weight == pytest.approx(expected)


DATES = np.repeat([20180130, 20180131, 20180134], [6, 9, 3])[:, None]
DATE_LABELS = np.repeat([1, 0], [6, 12])


@pytest.mark.parametrize("dtype", [int, float])
def test_xgboost_compares_in_float32(dtype):
    model = xgb.XGBClassifier(n_estimators=3, max_depth=1, min_child_weight=0)
    model.fit(DATES.astype(dtype), DATE_LABELS)
    X = np.arange(20180126, 20180138, dtype=dtype)[:, None]
    first = read(model).stumps()[1]
    assert_array_equal(X[:, 0] <= first.threshold, model.apply(X)[:, 0] == 1)
    parts = decompose_margins(model, DATES.astype(dtype), DATE_LABELS)
    raw = model.predict(DATES, output_margin=True)
    assert_allclose(parts.feature_scores.sum(axis=1), raw, atol=1e-6)
    assert (parts.margin > 0).all()


def test_lightgbm_rounds_integer_arrays_to_float32():
    model = lgb.LGBMClassifier(n_estimators=3, num_leaves=2, min_child_samples=1, verbose=-1)
    model.fit(DATES + 1.0, DATE_LABELS)
    parts = decompose_margins(model, DATES + 1, DATE_LABELS)
    assert_allclose(
        parts.feature_scores.sum(axis=1), model.booster_.predict(DATES + 1, raw_score=True)
    )


@pytest.mark.parametrize("stored", ["2.5E-1", "[2.5E-1]"])
def test_both_forms_of_base_score(stored):
    learner = {
        "objective": {"name": "binary:logistic"},
        "learner_model_param": {"base_score": stored},
    }
    assert starting_score(learner) == pytest.approx(np.log(1 / 3))


def test_base_score_goes_to_the_offset():
    model, y, _ = xgb_wrapper(1, DUMMIES, base_score=0.9, gamma=1e9, learning_rate=1e-9)
    parts = decompose_margins(model, DUMMIES[TEST], y[TEST])
    assert_allclose(parts.feature_scores["(offset)"], logit(0.9), atol=1e-5)


@pytest.mark.parametrize("cut", [-1.0, 1.0])
def test_lightgbm_trained_without_nan_treats_it_as_zero(cut):
    X = np.linspace(-3, 3, 200)[:, None]
    model = lgb.LGBMClassifier(n_estimators=1, num_leaves=2, verbose=-1).fit(X, X[:, 0] > cut)
    went_left = model.booster_.predict(np.array([[np.nan]]), pred_leaf=True).item() == 0
    assert read(model).stumps()[1].missing_left == went_left == (cut > 0)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (xgb.XGBClassifier(n_estimators=1, booster="gblinear"), "gblinear"),
        (lgb.LGBMClassifier(n_estimators=3, linear_tree=True, verbose=-1), "linear"),
        (
            ensemble.GradientBoostingClassifier(n_estimators=1, init=LogisticRegression(C=1e-3)),
            "LogisticRegression",
        ),
        (ensemble.BaggingClassifier(LogisticRegression(C=1e-3), 2), "LogisticRegression"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_reason(model, message):
    X, y = load_glass()
    y = (y > 2).astype(int)
    with pytest.raises(ValueError, match=message):
        margin_shares(model.fit(X, y), X, y)


@cache
def stumps_on_dummies(fit):
    return fit(1, DUMMIES)


@pytest.mark.parametrize("fit", [xgb_wrapper, xgb_native, lgb_wrapper, lgb_native])
@pytest.mark.parametrize("diagnostic", [margins, decompose_margins, margin_shares])
def test_columns_are_checked(fit, diagnostic):
    model, y, _ = stumps_on_dummies(fit)
    with pytest.raises(ValueError, match="Column 0 of X is 'sex_Male'"):
        diagnostic(model, DUMMIES.iloc[:, ::-1], y)
    with pytest.raises(ValueError, match="lacks the column 'sex_Male'"):
        diagnostic(model, DUMMIES.rename(columns={"sex_Male": "male"}), y)
    with pytest.raises(ValueError, match=f"{DUMMIES.shape[1]} columns"):
        diagnostic(model, np.zeros((len(y), 3)), y)
    with pytest.raises(TypeError, match="DMatrix"):
        diagnostic(model, xgb.DMatrix(DUMMIES), y)


def test_shap_is_never_imported_and_the_boosters_only_when_needed():
    source = "".join(path.read_text("utf-8") for path in Path(lecturepkg.__path__[0]).rglob("*.py"))
    assert not re.search(r"^ *(import|from) shap\b", source, re.MULTILINE)
    assert not re.search(r"^(import|from) (xgboost|lightgbm|catboost)\b", source, re.MULTILINE)
