"""Online weights, against AdaHedge as its authors state it, and against its guarantees."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax

from lecturepkg.datasets import load_bikeshare
from lecturepkg.plots import weight_history
from lecturepkg.stacking import SimplexRegressor, combine_forecasts

seeds = st.integers(0, 2**31)
losses = st.sampled_from(["squared_error", "log_loss"])
rivals = st.sampled_from(["mixture", "forecaster"])


def stream(seed, loss, T=40, B=4, missing=0.0):
    rng = np.random.default_rng(seed)
    if loss == "log_loss":
        f, y = rng.uniform(0.02, 0.98, (T, B)), rng.integers(2, size=T).astype(float)
    else:
        y = rng.normal(size=T)
        f = y[:, None] + rng.normal(rng.normal(size=B), 1, (T, B))
    f[rng.random((T, B)) < missing] = np.nan
    y[rng.random(T) < missing] = np.nan
    return f, y


def loss_of(p, y, loss):
    return (p - y) ** 2 if loss == "squared_error" else -y * np.log(p) - (1 - y) * np.log(1 - p)


def by_definition(f, y, loss, rival):
    """Weights from the total losses, and the slope by a complex step."""
    B = f.shape[1]
    L, D, used = np.zeros(B), 0.0, []
    for f_t, y_t in zip(f, y, strict=True):
        eta = np.log(B) / D if D else np.inf
        w = softmax(-eta * L) if D else (L.min() == L) / np.sum(L.min() == L)
        slope = loss_of(w @ f_t + 1e-30j, y_t, loss).imag * 1e30
        each = slope * f_t if rival == "mixture" else loss_of(f_t, y_t, loss)
        mixed = (logsumexp(-eta * L) - logsumexp(-eta * (L + each))) / eta if D else each.min()
        D += w @ each - mixed
        L += each
        used.append(w)
    return np.array(used), D


@given(seeds, losses, rivals)
def test_the_weights_are_those_of_adahedge(seed, loss, rival):
    f, y = stream(seed, loss)
    run = combine_forecasts(f, y, loss=loss, rival=rival)
    weights, gap = by_definition(f, y, loss, rival)
    assert_allclose(run.weights[:-1], weights, atol=1e-8)
    assert run.gap == pytest.approx(gap)
    assert_allclose(run.weights[-1], softmax(run.totals * np.log(4) / run.gap))


@given(seeds, losses, rivals)
def test_predictions_losses_and_regrets_follow_from_the_weights(seed, loss, rival):
    f, y = stream(seed, loss, B=3, missing=0.3)
    run = combine_forecasts(f, y, loss=loss, rival=rival)
    anybody = ~np.isnan(f).all(axis=1)
    assert_allclose(run.weights[:-1].sum(axis=1), anybody)
    assert not run.weights[:-1][np.isnan(f)].any()
    expected = np.where(anybody, np.nansum(run.weights[:-1] * f, axis=1), np.nan)
    assert_allclose(run.predictions, expected, atol=1e-12)
    assert_allclose(run.loss, loss_of(expected, y, loss), atol=1e-12)
    differences = run.loss[:, None] - loss_of(f, y[:, None], loss)
    assert_allclose(run.regret, np.nansum(differences, axis=0), atol=1e-9)
    # On the events that it took part in, nobody is more than 2 D ahead.
    assert run.regret.max() <= 2 * run.gap + 1e-9


@given(seeds)
def test_the_best_fixed_mixture_is_at_most_twice_the_gap_ahead(seed):
    f, y = stream(seed, "squared_error", T=200)
    run = combine_forecasts(f, y)
    best = ((SimplexRegressor().fit(f, y).predict(f) - y) ** 2).sum()
    assert run.loss.sum() - best <= 2 * run.gap


@given(seeds, losses, rivals, st.integers(1, 39))
def test_it_resumes_exactly_and_uses_no_outcome_before_its_time(seed, loss, rival, t):
    f, y = stream(seed, loss, missing=0.15)
    options = {"loss": loss, "rival": rival}
    whole = combine_forecasts(f, y, **options)
    unknown = combine_forecasts(f, np.where(np.arange(40) < t, y, np.nan), **options)
    assert_array_equal(unknown.predictions[: t + 1], whole.predictions[: t + 1])
    stored = pickle.loads(pickle.dumps(unknown))
    for _ in range(2):  # resuming leaves the earlier run as it was
        rest = combine_forecasts(f[t:], y[t:], resume=stored, **options)
        assert_array_equal(rest.weights, whole.weights[t:])
        assert_array_equal(rest.predictions, whole.predictions[t:])
    assert_allclose(unknown.regret + rest.regret, whole.regret, atol=1e-9)


@given(seeds, rivals, st.sampled_from([(1e-60, 0), (1e60, 0), (1.8, 32), (-0.1, 0.7)]))
def test_the_weights_are_the_same_in_any_units(seed, rival, units):
    scale, zero = units
    # Small whole numbers make exact ties, which rounding in other units must not break.
    rng = np.random.default_rng(seed)
    f, y = rng.integers(4, size=(12, 3)), rng.integers(4, size=12)
    f[0], y[0] = [1, 3, 1 if rival == "forecaster" else 2], 2
    other = combine_forecasts(scale * f + zero, scale * y + zero, rival=rival)
    assert_allclose(other.weights, combine_forecasts(f, y, rival=rival).weights, atol=1e-9)


def test_on_bikeshare_it_is_within_5_per_cent_of_the_best_fixed_mixture():
    y = load_bikeshare()[1].astype(float)
    f = pd.DataFrame({lag: y.shift(lag) for lag in (1, 24, 168)})
    f["week"] = y.shift().rolling(168).mean()
    run = combine_forecasts(f, y)
    f, y = f[168:], y[168:]
    best = np.sqrt(
        np.mean((SimplexRegressor().fit(f.to_numpy(), y).predict(f.to_numpy()) - y) ** 2)
    )
    assert (
        np.sqrt(run.loss[168:].mean()) < 1.05 * best < np.sqrt(np.mean((f.mean(axis=1) - y) ** 2))
    )


DAYS = pd.date_range("2026-03-01", periods=4)
SALES = pd.DataFrame({"low": [8, 9, None, 9], "high": [16, 17, 15, 17]}, DAYS)
SOLD = [10, 11, 9, None]


def test_every_kind_of_table_gives_the_same_run():
    run = combine_forecasts(SALES, SOLD)
    assert run.weight_table().index.equals(DAYS) and list(run.regret.index) == ["low", "high"]
    assert "events with an outcome: 3" in repr(run)
    for f, y in [
        (SALES.astype("Int64"), pd.Series(SOLD, DAYS, dtype="Int64")),
        (pl.from_pandas(SALES), pl.Series(SOLD)),
        (SALES.to_numpy().tolist(), [10, 11, 9, pd.NA]),
        (SALES, pd.DataFrame({"sold": SOLD}, DAYS)),
    ]:
        assert_array_equal(combine_forecasts(f, y).weights, run.weights)
    as_flags = combine_forecasts(SALES / 20, [True, False, True, None], loss="log_loss")
    as_numbers = combine_forecasts(SALES / 20, [1, 0, 1, np.nan], loss="log_loss")
    assert_array_equal(as_flags.weights, as_numbers.weights)
    assert_array_equal(combine_forecasts(SALES[["high"]], SOLD).predictions, SALES["high"])


def test_an_event_whose_outcome_was_unknown_may_be_passed_again():
    waiting = combine_forecasts(SALES, [10, 11, None, None])
    later = combine_forecasts(SALES[2:], SOLD[2:], resume=waiting)
    assert_array_equal(later.weights, combine_forecasts(SALES, SOLD).weights[2:])


@pytest.mark.parametrize(
    ("f", "y", "options", "words"),
    [
        (SALES[::-1], SOLD, {}, "not in time order"),
        (SALES.reset_index(), SOLD, {}, "'index' of forecasts holds dates"),
        (SALES, SOLD[:3], {}, "outcomes has 3 values for 4 rows"),
        (SALES, np.ones((4, 2)), {}, "one value an event"),
        (SALES, [1, 2, 3, np.inf], {}, "infinity"),
        (SALES * 1e200, SOLD, {}, "Rescale"),
        (SALES, SOLD, {"rival": "best"}, "rival"),
        (SALES, SOLD, {"loss": "log_loss"}, "outcomes are 0 and 1; got 10"),
        (
            SALES,
            [0, 1, 0, 1],
            {"loss": "log_loss"},
            "8 of 'low' in event 2026-03-01.* not a chance",
        ),
        (SALES / 17, [1, 0, 1, 1], {"loss": "log_loss"}, "'high' in event 2026-03-02.*Clip"),
    ],
)
def test_bad_input_is_refused_by_name(f, y, options, words):
    with pytest.raises(ValueError, match=words):
        combine_forecasts(f, y, **options)


def test_only_a_run_that_comes_before_can_be_resumed():
    run = combine_forecasts(SALES, SOLD)
    with pytest.raises(ValueError, match="two runs are not in time order"):
        combine_forecasts(SALES, SOLD, resume=run)
    with pytest.raises(ValueError, match="same columns in the same order"):
        combine_forecasts(SALES[["high", "low"]][3:], [9], resume=run)
    with pytest.raises(ValueError, match="rival='mixture'"):
        combine_forecasts(SALES[3:], [9], resume=run, rival="forecaster")
    with pytest.raises(TypeError, match="ForecastRun"):
        combine_forecasts(SALES, SOLD, resume=run.weights[-1])


def test_the_plot_draws_the_weights_that_were_used():
    run = combine_forecasts(SALES, SOLD)
    assert_allclose(weight_history(run).lines[1].get_ydata(), run.weights[:-1, 1])
    smoothed = weight_history(run, smooth=2).lines[0].get_ydata()
    assert_allclose(smoothed[1:], (run.weights[:3, 0] + run.weights[1:4, 0]) / 2)
    with pytest.raises(TypeError, match="what combine_forecasts returns"):
        weight_history(run.weights)
