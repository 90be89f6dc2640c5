"""What a release stores besides ``cases``: reports, sliders, encoders, readers and the like.

Each kind has a function that makes an object, and one that asks it what it has to say. Stored
pickles name this module. ``python -m tests.everywhere.stored.other_kinds`` stores the present
version's.
"""

import gzip
import importlib
import pickle
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from lecturepkg import bagging, boosting, diagnostics, markets, plots, trees

FOLDER = Path(__file__).parent


class NeedsPositions(ClassifierMixin, BaseEstimator):
    """A user's member that takes only the labels 0, 1, ..., as XGBoost's classifier does."""

    def fit(self, X, y, sample_weight=None):
        self.classes_ = np.unique(y)
        if self.classes_.tolist() != list(range(len(self.classes_))):
            raise ValueError("Invalid classes inferred from unique values of `y`.")
        self.inner_ = trees.TreeClassifier(max_depth=2).fit(X, y, sample_weight=sample_weight)
        return self

    def predict(self, X):
        return self.inner_.predict(X)

    def predict_proba(self, X):
        return self.inner_.predict_proba(X)


def rows(seed, text=False):
    """Inputs, labels and counts. Seed 0 gives the training rows."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(0, 20, (150, 3)) / 2, columns=["dose", "age", "noise"])
    counts = (X["dose"] + X["age"] + rng.integers(0, 6, len(X))).round()
    if text:
        X = X.assign(ward=np.where(counts + rng.integers(0, 9, len(X)) > 16, "east", "west"))
    return X, (counts > 12).map({False: "well", True: "ill"}), counts


def forest():
    X, labels, _ = rows(0)
    return bagging.RandomForestClassifier(n_estimators=9, random_state=0).fit(X, labels)


def stumps(text=False):
    X, labels, _ = rows(0, text)
    return boosting.AdaBoostClassifier(n_estimators=9, random_state=0).fit(X, labels)


def boosted(text=False):
    X, labels, _ = rows(0, text)
    return boosting.GradientBoostingClassifier(n_estimators=5, random_state=0).fit(X, labels)


def pipeline():
    X, labels, _ = rows(0)
    roots = FunctionTransformer(np.sqrt, feature_names_out="one-to-one")
    return make_pipeline(roots, boosting.AdaBoostClassifier(n_estimators=9)).fit(X, labels)


def regressor():
    X, _, counts = rows(0)
    return bagging.RandomForestRegressor(n_estimators=9, random_state=0).fit(X, counts)


def poisson():
    X, _, counts = rows(0)
    model = boosting.GradientBoostingRegressor(n_estimators=5, loss=boosting.PoissonLoss())
    return model.fit(X, counts)


def recoded():
    X, labels, _ = rows(0)
    model = bagging.BaggingClassifier(NeedsPositions(), n_estimators=3, random_state=0)
    return model.fit(X, labels)


def part(name):
    """A subpackage that the first release lacks."""
    return importlib.import_module(f"lecturepkg.{name}")


def report(model, target):
    return part("reports").model_report(model, rows(1)[0], rows(1)[target])


def encoder():
    X, labels, _ = rows(0, text=True)
    return part("reports").screen_table(X.assign(y=labels), "y").encoder()


def examination(model):
    """One that has been used, so that it holds all that it caches."""
    examined = diagnostics.examine(model, rows(1)[0])
    ask_examination(examined)
    return examined


def slider():
    return plots.slider(lambda ax, k: ax.plot([0, k]), [1, 2], label="slope", alt="A line.")


def forecasts():
    X, _, counts = rows(0)
    return part("stacking").combine_forecasts(2 * X, counts)


def certificate():
    return diagnostics.certify(forest(), *rows(1)[:2])


def ask_which_rows(model):
    halves = [(X[:75], labels[:75]) for X, labels, _ in (rows(0), rows(1))]
    return [diagnostics.examine(model, X).on_training_rows(labels) for X, labels in halves]


def ask_model(model):
    return [model.predict(rows(1)[0])]


def ask_report(report):
    shares = report.shares.to_numpy()
    return [report.summary().to_numpy(), shares, report.title in report.to_html(), report.notes]


def ask_encoder(encoder):
    table = encoder.transform(rows(1, text=True)[0])
    return [table.to_numpy(), list(table.columns)]


def ask_examination(examined):
    shares = examined.margin_shares(rows(1)[1], feature_groups="inputs")["share"].to_numpy()
    return [examined.prediction, examined.explain().values, examined.margins(rows(1)[1]), shares]


def ask_reader(reader):
    X, labels, _ = rows(1)
    return [reader.scores(X), reader.total_weight, diagnostics.margins(reader, X, labels)]


def ask_key(key):
    return [repr(part("exercises").check(answer, key)) for answer in (0.25, 0.5)]


def key():
    return part("exercises").AnswerKey.of("error", 0.25, about="the error")


IN_EVERY_RELEASE = {
    "slider": (slider, lambda slider: [repr(slider), slider.html]),
    "tree": (lambda: forest().estimators_[0].tree_, lambda tree: [tree.threshold, tree.value]),
    "function": (lambda: diagnostics.majority_vote_error, lambda error: [error([0.3] * 5)]),
    "reader of a forest": (lambda: diagnostics.read(forest()), ask_reader),
    "reader of AdaBoost": (lambda: diagnostics.read(stumps()), ask_reader),
    "reader of gradient boosting": (lambda: diagnostics.read(boosted()), ask_reader),
    "reader of a pipeline": (lambda: diagnostics.read(pipeline()), ask_reader),
}
SINCE_THE_SECOND = {
    "prices": (lambda: markets.mixture_prices, lambda prices: [prices([[0.9, 0.1], [0.4, 0.6]])]),
    "recoded members": (recoded, ask_model),
    "Poisson boosting": (poisson, ask_model),
    "report on a forest": (lambda: report(forest(), 1), ask_report),
    "report on AdaBoost": (lambda: report(stumps(), 1), ask_report),
    "report on a regressor": (lambda: report(regressor(), 2), ask_report),
    "fitted encoder": (lambda: encoder().fit(rows(0, text=True)[0]), ask_encoder),
    "unfitted encoder": (encoder, lambda each: ask_encoder(each.fit(rows(0, text=True)[0]))),
    "examination of a forest": (lambda: examination(forest()), ask_examination),
    "examination of boosting": (lambda: examination(boosted()), ask_examination),
    "examination of a pipeline": (lambda: examination(pipeline()), ask_examination),
    "stumps on categories": (
        lambda: diagnostics.read(stumps(text=True)).stumps(),
        lambda stumps: [list(map(repr, stumps))],
    ),
    "answer key": (key, ask_key),
    "verdict": (lambda: part("exercises").check(0.5, key()), lambda each: [repr(each), bool(each)]),
}
SINCE_THE_THIRD = {
    "combined forecasts": (forecasts, lambda run: [run.predictions, run.weights, run.loss]),
    "figure to explore": (lambda: plots.explore("auctioneer"), lambda figure: [repr(figure)]),
    "certificate": (certificate, lambda each: [each.summary()["value"], each.method]),
    "record of rows": (forest, ask_which_rows),
}
KINDS = IN_EVERY_RELEASE | SINCE_THE_SECOND | SINCE_THE_THIRD
KINDS_OF = {"0.1.0": IN_EVERY_RELEASE, "0.2.0": IN_EVERY_RELEASE | SINCE_THE_SECOND}


def store(release):
    """Each object is pickled on its own, so that one that fails to open hides no other."""
    stored = {}
    for name, (make, ask) in KINDS_OF.get(release, KINDS).items():
        made = make()
        answers = ask(made)
        stored[name] = (pickle.dumps(made), answers)
    with (FOLDER / f"{release}-other-kinds.pickle.gz").open("xb") as file:
        file.write(gzip.compress(pickle.dumps(stored), mtime=0))


if __name__ == "__main__":
    # Imported by name, so that the pickles do not look for their classes in __main__.
    from tests.everywhere.stored import other_kinds

    other_kinds.store(sys.argv[1] if sys.argv[1:] else version("lecturepkg"))
