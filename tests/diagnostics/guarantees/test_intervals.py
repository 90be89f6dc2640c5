"""Prediction intervals, held to MAPIE, to the definition, and to their level."""

import json
import tracemalloc
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from mapie.regression import SplitConformalRegressor
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import ensemble
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_diabetes
from sklearn.dummy import DummyRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, QuantileTransformer
from sklearn.tree import DecisionTreeRegressor

from lecturepkg import bagging, boosting, trees
from lecturepkg.datasets import load_bikeshare
from lecturepkg.diagnostics import examine, prediction_intervals
from lecturepkg.diagnostics._guarantees import conformal as _conformal
from lecturepkg.diagnostics._guarantees import intervals as _intervals
from lecturepkg.diagnostics._guarantees.conformal import (
    JackknifePlus,
    conformal_rank,
    conformal_threshold,
)

X, Y = load_diabetes(return_X_y=True, as_frame=True)
TRAIN = X[:99], Y[:99]
NEW = X[400:]
FEW = {"n_estimators": 25, "random_state": 0}
MEDIANS = DecisionTreeRegressor(criterion="absolute_error", max_depth=3)
MODELS = {
    "forest": bagging.RandomForestRegressor(**FEW),
    "shallow forest": bagging.RandomForestRegressor(max_depth=2, **FEW),
    "bagged lines": bagging.BaggingRegressor(LinearRegression(), oob_score=True, **FEW),
    "their forest": ensemble.RandomForestRegressor(**FEW),
    "their extra trees": ensemble.ExtraTreesRegressor(bootstrap=True, max_depth=3, **FEW),
    "their bagging": ensemble.BaggingRegressor(MEDIANS, max_features=0.5, **FEW),
}


@cache
def fitted(name):
    return MODELS[name].fit(*TRAIN)


def ends(table):
    return table[["lower", "upper"]].to_numpy().T


def test_mapies_figures():
    path = Path(__file__).parent / "reference/jackknife_plus_ab.json"
    theirs = json.loads(path.read_text("utf-8"))
    own, drawn, new = (
        np.transpose(theirs[key]) for key in ("train_predictions", "inbag", "test_predictions")
    )
    found = JackknifePlus(own, drawn == 0, np.array(theirs["y"])).ends(new, theirs["alpha"])
    assert_allclose(found, [theirs["mean"]["lower"], theirs["mean"]["upper"]], rtol=0, atol=1e-8)


def by_definition(model, name, y, adaptive=False):
    rows = X.to_numpy() if "their" in name else X
    columns = getattr(model, "estimators_features_", None)
    P = np.array(
        [
            member.predict(rows if columns is None else rows[:, columns[b]])
            for b, member in enumerate(model.estimators_)
        ]
    )
    samples = list(model.estimators_samples_)
    without = [P[[i not in drawn for drawn in samples]] for i in range(99)]
    m = np.array([members.mean(axis=0) for members in without])
    R = np.abs(y.to_numpy() - np.diag(m))[:, None]
    if adaptive:
        s = np.array([members.std(axis=0) for members in without]) + 0.003 * np.std(y)
        R = R / np.diag(s)[:, None] * s[:, 400:]
    # k = 0.9 * 100.
    return np.sort(m[:, 400:] - R, axis=0)[9], np.sort(m[:, 400:] + R, axis=0)[89]


@pytest.mark.parametrize("name", MODELS)
def test_intervals_follow_the_definition_and_need_the_training_rows(name, monkeypatch):
    monkeypatch.setattr(_intervals, "_ASKED_VALUES", 25 * 40)
    monkeypatch.setattr(_conformal, "_BLOCK_VALUES", 1)
    model = fitted(name)
    table = prediction_intervals(model, *TRAIN, NEW)
    assert_allclose(ends(table), by_definition(model, name, Y[:99]), atol=1e-12)
    adaptive = prediction_intervals(model, *TRAIN, NEW, widths="adaptive")
    assert_allclose(ends(adaptive), by_definition(model, name, Y[:99], adaptive=True))
    assert_allclose(table["prediction"], model.predict(NEW))
    assert table.index.equals(NEW.index)
    others = [(X[99:198], Y[99:198]), (X[:98], Y[:98]), (X[:99][::-1], Y[:99][::-1])]
    if "lines" not in name:
        others.append((X[:99], np.roll(Y[:99], 1)))
    for rows in others:
        with pytest.raises(ValueError, match="needs the training rows"):
            prediction_intervals(model, *rows, NEW)
    with pytest.raises(ValueError, match="needs held-out rows"):
        prediction_intervals(model, *TRAIN, NEW, oob=False)


def test_a_transformed_target_gives_intervals_in_the_units_of_y():
    model = TransformedTargetRegressor(MODELS["forest"], func=np.log, inverse_func=np.exp)
    table = prediction_intervals(model.fit(*TRAIN), *TRAIN, NEW)
    assert_allclose(ends(table), np.exp(by_definition(model.regressor_, "forest", np.log(Y[:99]))))
    assert_allclose(table["prediction"], model.predict(NEW))


@pytest.mark.parametrize(
    ("transformation", "least"),
    [
        ({"func": np.log, "inverse_func": np.exp}, 0),
        ({"func": np.sqrt, "inverse_func": np.square}, 0),
        ({"func": np.negative, "inverse_func": np.negative}, -np.inf),
        ({"transformer": PowerTransformer("box-cox")}, 0),
        ({"transformer": QuantileTransformer(n_quantiles=20)}, -np.inf),
    ],
)
def test_a_target_is_in_its_interval_if_its_transformed_error_is_small(transformation, least):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1200, 1))
    y = np.exp(rows[:, 0] + rng.normal(size=1200))
    model = TransformedTargetRegressor(trees.TreeRegressor(max_depth=2), **transformation)
    model.fit(rows[:100], y[:100])
    table = prediction_intervals(model, rows[100:199], y[100:199], rows[199:], oob=False)
    errors = np.abs(model.transformer_.transform(y[:, None])[:, 0] - model.regressor_.predict(rows))
    is_small = errors[199:] <= np.sort(errors[100:199])[89]
    assert_array_equal((table["lower"] <= y[199:]) & (y[199:] <= table["upper"]), is_small)
    assert table["lower"].min() >= least


def test_categories_polars_sparse_rows_and_a_large_offset():
    hours, hires = (part[::30] for part in load_bikeshare())
    model = bagging.RandomForestRegressor(**FEW).fit(hours, hires + 1e9)
    table = prediction_intervals(model, hours, hires + 1e9, hours[:5])
    polars = pl.from_pandas(hours)
    assert_allclose(prediction_intervals(model, polars, hires + 1e9, polars[:5]), table, rtol=1e-15)
    rows = sparse.coo_array(X[:99].to_numpy())
    model = bagging.RandomForestRegressor(**FEW).fit(rows, Y[:99])
    table = prediction_intervals(model, rows, Y[:99], sparse.coo_array(NEW.to_numpy()))
    assert_allclose(table, prediction_intervals(fitted("forest"), *TRAIN, NEW))


@pytest.mark.parametrize(
    "model", [LinearRegression(), boosting.GradientBoostingRegressor(n_estimators=9)]
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")  # MAPIE tries an array
def test_split_conformal_takes_any_regressor(model):
    model.fit(*TRAIN)
    table = prediction_intervals(model, X[99:398], Y[99:398], NEW, oob=False, alpha=0.2)
    radius = np.sort(np.abs(Y[99:398] - model.predict(X[99:398])))[239]
    assert_allclose(ends(table), model.predict(NEW) + np.array([[-radius], [radius]]))
    peer = SplitConformalRegressor(model, confidence_level=0.8).conformalize(X[99:398], Y[99:398])
    assert_allclose(ends(table), peer.predict_interval(NEW)[1][:, :, 0].T)
    with pytest.raises(ValueError, match="oob=False"):
        prediction_intervals(model, *TRAIN, NEW)
    if not isinstance(model, LinearRegression):
        assert examine(model, X[99:398]).error_radius(Y[99:398], alpha=0.2) == radius


def is_inside(table, y):
    return (table["lower"] <= y) & (y <= table["upper"])


@pytest.mark.parametrize("oob", [True, False])
def test_adaptive_intervals_cover_the_busy_hours_and_are_narrower(oob):
    hours, hires = load_bikeshare()
    X_old, X_new, y_old, y_new = train_test_split(hours, hires, train_size=5000, random_state=0)
    model = bagging.RandomForestRegressor(random_state=0).fit(X_old[:2000], y_old[:2000])
    rows = slice(2000) if oob else slice(2000, None)
    constant, adaptive = (
        prediction_intervals(model, X_old[rows], y_old[rows], X_new, oob=oob, widths=widths)
        for widths in ("constant", "adaptive")
    )
    busiest = constant["prediction"] > constant["prediction"].quantile(0.8)
    assert is_inside(adaptive, y_new).mean() >= 0.88
    assert is_inside(adaptive, y_new)[busiest].mean() >= 0.83
    assert is_inside(constant, y_new)[busiest].mean() < 0.8
    assert np.ptp(ends(adaptive), axis=0).mean() < 0.9 * np.ptp(ends(constant), axis=0).mean()


def test_the_rows_that_teach_the_spread_do_not_calibrate_it(monkeypatch):
    # This spread has learned its rows by heart, so calibrating on them would cover next to nothing.
    def by_heart(features, categorical, rows, R, seed):
        spread = np.ones(len(features))
        spread[rows] = 1e6 * R
        return spread

    monkeypatch.setattr(_intervals, "learned_spread", by_heart)
    errors = np.random.default_rng(0).random((1000, 40))
    radii = [
        _intervals.adaptive_radii(np.zeros((41, 1)), [], R, np.ones(40, int), 0.25, 0)[-1]
        for R in errors
    ]
    assert np.mean(radii) == pytest.approx(16 / 21, abs=3.5 * np.std(radii) / np.sqrt(1000))


def test_by_halves_no_row_has_a_say_in_its_own_interval():
    rows = examine(fitted("forest"), X[99:])
    table = rows.intervals_by_halves(Y[99:])
    moved = rows.intervals_by_halves(Y[99:] + 500 * (Y[99:].index == 200))
    is_same = (table == moved).all(axis=1)
    assert is_same[200] and is_same.sum() in (171, 172)


@pytest.mark.parametrize("widths", ["constant", "adaptive"])
def test_counts_are_repeated_rows(widths):
    counts = np.arange(200) % 4
    rows = np.repeat(np.arange(100, 300), counts)
    options = {"X": NEW, "oob": False, "widths": widths}
    expected = prediction_intervals(fitted("forest"), X.iloc[rows], Y.iloc[rows], **options)
    y = Y[100:300].where(counts > 0)
    table = prediction_intervals(fitted("forest"), X[100:300], y, sample_weight=counts, **options)
    assert_allclose(table, expected)


@pytest.mark.parametrize("form", ["awkward table", "documents", "records", "images"])
def test_adaptive_widths_take_whatever_the_model_takes(form):
    rng = np.random.default_rng(0)
    is_noisy = rng.random(600) < 0.5
    y = 10 * is_noisy + rng.normal(size=600) * np.where(is_noisy, 5, 0.1)
    words = np.where(is_noisy, "loud", "quiet").tolist()
    model = DummyRegressor(strategy="constant", constant=0)
    if form == "awkward table":
        columns = {"id": [f"n{i}" for i in range(600)], "day": "2024-01-02", "list": [[1]] * 600}
        rows = pd.DataFrame({**columns, "far": np.inf, "kind": words})
    elif form == "documents":
        rows = words
        model = make_pipeline(CountVectorizer(), LinearRegression())
    else:
        rows = [{"kind": word} for word in words] if form == "records" else np.zeros((600, 2, 2))
    model.fit(rows[:100], y[:100])
    held = rows[100:400], y[100:400]
    table = prediction_intervals(model, *held, rows[400:], oob=False, widths="adaptive")
    width = np.ptp(ends(table), axis=0)
    if form in ("records", "images"):
        # Only the prediction can be used, and it is constant.
        assert np.ptp(width) == 0
    else:
        assert width[is_noisy[400:]].min() > 5 * width[~is_noisy[400:]].max()
    assert is_inside(table, y[400:]).mean() == pytest.approx(0.9, abs=0.1)


def test_adaptive_widths_have_no_units_and_do_not_depend_on_the_other_new_rows():
    def adaptive(y, new, oob):
        model = bagging.BaggingRegressor(LinearRegression(), **FEW).fit(X[:99], y[:99])
        rows = slice(99) if oob else slice(99, 400)
        return prediction_intervals(model, X[rows], y[rows], new, oob=oob, widths="adaptive")

    for oob in (True, False):
        expected = adaptive(Y, NEW, oob)[:3]
        assert_allclose(adaptive(Y * 2.0**-40, NEW[:3], oob) * 2.0**40, expected)
    assert_allclose(adaptive(Y + 1e10, NEW, True) - 1e10, adaptive(Y, NEW, True), atol=1e-2)


def test_few_rows_or_no_errors_give_one_width():
    rows = X[99:138], Y[99:138]
    table = prediction_intervals(fitted("forest"), *rows, NEW, oob=False, widths="adaptive")
    assert table.equals(prediction_intervals(fitted("forest"), *rows, NEW, oob=False))
    model = bagging.RandomForestRegressor(**FEW).fit(X[:99], np.ones(99))
    for held, oob in [(X[:99], True), (X[99:198], False)]:
        table = prediction_intervals(model, held, np.ones(99), NEW, oob=oob, widths="adaptive")
        assert_allclose(table, 1)


def test_the_rank_is_exact_where_floats_are_not():
    for percent in (1, 5, 10, 20, 30, 45, 70, 99):
        ranks = [conformal_rank(n, percent / 100) for n in range(1, 400)]
        assert ranks == [-((percent - 100) * (n + 1) // 100) for n in range(1, 400)]


def test_split_conformal_covers_at_exactly_its_rank():
    # With uniform errors a radius is its own coverage, whose mean is k / (n + 1) = 9 / 11.
    errors = np.random.default_rng(0).random((3000, 10))
    radii = [conformal_threshold(R, np.ones(10, int), 0.25) for R in errors]
    assert np.mean(radii) == pytest.approx(9 / 11, abs=3.5 * np.std(radii) / np.sqrt(3000))


def test_jackknife_intervals_cover_at_their_level():
    rng = np.random.default_rng(0)
    coverage = []
    for seed in range(60):
        rows = rng.random((260, 3))
        y = 5 * rows[:, 0] + rows[:, 1] * rng.standard_t(3, 260)
        model = bagging.RandomForestRegressor(n_estimators=40, random_state=seed)
        table = prediction_intervals(model.fit(rows[:59], y[:59]), rows[:59], y[:59], rows[59:])
        coverage.append(np.mean((table["lower"] <= y[59:]) & (y[59:] <= table["upper"])))
    slack = 3.5 * np.std(coverage) / np.sqrt(60)
    # The members' own variation widens the intervals a little, so they may cover more.
    assert 0.9 - slack < np.mean(coverage) < 0.95


def test_too_few_rows_or_members_widen_the_intervals_with_a_warning():
    with pytest.warns(UserWarning, match="alpha=0.005 needs at least 199 rows"):
        table = prediction_intervals(fitted("forest"), *TRAIN, NEW, alpha=0.005)
    assert ([-np.inf, np.inf] == ends(table).T).all() and table["prediction"].notna().all()
    assert np.isfinite(prediction_intervals(fitted("forest"), *TRAIN, NEW, alpha=0.01)).all(
        axis=None
    )
    with pytest.warns(UserWarning, match="needs at least 9 rows, and there are 8"):
        table = prediction_intervals(fitted("forest"), X[99:107], Y[99:107], NEW, oob=False)
    assert np.isinf(ends(table)).all()
    for n_members, effect in [(2, "infinite"), (7, "wider")]:
        model = bagging.RandomForestRegressor(n_estimators=n_members, random_state=0).fit(*TRAIN)
        with pytest.warns(UserWarning, match=f"no residual, so the intervals are {effect}"):
            table = prediction_intervals(model, *TRAIN, NEW)
        assert np.isinf(ends(table)).all() == (effect == "infinite")


@pytest.mark.parametrize("j", [1, 300, 3000])
def test_the_shortcut_for_many_rows_is_exact(j):
    table = np.random.default_rng(0).normal(size=(30, 3000)).round(2)
    # In these the sample misleads.
    table[:10, ::32] += 5
    assert_allclose(_conformal._jth_largest(table, j), np.sort(table)[:, -j], rtol=0)


def test_memory_does_not_grow_as_training_rows_times_new_rows():
    rng = np.random.default_rng(0)
    P = rng.random((20, 3000))
    jackknife = JackknifePlus(P, P < 0.5, P[0])
    tracemalloc.start()
    jackknife.ends(P, 0.1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 3000**2 / 2


def test_what_has_no_intervals_is_told_why():
    weighted = bagging.RandomForestRegressor(**FEW).fit(*TRAIN, sample_weight=Y[:99])
    classifier = bagging.RandomForestClassifier(n_estimators=2).fit(X[:99], Y[:99] > 100)
    for model, options, message in [
        (weighted, {}, "not a fair sample"),
        (classifier, {}, "certify"),
        (classifier, {"oob": False}, "certify"),
        (fitted("forest"), {"alpha": 90}, "alpha"),
        (fitted("forest"), {"widths": "local"}, "adaptive"),
        (fitted("forest"), {"sample_weight": np.ones(99)}, "each training row counts once"),
    ]:
        with pytest.raises(ValueError, match=message):
            prediction_intervals(model, *TRAIN, NEW, **options)
    with pytest.raises(ValueError, match="Column 0"):
        prediction_intervals(fitted("forest"), *TRAIN, pd.DataFrame(NEW.iloc[:, ::-1]))
