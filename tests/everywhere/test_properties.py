"""What every estimator's answer may not depend on. The catalogue finds the estimators."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier, is_regressor

from lecturepkg.trees import TreeClassifier
from tests.everywhere.catalogue import ESTIMATORS, make, output, taking

pytestmark = [
    # True of some small samples, and beside the point here.
    pytest.mark.filterwarnings("ignore:The largest gap|The groups share no effect"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]

CLASSIFIERS = [name for name, estimator in ESTIMATORS.items() if is_classifier(estimator)]
every_estimator = pytest.mark.parametrize("name", ESTIMATORS)
# The columns that a SimplexRegressor averages are predictions, and so share the units of y.
OF_ANY_UNITS = [name for name in ESTIMATORS if name != "SimplexRegressor"]
# A seed has no simpler form to shrink to.
few = settings(max_examples=4, phases=[Phase.generate])
seeds = st.integers(0, 2**31 - 1)

LIBRARIES = {"pandas": pd.DataFrame, "polars": pl.from_pandas, "arrow": pa.table}
COLUMNS = {"pandas": pd.Series, "polars": pl.Series, "arrow": lambda y: pa.chunked_array([y])}
libraries = st.sampled_from(list(LIBRARIES))


def model(name):
    """Players of our own, since scikit-learn's trees round to float32."""
    players = [(f"depth{depth}", TreeClassifier(max_depth=depth)) for depth in (1, 2)]
    return make(name, estimators=players) if name in taking("estimators") else make(name)


def table(name, seed, n_classes=2):
    """Whole numbers, which stay exact under a large offset."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(0, 1000, (90, 8)), columns=[*"abcdefgh"], dtype=float)
    y = (2 * X["a"] + X["b"] + rng.integers(0, 500, 90)).to_numpy()
    return X, np.argsort(np.argsort(y)) * n_classes // 90 if name in CLASSIFIERS else y


def answer(name, X, y, new=None):
    return output(model(name).fit(X, y), X if new is None else new)


def methods_of_new_rows(fitted):
    """Whatever public method takes X alone."""
    for name in dir(type(fitted)):
        method = None if name.startswith("_") or name.endswith("_") else getattr(fitted, name, None)
        if inspect.ismethod(method) and name != "inverse_transform":
            parameters = inspect.signature(method).parameters.values()
            if [each.name for each in parameters if each.default is each.empty] == ["X"]:
                yield method


def call(method, X):
    result = method(X)
    return list(result) if hasattr(result, "__next__") else result


def test_the_catalogue_finds_estimators_of_every_family():
    packages = {type(estimator).__module__.split(".")[1] for estimator in ESTIMATORS.values()}
    assert packages >= {"bagging", "boosting", "markets", "maximin", "selection", "trees"}


@every_estimator
@few
@given(seed=seeds, later=libraries)
def test_the_library_does_not_matter(name, seed, later):
    X, y = table(name, seed)
    expected = answer(name, X.to_numpy(), y)
    for library, convert in LIBRARIES.items():
        fitted = model(name).fit(convert(X), COLUMNS[library](y))
        assert_allclose(output(fitted, LIBRARIES[later](X)), expected, rtol=1e-9, atol=1e-12)
        assert fitted.feature_names_in_.tolist() == list(X.columns)
    if hasattr(fitted, "score"):
        assert fitted.score(LIBRARIES[later](X), COLUMNS[later](y)) == pytest.approx(
            fitted.score(X, y)
        )


NAMES = {
    "integers": range(1, 9),
    "positions": range(8),
    "mixed": ["a", 1, 2.5, *"defgh"],
    "pairs": pd.MultiIndex.from_product([[*"ab"], range(4)]),
    "dates": pd.date_range("2020", periods=8),
}


@every_estimator
@pytest.mark.parametrize("form", [*LIBRARIES, *NAMES])
def test_misordered_columns_are_refused_by_every_method(name, form):
    X, y = table(name, 0)
    X = X.set_axis(NAMES.get(form, X.columns), axis="columns")
    convert = LIBRARIES.get(form, pd.DataFrame)
    fitted = model(name).fit(convert(X), y)
    methods = list(methods_of_new_rows(fitted))
    assert methods
    for method in methods:
        call(method, convert(X))
        with pytest.raises(ValueError, match="same order"):
            call(method, convert(X.iloc[:, [0, 1, 2, 3, 4, 5, 7, 6]]))


SPELLINGS = [["a", "b", "c"], ["1", "10", "9"], [-1, 1, 2**40], [-3.0, 0.0, 7.0], ["", "nan", "é"]]


@pytest.mark.parametrize("name", CLASSIFIERS)
@few
@given(seed=seeds, labels=st.sampled_from(SPELLINGS), n_classes=st.integers(2, 3), later=libraries)
def test_the_spelling_of_labels_does_not_matter(name, seed, labels, n_classes, later):
    """Labels keep their order, since a tie goes to the first class."""
    X, y = table(name, seed, n_classes)
    labels = np.array(labels)
    coded = model(name).fit(X, y)
    spelt = model(name).fit(X, COLUMNS[later](labels[y]))
    assert spelt.predict(X).tolist() == labels[coded.predict(X)].tolist()
    if hasattr(coded, "predict_proba"):
        assert_array_equal(spelt.predict_proba(X), coded.predict_proba(X))


def with_times(X, unit, zone):
    """Column a as a date, and b as a duration."""
    dates = pd.to_datetime(X["a"].astype(int), unit="s", utc=True).dt.tz_convert(zone)
    waits = pd.to_timedelta(X["b"].astype(int), unit="s")
    return X.assign(a=dates.dt.as_unit(unit), b=waits.dt.as_unit(unit))


clocks = st.tuples(
    st.sampled_from(["s", "ms", "us", "ns"]), st.sampled_from([None, "Asia/Kolkata"]), libraries
)


@every_estimator
@few
@given(seed=seeds, first=clocks, later=clocks)
def test_a_dates_unit_and_zone_do_not_matter(name, seed, first, later):
    X, y = table(name, seed)
    X["a"] = 1.7e9 + 3600 * X["a"]
    dated, new = (LIBRARIES[library](with_times(X, *clock)) for *clock, library in (first, later))
    if name in taking("estimators") and first[0] == "s" and first[2] != "polars" == later[2]:
        # Players get the user's own table, and Polars has no seconds.
        with pytest.raises(ValueError, match="in the time unit 's'"):
            answer(name, dated, y, new)
        return
    assert_allclose(answer(name, dated, y, new), answer(name, X, y), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("name", OF_ANY_UNITS)
@few
@given(
    seed=seeds,
    offsets=st.lists(st.sampled_from([0, -1e6, 1e12]), min_size=8, max_size=8),
    powers=st.lists(st.sampled_from([0, -40, 30]), min_size=8, max_size=8),
)
def test_a_columns_offset_and_scale_do_not_matter(name, seed, offsets, powers):
    X, y = table(name, seed)
    moved = (X + offsets) * 2.0 ** np.array(powers)
    # Beside an offset of 1e12, a linear model's prediction is rounded to 1e-4 a column.
    assert_allclose(answer(name, moved, y), answer(name, X, y), rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("name", [name for name in OF_ANY_UNITS if name not in CLASSIFIERS])
@few
@given(seed=seeds, offset=st.sampled_from([0, -1e6, 1e11]), power=st.sampled_from([-60, -20, 40]))
def test_a_regressor_follows_the_units_of_y_and_a_selector_ignores_them(name, seed, offset, power):
    X, y = table(name, seed)
    plain = model(name).fit(X, y)
    moved = model(name).fit(X, (y + offset) * 2.0**power)
    if is_regressor(plain):
        assert_allclose(moved.predict(X) / 2.0**power - offset, plain.predict(X), atol=1e-3)
    if hasattr(plain, "get_support"):
        assert_allclose(moved.scores_, plain.scores_, atol=1e-6)


@every_estimator
def test_an_index_in_another_order_is_refused_wherever_it_meets_x(name):
    X, y = table(name, 0)
    beside = {"y": y, "sample_weight": np.ones(len(y)), "groups": np.arange(len(y)) % 3}
    estimator = model(name)
    if name in taking("grouping"):
        estimator.set_params(grouping="labels")
    for method in ("fit", "score", "staged_score"):
        if function := getattr(estimator, method, None):
            taken = {
                key: beside[key] for key in beside if key in inspect.signature(function).parameters
            }
            for key in taken:
                arguments = taken | {key: pd.Series(taken[key], X.index[::-1])}
                with pytest.raises(ValueError, match=f"X and {key} have the same index"):
                    call(lambda X: function(X, **arguments), X)  # noqa: B023
            call(lambda X: function(X, **taken), X)  # noqa: B023
