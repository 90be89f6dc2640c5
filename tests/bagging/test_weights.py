"""A table of counts is sampled as its repeated rows are, at the cost of the short table."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from lecturepkg.bagging import (
    BaggingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from lecturepkg.bagging._bootstrap import Design

MODELS = [
    RandomForestClassifier(),
    RandomForestClassifier(class_weight="balanced", bootstrap=False, max_samples=0.5),
    RandomForestRegressor(max_samples=0.7),
    RandomForestRegressor(bootstrap=False, max_samples=40, min_samples_leaf=4),
    BaggingRegressor(LinearRegression()),
    BaggingRegressor(KNeighborsRegressor(), bootstrap=False, max_samples=0.5),
]


@pytest.mark.parametrize("model", MODELS, ids=str)
@settings(max_examples=5)
@given(seed=st.integers(0, 2**31))
def test_a_seed_gives_the_model_of_the_repeated_rows(model, seed):
    rng = np.random.default_rng(seed)
    X, y, count = rng.normal(size=(50, 4)), rng.integers(3, size=50), rng.integers(5, size=50)
    model = clone(model).set_params(n_estimators=4, random_state=seed)
    counted = clone(model).fit(X, y, count)
    model.fit(np.repeat(X, count, axis=0), np.repeat(y, count))
    answer = "predict_proba" if hasattr(model, "classes_") else "predict"
    assert_allclose(getattr(counted, answer)(X), getattr(model, answer)(X), atol=1e-12)


@pytest.mark.parametrize("bootstrap", [True, False])
@pytest.mark.parametrize("scale", [1, 10**4, 10**9])
def test_counts_have_the_mean_and_the_spread_of_draws_from_all_the_copies(bootstrap, scale):
    copies = np.array([1, 0, 3, 20, 500 * scale], dtype=float)
    design = Design.of(copies, copies, 0.5, bootstrap)
    assert design.is_long == (scale > 1)
    counts = np.array([design.counts(seed) for seed in range(1000)])
    mean = copies / 2
    variance = mean if bootstrap else mean / 2
    assert (np.abs(counts.mean(axis=0) - mean)[:4] <= 4 * np.sqrt(variance / 1000)[:4]).all()
    assert counts[:, 4].mean() == pytest.approx(mean[4], rel=0.01)
    # A sample variance of 1,000 nearly normal counts has a relative error of sqrt(2 / 1000).
    assert counts[:, 3].var() == pytest.approx(variance[3], rel=4 * np.sqrt(2 / 1000))
    out = design.chances_out_of_bag()[[0, 2]]
    assert_allclose((counts[:, [0, 2]] == 0).mean(axis=0), out, atol=4 * np.sqrt(0.25 / 1000))


def test_the_distinct_copies_of_a_bootstrap_are_counted_as_on_the_repeated_rows():
    copies = np.array([1, 40, 300.0])
    design = Design.of(copies, copies, None, True)
    written_out = Design.of(np.ones(341), np.ones(341), None, True)
    owner = np.repeat(np.arange(3), [1, 40, 300])
    gaps = np.array(
        [
            design.distinct_copies(design.counts(seed))
            - np.bincount(owner, written_out.counts(seed) > 0)
            for seed in range(300)
        ]
    )
    assert (np.abs(gaps.mean(axis=0)) <= 4 * gaps.std(axis=0) / np.sqrt(300)).all()


@pytest.mark.parametrize("learner", [None, LinearRegression()], ids=str)
def test_a_table_of_a_trillion_people_gives_their_rates(learner):
    X, y = [[0], [0], [1], [1]], [0, 1, 0, 1]
    people = np.array([95 * 10**10, 5 * 10**10, 7000, 3000])
    model = BaggingRegressor(learner, n_estimators=20, random_state=0).fit(X, y, people)
    # The smaller cell's rate varies by sqrt(0.21 / 10,000) from one sample to the next.
    assert_allclose(model.predict([[0], [1]]), [0.05, 0.3], atol=4 * np.sqrt(0.21 / 1e4 / 20))


def test_the_published_sample_of_a_long_table_is_the_one_that_was_fitted():
    y = np.arange(3.0)
    model = BaggingRegressor(n_estimators=2, random_state=0).fit(np.eye(3), y, [9, 30_000, 700])
    samples = model.estimators_samples_
    assert model.estimators_[1].tree_.value[0] == pytest.approx(y[samples[1]].mean())
    assert_array_equal(samples.counts(1), np.bincount(samples[1]))


@pytest.mark.parametrize("weights", [(1e7, 1), (1e7, 0.7), (1, 1e-9), (1e15, 0.5)], ids=str)
def test_a_heavy_row_leaves_the_others_their_draws(weights):
    x = np.linspace(0, 1, 400)
    w = np.where(np.arange(400) == 0, *weights)
    forest = RandomForestRegressor(n_estimators=10, random_state=0).fit(x[:, None], x, w)
    assert np.abs(forest.predict(x[:, None]) - x).max() < 0.02


def test_the_scale_of_weights_that_are_not_counts_does_not_matter():
    rng = np.random.default_rng(0)
    X, w = rng.normal(size=(80, 2)), rng.lognormal(0, 2, 80)
    forest = RandomForestRegressor(n_estimators=5, random_state=0)
    fits = [forest.fit(X, X[:, 0], w * scale).predict(X) for scale in (1, 2.0**-40, 2.0**500)]
    assert_array_equal(fits[0], fits[1])
    assert_array_equal(fits[0], fits[2])


@pytest.mark.parametrize("count", [[50] * 40, [1, 9] * 20], ids=["equal", "uneven"])
def test_counts_that_leave_no_fair_rows_out_get_no_out_of_bag_score(count):
    with pytest.raises(ValueError, match=r"oob_score would mislead.*repeated rows"):
        RandomForestRegressor(oob_score=True).fit(np.eye(40), np.arange(40), count)


def test_a_learner_that_takes_no_weights_is_not_given_endless_rows():
    with pytest.raises(ValueError, match="rows in all samples exceed the limit"):
        BaggingRegressor(KNeighborsRegressor()).fit(np.eye(9), np.arange(9), [10**9] * 9)
