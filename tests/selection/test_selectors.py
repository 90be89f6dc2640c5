"""What all four ensembles promise."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from lecturepkg.datasets import make_three_of_ten
from lecturepkg.selection import (
    ParallelGeneticSelector,
    RandomLasso,
    StabilitySelection,
    StochasticStepwiseSelector,
)
from lecturepkg.selection._copies import first_copies
from lecturepkg.selection._standardize import standardize

pytestmark = pytest.mark.filterwarnings("ignore:The largest gap")

SELECTORS = [
    ParallelGeneticSelector(n_universes=20, n_generations=5, random_state=0),
    StochasticStepwiseSelector(n_paths=30, kappa=2, random_state=0),
    StabilitySelection(q=4, n_pairs=8, random_state=0),
    RandomLasso(q1=5, q2=4, n_bootstraps=15, random_state=0),
]


@pytest.fixture(params=SELECTORS, ids=lambda selector: type(selector).__name__)
def selector(request):
    return clone(request.param)


@pytest.fixture(scope="module")
def data():
    return make_three_of_ten(100, random_state=0)


class FRegression:
    """A function would put its address in the tests' names, which differs between workers."""

    __call__ = staticmethod(f_regression)

    def __repr__(self):
        return "f_regression"


@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.filterwarnings("ignore:The bound of")
@parametrize_with_checks(
    [
        ParallelGeneticSelector(n_universes=3, n_generations=4),
        StochasticStepwiseSelector(n_paths=5, kappa=2),
        StabilitySelection(n_pairs=2, family="gaussian"),
        StabilitySelection(SelectKBest(FRegression(), k=1), n_pairs=2),
        RandomLasso(q1=1, q2=1, n_bootstraps=20),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_names_survive_a_pipeline(selector, data):
    pipeline = make_pipeline(selector, LinearRegression()).set_output(transform="pandas").fit(*data)
    table = selector.summary()
    assert set(table.index[:3]) == {"x2", "x5", "x8"}
    assert table.score.is_monotonic_decreasing
    assert set(table.index[table.selected]) == set(pipeline[-1].feature_names_in_)
    assert_allclose(selector.scores_, abs(selector.members_.mean(axis=0)))


def test_threads_give_the_serial_table(selector, data):
    serial = clone(selector).fit(*data).members_
    with ThreadPoolExecutor(4) as pool:
        fits = pool.map(lambda jobs: clone(selector).set_params(n_jobs=jobs).fit(*data), [1, 2] * 2)
    for fit in fits:
        assert_array_equal(fit.members_, serial)
    assert not np.array_equal(selector.set_params(random_state=1).fit(*data).members_, serial)


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1, 1e6), (1e200, 0)])
def test_units_do_not_matter(selector, data, scale, shift):
    X, y = data
    plain = clone(selector).fit(X, y)
    odd = np.arange(10) % 2
    selector.fit(X * scale**odd + shift * odd, y * scale + shift)
    assert_allclose(selector.members_, plain.members_, atol=1e-7)
    assert_array_equal(selector.support_, plain.support_)


def test_constant_and_collinear_columns(selector, data):
    X, y = data
    X = X.assign(constant=0.1, rounding=[0.3, 0.1 + 0.2] * 50, copy=X.x1, sum=X.x3 + X.x4)
    scores = selector.fit(X, y).summary().score
    assert scores["constant"] == scores["rounding"] == 0
    assert set(scores.index[:3]) == {"x2", "x5", "x8"}


def test_copies_of_a_column_are_one_variable_wherever_they_stand(selector, data):
    X, y = data
    X = X.assign(minus=7 - 3 * X.x5, single=X.x5.astype(np.float32))
    for table in (X, X.iloc[:, ::-1]):
        found = selector.fit(table, y).summary()
        assert found.selected[["x2", "x5", "x8", "minus", "single"]].all()
        if not isinstance(selector, StabilitySelection):
            assert_allclose(found.score[["minus", "single"]], found.score["x5"])
    if isinstance(selector, RandomLasso):
        assert_allclose(selector.coef_[:2] * [1, -3], selector.coef_[7], rtol=1e-6)
        assert 3 * selector.coef_[7] == pytest.approx(1, abs=0.35)


@given(st.integers(0, 10**6), st.integers(6, 30))
def test_copies_are_the_columns_of_correlation_one(seed, n):
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(n, 12))[:, rng.integers(12, size=20)] * rng.normal(size=20)
    Z = standardize(X + rng.normal(size=20)).values
    expected = ((np.abs(Z.T @ Z) > n - 1e-6) | np.eye(20, dtype=bool)).argmax(axis=0)
    assert_array_equal(first_copies(Z), expected)


def test_only_constant_columns_select_nothing(selector, data):
    assert not selector.fit(np.ones((100, 10)), data[1]).support_.any()


def test_storage_does_not_matter_and_is_left_alone(selector, data):
    X, y = (4 * data[0]).round(), data[1]
    wanted = clone(selector).fit(X, y).members_
    frozen = np.asfortranarray(X.to_numpy(np.float32))
    frozen.flags.writeable = False
    strided = X.to_numpy().repeat(2, axis=1)[:, ::2]
    for stored in (frozen, strided, X.astype("Int64"), X.astype("float64[pyarrow]")):
        assert_allclose(selector.fit(stored, y).members_, wanted, atol=1e-10)
        assert_array_equal(np.asarray(stored, dtype=float), X)


def test_verbose_shows_a_bar(selector, data, capsys):
    selector.set_params(verbose=True).fit(*data)
    assert "100%" in capsys.readouterr().err


def test_bad_data_name_the_cause_and_keep_the_last_fit(selector, data):
    X, y = data
    scores = selector.fit(X, y).scores_
    for inputs, target, message in [
        (X.assign(x3=np.nan), y, "NaN in column 'x3'"),
        (X.assign(x4="text"), y, "column 'x4' holds text"),
        (X, y[:-1], "99 values for 100 rows"),
        (X, pd.Series(np.inf, y.index), "y contains infinity"),
        (X, 0 * y, "y is constant"),
        (X, list("abcd") * 24 + list("aaae"), "y must hold numbers|Class 'e' of y has one row"),
        (X[:1], y[:1], "1 sample"),
    ]:
        with pytest.raises(ValueError, match=message):
            selector.fit(inputs, target)
    with pytest.raises(TypeError, match="sparse"):
        selector.fit(sparse.csr_array(X), y)
    assert selector.scores_ is scores
