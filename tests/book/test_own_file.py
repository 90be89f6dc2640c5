"""The reader's notebook of chapter 11 runs on another file once one cell is changed."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from scripts.notebooks.editions import edition
from scripts.notebooks.source import ROOT, read_chapter

N = 400


@pytest.fixture(scope="module")
def cells():
    chapter = read_chapter(ROOT / "book" / "11_your_own_model.ipynb")
    return [cell.source for cell in edition(chapter, worked=False) if cell.cell_type == "code"]


@pytest.fixture
def run(cells, tmp_path, capsys, monkeypatch):
    """Puts a file's path and two names in the chapter's own cell, and returns what is printed."""
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))

    def on_file(text, target, group=None):
        (tmp_path / "own.csv").write_text(text, encoding="utf-8")
        names = {}
        settings = {"FILE": str(tmp_path / "own.csv"), "TARGET": target, "GROUP": group}
        with plt.rc_context():
            for source in cells:
                pattern = r"(?m)^(FILE|TARGET|GROUP) = .*"
                exec(re.sub(pattern, lambda m: f"{m[1]} = {settings[m[1]]!r}", source), names)
        return names, " ".join(capsys.readouterr().out.split())

    return on_file


@pytest.fixture
def customers():
    """Only the date matters."""
    rng = np.random.default_rng(0)
    day = rng.integers(900, size=N)
    table = {
        "customer": [f"C{k}" for k in range(N)],
        "signed up": pd.Timestamp("2022-01-01") + pd.to_timedelta(day, "D"),
        'fee, "$" [$]': rng.normal(50, 9, N).round(2),
        "region": rng.choice(np.array(["north", "south", None]), N),
    }
    return pd.DataFrame(table), day + rng.normal(0, 150, N)


def test_two_classes_with_an_id_a_date_blanks_and_another_separator(run, customers):
    table, risk = customers
    table["churn"] = pd.Series(risk > 450, dtype=object).mask(table.index < 9)
    table.loc[:3, "churn"] = "None"
    table.iloc[20:22, 2] = -1
    text = table.rename(columns=lambda name: f" {name.upper()} ").to_csv(sep=";", index=False)
    names, printed = run(text.replace("-1.0", "?"), "churn", "region")
    decision = " ".join(names["decision"])
    assert "'CUSTOMER' looks like an ID" in decision and "cannot be read: '?'" in decision
    assert "The largest shares: SIGNED UP" in decision
    assert "pandas took ['None'] for blanks" in decision and "keep_default_na" in decision
    assert "left out: 9 of 400" in printed and "Skipped: groups" not in printed
    advice = [line for line in names["decision"] if re.search("Keep|drop|Undecided", line)]
    assert all(name in " ".join(advice) for name in names["X"])
    assert not re.search("income|capital|marital|workclass", printed)


def test_a_number_in_a_sorted_file_with_eight_small_groups(run, customers):
    table, risk = customers
    table = table.assign(spend=risk, site=table.index % 8).sort_values("spend")
    names, printed = run(table.assign(customer=range(N))[:320].to_csv(index=False), "spend", "site")
    assert "A likely leak: 'customer'" in names["decision"][0]
    assert names["leaders"].index[0] == "signed up"
    for section in ("margins", "Breiman's bound", "the market", "groups"):
        assert f"Skipped: {section}" in printed


def test_three_classes_one_of_them_small_and_no_numeric_column(run, customers):
    table, risk = customers
    grade = pd.qcut(risk, [0, 30 / N, 0.6, 1], labels=["a", "b", "c"])
    table = table[["region"]].assign(season=table["signed up"].dt.to_period("Q"), grade=grade)
    table["season"] = "in " + table["season"].astype(str)
    names, printed = run(table.to_csv(sep="\t", index=False), "grade", "region")
    assert names["leaders"].index[0] == "season"
    assert "only 30 rows in class 'a'" in printed and "Skipped: magging" in printed


@pytest.mark.filterwarnings("ignore:The mean margin is negative")
def test_a_model_that_learns_nothing_is_not_recommended(run, customers):
    table, _ = customers
    table = table.iloc[:, [2]].assign(coin=np.random.default_rng(1).integers(2, size=N))
    names, _ = run(table.to_csv(index=False), "coin")
    assert names["decision"][-1].startswith("No rival is shown")
    assert names["decision"][-2].startswith("Do not use the boosted trees")


@pytest.mark.filterwarnings("ignore:The mean margin is negative")
def test_a_linear_rival_is_named_where_the_trees_learn_too_little(run):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 50))).add_prefix("q")
    table["score"] = table.sum(axis=1) + rng.normal(size=len(table))
    names, _ = run(table.to_csv(index=False), "score")
    assert names["decision"][-1].startswith("Use the ridge regression")


@pytest.mark.filterwarnings("ignore:The mean margin is negative")
def test_customers_with_many_orders_are_judged_as_new_only_under_group(run):
    """Each customer has a habit that no column of a new customer could reveal."""
    rng = np.random.default_rng(0)
    who = np.arange(600) % 60
    table = pd.DataFrame({"customer_id": [f"C{k}" for k in who], "amount": rng.random(600)})
    table["age"] = rng.integers(18, 80, 60)[who]
    table["returned"] = rng.random(600) < rng.choice([0.05, 0.95], 60)[who]
    names, printed = run(table.to_csv(index=False), "returned")
    assert "same ones on both sides" in printed and "set GROUP = 'customer_id'" in printed
    assert names["report"].certificate is None

    names, printed = run(table.to_csv(index=False), "returned", "customer_id")
    fit, test = (table["customer_id"][names[part].index] for part in ("X_fit", "X_test"))
    assert set(fit).isdisjoint(test) and names["report"].n_rows == test.nunique()
    assert "Do not use the boosted trees" in printed


@pytest.mark.parametrize("line", [2, 30])
def test_a_line_with_too_many_fields_is_named(run, customers, line):
    table, risk = customers
    lines = table.assign(churn=risk > 450).to_csv(index=False).splitlines()
    lines[line - 1] += ",surplus"
    with pytest.raises(ValueError, match=f"Expected 5 fields in line {line}, saw 6"):
        run("\n".join(lines), "churn")


@pytest.mark.parametrize("title", ["Customers who left", "Export 2024-03-01,,,,"])
def test_a_title_above_the_header_is_named(run, customers, title):
    table, risk = customers
    with pytest.raises(ValueError, match="skiprows"):
        run(f"{title}\n{table.assign(churn=risk > 450).to_csv(index=False)}", "churn")


def test_a_group_left_over_from_the_census_is_named(run, customers):
    table, risk = customers
    with pytest.raises(ValueError, match=r"'workclass'.*GROUP = None"):
        run(table.assign(churn=risk > 450).to_csv(index=False), "churn", "workclass")
