"""The report's figures against scikit-learn's, its warnings, and its page."""

import base64
import io
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from bs4 import BeautifulSoup
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.stats import binomtest
from sklearn import ensemble, metrics
from sklearn.calibration import calibration_curve
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from lecturepkg import diagnostics
from lecturepkg.bagging import BaggingClassifier, RandomForestClassifier
from lecturepkg.boosting import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
)
from lecturepkg.reports import model_report
from tests.releases import needs

N = 400
ODD = ["<script>alert(1)</script>", "$a^$ {{ 7 * 7 }} \x0b年齢", '"><img src=x>' + "W" * 200]


def rows(target, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(N, 3)), rng.permutation(N) + 1000, ["a", "b", "c"])
    signal = 2 * X["a"] + X["b"] + rng.normal(size=N)
    cuts = {"two": [0], "three": [-1, 1]}.get(target)
    return X, signal if cuts is None else np.array(["lo", "mid", "up"])[np.digitize(signal, cuts)]


def fitted(target):
    kind = GradientBoostingRegressor if target == "number" else GradientBoostingClassifier
    return kind(n_estimators=15).fit(*rows(target, 0))


def words(report):
    """The page without the pictures that are slow to draw."""
    parts = ["margins", "calibration", "shares", "explanation", "breiman", "error_curve"]
    return replace(report, intervals=None, **dict.fromkeys(parts)).to_html()


def forest(**settings):
    return RandomForestClassifier(n_estimators=9, random_state=0, **settings)


@pytest.mark.parametrize("target", ["two", "three", "number"])
@pytest.mark.parametrize("w", [None, np.arange(N) % 4], ids=["equal", "weighted"])
@needs("scikit-learn", "1.7", "scikit-learn has no Brier score for a table of probabilities")
def test_the_figures_are_scikit_learns(target, w):
    model = fitted(target)
    X, y = rows(target, 1)
    report = model_report(model, X, y, sample_weight=w)

    def errors(predictor, for_absolute):
        if target == "number":
            return [
                metrics.root_mean_squared_error(y, predictor.predict(X), sample_weight=w),
                metrics.mean_absolute_error(y, for_absolute.predict(X), sample_weight=w),
            ]
        return [
            metrics.zero_one_loss(y, predictor.predict(X), sample_weight=w),
            metrics.brier_score_loss(y, predictor.predict_proba(X), sample_weight=w),
            metrics.log_loss(y, predictor.predict_proba(X), sample_weight=w),
        ]

    assert_allclose(report.errors["model"], errors(model, model))
    dummies = [DummyClassifier()] * 2
    if target == "number":
        dummies = [DummyRegressor(), DummyRegressor(strategy="median")]
    assert_allclose(report.errors["constant"], errors(*(d.fit(X, y, w) for d in dummies)))
    shares = diagnostics.margin_shares(model, X, y, sample_weight=w, offset=False)
    assert_frame_equal(report.shares, shares)
    assert report.warnings == ()
    skipped = ["Margins"] * (target == "number") + ["Breiman's chain"]
    assert list(report.skipped) == skipped + ["Guarantee"] * report.weighted

    if target == "number":
        loss = np.abs(y - model.predict(X))
    else:
        loss = pd.Series(-model.predict_proba(X)[y[:, None] == model.classes_], X.index)
        recall = metrics.recall_score(y, model.predict(X), average=None, sample_weight=w)
        assert_allclose(report.by_class["error"], 1 - recall)
        p = model.predict_proba(X)[:, 1] if target == "two" else model.predict_proba(X)
        auc = metrics.roc_auc_score(y, p, sample_weight=w, multi_class="ovr")
        assert report.auc == pytest.approx(auc)
        assert report.positive_class == ("mid" if target == "two" else None)
    worst = loss if w is None else loss[w > 0]
    assert list(report.worst.index) == list(worst.nlargest(3).index)


def test_standard_errors_and_calibration():
    model = ensemble.GradientBoostingClassifier(n_estimators=60, random_state=0)
    X, y = rows("two", 1)
    report = model_report(model.fit(*rows("two", 0)), X, y)
    rate, std_error, _ = report.errors.loc["error rate"]
    assert_allclose(std_error, np.sqrt(rate * (1 - rate) / N))
    # DeLong's variance, from the table of all pairs of a positive and a negative row.
    p = model.predict_proba(X)[:, 1]
    wins = (np.sign(p[y == "mid", None] - p[y != "mid"]) + 1) / 2
    variance = sum(wins.mean(axis).var() / wins.shape[1 - axis] for axis in (0, 1))
    assert_allclose(report.auc_std_error, np.sqrt(variance))
    bins = report.calibration
    theirs = calibration_curve(
        y == "mid", model.predict_proba(X)[:, 1], n_bins=10, strategy="quantile"
    )
    # The two may put a tie at a bin's edge on different sides.
    assert_allclose(bins[["observed", "predicted"]].T, theirs, atol=0.03)
    for each in bins.itertuples():
        test = binomtest(round(each.observed * each.rows), each.rows)
        assert_allclose([each.low, each.high], test.proportion_ci(method="wilson"), atol=1e-4)

    X, y = rows("number", 1)
    squares = (y - fitted("number").predict(X)).to_numpy() ** 2
    resampled = np.sqrt(np.random.default_rng(0).choice(squares, (2000, N)).mean(axis=1))
    errors = model_report(fitted("number"), X, y).errors
    assert_allclose(errors["std_error"].iloc[0], resampled.std(), rtol=0.06)


def test_the_rows_pass_through_the_pipeline_three_times_and_are_not_changed():
    calls = []

    def counted(X):
        calls.append(len(X))
        return X

    step = FunctionTransformer(counted, feature_names_out="one-to-one")
    model = make_pipeline(step, forest()).fit(*rows("two", 0))
    X, y = rows("two", 1)
    calls.clear()
    report = model_report(model, X, y)
    # Once each for predict, predict_proba and the trees. A sample then traces outputs to inputs.
    assert calls.count(N) == 3 and max(calls) == N and not report.skipped
    assert_frame_equal(X, rows("two", 1)[0])
    assert report.breiman == diagnostics.breiman_bound(model, X, y)
    assert_allclose(report.margins, diagnostics.margins(model, X, y))


def test_the_guarantees_that_apply():
    X, y = rows("two", 1)
    model = forest().fit(X, y)
    for table, oob in [(rows("two", 0), False), ((X, y), True)]:
        report = model_report(model, *table)
        assert report.certificate.limits == diagnostics.certify(model, *table, oob=oob).limits
        assert report.error_curve.attrs["oob"] == oob and report.radius is None
        assert ("true error is at most" in words(report)) != oob
    assert "in order" in model_report(model, X[::-1], y[::-1]).skipped["Guarantee"]

    X, y = rows("number", 1)
    report = model_report(model := fitted("number"), X, y)
    table = diagnostics.prediction_intervals(model, X, y, X, oob=False)
    assert_allclose(table["upper"] - table["prediction"], report.radius)
    assert report.error_curve.equals(diagnostics.error_by_size(model, X, y))
    assert "give or take" in words(report)
    assert {"Guarantee", "Error by size"} <= set(model_report(model, *rows("number", 0)).skipped)


def test_coverage_is_counted_in_each_fifth_and_in_each_class():
    X, y = rows("number", 1)
    report = model_report(model := fitted("number"), X, y)
    table = report.intervals
    assert_frame_equal(table, diagnostics.examine(model, X).intervals_by_halves(y))
    inside = y.between(table["lower"], table["upper"])
    assert_allclose(report.coverage["rows"], N / 5, rtol=0.15)
    assert list(report.coverage.index) == [1, 2, 3, 4, 5] and report.coverage["rows"].sum() == N
    for line in report.coverage.itertuples():
        fifth = table["prediction"].between(line.lowest, line.highest)
        width = (table["upper"] - table["lower"])[fifth].mean()
        assert_allclose(
            [line.rows, line.coverage, line.width], [fifth.sum(), inside[fifth].mean(), width]
        )
    assert inside.mean() == pytest.approx(0.9, abs=3 * np.sqrt(0.09 / N))
    assert f"They held {inside.mean():.1%}" in words(report)
    assert "takes 18 rows" in model_report(model, X[:17], y[:17]).skipped["Prediction intervals"]

    X, y = rows("three", 1)
    report = model_report(model := fitted("three"), X, y)
    sets = diagnostics.examine(model, X).sets_by_halves(y)
    for label in model.classes_:
        own = sets[y == label]
        expected = [len(own), own[label].mean(), own.sum(axis=1).mean()]
        assert_allclose(report.coverage.loc[label, ["rows", "coverage", "size"]], expected)
    assert "not seen" in model_report(forest().fit(X, y), X, y).skipped["Prediction sets"]


def test_the_page_opens_with_the_target_the_error_and_the_leading_features():
    X, y = rows("two", 1)
    model = forest().fit(X, y)
    X, y = rows("two", 0)
    report = model_report(model, X, pl.Series("grade", y))
    bare = replace(report, explanation=None, margins=None, calibration=None, breiman=None)
    page = BeautifulSoup(bare.to_html(), "html.parser")
    named = [each.text for each in page.p("strong")]
    assert named[:4] == ["grade", f"{1 - model.score(X, y):.1%}", "a", "b"]
    assert "positive class is “mid”" in page.text and f"AUC is {report.auc:.3f}" in page.text
    assert "held_out" not in words(model_report(fitted("two"), *rows("two", 1)))


@pytest.mark.parametrize("target", ["three", "number"])
def test_the_figures_pass_through_json_unchanged(target):
    X, y = rows(target, 1)
    X.index = pd.date_range("2020-01-01", periods=N)
    model = fitted(target) if target == "number" else forest().fit(*rows(target, 0))
    report = model_report(model, X, np.asarray(y))
    figures = report.to_dict()
    assert json.loads(json.dumps(figures, allow_nan=False)) == figures
    assert_frame_equal(pd.DataFrame(figures["errors"]).T, report.errors)
    assert_frame_equal(
        pd.DataFrame(figures["shares"]).set_index("feature"),
        report.shares,
        check_names=False,
        check_index_type=False,
    )
    assert [line["coverage"] for line in figures["coverage"]] == list(report.coverage["coverage"])
    assert figures["worst"][0]["row"] == str(report.worst.index[0])
    assert replace(report, radius=np.inf).to_dict()["radius"] is None
    if target == "three":
        assert figures["certificate"]["held_out"] == report.certificate.held_out


def test_a_moved_threshold_gives_the_error():
    model = FixedThresholdClassifier(forest(voting="soft"), threshold=0.9).fit(*rows("two", 0))
    X, y = rows("two", 1)
    report = model_report(model, pl.from_pandas(X), y)
    assert_allclose(report.errors.loc["error rate", "model"], 1 - model.score(X, y))
    assert "threshold" in " ".join(report.notes)


def test_each_warning():
    X, y = rows("two", 0)
    (warning,) = model_report(forest().set_params(n_estimators=40).fit(X, y), X, y).warnings
    assert "training rows" in warning
    bayes = BaggingClassifier(GaussianNB(), n_estimators=40, oob_score=True, random_state=0)
    assert model_report(bayes.fit(X, y), X, y).warnings == (warning,)

    def remarks(X, y):
        return " ".join(model_report(forest().fit(X[::2], y[::2]), X[1::2], y[1::2]).warnings)

    assert "leak: 'refund'" in remarks(X.assign(refund=X["c"] + 9 * (y == "lo")), y)
    assert "'ticket' looks like an ID" in (found := remarks(X.assign(ticket=X.index), y))
    assert "leak" not in found
    assert "leak: 'n'" in remarks(X.iloc[np.argsort(y)].assign(n=range(N)), np.sort(y))
    assert "better than a constant" in remarks(X[["c"]], y)
    rare = X["b"] + X["c"] > 2
    assert f"Few positives: only {rare[1::2].sum()} rows in class True" in remarks(X, rare)


def test_rows_that_share_a_customer_get_no_guarantee():
    X, y = rows("two", 0)
    X["user_id"] = np.arange(N) % 25
    report = model_report(forest().fit(X[::2], y[::2]), X[1::2], y[1::2])
    assert report.certificate is None and "'user_id'" in report.skipped["Guarantee"]
    assert "both sides" in report.warnings[0]


@pytest.mark.parametrize("part", [slice(None), slice(50, 150)])
def test_boosted_stumps_get_no_guarantee_on_their_training_rows(part):
    X, y = rows("two", 0)
    report = model_report(AdaBoostClassifier(n_estimators=20).fit(X, y), X[part], y[part])
    assert report.certificate is report.error_curve is None
    assert "include, the model's training rows" in report.warnings[0]


@pytest.mark.parametrize("target", ["two", "number"])
def test_a_model_without_trees_is_judged_and_says_that_it_cannot_tell_its_rows(target):
    model = (Ridge() if target == "number" else GaussianNB()).fit(*rows(target, 0))
    X, y = rows(target, 1)
    report = model_report(model, X, y)
    if target == "number":
        error = metrics.root_mean_squared_error(y, model.predict(X))
    else:
        error = 1 - model.score(X, y)
    assert report.errors["model"].iloc[0] == pytest.approx(error)
    assert "Shares" in report.skipped and "Guarantee" not in report.skipped
    page = BeautifulSoup(words(report), "html.parser")
    assert page.h2.text == "Warnings" and "cannot tell" in page.h2.find_next("p").text


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
def test_rows_of_weight_0_count_nowhere(library):
    model = forest().fit(*rows("two", 0))
    X, y = rows("two", 1)
    known = np.arange(N) % 3 > 0
    report = model_report(model, library(X), np.where(known, y, "?"), sample_weight=2 * known)
    expected = model_report(model, X[known], y[known])
    assert repr(report) == repr(expected) and report.breiman == expected.breiman
    assert report.certificate.limits == expected.certificate.limits
    assert_frame_equal(report.shares, expected.shares)
    labels = report.worst.index if library is pd.DataFrame else X.index[report.worst.index]
    assert list(labels) == list(expected.worst.index)


def test_reports_in_threads_equal_those_made_alone():
    X, y = rows("two", 0)
    model = forest().fit(X[:200], y[:200])

    def found(k):
        half = slice(200) if k % 2 else slice(200, None)
        report = model_report(model, X[half], y[half])
        return report.warnings, report.skipped, repr(report.certificate)

    expected = [found(0), found(1)]
    assert [len(warnings) for warnings, *_ in expected] == [0, 1]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(found, range(8))) == 4 * expected


@pytest.mark.parametrize(("rarest", "size"), [(0.4, 3000), (0.05, 4000), (0.01, None)])
def test_many_rows_are_sampled_for_the_shares_and_the_worst_are_still_explained(rarest, size):
    X = np.random.default_rng(0).normal(size=(8000, 3))
    signal = X @ [2, 1, 1]
    y = signal > np.quantile(signal, 1 - rarest)
    model = GradientBoostingClassifier(n_estimators=10).fit(-X[:900], signal[:900] < -1)
    report = model_report(model, X, y)
    assert report.errors.loc["error rate", "model"] == pytest.approx(1 - model.score(X, y))
    explained = report.explained_rows
    if size is None:
        assert explained is None and len(report.explanation.score) == len(X)
        return
    assert f"a random {size:,} of the rows" in report.notes[0]
    assert set(report.worst["position"]) <= set(explained) and 0 <= len(explained) - size <= 3
    assert_allclose(report.explanation.score, model.decision_function(X[explained]))
    of_all = diagnostics.margin_shares(model, X, y, offset=False)
    assert ((report.shares["share"] - of_all["share"]).abs() < 3 * report.shares["std_error"]).all()
    if size == 3000:
        page = BeautifulSoup(report.to_html(), "html.parser")
        first = page.find("b").find_next("img")["src"].partition(",")[2]
        assert f"x0 = {X[report.worst.index[0], 0]:.4g}" in base64.b64decode(first).decode()


def test_what_cannot_be_done_is_named_and_the_rest_is_done():
    X, y = rows("two", 1)
    bayes = BaggingClassifier(GaussianNB(), n_estimators=3, random_state=0).fit(*rows("two", 0))
    report = model_report(bayes, X, y)
    assert report.shares is report.explanation is None and report.breiman.n_members == 3
    assert "Shares" in report.skipped and "Skipped" in words(report)

    one_class = model_report(fitted("two"), X[y == "lo"], y[y == "lo"])
    assert "one class" in one_class.skipped["Shares"]
    mixed = model_report(make_pipeline(PCA(2), forest()).fit(*rows("two", 0)), X, y)
    assert list(mixed.shares.index) == ["pca0", "pca1"]


def test_bad_input_is_refused():
    X, y = rows("two", 1)
    with pytest.raises(ValueError, match="never saw"):
        model_report(fitted("two"), X, np.char.upper(y))
    with pytest.raises(ValueError, match="inconsistent numbers"):
        model_report(fitted("two"), X, y[1:])
    with pytest.raises(TypeError, match="dict"):
        model_report({}, X, y)


@pytest.fixture(scope="module")
def odd_report():
    def odd(seed):
        X, y = rows("three", seed)
        label = dict(zip(["lo", "mid", "up"], ODD, strict=True))
        X = X.assign(b=np.where(X["b"] > 0, ODD[0], ODD[2]), c=X["c"].where(X["c"] < 1))
        X = X.set_axis(ODD, axis=1).set_axis([f"<i>{k}" for k in X.index])
        return X, pd.Series([label[each] for each in y], X.index, name=ODD[0])

    return model_report(forest().fit(*odd(0)), *odd(1))


def test_the_page_is_whole_offline_and_shows_names_as_text(odd_report, tmp_path):
    with plt.rc_context({"text.usetex": True}):
        path = odd_report.save(tmp_path / "report.html")
    assert not plt.get_fignums()
    page = BeautifulSoup(path.read_bytes(), "html.parser")
    assert [heading.text for heading in page("h2")] == [
        "Error",
        "Shares of the features",
        "Shapes of the leading features",
        "Guarantee",
        "Prediction sets",
        "Calibration",
        "Margins",
        "The worst rows",
        "Breiman's chain",
        "Error by size",
    ]
    # These are what an untrusted notebook would strip, or a name could have added.
    assert not page(["script", "style", "svg", "iframe", "i"])
    assert ODD[0] in page.text and "{{ 7 * 7 }}" in page.text and "Row <i>" in page.text
    drawn = ""
    for image in page("img"):
        assert image["alt"] and image["src"].startswith("data:image/svg+xml;base64,")
        svg = ElementTree.parse(io.BytesIO(base64.b64decode(image["src"].partition(",")[2])))
        drawn += "".join(svg.getroot().itertext())
    assert len(page("img")) == 13 and "年齢" in drawn


def test_it_pickles_and_prints(odd_report):
    text = repr(pickle.loads(pickle.dumps(odd_report)))
    assert text == repr(odd_report) and "error rate" in text
