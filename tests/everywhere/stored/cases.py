"""What a release stores, with the data that go with it. Stored pickles name this module.

``python -m tests.everywhere.stored.cases`` stores those of the present version.
"""

import gzip
import pickle
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.linear_model import Lasso, Ridge
from sklearn.naive_bayes import GaussianNB

from lecturepkg import (
    bagging,
    boosting,
    diagnostics,
    markets,
    maximin,
    reports,
    selection,
    stacking,
    trees,
)
from tests.everywhere.catalogue import ESTIMATORS, data, data_for, make, output, taking

FOLDER = Path(__file__).parent


class ByName(BaseEstimator):
    """A user's member, which picks its columns by name and reads a column of text."""

    def __init__(self, inner):
        self.inner = inner

    def _numbers(self, X):
        return np.column_stack([X["dose"], X["age"], X["flag"] == "yes"])

    def fit(self, X, y, sample_weight=None):
        self.inner_ = clone(self.inner).fit(self._numbers(X), y, sample_weight=sample_weight)
        if is_classifier(self.inner_):
            self.classes_ = self.inner_.classes_
        return self

    def predict(self, X):
        return self.inner_.predict(self._numbers(X))


class ByNameClassifier(ClassifierMixin, ByName):
    def predict_proba(self, X):
        return self.inner_.predict_proba(self._numbers(X))


class ByNameRegressor(RegressorMixin, ByName):
    pass


class CubicLoss(boosting.Loss):
    """A user's loss."""

    def value(self, y, score):
        return np.abs(y - score) ** 3

    def gradient(self, y, score):
        return 3 * (score - y) * np.abs(y - score)


def marginal(wealth):
    return wealth**-1.5


def text_labels(X, y):
    return X, y.map({0: "well", 1: "ill"})


def text_column(X, y):
    return X.assign(flag=np.where(X["flag"] == 1, "yes", "no")), y


def polars(X, y, dose=pl.Float64):
    frame = pl.DataFrame({name: X[name].to_numpy() for name in X})
    return frame.with_columns(pl.col("dose").cast(pl.Int32).cast(dose)), y.to_numpy()


FORMS = {
    "frame": lambda X, y: (X, y),
    "array": lambda X, y: (X.to_numpy(), y.to_numpy()),
    "integer names": lambda X, y: (X.set_axis(range(90, 0, -10), axis=1), y),
    "numeric categories": lambda X, y: (X.astype({"dose": "category"}), y),
    "polars": polars,
    "polars dates": lambda X, y: polars(X, y, pl.Date),
    "polars durations": lambda X, y: polars(X, y, pl.Duration("ms")),
    "array of dates": lambda X, y: (X.to_numpy(int).astype("datetime64[D]"), y.to_numpy()),
    "sparse": lambda X, y: (sparse.csr_array(X.to_numpy()), y.to_numpy()),
    "text labels": text_labels,
    "three classes": lambda X, y: (X, (y + (X["dose"] > 14)).map(dict(enumerate("cab")))),
    "missing": lambda X, y: (X.mask(X == 7), y),
    "text column": text_column,
    "categories": lambda X, y: (X.assign(dose=(X["dose"] // 4).map(dict(enumerate("caebd")))), y),
    "text column and labels": lambda X, y: text_labels(*text_column(X, y)),
}
LOSSES = [
    boosting.SquaredLoss(),
    boosting.AbsoluteLoss(),
    boosting.QuantileLoss(0.3),
    boosting.HuberLoss(0.8),
    CubicLoss(),
]
CLASS_LOSSES = [boosting.LogLoss(), boosting.ExponentialLoss()]
UTILITIES = [
    markets.LogUtility(),
    markets.ExponentialUtility(2.0),
    markets.IsoelasticUtility(3.0),
    markets.LinearUtility(),
    markets.CustomUtility(marginal, floor=0.01),
]


def rows(model, form):
    return FORMS[form](*data(is_classifier(model)))


def models():
    """Unfitted estimators, each with the form of its data."""
    # scikit-learn makes no promise about its own trees' pickles, so the members are ours.
    players = [(f"depth{d}", trees.TreeClassifier(max_depth=d)) for d in (1, 2)]
    for name in ESTIMATORS:
        model = make(name, estimators=players) if name == "MarketClassifier" else make(name)
        forms = ["frame", "array", "integer names"]
        forms += ["numeric categories"] if name in taking("categorical_features") else []
        forms += ["polars", "polars dates", "polars durations", "array of dates"]
        forms += ["text labels", "three classes"] if is_classifier(model) else []
        forms += ["missing"] if model.__sklearn_tags__().input_tags.allow_nan else []
        yield from ((clone(model), form) for form in forms)

    classifier = ByNameClassifier(trees.TreeClassifier(max_depth=2))
    regressor = ByNameRegressor(trees.TreeRegressor(max_depth=2))
    for name in ("AdaBoostClassifier", "BaggingClassifier"):
        yield make(name, estimator=classifier), "text column and labels"
    yield make("GradientBoostingClassifier", estimator=regressor), "text column and labels"
    yield make("MarketClassifier", estimators=[("a", classifier)]), "text column and labels"
    for name in ("GradientBoostingRegressor", "BaggingRegressor", "MaggingRegressor"):
        yield make(name, estimator=regressor), "text column"
        for form in ("integer names", "polars", "polars dates", "sparse"):
            yield make(name, estimator=Ridge()), form
    for form in ("integer names", "polars", "polars dates"):
        for name in ("AdaBoostClassifier", "BaggingClassifier"):
            yield make(name, estimator=GaussianNB()), form
        yield make("MarketClassifier", estimators=[("a", GaussianNB()), *players]), form
    for name in taking("categorical_features"):
        yield make(name), "categories"
    yield make("RandomForestClassifier", voting="soft", class_weight="balanced"), "sparse"
    yield make("StabilitySelection", keep=["age"], clusters={"ab": ["a", "b"]}), "frame"
    yield make("MaggingRegressor", criterion="regret"), "frame"
    yield make("MarketClassifier", estimators=players, tax=0.1), "frame"
    yield make("StabilitySelection", estimator=Lasso(alpha=4.0)), "frame"
    yield make("RandomForestClassifier", oob_score=True, n_estimators=25), "text labels"
    yield make("GradientBoostingRegressor", n_iter_no_change=2), "frame"
    yield from ((make("GradientBoostingRegressor", loss=loss), "frame") for loss in LOSSES)
    yield from ((make("GradientBoostingClassifier", loss=loss), "frame") for loss in CLASS_LOSSES)
    for utility in UTILITIES:
        yield make("MarketClassifier", estimators=players, utility=utility), "frame"


def results():
    X, y = data_for("AdaBoostClassifier")
    boosted = make("AdaBoostClassifier").fit(X, y)
    forest = make("RandomForestClassifier", n_estimators=25).fit(X, y)
    beliefs = pd.DataFrame([[0.9, 0.1], [0.4, 0.6]], ["ann", "bo"], ["rain", "sun"])
    slopes = pd.DataFrame([[1.0, 0.0], [0.0, 2.0], [3.0, 3.0]], list("nsw"), ["dose", "age"])
    return [
        diagnostics.breiman_bound(forest, X + 0.25, y),
        diagnostics.breiman_bound(forest, X, y, oob=True),
        diagnostics.decompose_margins(boosted, X, y),
        diagnostics.margin_effects(boosted, X, y),
        diagnostics.explain(forest, X),
        diagnostics.certify_from_votes([y, 1 - y, X["dose"] // 10], y),
        reports.screen_table(X.assign(y=y), "y"),
        stacking.combine_forecasts([[1.0, 3.0], [2.0, 5.0]], [2.5, 3.0]),
        markets.run_market([[0.9, 0.4], [0.2, 0.5]], [1, 0], tax=0.1),
        maximin.minimax_regret(slopes),
        markets.equilibrium(beliefs, [1, 2], UTILITIES[1:3]),
        markets.equilibrium([beliefs.to_numpy()] * 3),
        maximin.maximin_effect(slopes, [[1.0, 0.2], [0.2, 2.0]]),
        selection.stability_parameters(1000, q=20, threshold=0.75),
    ]


def formulas():
    stumps = [diagnostics.Stump("dose", 9.5, -1, 2), diagnostics.Stump(1, 7, -2, 1, False)]
    listed = diagnostics.StumpList([*stumps, diagnostics.Stump.constant(0.5)], ["well", "ill"])
    return [*LOSSES, *CLASS_LOSSES, *UTILITIES, listed]


def numbers(formula):
    """What a loss, a utility or a list of stumps computes."""
    if isinstance(formula, boosting.Loss):
        y, score = np.array([1.0, -1.0, 1.0, 1.0]), np.array([0.3, 0.5, -2.0, 1.5])
        return np.array([formula.value(y, score), formula.gradient(y, score)])
    if isinstance(formula, markets.Utility):
        return formula.holdings([0.7, 0.3], [0.4, 0.6], wealth=2.0)
    return formula.scores(FORMS["missing"](*data(True))[0])


def answers(model, X, y):
    """The numbers that a fitted estimator gives, by itself and through the diagnostics."""
    found = {"output": output(model, X)}
    if hasattr(model, "predict"):
        found["predict"] = np.asarray(model.predict(X)).tolist()
    if hasattr(model, "transform"):
        found["support"] = model.get_support()
        found["transform"] = np.asarray(model.transform(X)).shape
    if hasattr(model, "staged_predict"):
        found["staged"] = [np.asarray(stage).tolist() for stage in model.staged_predict(X)]
    if isinstance(model, boosting.AdaBoostClassifier | bagging.RandomForestClassifier):
        # Version 0.1.0 warns here of a Polars frame's names.
        with warnings.catch_warnings(action="ignore"):
            found["margins"] = np.asarray(diagnostics.margins(model, X, y))
    return found


def fitted_attributes(model):
    names = (name for name in dir(model) if name.endswith("_") and not name.startswith("_"))
    return {name for name in names if hasattr(model, name)}


def store():
    estimators = []
    for model, form in models():
        X, y = rows(model, form)
        with warnings.catch_warnings(action="ignore"):
            model.fit(X, y)
        estimators.append((model, form, answers(model, X, y), fitted_attributes(model)))
    stored = {
        "estimators": estimators,
        "unfitted": [model for model, form in models() if form == "frame"],
        "results": [(result, result.summary()) for result in results()],
        "formulas": [(formula, numbers(formula)) for formula in formulas()],
    }
    with (FOLDER / f"{version('lecturepkg')}-cases.pickle.gz").open("xb") as file:
        file.write(gzip.compress(pickle.dumps(stored), mtime=0))


if __name__ == "__main__":
    # Imported by name, so that the pickles do not look for their classes in __main__.
    from tests.everywhere.stored import cases

    cases.store()
