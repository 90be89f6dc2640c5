"""A table as people have it gives the clean table, or a note that names the cause."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

from lecturepkg import datasets
from lecturepkg.reports import screen_table

N = 400


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    day = rng.integers(0, 900, N)
    return pd.DataFrame(
        {
            "joined": pd.Timestamp("2022-01-01") + pd.to_timedelta(day, "D"),
            "fee": rng.normal(50, 9, N).round(2),
            "calls": rng.poisson(2, N),
            "plan": rng.choice(["basic", "plus"], N),
            "left": np.where((day > 450) ^ (rng.random(N) < 0.15), "yes", "no"),
        }
    )


def remarks(data):
    return " ".join(data.warnings + data.notes)


def test_a_clean_table_is_unchanged_in_any_library(table):
    before = table.copy()
    data = screen_table(table, "left", group="plan")
    assert_frame_equal(table, before)
    assert_frame_equal(data.X, table.drop(columns="left"), check_dtype=False)
    assert (remarks(data), data.classes.tolist(), data.groups.name) == ("", ["no", "yes"], "plan")
    # Labels flipped with chance 0.15 leave (1 - 2 * 0.15)^2 = 0.49 to be explained.
    assert 0.3 < data.alone["joined"] < 0.55 and data.alone.drop("joined").max() < 0.03
    assert screen_table(pl.from_pandas(table), "left").alone.equals(data.alone)


def test_text_that_has_one_meaning_gives_the_clean_result(table):
    messy = table.astype(str).map(" {} ".format).rename(columns=lambda name: f" {name.upper()} ")
    data = screen_table(messy, "left")
    clean = screen_table(table, "left")
    assert_frame_equal(data.X.rename(columns=str.lower), clean.X, check_dtype=False)
    assert data.y.tolist() == clean.y.tolist() and remarks(data) == ""


@pytest.mark.parametrize(("name", "marker"), [("fee", "#DIV/0!"), ("calls", "?"), ("joined", "-")])
def test_a_marker_is_named_and_becomes_a_blank(table, name, marker):
    spoilt = table.assign(**{name: table[name].astype(str).mask(table.index < 3, marker)})
    data = screen_table(spoilt, "left")
    assert f"'{name}'" in remarks(data)
    assert f"3 of its values cannot be read: '{marker}'" in remarks(data)
    assert data.X[name][:3].isna().all() and (data.X[name][3:] == table[name][3:]).all()


@pytest.mark.parametrize(
    ("name", "spell", "option"),
    [
        ("fee", lambda value: f"{value:.2f}".replace(".", ","), "decimal"),
        ("fee", "{} euros".format, "unit"),
        ("fee", lambda value: f"{20 * value:,.0f}", "thousands"),
        ("joined", "{:01/%m/%Y}".format, "dayfirst"),
        ("joined", "{:%d/%m/%y}".format, "date_format"),
        ("joined", lambda day: f"{day:%d/%m/%Y}" if day.day % 2 else f"{day:%m/%d/%Y}", "dayfirst"),
    ],
)
def test_what_is_ambiguous_is_named_with_its_values_and_not_guessed(table, name, spell, option):
    spoilt = table[name].map(spell)
    data = screen_table(table.assign(**{name: spoilt}), "left")
    assert data.set_aside == (name,) and option in remarks(data)
    assert any(repr(value) in remarks(data) for value in spoilt)


@pytest.mark.parametrize(
    "form",
    [
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y %H:%M",
        "%d %b %Y",
        "%b %d, %Y",
        "%A, %B %d, %Y",
        "%d-%b-%y",
    ],
)
def test_dates_that_can_be_read_in_one_way_give_the_clean_column(table, form):
    data = screen_table(table.assign(joined=table["joined"].dt.strftime(form)), "left")
    assert data.X["joined"].tolist() == table["joined"].tolist()
    century = "'joined' has years of two digits, taken as 2022 to 2024."
    assert remarks(data) == (century if "%y" in form else "")


def test_a_date_that_does_not_exist_is_named(table):
    joined = table["joined"].dt.strftime("%d/%m/%Y").mask(table.index == 5, "31/02/2023")
    data = screen_table(table.assign(joined=joined), "left")
    assert data.set_aside == ("joined",) and "'31/02/2023'" in remarks(data)


def test_months_are_dates_and_times_that_the_trees_would_refuse_are_set_aside(table):
    clock = [f"{k % 24}:{k % 60:02}" for k in range(N)]
    data = screen_table(table.assign(joined=table["joined"].dt.strftime("%Y-%m"), at=clock), "left")
    assert data.X["joined"].tolist() == [day.replace(day=1) for day in table["joined"]]
    assert data.set_aside == ("at",) and "'0:00'" in remarks(data)


@pytest.mark.parametrize(
    "codes",
    [
        ["007", "7", "07", "120"] * (N // 4),
        [str(10_001 + 37 * (k % 40)) for k in range(N)],
        [f"{'X' * (k % 40 == 0)}{100 + k % 40}" for k in range(N)],
    ],
)
def test_codes_stay_text_and_distinct(table, codes):
    data = screen_table(table.assign(branch=codes, count=["0", "7"] * (N // 2)), "left")
    assert data.X["branch"].tolist() == codes and data.X["count"].dtype.kind == "i"


@pytest.mark.parametrize("labels", [np.arange(N)[::-1] + 10, [f"r{k // 2}" for k in range(N)]])
def test_rows_keep_their_labels_when_others_are_left_out(table, labels):
    known = np.arange(N) % 7 > 0
    table = table.assign(left=table["left"].where(known)).set_axis(labels)
    data = screen_table(table, "left", group="plan")
    assert_frame_equal(data.X, table[known].drop(columns="left"), check_dtype=False)
    assert data.y.index.equals(data.X.index) and data.groups.index.equals(data.X.index)
    assert data.y.tolist() == table["left"].dropna().tolist()


def test_spellings_of_one_value(table):
    plan = table["plan"].mask(table.index == 0, "Plus")
    assert "'Plus', 'plus'" in remarks(screen_table(table.assign(plan=plan), "left"))
    data = screen_table(table.assign(auto=[" True", "FALSE", None, "true"] * (N // 4)), "left")
    assert data.X["auto"][:4].fillna(-1).tolist() == [1, 0, -1, 1]


def test_ids_are_set_aside_unless_kept(table):
    rng = np.random.default_rng(1)
    ids = {
        "customer": [f"C{k}" for k in range(N)],
        "ticket": rng.permutation(N) + 7000,
        "accountId": rng.integers(10**9, size=N),
    }
    measures = {
        "income": rng.integers(10**6, size=N),
        "paid": rng.random(N),
        "valid": rng.random(N),
        "cost index": rng.integers(2000, size=N),
        "mileage": np.sort(rng.choice(200_000, N, replace=False)),
        "town": [f"{k} town {k}" for k in rng.integers(N, size=N)],
    }
    full = table.assign(**ids, **measures)
    data = screen_table(full, "left")
    assert data.set_aside == tuple(ids) and not data.warnings
    assert all("keep" in note for note in data.notes)
    assert "ticket" in screen_table(full, "left", keep=["ticket"]).X


@pytest.mark.parametrize(
    ("name", "spell"), [("customer_id", int), ("Patient no", int), ("who", "P-{:03}".format)]
)
def test_an_id_with_several_rows_each_is_named_unless_it_is_the_group(table, name, spell):
    table[name] = [spell(k % 40) for k in range(N)]
    data = screen_table(table, "left")
    assert data.repeated_ids == (name,) and "40 values fill 400 rows" in data.warnings[0]
    assert not screen_table(table, "left", group=name).warnings
    assert not screen_table(table, "left", keep=[name]).repeated_ids


@pytest.mark.parametrize("target", ["left", "fee", "calls"])
def test_an_id_in_a_file_sorted_by_outcome_is_a_leak(table, target):
    data = screen_table(table.sort_values(target).assign(number=range(N)), target)
    assert "leak: 'number'" in data.warnings[0] and "number" in data.set_aside


def test_a_column_that_gives_the_outcome_away_is_named_and_stays(table):
    data = screen_table(table.assign(refund=table["fee"].where(table["left"] == "yes")), "left")
    assert "leak: 'refund'" in data.warnings[0] and "refund" in data.X


@pytest.mark.parametrize("name", ["breast_cancer", "sonar", "vehicle"])
def test_real_tables_raise_no_alarm(name):
    X, y = getattr(datasets, f"load_{name}")()
    assert remarks(screen_table(X.assign(target=y), "target")) == ""


@pytest.mark.parametrize(
    ("values", "task", "classes", "n_rows"),
    [
        ([True, False, None, True], "auto", [False, True], 300),
        ([2.0, 4.0, np.nan, 2.0], "auto", [2, 4], 300),
        ([0.5, 1.5], "auto", ["0.5", "1.5"], N),
        ([1, 2, 3, 4], "auto", [1, 2, 3, 4], N),
        ([1, 2, 3, 4], "regression", None, N),
        (["1.5", "2.5", "4.5", "n/a"], "auto", None, 300),
        (["a", "b"] * 199 + ["c"] * 2, "auto", ["a", "b"], 398),
    ],
)
def test_kinds_of_target(table, values, task, classes, n_rows):
    data = screen_table(table.assign(left=values * (N // len(values))), "left", task=task)
    assert repr(None if data.classes is None else data.classes.tolist()) == repr(classes)
    assert len(data.X) == len(data.y) == n_rows
    assert ("left out" in remarks(data)) == (n_rows < N)


def test_refusals_name_the_cause(table):
    with pytest.raises(ValueError, match=r"'churn' is not among.*'joined', 'fee'.*skiprows"):
        screen_table(table, "churn")
    with pytest.raises(ValueError, match=r"target 'fee' holds numbers.*decimal"):
        screen_table(table.assign(fee=table["fee"].astype(str).str.replace(".", ",")), "fee")
    with pytest.raises(ValueError, match="needs two classes of at least 8 rows"):
        screen_table(table.assign(left=[f"C{k}" for k in range(N)]), "left")
    with pytest.raises(ValueError, match=r"No column is left.*'same' is the same in every row"):
        screen_table(table[["left"]].assign(same=1), "left")
    with pytest.raises(TypeError, match="must be a data frame"):
        screen_table(table.to_numpy(), 0)


def test_the_encoder_gives_numbers_for_blanks_dates_and_new_values(table):
    data = screen_table(table.mask(np.eye(N, 5, dtype=bool)), "left")
    numbers = data.encoder().fit(data.X).transform(data.X.assign(plan="new"))
    assert list(numbers) == ["joined", "fee", "calls", "plan=basic", "plan=plus", "plan=(rare)"]
    assert np.allclose(numbers[["joined", "fee"]].std(ddof=0), 1)
    assert (numbers["plan=(rare)"] == 1).all()
    encoder = data.encoder(min_frequency=1).fit(data.X)
    blank = encoder.transform(data.X.assign(plan=np.nan)).filter(like="plan")
    assert (blank == encoder.transform(data.X).filter(like="plan").loc[3]).all(axis=None)
