"""Every estimator, set up to be quick, with data that suits them all."""

import importlib
import inspect
import pkgutil

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.tree import DecisionTreeClassifier

import lecturepkg
from lecturepkg import selection

PLAYERS = [(f"depth{d}", DecisionTreeClassifier(max_depth=d, random_state=0)) for d in (1, 2)]

# Each applies to whatever takes it, so a new estimator needs no entry.
QUICK = {
    "n_estimators": 6,
    "subsample": 0.8,
    "n_pairs": 4,
    "n_bootstraps": 6,
    "n_universes": 12,
    "n_paths": 6,
    "estimators": PLAYERS,
    "grouping": "blocks",
    "n_groups": 2,
}
SPECIAL = {
    "TreeClassifier": {"max_features": 2},
    "TreeRegressor": {"max_features": 2},
    "MarketClassifier": {"cv": 2, "tol": 1e-3, "max_iter": 1000},
}


def public_estimators():
    for package in pkgutil.iter_modules(lecturepkg.__path__):
        if package.ispkg and not package.name.startswith("_"):
            module = importlib.import_module(f"lecturepkg.{package.name}")
            for kind in (getattr(module, name) for name in module.__all__):
                if (
                    inspect.isclass(kind)
                    and issubclass(kind, BaseEstimator)
                    and hasattr(kind, "fit")
                ):
                    yield kind


def quick(kind):
    parameters = inspect.signature(kind).parameters
    settings = {key: value for key, value in QUICK.items() if key in parameters}
    return kind(**settings | SPECIAL.get(kind.__name__, {}))


ESTIMATORS = {kind.__name__: quick(kind) for kind in public_estimators()}


def taking(parameter):
    return [name for name, estimator in ESTIMATORS.items() if parameter in estimator.get_params()]


def make(name, **settings):
    estimator = clone(ESTIMATORS[name])
    seed = {"random_state": 0} if name in taking("random_state") else {}
    return estimator.set_params(**seed | settings)


def data(classes, n_rows=80, seed=0):
    """Small whole numbers, which every dtype holds exactly. The column "flag" is 0 or 1."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(0, 20, (n_rows, 8)), columns=["dose", "age", *"abcdef"])
    X = X.assign(flag=rng.integers(0, 2, n_rows)).astype(float)
    y = X["dose"] + X["age"] + 3 * X["flag"] + rng.integers(-4, 5, n_rows)
    return X, (y > 20).astype(int) if classes else y


def data_for(name, n_rows=80):
    return data(is_classifier(ESTIMATORS[name]), n_rows)


def output(fitted, X):
    """The most detailed numbers that a fitted estimator gives."""
    if isinstance(fitted, selection.SelectionEnsemble):
        return fitted.members_
    return getattr(fitted, "predict_proba", fitted.predict)(X)


def result(name, X, y, **settings):
    return output(make(name, **settings).fit(X, y), X)
