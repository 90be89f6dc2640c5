"""The models that the diagnostics read, and the table of book/reference/models.md.

``python -m tests.diagnostics.model_table`` tries every diagnostic on each and rewrites that table.
"""

import re
from functools import cache
from pathlib import Path

import lightgbm as lgb
import numpy as np
import pytest
import xgboost as xgb
from sklearn import ensemble, tree

from lecturepkg import bagging, boosting, diagnostics, trees
from lecturepkg.datasets import load_vehicle

cb = pytest.importorskip("catboost")

PAGE = Path(__file__).parents[2] / "book/reference/models.md"
TABLE = re.compile(r"^\| Model \|.*?\n(?=\n)", re.MULTILINE | re.DOTALL)

_table, _labels = load_vehicle()
X = _table.iloc[:, :8].astype(float)
TARGETS = {
    "2": np.isin(_labels, ["bus", "van"]).astype(int),
    "K": np.unique(_labels, return_inverse=True)[1],
    "number": _table.iloc[:, 11].to_numpy(float),
}
TRAIN = slice(500)
TEST = slice(500, 650)

SEEDED = {"random_state": 0}
FEW = {"n_estimators": 4, **SEEDED}
QUIET = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}


def pair(module, name, **settings):
    def make(kind, depth):
        return getattr(module, name + kind)(max_depth=depth, **settings)

    return make


def of_trees(module, name, member, **settings):
    def make(kind, depth):
        if hasattr(module, name + kind) and (name, kind) != ("AdaBoost", "Regressor"):
            return getattr(module, name + kind)(member(kind, depth), **FEW, **settings)

    return make


OUR_TREE = pair(trees, "Tree")
THEIR_TREE = pair(tree, "DecisionTree", **SEEDED)
MODELS = {
    "Our trees": OUR_TREE,
    "Our bagging of trees": of_trees(bagging, "Bagging", OUR_TREE),
    "Our random forests": pair(bagging, "RandomForest", **FEW),
    'Our forests with `voting="hard"`': lambda kind, depth: (
        bagging.RandomForestClassifier(max_depth=depth, voting="hard", **FEW)
        if kind == "Classifier"
        else None
    ),
    "Our AdaBoost of trees": of_trees(boosting, "AdaBoost", OUR_TREE),
    "Our gradient boosting": pair(boosting, "GradientBoosting", **FEW),
    "scikit-learn's trees": THEIR_TREE,
    "scikit-learn's bagging of trees": of_trees(ensemble, "Bagging", THEIR_TREE, max_features=6),
    "scikit-learn's random forests": pair(ensemble, "RandomForest", **FEW),
    "scikit-learn's extra trees": pair(ensemble, "ExtraTrees", **FEW),
    "scikit-learn's AdaBoost of trees": of_trees(ensemble, "AdaBoost", THEIR_TREE),
    "scikit-learn's gradient boosting": pair(ensemble, "GradientBoosting", **FEW),
    "scikit-learn's histogram boosting": pair(ensemble, "HistGradientBoosting", max_iter=4),
    "XGBoost": pair(xgb, "XGB", n_jobs=1, **FEW),
    "LightGBM": pair(lgb, "LGBM", n_jobs=1, verbose=-1, **FEW),
    "CatBoost": pair(cb, "CatBoost", **QUIET, **FEW),
}


def unfitted(name, target, depth=4):
    return MODELS[name]("Regressor" if target == "number" else "Classifier", depth)


CASES = [
    (name, target) for name in MODELS for target in TARGETS if unfitted(name, target) is not None
]


@cache
def fitted(name, target, depth=4):
    return unfitted(name, target, depth).fit(X[TRAIN], TARGETS[target][TRAIN])


def works(function, name, target):
    model = fitted(name, target, 1 if function == "decompose_margins" else 4)
    labels = [] if function == "explain" else [TARGETS[target][TEST]]
    try:
        getattr(diagnostics, function)(model, X[TEST], *labels)
    except (TypeError, ValueError):
        return False
    return True


def table():
    functions = ["explain", "margin_shares", "margins", "decompose_margins", "breiman_bound"]
    lines = [["Model", *(f"`{function}`" for function in functions), "Scale for classes"]]
    for name in MODELS:
        targets = [target for each, target in CASES if each == name]
        cells = [", ".join(t for t in targets if works(f, name, t)) for f in functions]
        lines.append([name, *cells, diagnostics.examine(fitted(name, "2"), X[TEST]).scale])
    lines.insert(1, ["---"] * len(lines[0]))
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(TABLE.sub(table(), PAGE.read_text(encoding="utf-8")), encoding="utf-8")
