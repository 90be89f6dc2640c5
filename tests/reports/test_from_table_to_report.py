"""The screening and the report agree about a table."""

import numpy as np
import pandas as pd

from lecturepkg.bagging import RandomForestClassifier
from lecturepkg.reports import model_report, screen_table


def test_both_name_the_id_and_neither_takes_dates_or_towns_for_one():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=400), "ticket": rng.permutation(400) + 1000})
    y = X["x"] + rng.normal(size=400) > 0
    X["day"] = pd.date_range("2001-01-01", periods=400).strftime("%d %b %Y")
    X["town"] = [f"{k} town {k}" for k in rng.integers(70, size=400)]
    model = RandomForestClassifier(n_estimators=9, categorical_features=["day", "town"])
    model.fit(X[100:], y[100:])
    named = [each for each in model_report(model, X[:100], y[:100]).warnings if "an ID" in each]
    assert len(named) == 1 and "'ticket'" in named[0]
    assert screen_table(X.assign(y=y), "y").set_aside == ("ticket",)
