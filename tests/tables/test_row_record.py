"""The record of training rows, and the test for copies: what they catch, and what they let pass."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from lecturepkg import bagging, datasets, trees
from lecturepkg._tables import record_more_rows, recorded_rows, refuse_copied_rows
from lecturepkg._tables._row_hashes import row_hashes
from lecturepkg._tables._row_record import RowRecord


def draw(n, levels, width, seed, noise=1.0):
    """Independent rows. Each column has so many levels, or is continuous if that is 0."""
    rng = np.random.default_rng(seed)
    X = rng.geometric(2 / (levels + 1), (n, width)) % levels if levels else rng.random((n, width))
    return X, X[:, 0] + noise * rng.normal(size=n) > 0.5


def record(X, y, weights=None):
    return RowRecord.of(X, y, weights, for_members=False)


def test_hashes_follow_their_definition():
    # Stored models hold these hashes. The multipliers are SplitMix64's published first outputs.
    a = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    rows = [(1.0, 0.1, -3.0), (0.0, np.nan, 1e9)]
    bits = np.array(rows, np.float32).view(np.uint32).tolist()
    inputs = [sum(map(int.__mul__, a[1:], row[1:])) % 2**64 >> 32 for row in bits]
    targets = [sum(map(int.__mul__, a, row)) % 2**64 >> 48 for row in bits]
    expected = [first * 2**16 + last for first, last in zip(inputs, targets, strict=True)]
    assert row_hashes(np.array(rows)[:, 1:], None).tolist() == inputs
    assert row_hashes(np.array(rows)[:, 1:], [1, 0]).tolist() == expected


def test_a_row_has_one_hash_in_every_kind_of_table():
    numbers = np.array([[0.0, 1 / 3], [np.nan, -0.0], [2.0, 0.0], [0.0, 0.0]])
    y = ["a", "b", "b", "a"]
    expected = row_hashes(numbers, y)
    assert len(set(expected)) == 4
    forms = [np.asfortranarray, np.float32, sparse.csc_array, sparse.coo_matrix, pd.DataFrame]
    for X in [
        *(form(numbers) for form in forms),
        np.where(numbers == 0, 0.0, numbers),
        numbers.tolist(),
    ]:
        assert_array_equal(row_hashes(X, pd.Series(y, dtype="category")), expected)
    days = pd.to_datetime(["2020-01-01", None, "2021-05-05", "2020-01-01"])
    frame = pd.DataFrame({"town": ["Å", None, "b", "c"], "day": days, "n": [1, 2, 3, 4]})
    declared = frame.astype({"town": "category", "n": "category", "day": "datetime64[s]"})
    for X in (pl.from_pandas(frame), pa.table(frame), declared):
        assert_array_equal(row_hashes(X, pl.Series(y)), row_hashes(frame, y))
    for rows in (["one text", "another", "", "x"], [{"k": k} for k in range(4)]):
        assert len(set(row_hashes(rows, [0] * 4))) == 4


SIZES = st.sampled_from([1, 5, 30, 200, 3000])
LEVELS = st.sampled_from([0, 2, 3, 10, 300])


@given(SIZES, SIZES, LEVELS, st.integers(1, 10), st.sampled_from([0, 1]), st.integers(0, 999))
def test_independent_rows_are_neither_seen_nor_copies(n, m, levels, width, noise, seed):
    X, y = draw(n + m, levels, width, seed, noise)
    assert record(X[:n], y[:n]).count_seen(X[n:], y[n:]) == 0
    assert record(X[:n], y[:n]).count_seen(X[n:], None) == 0
    refuse_copied_rows(X, y, "")


@pytest.mark.parametrize("name", ["spam", "letter", "breast_cancer", "adult", "glass"])
def test_real_tables_with_duplicates_may_be_split_at_random_or_alternately(name):
    X, y = (part[:6000] for part in getattr(datasets, f"load_{name}")())
    refuse_copied_rows(X, y, "")
    shuffled = np.random.default_rng(0).permutation(len(y))
    for train, test in [(slice(0, None, 2), slice(1, None, 2)), np.split(shuffled, [-99])]:
        seen = record(X.iloc[train], y.iloc[train])
        assert seen.count_seen(X.iloc[test], y.iloc[test]) == 0
        assert seen.count_seen(X.iloc[train][:100], y.iloc[train][:100]) == 100


@pytest.mark.parametrize(
    ("levels", "width", "rows"),
    [
        (0, 2, slice(0, 8)),
        (0, 2, slice(None, 2000, 3)),
        (0, 2, slice(1970, 2500)),
        (0, 2, slice(1980, 9000)),
        (3, 8, slice(0, 200)),
        (3, 8, slice(1500, 2100)),
        (2, 3, slice(1999, None, -1)),
    ],
)
def test_a_part_an_overlap_or_all_of_the_training_rows_are_seen(levels, width, rows):
    X, y = draw(9000, levels, width, 0)
    positions = np.arange(9000)[rows]
    found = record(X[:2000], y[:2000]).count_seen(X[rows], y[rows])
    assert found >= np.count_nonzero(positions < 2000)
    assert levels or found == np.count_nonzero(positions < 2000)


@pytest.mark.parametrize("m", [20, 2000])
def test_a_table_of_counts_does_not_make_new_rows_look_seen(m):
    X, y = draw(20_000 + m, 2, 6, 0)
    cells, counts = np.unique(np.column_stack([X, y])[m:], axis=0, return_counts=True)
    assert record(cells[:, :-1], cells[:, -1], counts).count_seen(X[:m], y[:m]) == 0


def test_rows_entered_twice_are_seen_and_rows_of_weight_zero_are_not():
    X, y = draw(400, 0, 3, 0)
    twice = np.repeat(np.arange(200), 2)
    assert record(X[twice], y[twice]).count_seen(X[:50], y[:50]) == 50
    halved = record(X, y, np.arange(400) < 200)
    assert (halved.count_seen(X[200:], y[200:]), halved.count_seen(X[:99], y[:99])) == (0, 99)


def test_copies_are_refused_by_their_counts_or_by_a_continuous_column():
    rng = np.random.default_rng(0)
    coarse, y = draw(300, 3, 12, 0)
    with pytest.raises(ValueError, match=r"exactly 4 times.*Do this"):
        refuse_copied_rows(np.repeat(coarse, 4, axis=0), np.repeat(y, 4), "Do this.")
    X = np.column_stack([coarse, rng.lognormal(12, 1, 300).round()])
    resampled = rng.integers(300, size=300)
    oversampled = np.append(np.arange(300), rng.integers(12, size=200))
    for rows in (resampled, oversampled):
        for form in (np.asarray, sparse.csr_array, pd.DataFrame):
            with pytest.raises(ValueError, match="continuous column"):
                refuse_copied_rows(form(X[rows]), y[rows], "")
    # A few duplicates do no harm, and rows that are all 0 in a column are no copies.
    refuse_copied_rows(X[np.r_[:300, :5]], y[np.r_[:300, :5]], "")
    spent = np.column_stack([coarse[:, :3], X[:, -1] * (rng.random(300) < 0.5)])
    refuse_copied_rows(spent, y, "")


def test_an_ensemble_keeps_six_bytes_a_row_and_its_members_none():
    X, y = draw(3000, 0, 2, 0)
    member = bagging.BaggingClassifier(trees.TreeClassifier(max_depth=1), n_estimators=2)
    model = bagging.BaggingClassifier(member, n_estimators=3).fit(X[:2000], y[:2000])
    assert pickle.dumps(model).count(b"of_inputs") == 1
    assert all(recorded_rows(each, X) is None for each in model.estimators_)
    seen, rows = recorded_rows(model, X[2000:])
    assert len(pickle.dumps(seen)) < 6 * 2000 + 1000
    assert seen.count_seen(rows, y[2000:]) == 0
    record_more_rows(model, X[2000:], y[2000:])
    assert recorded_rows(model, X[2000:])[0].count_seen(rows, y[2000:]) == 1000
