"""Shares for K classes and for a number: the formula, and the intervals' coverage."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn import ensemble

from lecturepkg import bagging, boosting
from lecturepkg.diagnostics import decompose_margins, examine, explain, margin_shares
from lecturepkg.diagnostics._margins.share_formulas import jackknife_factors

POOL = 20_000


def draw(target, n, seed):
    """The last two of five columns are noise, and the classes are uneven."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 5))
    signal = X[:, 0] + X[:, 1] * (1 + X[:, 2]) / 2
    if target == "number":
        return X, 50 + signal + rng.normal(size=n)
    scores = np.column_stack([2 * signal + 1, X[:, 2], np.full(n, -0.3)][: int(target)])
    return X, (softmax(scores, axis=1).cumsum(axis=1) < rng.random((n, 1))).sum(axis=1)


@cache
def fitted(target):
    kind = "Regressor" if target == "number" else "Classifier"
    model = getattr(boosting, "GradientBoosting" + kind)(n_estimators=15, max_depth=4)
    return model.set_params(learning_rate=0.3).fit(*draw(target, 600, 0))


def by_the_formula(values, score, y, w, offset):
    if y.dtype.kind == "f":
        Y = (y - np.average(y, weights=w))[:, None]
    else:
        Y = np.eye(3)[y] - 1 / 3 if values.ndim == 3 else 2.0 * y[:, None] - 1
    values, H = values.reshape(len(y), 5, -1), score.reshape(len(y), -1)

    def covariance(parts):
        return sum(
            np.cov(Y[:, k], parts[:, k], aweights=w, ddof=0)[0, 1] for k in range(Y.shape[1])
        )

    whole = np.average((Y * H).sum(axis=1), weights=w) if offset else covariance(H)
    return np.array([covariance(values[:, f]) for f in range(5)]) / whole


@pytest.mark.parametrize("target", ["2", "3", "number"])
@pytest.mark.parametrize("offset", [True, False])
def test_shares_follow_the_formula(target, offset):
    X, y = draw(target, 500, 1)
    w = np.random.default_rng(2).uniform(1, 2, 500)
    result = explain(fitted(target), X)
    table = margin_shares(fitted(target), X, y, sample_weight=w, offset=offset)
    assert_allclose(table["share"][:5], by_the_formula(result.values, result.score, y, w, offset))
    assert ("(offset)" in table.index) == offset
    assert table["share"].sum() == pytest.approx(1)
    if target == "number" and offset:
        assert list(table.loc["(offset)"]) == [0, 0]


@pytest.mark.parametrize("kind", ["hard", "soft", "scikit-learn"])
def test_a_forests_score_is_what_it_predicts_with(kind):
    settings = {"n_estimators": 9, "min_samples_leaf": 30, "random_state": 0}
    if kind == "scikit-learn":
        model = ensemble.RandomForestClassifier(**settings)
    else:
        model = bagging.RandomForestClassifier(voting=kind, **settings)
    model.fit(*draw("2", 600, 0))
    X, y = draw("2", 300, 1)
    H = model.predict_proba(X) @ [-1, 1]
    result = explain(model, X)
    assert_allclose(result.score, H if kind == "hard" else (1 + H) / 2, atol=1e-12)
    values = result.values * (1 if kind == "hard" else 2)
    assert_allclose(
        margin_shares(model, X, y)["share"][:5], by_the_formula(values, H, y, None, True)
    )


@pytest.mark.parametrize(
    "model",
    [
        ensemble.RandomForestClassifier(9, max_depth=1, random_state=0),
        bagging.RandomForestClassifier(n_estimators=9, max_depth=1, voting="soft", random_state=0),
    ],
)
def test_a_forest_of_stumps_has_the_centred_decompositions_shares(model):
    X, y = draw("2", 300, 1)
    expected = decompose_margins(model.fit(X, y), X, y, center=True).share
    assert_allclose(margin_shares(model, X, y)["share"], expected, atol=1e-12)


class Lookup:
    """A reader whose rows are positions in a pool that has been explained once."""

    total_weight = 1e3

    def __init__(self, result):
        self.result = result
        self.classes = result.classes

    def scores(self, rows):
        return self.result.score[rows]

    def features(self, rows):
        return pd.DataFrame(np.zeros((len(rows), self.result.values.shape[1])))

    def stumps(self):
        raise ValueError("There are none.")

    def contributions(self, rows):
        values = self.result.values[rows]
        return np.concatenate(
            [values, np.broadcast_to(self.result.base, values[:, :1].shape)], axis=1
        )


def coverage(tables, true):
    return np.mean(
        [abs(t["share"] - true.to_numpy()) <= 1.96 * t["std_error"] for t in tables], axis=0
    )


@pytest.mark.parametrize(("target", "offset"), [("3", True), ("number", False)])
def test_intervals_cover(target, offset):
    # The pool is the population, so its own shares are the truth for samples drawn from it.
    X, y = draw(target, POOL, 1)
    pool = examine(fitted(target), X)
    true = pool.margin_shares(y, offset=offset)
    reader, replicates = Lookup(pool.explain()), 500
    samples = np.random.default_rng(2).integers(POOL, size=(replicates, 1000))
    tables = [margin_shares(reader, rows, y[rows], offset=offset) for rows in samples]
    # Three and a half Monte Carlo standard errors, for up to six intervals in each of two tests.
    assert_allclose(coverage(tables, true["share"]), 0.95, atol=3.5 * np.sqrt(0.0475 / replicates))


@pytest.mark.parametrize("target", ["3", "number"])
def test_held_out_noise_earns_nothing(target):
    kind = "Regressor" if target == "number" else "Classifier"
    model = getattr(ensemble, "GradientBoosting" + kind)(n_estimators=10, learning_rate=0.3)
    training = draw(target, 300, 0)
    model.set_params(max_depth=4, random_state=0).fit(*training)
    X, y = draw(target, 20_000, 1)

    def noise(X, y):
        return margin_shares(model, X, y, offset=False).loc[["x3", "x4"]]

    assert noise(*training)["share"].min() > 0.01 > noise(X, y)["share"].abs().max()
    # What is left comes from the branches' training weights. With the population's it is gone.
    for tree in model.estimators_.ravel():
        tree.tree_.weighted_n_node_samples[:] = np.ravel(tree.decision_path(X).sum(axis=0))
    table = noise(X, y)
    assert (table["share"].abs() < 3.5 * table["std_error"]).all()


def test_uneven_weights_on_a_rare_class_keep_the_level_or_give_no_error():
    rng = np.random.default_rng(0)
    y = rng.random(POOL) < 0.05
    X = rng.normal(size=(POOL, 3)) + y[:, None] * [1.5, 0.7, 0.3]
    pool = examine(boosting.AdaBoostClassifier(n_estimators=40).fit(X[:10_000], y[:10_000]), X)
    reader, replicates = Lookup(pool.explain()), 300
    tables = [
        margin_shares(reader, rows, y[rows], sample_weight=rng.lognormal(0, 0.7, 3000))
        for rows in rng.integers(POOL, size=(replicates, 3000))
    ]
    found = coverage(tables, pool.margin_shares(y)["share"])
    assert_allclose(found, 0.95, atol=3.5 * np.sqrt(0.0475 / replicates))
    rows = np.arange(1000)
    with pytest.warns(UserWarning, match="class True have an effective sample size"):
        table = margin_shares(reader, rows, y[rows], sample_weight=rng.lognormal(0, 2, 1000))
    assert table["share"].notna().all() and table["std_error"].isna().all()
    few = np.append(np.flatnonzero(y)[:9], np.flatnonzero(~y)[:500])
    assert margin_shares(reader, few, y[few])["std_error"].isna().all()


def test_the_jackknife_factor_is_what_leaving_a_row_out_does_to_its_class_mean():
    rng = np.random.default_rng(0)
    x, w, truth = rng.normal(size=12), rng.lognormal(size=12), np.arange(12) % 2
    factors = jackknife_factors(truth, w / w.sum())
    for i in range(12):
        own = w * (truth == truth[i])
        mean = np.average(x, weights=own)
        moved = mean - np.average(x, weights=own * (np.arange(12) != i))
        assert factors[i] * w[i] / own.sum() * (x[i] - mean) == pytest.approx(moved * 5 / 6)


def test_the_units_of_a_number_do_not_matter_and_a_constant_is_refused():
    X, y = draw("number", 300, 1)
    expected = margin_shares(fitted("number"), X, y)
    assert_allclose(margin_shares(fitted("number"), X, 1e-20 * (y - 7)), expected)
    with pytest.raises(ValueError, match="only one value"):
        margin_shares(fitted("number"), X, np.ones(300))
    with pytest.raises(TypeError, match="offset must be True or False"):
        margin_shares(fitted("number"), X, y, offset="no")
