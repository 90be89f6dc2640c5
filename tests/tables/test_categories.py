"""Categories become codes by their values, and sparse matrices stay sparse."""

import pickle
from functools import partial
from unicodedata import normalize

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from lecturepkg._tables import OTHER, read_new, read_training, schema_of
from lecturepkg.trees import TreeRegressor

TRAIN = pd.DataFrame({"plan": ["paid", "free", None, "paid"], "size": [10, 9, 10, 2]})
NEW = pd.DataFrame({"plan": ["trial", "paid", None], "size": [9.0, 7.0, np.nan]})
FORMS = {
    "pandas": lambda X: X,
    "declared": lambda X: X.astype({"plan": "category"}),
    "polars": pl.from_pandas,
    "arrow": pa.table,
    "objects": lambda X: X.to_numpy(object),
    "lists": lambda X: X.to_numpy(object).tolist(),
}


def read(X, categorical="auto", **more):
    model = TreeRegressor()
    options = {"allow_nan": True, "allow_sparse": True}
    matrix = read_training(
        model, X, None, categorical=categorical, find_categories=True, **options, **more
    )
    return model, matrix, lambda X: read_new(model, X, **options)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_codes_follow_the_values_and_an_unseen_one_is_missing(form):
    before = TRAIN.copy()
    model, matrix, read_later = read(form(TRAIN))
    assert schema_of(model).categories == {0: ("free", "paid")}
    assert_array_equal(matrix.T, [[1, 0, np.nan, 1], [10, 9, 10, 2]])
    assert_array_equal(read_later(form(NEW)).T, [[np.nan, 1, np.nan], [9, 7, np.nan]])
    assert_array_equal(read_later(form(NEW[2:])), [[np.nan, np.nan]])
    _, matrix, read_later = read(form(TRAIN), [0, 1])
    assert_array_equal(matrix[:, 1], [2, 1, 2, 0])
    assert_array_equal(read_later(form(NEW))[:, 1], [1, np.nan, np.nan])
    assert TRAIN.equals(before)


@pytest.mark.parametrize("form", [np.array, list])
def test_where_all_is_text_numbers_are_numbers_and_padded_codes_are_not(form):
    _, matrix, read_later = read(form([["x", "1.5", "007"], ["7", "2", "7"]]))
    assert matrix.tolist() == [[1, 1.5, 0], [0, 2, 1]]
    assert read_later(form([["7", "3", "7"]])).tolist() == [[0, 3, 1]]


@pytest.mark.parametrize("form", [list, partial(np.array, dtype=object)])
def test_beside_real_numbers_text_is_text(form):
    model, matrix, _ = read(form([["30", 0.5], ["4", 1.5]]))
    assert schema_of(model).categories == {0: ("30", "4")} and matrix[:, 1].tolist() == [0.5, 1.5]


DECLARED = {
    "pandas": pd.DataFrame,
    "arrow": pa.table,
    "arrow in pandas": lambda X: pa.table(X).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("form", DECLARED.values(), ids=DECLARED)
def test_declared_integers_are_categories_unless_they_are_ordered(form):
    shop = [30, 10, 20, 10]
    X = pd.DataFrame({"shop": pd.Categorical(shop), "stars": pd.Categorical(shop, ordered=True)})
    _, matrix, read_later = read(form(X))
    assert matrix.T.tolist() == [[2, 0, 1, 0], shop]
    assert_array_equal(read_later(X.astype(int)), matrix)
    assert_array_equal(read_later(X.astype(int).astype({"shop": str})), matrix)
    assert read(form(X), None)[1].T.tolist() == [shop, shop]


def test_naming_a_column_adds_to_those_of_text():
    assert schema_of(read(TRAIN, ["size"])[0]).coded == (0, 1)


def column(*values):
    return pd.DataFrame({"code": pd.Series(values, dtype=object)})


def test_a_number_among_text_is_the_category_that_is_written_so():
    model, matrix, read_later = read(column(101, "101", 102.0, "X9", None, 2.5))
    assert schema_of(model).categories == {0: ("101", "102", "2.5", "X9")}
    assert_array_equal(matrix[:, 0], [0, 0, 1, 3, np.nan, 2])
    # A later file may have only the codes that read_csv takes for numbers.
    for later in (pd.DataFrame({"code": [102, 101]}), pl.DataFrame({"code": [102.0, 101.0]})):
        assert read_later(later).tolist() == [[1], [0]]


@given(spelling=st.sampled_from([str.upper, str.lower, " {} ".format, partial(normalize, "NFD")]))
def test_a_known_category_in_another_spelling_is_that_category(spelling):
    towns = ["Genève", "St Gallen", "Zürich"]
    _, matrix, read_later = read(column(*towns))
    assert_array_equal(read_later(pl.DataFrame({"code": map(spelling, towns)})), matrix)


def test_a_spelling_that_fits_two_categories_is_refused():
    *_, read_later = read(column("East", "east", "007", "12"))
    assert_array_equal(read_later(column("east", "7", "West"))[:, 0], [3, np.nan, np.nan])
    # read_csv drops the zeros of a file in which every code is digits.
    assert read_later(column(7, 12)).tolist() == [[0], [1]]
    with pytest.raises(ValueError, match=r"'code' of X holds 'EAST'.*'East', 'east'"):
        read_later(column("EAST"))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_column_that_is_blank_in_one_batch_is_missing(form):
    blank = TRAIN.assign(plan=None)
    *_, read_later = read(form(blank))
    assert_array_equal(read_later(form(TRAIN)).T, [[np.nan] * 4, TRAIN["size"]])
    *_, read_later = read(form(TRAIN))
    assert_array_equal(read_later(form(blank)).T, [[np.nan] * 4, TRAIN["size"]])


def test_many_categories_of_one_row_are_pooled_unless_weights_repeat_them():
    X = column(*(f"shop {k}" for k in range(101)), *["chain"] * 200, None)
    model, matrix, read_later = read(X)
    assert schema_of(model).categories == {0: ("chain", OTHER)}
    assert_array_equal(matrix[[0, -2, -1], 0], [1, 0, np.nan])
    assert read_later(column("new")).item() == 1
    assert pickle.loads(pickle.dumps(schema_of(model))) == schema_of(model)
    assert len(schema_of(read(X, sample_weight=np.full(302, 2))[0]).categories[0]) == 102


@pytest.mark.parametrize("chosen", [["size", "plan"], [1, "plan"], np.array([True, True])], ids=str)
def test_columns_are_chosen_by_name_position_or_mask(chosen):
    assert schema_of(read(TRAIN, chosen)[0]).coded == (0, 1)


@pytest.mark.parametrize("chosen", ["plan", ["plans"], [2], [True], -1.5, [[0]]], ids=str)
def test_a_bad_choice_is_named(chosen):
    with pytest.raises(ValueError, match="categorical_features"):
        read(TRAIN, chosen)


def test_codes_in_place_of_the_categories_are_refused():
    *_, read_later = read(TRAIN)
    with pytest.raises(ValueError, match=r"'plan' of X is of the kind 'number'.*'category'"):
        read_later(TRAIN.assign(plan=[1, 0, 0, 1]))


DAYS = pd.date_range("2020", periods=50, freq="37h")


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([*map(str, range(49)), "?"], r"numbers, such as '0', apart from '\?'"),
        ([*map(str, range(1000, 1025)), *["n/a"] * 25], "numbers.*apart from 'n/a'"),
        ([f"{k},5 kg" for k in range(50)], "numbers"),
        ([f"${k:,}" for k in range(990, 1040)], "numbers"),
        (["1.5", "2.25", "3", "4.5", "?", "7.5", "9"], "numbers"),
        *(
            (DAYS.strftime(style).tolist(), "dates")
            for style in ("%d/%m/%Y", "%Y-%m-%dT%H:%M", "%d %b %Y", "%B %d, %Y", "%H:%M")
        ),
    ],
)
def test_text_that_stands_for_dates_or_amounts_is_refused_unless_it_is_named(form, values, message):
    with pytest.raises(ValueError, match=f"'odd'.*looks like {message}.*categorical_features"):
        read(form({"odd": values}))
    read(form({"odd": values}), ["odd"])
    read(pd.DataFrame({"odd": pd.Categorical(values * 2)}))


@pytest.mark.parametrize(
    "codes",
    [
        [f"{37 * k:05d}" for k in range(50)],
        [*map(str, range(10115, 10165))],
        [*range(90, 139), "X9"],
        [*"123456789"],
        [f"{k}-{k + 4}" for k in range(0, 150, 5)],
    ],
)
def test_codes_are_categories(codes):
    model, *_ = read(column(*codes * 3))
    assert set(schema_of(model).categories[0]) == set(map(str, codes))


def test_an_id_is_pointed_out_unless_it_is_named():
    X = column(*(f"C{k}" for k in range(50)))
    with pytest.warns(UserWarning, match="'code'.*looks like an ID"):
        read(X)
    read(X, ["code"])


def test_a_sparse_matrix_is_made_canonical_and_checked():
    X = sparse.csr_matrix(([1.0, 2.0, 4.0], [1, 0, 1], [0, 3, 3]), shape=(2, 2))
    _, matrix, read_later = read(X)
    assert matrix.data.tolist() == [2, 5] and X.data.tolist() == [1, 2, 4]
    assert read_later(sparse.eye(2, dtype=int)).dtype == float
    for bad, cause in [(sparse.eye(3), "3 features"), (np.inf * sparse.eye(2), "infinity")]:
        with pytest.raises(ValueError, match=cause):
            read_later(bad)
    with pytest.raises(ValueError, match="needs dense"):
        read(X, [0])
