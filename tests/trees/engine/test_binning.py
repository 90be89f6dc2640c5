import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from sklearn.tree import DecisionTreeRegressor

from lecturepkg._runtime.threads import ThreadTeam
from lecturepkg.trees import StumpClassifier, TreeRegressor
from lecturepkg.trees.engine._binning import bin_data


def binned(values, max_bins, weights=None):
    with ThreadTeam() as team:
        weights = np.ones(len(values)) if weights is None else weights
        data = bin_data(np.asarray(values, dtype=float)[:, None], weights, max_bins, (), team)
    return data.by_feature[0], np.append(data.highest[:-2], np.inf)


@given(
    arrays(float, st.integers(1, 600), elements=st.floats(allow_infinity=False)),
    st.sampled_from([None, 2, 5, 255]),
    st.booleans(),
)
def test_codes_say_what_the_thresholds_say(values, max_bins, weighted):
    weights = 10.0 ** -(np.arange(len(values)) % 40) if weighted else None
    codes, thresholds = binned(values, max_bins, weights)
    missing = np.isnan(values)
    assert_array_equal(codes[~missing], (values[~missing, None] > thresholds).sum(axis=1))
    assert (codes[missing] == len(thresholds)).all()
    distinct = max(1, len(np.unique(values[~missing])))
    if max_bins is None or distinct <= max_bins:
        assert len(thresholds) == distinct
    else:
        assert 2 <= len(thresholds) <= max_bins
    assert set(codes[~missing]) == set(range(len(thresholds))) or missing.all()


@pytest.mark.parametrize("distinct", [254, 255, 256, 257])
def test_the_missing_code_fits_at_the_edge_of_a_byte(distinct):
    codes, _ = binned([*range(distinct), np.nan], None)
    assert codes.tolist() == list(range(distinct + 1))


def test_no_bin_is_much_heavier_than_two_equal_shares():
    codes, _ = binned(np.random.default_rng(0).lognormal(size=1000), 20)
    assert np.bincount(codes).max() <= 100


@pytest.mark.parametrize("max_bins", [16, 255])
def test_common_values_and_codes_get_bins_of_their_own(max_bins):
    rng = np.random.default_rng(0)
    codes_and_counts = {0.0: 9000, -1.0: 12, -2.0: 15, 150.0: 20, 1e9: 1, -1e300: 2}
    special = np.repeat(list(codes_and_counts), list(codes_and_counts.values()))
    values = np.concatenate([special, rng.lognormal(5, 1, 5000), -rng.uniform(0, 0.9, 5)])
    codes, _ = binned(values, max_bins)
    for value in codes_and_counts:
        assert set(values[codes == codes[values == value][0]]) == {value}


def awkward_column(kind, rng, n):
    """A column, and a target that follows it."""
    x = rng.lognormal(0, 1.5, n)
    if kind == "negative tail":
        x = -x
    if kind == "zero-inflated":
        x *= rng.choice([-1, 0, 1], n, p=[0.002, 0.7, 0.298])
        return x, x - 20 * (x < 0)
    if kind == "sentinels":
        code = rng.choice(5, n, p=[0.9, 0.002, 0.002, 0.046, 0.05])
        return np.choose(code, [x, -1, 1e9, -999, 99999]), np.choose(code, [x, 30, -9, 5, 0])
    return x, x


@pytest.mark.parametrize("kind", ["lognormal", "negative tail", "zero-inflated", "sentinels"])
@pytest.mark.parametrize(("max_bins", "weighted"), [(255, False), (255, True), (64, False)])
def test_bins_cost_less_than_a_tenth_of_the_exact_error(kind, max_bins, weighted):
    rng = np.random.default_rng(0)
    x, signal = awkward_column(kind, rng, 20_000)
    X, y = x[:, None], signal + rng.normal(size=len(x))
    w = rng.lognormal(size=10_000) if weighted else None
    exact = DecisionTreeRegressor(min_samples_leaf=2).fit(X[:10_000], y[:10_000], w)
    ours = TreeRegressor(min_samples_leaf=2, max_bins=max_bins).fit(X[:10_000], y[:10_000], w)
    # Rows beyond the training range would add the same large error to both.
    new = 10_000 + np.flatnonzero(np.abs(signal[10_000:]) < np.abs(signal[:10_000]).max())
    errors = [np.mean((model.predict(X[new]) - y[new]) ** 2) for model in (ours, exact)]
    assert errors[0] < 1.1 * errors[1]


@given(
    seed=st.integers(0, 2**31),
    kind=st.sampled_from(["lognormal", "zero-inflated", "sentinels", "grid"]),
    max_bins=st.sampled_from([2, 3, 16, 255]),
    unit=st.sampled_from([1e-200, 0.1, 3.0, 1e200]),
    offset=st.sampled_from([0, -7.3, 1e4]),
)
def test_bins_ignore_offset_and_scale(seed, kind, max_bins, unit, offset):
    x = np.arange(1000.0)
    if kind != "grid":
        x = awkward_column(kind, np.random.default_rng(seed), 1000)[0]
    assert_array_equal(binned(unit * (x + offset), max_bins)[0], binned(x, max_bins)[0])


@pytest.mark.parametrize(
    "pair",
    [(1.0, np.nextafter(1.0, 2)), (1.6e308, 1.7e308), (-1.7e308, 1.7e308), (-5e-324, 0.0)],
)
def test_any_two_distinct_values_can_be_separated(pair):
    X = np.array(pair)[:, None]
    assert StumpClassifier().fit(X, [0, 1]).predict(X).tolist() == [0, 1]
