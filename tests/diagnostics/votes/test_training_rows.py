"""Rows that a model has seen give no guarantee, for every estimator, wrapper and kind of table."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

from lecturepkg import bagging, boosting, markets, stacking, trees
from lecturepkg.diagnostics import (
    breiman_bound,
    certify,
    error_by_size,
    examine,
    prediction_intervals,
)
from tests.everywhere.catalogue import ESTIMATORS, make

_rng = np.random.default_rng(0)
X = pd.DataFrame(_rng.normal(size=(500, 4)), columns=list("abcd"))
NUMBER = np.exp(X["a"] + _rng.normal(size=500))
LABEL = (NUMBER > 1).map({False: "low", True: "high"})
TRAIN, PART, OVERLAP, NEW = slice(300), slice(250, 50, -4), slice(240, 500), slice(300, 500)
FEW = {"n_estimators": 20, "random_state": 0}


def guarantee(model, rows, y):
    if is_classifier(model):
        return certify(model, rows, y).held_out
    return prediction_intervals(model, rows, y, rows, oob=False)["upper"].max()


def assert_knows_its_rows(model, table=X, form=lambda rows: rows):
    y = (LABEL if is_classifier(model) else NUMBER).to_numpy()
    for rows in (TRAIN, PART, OVERLAP):
        with pytest.raises(ValueError, match="needs held-out rows"):
            guarantee(model, form(table[rows]), y[rows])
    assert np.isfinite(guarantee(model, form(table[NEW]), y[NEW]))


def fitted(model, table=X, **options):
    return model.fit(table[TRAIN], (LABEL if is_classifier(model) else NUMBER)[TRAIN], **options)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", [k for k, each in ESTIMATORS.items() if hasattr(each, "predict")])
def test_every_estimator_knows_its_rows(name):
    model = fitted(make(name))
    assert_knows_its_rows(model, form=pl.from_pandas)
    y = LABEL if is_classifier(model) else NUMBER
    assert examine(model, X[NEW]).on_training_rows(y[NEW]) is False
    assert [examine(model, X[rows]).on_training_rows() for rows in (PART, NEW)] == [True, False]


TREE = trees.TreeClassifier(max_depth=2)
LINES = [("tree", trees.TreeRegressor(max_depth=2)), ("line", LinearRegression())]
WRAPPED = {
    "early stop": boosting.GradientBoostingClassifier(n_iter_no_change=2, subsample=0.5, **FEW),
    "own members": bagging.BaggingClassifier(GaussianNB(), n_estimators=2),
    "components": make_pipeline(PCA(3), TREE),
    "search": GridSearchCV(TREE, {"max_depth": [1, 2]}, cv=2),
    "logarithm": TransformedTargetRegressor(LINES[0][1], func=np.log, inverse_func=np.exp),
    "calibrations": CalibratedClassifierCV(TREE, cv=3),
    "stack": ensemble.StackingClassifier([("tree", TREE), ("bayes", GaussianNB())], cv=2),
    "committee": ensemble.VotingRegressor(LINES),
}


@pytest.mark.parametrize("name", WRAPPED)
def test_the_record_is_found_inside_wrappers_and_stacks(name):
    assert_knows_its_rows(fitted(WRAPPED[name]))


def test_members_that_were_fitted_before_and_their_combination_are_both_asked():
    early = slice(400, 500)
    members = [("tree", trees.TreeRegressor(max_depth=2).fit(X[early], NUMBER[early]))]
    stack = ensemble.StackingRegressor(
        [*members, ("line", LinearRegression().fit(X[early], NUMBER[early]))],
        stacking.SimplexRegressor(),
        cv="prefit",
    )
    player = trees.TreeClassifier(max_depth=2).fit(X[early], LABEL[early])
    market = markets.MarketClassifier([("tree", player)], cv="prefit")
    for model, y in [(fitted(stack), NUMBER), (fitted(market), LABEL)]:
        for rows in (early, PART):
            assert examine(model, X[rows]).on_training_rows(y[rows]) is True
        assert not examine(model, X[300:400]).on_training_rows(y[300:400])


def test_text_dates_documents_and_sparse_rows():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta((100 * X["b"]).round(), "D")
    table = X[["a"]].assign(day=days, town=np.where(X["c"] > 0, "Ayr", None))
    assert_knows_its_rows(fitted(bagging.RandomForestClassifier(**FEW), table), table)
    matrix = X.clip(lower=-0.5).to_numpy() + 0.5
    model = fitted(boosting.GradientBoostingRegressor(**FEW), sparse.csr_array(matrix))
    assert_knows_its_rows(model, matrix)
    documents = [f"word{k % 7} note{k}" for k in range(500)]
    words = make_pipeline(CountVectorizer(), MultinomialNB())
    model = fitted(bagging.BaggingClassifier(words, n_estimators=2), documents)
    assert_knows_its_rows(model, documents)


def test_bounds_and_curves_refuse_them_too_and_a_model_without_a_record_still_works():
    forest = fitted(bagging.RandomForestClassifier(**FEW))
    for diagnostic in (breiman_bound, error_by_size):
        with pytest.raises(ValueError, match=r"needs held-out rows.*oob=True"):
            diagnostic(forest, X[PART], LABEL[PART])
    expected = certify(forest, X[NEW], LABEL[NEW]).limits
    del forest._rows_seen
    assert certify(forest, X[NEW], LABEL[NEW]).limits == expected
    assert examine(forest, X[NEW]).on_training_rows(LABEL[NEW]) is None
    assert certify(forest, X[TRAIN], LABEL[TRAIN], oob=True).oob
    with pytest.raises(ValueError, match="needs held-out rows"):
        certify(forest, X[TRAIN], LABEL[TRAIN])


def test_out_of_bag_any_members_notice_other_rows():
    model = fitted(bagging.BaggingRegressor(LinearRegression(), **FEW))
    swapped = NUMBER[TRAIN].to_numpy()[[1, 0, *range(2, 300)]]
    with pytest.raises(ValueError, match="differs from them in 2 of its rows"):
        error_by_size(model, X[TRAIN], swapped, oob=True)


@pytest.mark.parametrize("step", [TargetEncoder(), SelectKBest(k=1)])
def test_steps_that_saw_the_labels_spoil_every_estimate_on_their_rows(step):
    table = X.round(1)
    steps = make_column_transformer((step, ["a", "b"]))
    model = fitted(make_pipeline(steps, bagging.RandomForestClassifier(**FEW)), table)
    for diagnostic in (breiman_bound, error_by_size, certify):
        with pytest.raises(ValueError, match="learned from y"):
            diagnostic(model, table[TRAIN], LABEL[TRAIN], oob=True)
        with pytest.raises(ValueError, match="needs held-out rows"):
            diagnostic(model, table[TRAIN], LABEL[TRAIN])
        diagnostic(model, table[NEW], LABEL[NEW])


@pytest.mark.parametrize("module", [bagging, ensemble])
def test_copied_rows_give_no_estimate_out_of_bag(module):
    rows = np.random.default_rng(0).integers(200, size=400)
    copies = X.to_numpy()[rows]
    labels, numbers = LABEL.to_numpy()[rows], NUMBER.to_numpy()[rows]
    forest = module.RandomForestClassifier(**FEW).fit(copies, labels)
    for diagnostic in (breiman_bound, error_by_size, certify):
        with pytest.raises(ValueError, match="repeat another row"):
            diagnostic(forest, copies, labels, oob=True)
    regressor = module.RandomForestRegressor(**FEW).fit(copies, numbers)
    with pytest.raises(ValueError, match="repeat another row"):
        prediction_intervals(regressor, copies, numbers, copies)
    # Nor do copies of held-out rows count as more evidence.
    with pytest.raises(ValueError, match="exactly 5 times"):
        certify(forest, np.tile(X[NEW], (5, 1)), np.tile(LABEL[NEW], 5))
