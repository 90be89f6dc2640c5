"""Prediction sets, held to the definition, to MAPIE, and to their level."""

from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from mapie.classification import SplitConformalClassifier
from numpy.testing import assert_array_equal
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB

from lecturepkg.bagging import RandomForestClassifier
from lecturepkg.boosting import GradientBoostingClassifier
from lecturepkg.datasets import load_adult, load_vehicle
from lecturepkg.diagnostics import examine, prediction_sets
from lecturepkg.diagnostics._guarantees.conformal import conformal_sets

X, Y = load_vehicle()
Y = Y.astype(str)
TRAIN = X[:300], Y[:300]
HELD = X[300:599], Y[300:599]
NEW = X[599:]
# The forest's probabilities are multiples of 1/16, and tie.
MODELS = {
    "forest": RandomForestClassifier(n_estimators=16, random_state=0),
    "booster": GradientBoostingClassifier(n_estimators=5),
    "naive Bayes": GaussianNB(),
}


@cache
def fitted(name):
    return MODELS[name].fit(*TRAIN)


@pytest.mark.parametrize("by_class", [True, False])
@pytest.mark.parametrize("name", MODELS)
def test_a_class_is_in_the_set_if_its_p_value_exceeds_alpha(name, by_class):
    model = fitted(name)
    sets = prediction_sets(model, *HELD, NEW, alpha=0.125, by_class=by_class)
    assert sets.index.equals(NEW.index) and list(sets.columns) == list(model.classes_)
    labels = HELD[1].to_numpy()
    own = model.predict_proba(HELD[0])[labels[:, None] == model.classes_]
    for label, p in zip(model.classes_, model.predict_proba(NEW).T, strict=True):
        peers = own[labels == label] if by_class else own
        p_value = (1 + (peers <= p[:, None]).sum(axis=1)) / (1 + len(peers))
        assert_array_equal(sets[label], p_value > 0.125)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")  # MAPIE tries an array
def test_one_threshold_gives_mapies_sets():
    model = fitted("booster")
    peer = SplitConformalClassifier(model, confidence_level=0.9, conformity_score="lac")
    expected = peer.conformalize(*HELD).predict_set(NEW)[1][:, :, 0]
    assert_array_equal(prediction_sets(model, *HELD, NEW, by_class=False), expected)


def test_each_class_is_covered_at_exactly_its_rank():
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1], [30, 5])
    covered = []
    for _ in range(2000):
        # The model gives the rare class low probabilities. One new row of each class follows.
        p = rng.beta(1, 4, 37)
        table = np.column_stack([1 - p, p])
        sets = conformal_sets(table[:35], truth, np.ones(35, int), table[35:], 0.25)
        covered.append(np.diag(sets))
    slack = 3.5 * np.sqrt(0.25 * 0.75 / 2000)
    assert np.mean(covered, axis=0) == pytest.approx([24 / 31, 5 / 6], abs=slack)


def test_both_incomes_of_the_census_are_covered():
    census, income = load_adult()
    X_fit, X_rest, y_fit, y_rest = train_test_split(census, income, train_size=4000, random_state=0)
    model = GradientBoostingClassifier(n_estimators=30).fit(X_fit, y_fit)
    held = X_rest[:14_000], y_rest[:14_000]

    def coverage(**options):
        sets = prediction_sets(model, *held, X_rest[14_000:], **options)
        return [sets.loc[y_rest[14_000:] == label, label].mean() for label in ("large", "small")]

    assert min(coverage()) >= 0.88
    assert coverage(by_class=False)[0] < 0.75


@pytest.mark.parametrize("by_class", [True, False])
def test_counts_are_repeated_rows(by_class):
    counts = np.arange(299) % 4
    rows = np.repeat(np.arange(299), counts)
    model = fitted("booster")
    expected = prediction_sets(model, *(part.iloc[rows] for part in HELD), NEW, by_class=by_class)
    labels = np.where(counts, HELD[1], "unknown")
    sets = prediction_sets(
        model, pl.from_pandas(HELD[0]), labels, NEW, by_class=by_class, sample_weight=counts
    )
    pd.testing.assert_frame_equal(sets, expected)


def test_a_class_with_too_few_rows_is_in_every_set():
    keep = (HELD[1] != "van") | ((HELD[1] == "van").cumsum() <= 8)
    with pytest.warns(UserWarning, match="Every set holds 'van': alpha=0.1 needs at least 9"):
        sets = prediction_sets(fitted("booster"), HELD[0][keep], HELD[1][keep], NEW)
    assert list(sets.columns[sets.all()]) == ["van"]
    with pytest.warns(UserWarning, match="every class.*there are 8"):
        sets = prediction_sets(fitted("booster"), X[300:308], Y[300:308], NEW, by_class=False)
    assert sets.all(axis=None)


def test_by_halves_no_row_has_a_say_in_its_own_set():
    # Nine rows are just enough. A row is then missed only if it is below all of the other half.
    rows = HELD[1].groupby(HELD[1]).head(18).index
    model = fitted("naive Bayes")
    sets = examine(model, X.loc[rows]).sets_by_halves(Y[rows])
    p = pd.DataFrame(model.predict_proba(X.loc[rows]), rows, model.classes_)
    for label in model.classes_:
        in_order = p.loc[Y[rows] == label, label].sort_values().index
        assert not sets.loc[in_order[0], label] and sets.loc[in_order[9:], label].all()


def test_what_has_no_sets_is_told_why():
    for model, rows, options, message in [
        (fitted("forest"), TRAIN, {}, "needs held-out rows"),
        (LinearRegression().fit(X, np.arange(len(X))), HELD, {}, "prediction_intervals"),
        (RidgeClassifier().fit(*TRAIN), HELD, {}, "RidgeClassifier gives none"),
        (fitted("forest"), HELD, {"alpha": 90}, "alpha"),
        (fitted("forest"), HELD, {"sample_weight": np.linspace(1, 2, 299)}, "whole numbers"),
        (fitted("forest"), (HELD[0], HELD[1].str.upper()), {}, "y_held"),
    ]:
        with pytest.raises(ValueError, match=message):
            prediction_sets(model, *rows, NEW, **options)
    with pytest.raises(ValueError, match="Column 0"):
        prediction_sets(fitted("forest"), *HELD, NEW.iloc[:, ::-1])
