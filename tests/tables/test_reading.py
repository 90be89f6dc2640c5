"""Tables of every library become the same numbers, and are held to the fitted schema."""

import datetime as dt
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from lecturepkg import _tables as tables
from lecturepkg.trees import TreeRegressor

LIBRARIES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}
every_library = pytest.mark.parametrize("make", LIBRARIES.values(), ids=LIBRARIES)

MOMENTS = [dt.datetime(2021, 3, 4, 5, 6, 7, 123_000), None, dt.datetime(1969, 12, 31, 23, 59, 59)]
SECONDS = [MOMENTS[0].replace(tzinfo=dt.UTC).timestamp(), np.nan, -1.0]


def fitted(X, **options):
    model = TreeRegressor()
    tables.read_training(model, X, None, allow_nan=True, **options)
    model.tree_ = None
    return model


@every_library
def test_every_ordered_kind_has_one_scale_and_one_missing_value(make):
    columns = {
        "count": ([1, None, 3], [1, np.nan, 3]),
        "flag": ([True, None, False], [1, np.nan, 0]),
        "price": ([Decimal("1.5"), None, Decimal("2.0")], [1.5, np.nan, 2]),
        "moment": (MOMENTS, SECONDS),
        "day": ([dt.date(1970, 1, 2), None, dt.date(1969, 12, 31)], [86400, np.nan, -86400]),
        "wait": ([dt.timedelta(minutes=1), None, dt.timedelta(seconds=-0.5)], [60, np.nan, -0.5]),
        "clock": ([dt.time(1, 0), None, dt.time(0, 0, 2)], [3600, np.nan, 2]),
        "blank": ([None] * 3, [np.nan] * 3),
    }
    X = make({name: given for name, (given, _) in columns.items()})
    expected = np.transpose([numbers for _, numbers in columns.values()])
    assert_array_equal(tables.as_matrix(X, allow_nan=True), expected)
    kinds = "number", "number", "number", "date", "date", "duration", "duration", "number"
    assert tables.schema_of(fitted(X)).kinds == kinds


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
def test_a_date_is_the_same_instant_in_any_unit_zone_or_container(unit):
    array = np.array(MOMENTS, f"M8[{unit}]")
    frame = pd.DataFrame({"t": array})
    tokyo = frame.assign(t=frame["t"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    forms = [array[:, None], [[moment] for moment in MOMENTS]]
    for one in (frame, tokyo):
        forms += [one, one.astype(object), one.astype("category"), one.to_numpy(object)]
        forms += [pl.from_pandas(one), pa.table(one), pa.record_batch(one)]
        forms += [one.convert_dtypes(dtype_backend="pyarrow")]
    for X in forms:
        assert_array_equal(tables.as_matrix(X, allow_nan=True)[:, 0], SECONDS)


UNITS = ["M8[s]", "M8[us]", "timestamp[ms][pyarrow]", "timestamp[ns][pyarrow]", "date32[pyarrow]"]


@pytest.mark.parametrize("first", UNITS)
@pytest.mark.parametrize("later", UNITS)
def test_dates_reach_members_in_the_unit_of_the_fit_or_are_refused(first, later):
    X = pd.DataFrame({"day": pd.date_range("2020", periods=3)})
    model = fitted(X.astype(first), for_members=True)
    if first == "date32[pyarrow]" != later:
        with pytest.raises(ValueError, match="'day' in the time unit 'D'"):
            tables.read_new(model, X.astype(later), for_members=True)
        return
    given = pa.table(tables.read_new(model, X.astype(later), for_members=True))
    assert given["day"].equals(pa.table(X.astype(first))["day"])


def test_labels_and_weights_are_held_to_one_order_even_beside_an_array():
    y = pd.Series([1.0, 2.0, 3.0])
    with pytest.raises(ValueError, match=r"sample_weight\.loc\[y\.index\]"):
        TreeRegressor().fit(np.eye(3), y, y[::-1])


def test_polars_widest_integers_are_numbers():
    assert tables.as_matrix(pl.DataFrame({"a": [2**70]}, {"a": pl.Int128})).item() == 2.0**70


def test_periods_and_a_target_of_durations():
    months = pd.DataFrame({"month": pd.period_range("1970-01", periods=2, freq="M")})
    assert tables.as_matrix(months).tolist() == [[0], [31 * 86400]]
    for unit in ("m", "ns"):
        waits = np.array([1, 2], "m8[m]").astype(f"m8[{unit}]")
        assert tables.as_targets(waits, 2).tolist() == [60, 120]


@every_library
def test_a_number_in_place_of_a_date_is_refused_unless_all_are_missing(make):
    model = fitted(make({"t": MOMENTS}))
    with pytest.raises(ValueError, match=r"'t' of X is of the kind 'number'.*'date'"):
        tables.read_new(model, make({"t": [1.6e18]}))
    assert np.isnan(tables.read_new(model, make({"t": [None]}), allow_nan=True)).all()


@pytest.mark.parametrize(
    "names", [["a", "b"], [7, 3], [0, 1], ["a", 1], [("x", 1), ("x", 2)], [np.nan, 0.5]], ids=str
)
def test_names_of_any_type_are_held_to_their_order(names):
    X = pd.DataFrame(np.eye(2), columns=pd.Index(names))
    model = pickle.loads(pickle.dumps(fitted(X)))
    assert_array_equal(tables.read_new(model, X), np.eye(2))
    with pytest.raises(ValueError, match="Column 0 of X"):
        tables.read_new(model, X.iloc[:, ::-1])


def test_other_names_are_refused_and_absent_ones_get_a_warning():
    X = pd.DataFrame(np.eye(2), columns=[7, 3])
    model = fitted(X)
    tables.read_new(model, pl.DataFrame({"7": [1], "3": [2]}))
    with pytest.raises(ValueError, match=r"unseen at fit time:\n- 4\n.*missing:\n- 3"):
        tables.read_new(model, X.set_axis([7, 4], axis=1))
    with pytest.warns(UserWarning, match="does not have valid feature names") as caught:
        tables.read_new(model, pd.DataFrame(np.eye(2)))
    assert caught[0].filename == __file__


def test_the_schema_has_the_same_categories_in_every_library():
    values = ["b", None, "a", "b"]
    frames = [
        pd.DataFrame({"c": pd.Categorical(values, ["z", "b", "a"]), "t": values}),
        pl.DataFrame({"c": values, "t": values}, {"c": pl.Categorical, "t": pl.String}),
        pl.DataFrame({"c": values, "t": values}, {"c": pl.Enum(["b", "a"]), "t": pl.String}),
        pa.table({"c": pa.array(values).dictionary_encode(), "t": values}),
    ]
    for X in frames:
        schema = tables.schema_of(fitted(X, for_members=True))
        assert schema == tables.Schema(("c", "t"), 2, ("category", "text"), {0: ("a", "b")})
        with pytest.raises(ValueError, match="column 'c', 't' holds text"):
            tables.as_matrix(X)


DOCUMENTS = ["one", "two words", "three"]


@pytest.mark.parametrize(
    "X",
    [
        *(make({"text": DOCUMENTS}) for make in LIBRARIES.values()),
        *(make(DOCUMENTS) for make in (list, np.array, pd.Series, pl.Series)),
        pa.chunked_array([DOCUMENTS]),
        [document.split() for document in DOCUMENTS],
        [{"text": document} for document in DOCUMENTS],
        [[document, 1.5] for document in DOCUMENTS],
    ],
    ids=lambda X: type(X).__name__,
)
def test_a_member_gets_rows_of_the_users_own_object(X):
    assert tables.as_given(X) is X
    for rows, positions in [(np.array([2, 2, 0]), [2, 2, 0]), (slice(1, 3), [1, 2])]:
        taken = tables.take_rows(X, rows)
        assert type(taken) is type(X)
        before, after = (np.array(tables.as_pandas(each), object).tolist() for each in (X, taken))
        if not isinstance(X, list):
            assert after == [before[i] for i in positions]
        else:
            assert taken == [X[i] for i in positions]


def test_a_lazy_frame_is_named():
    with pytest.raises(TypeError, match="Collect it"):
        tables.as_matrix(pl.LazyFrame({"a": [1]}))


def test_a_row_given_as_a_series_is_told_the_remedy():
    table = pd.DataFrame({0: ["a", "b"], 1: [1.0, 2.0]})
    with pytest.raises(ValueError, match=r"is a Series.*table\.iloc\[\[i\]\]"):
        TreeRegressor().fit(table, [0, 1]).predict(table.iloc[0])
