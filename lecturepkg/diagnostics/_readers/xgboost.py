"""The reader of XGBoost's models, through their JSON form."""

import json
import sys
from collections.abc import Hashable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit

from ..._base.messages import warn
from ..._base.types import Table
from ..._tables import names_of
from .boosted_trees import BoostedTrees, one_score_for_two_classes
from .booster_input import (
    as_floats,
    category_columns,
    checked_rows,
    feature_names,
    refuse_values_taken_for_codes,
    with_codes,
)
from .nodes import Nodes
from .scales import LOG_ODDS, LOG_PREDICTION, PREDICTION, RAW_SCORE

SUPPORTED = "XGBoost's XGBClassifier, XGBRegressor, their forests, and Booster"

_LOGISTIC = ("binary:logistic", "reg:logistic")
_LOGARITHMIC = ("count:poisson", "reg:gamma", "reg:tweedie", "survival:aft", "survival:cox")


class XGBoostReader(BoostedTrees):
    precision = 1e-5

    def __init__(self, model: Any) -> None:
        self.model = model
        self._wrapped = hasattr(model, "get_booster")
        self._booster = model.get_booster() if self._wrapped else model
        self._missing = model.missing if self._wrapped else np.nan
        self._learner = json.loads(self._booster.save_raw("json"))["learner"]
        _require_supported(self._learner)
        booster = self._learner["gradient_booster"]
        stored = booster.get("gbtree", booster)["model"]
        # After an early stop the wrapper predicts with the best rounds, and a Booster with all.
        best = self._booster.attr("best_iteration") if self._wrapped else None
        self._rounds = self._booster.num_boosted_rounds() if best is None else int(best) + 1
        self._trees = stored["trees"][: stored["iteration_indptr"][self._rounds]]
        self._outputs = stored["tree_info"]
        # Only dart gives its trees weights.
        self._weights = booster.get("weight_drop") or stored.get("weight_drop")
        encodings = enumerate(stored.get("cats", {}).get("enc", ()))
        self._categories = {j: _categories(each) for j, each in encodings if each["values"]}
        self._on_categories = sorted(
            {tree["split_indices"][i] for tree in self._trees for i in tree["categories_nodes"]}
        )

        objective = self._learner["objective"]["name"]
        self._n_outputs = max(1, int(self._learner["learner_model_param"]["num_class"]))
        has_classes = hasattr(model, "n_classes_")
        if has_classes or objective.startswith(("binary:", "multi:", "reg:logistic")):
            self.classes = np.arange(max(2, self._n_outputs))
            self.classes_are_assumed = objective in _LOGISTIC and not has_classes
            is_logit = objective.startswith((*_LOGISTIC, "binary:logitraw", "multi:"))
            self.scale = LOG_ODDS if is_logit else RAW_SCORE
        else:
            self.classes = None
            self.scale = LOG_PREDICTION if objective in _LOGARITHMIC else PREDICTION

    def checked(self, X: Table) -> Table:
        def stored(name: Any) -> str:
            return " ".join(map(str, name)) if isinstance(columns, pd.MultiIndex) else str(name)

        columns = getattr(X, "columns", None)
        rows = checked_rows(X, self._booster.num_features(), self._booster.feature_names, stored)
        refuse_values_taken_for_codes(rows, list(self._categories.values()))
        return rows

    def names(self, X: Table) -> list[Hashable]:
        return feature_names(X, self._booster.feature_names)

    def scores(self, X: Table) -> np.ndarray:
        return one_score_for_two_classes(self._predict(X, output_margin=True))

    def native_prediction(self, X: Table, as_number: bool) -> np.ndarray | None:
        labels = super().native_prediction(X, as_number)
        return self._predict(X) if labels is None and not self._wrapped else labels

    def _predict(self, X: Table, *, output_margin: bool = False) -> np.ndarray:
        import xgboost

        rows = self.checked(X)
        if self._on_categories and category_columns(rows) and not self._categories:
            warn(
                "The XGBoost model splits on categories but has no encodings of them, as after "
                "slicing a Booster or before XGBoost 3.1. It goes by their codes, so each column "
                "of X must have the training column's categories, in the same order."
            )
        # XGBoost does not read a table as it reads the same table in pandas, so it gets the user's.
        table = rows if names_of(X) is None else X
        data = table if self._wrapped else xgboost.DMatrix(table, enable_categorical=True)
        return self.model.predict(data, output_margin=output_margin, validate_features=False)

    def matrix(self, X: Table) -> np.ndarray:
        if isinstance(X, sparse.sparray | sparse.spmatrix):
            # To XGBoost an entry that is not stored is missing, not 0.
            stored = X.tocoo()
            filled = np.full(stored.shape, np.nan)
            filled[stored.row, stored.col] = stored.data
            X = filled
        matrix = as_floats(with_codes(X, self._codes))
        if not pd.isna(self._missing):
            with np.errstate(over="ignore"):
                is_marker = matrix.astype(np.float32) == np.float32(self._missing)
            matrix = np.where(is_marker, np.nan, matrix)
        if self._on_categories:
            matrix = matrix.copy()
            matrix[:, self._on_categories] = np.floor(matrix[:, self._on_categories])
        return matrix

    def _codes(self, j: int, found: pd.Index) -> np.ndarray:
        if j not in self._categories:
            return np.arange(len(found))
        code = {category: k for k, category in enumerate(self._categories[j])}
        keys = list(found)
        if isinstance(self._categories[j][0], bytes):
            keys = [str(category).encode() for category in found]
            if not code.keys() >= set(keys):
                # Some versions cut the bytes of the text by its lengths in characters.
                text = b"".join(keys)
                ends = np.cumsum([0, *(len(str(category)) for category in found)])
                keys = [text[start:end] for start, end in pairwise(ends)]
        return np.array([code.get(key, -1) for key in keys], dtype=np.intp)

    def start(self) -> np.ndarray:
        return np.broadcast_to(starting_score(self._learner), self._n_outputs)

    def trees(self) -> Iterator[Nodes]:
        for b, tree in enumerate(self._trees):
            yield _nodes(tree, self._weights[b] if self._weights else 1.0, self._outputs[b])


def starting_score(learner: dict[str, Any]) -> np.ndarray:
    """base_score is on the scale of the predictions: as text, of a number or from 3.1 on a list."""
    text = learner["learner_model_param"]["base_score"].strip("[]")
    stored = np.array(text.split(","), dtype=np.float32).astype(np.float64)
    objective = learner["objective"]["name"]
    if objective in _LOGISTIC:
        return logit(stored)
    return np.log(stored) if objective in _LOGARITHMIC else stored


def _require_supported(learner: dict[str, Any]) -> None:
    if int(learner["learner_model_param"].get("num_target", 1)) != 1:
        raise ValueError(
            "The XGBoost model has several targets, and the diagnostics need one. "
            "Fit a model to each."
        )
    if learner["gradient_booster"]["name"] == "gblinear":
        raise ValueError(
            "XGBoost's booster 'gblinear' has no trees. Supported are gbtree and dart."
        )


def _categories(encoding: dict[str, Any]) -> list[Any]:
    """A column's training categories, in the order of their codes: integers, or text as bytes."""
    if "offsets" not in encoding:
        return encoding["values"]
    text = bytes(value % 256 for value in encoding["values"])
    return [text[start:end] for start, end in pairwise(encoding["offsets"])]


def _nodes(tree: dict[str, Any], weight: float, output: int) -> Nodes:
    left = np.array(tree["left_children"])
    right = np.array(tree["right_children"])
    # A split's threshold, or a leaf's value.
    conditions = np.array(tree["split_conditions"], dtype=np.float32)
    value = conditions[:, None]
    if (width := int(tree["tree_param"]["size_leaf_vector"])) > 1:
        value = np.array(tree.get("leaf_weights", tree["base_weights"]), dtype=np.float32)
        value = value.reshape(-1, width)
        if "leaf_weights" in tree:
            # A leaf's right child is its position among the leaves.
            value = value[np.where(left < 0, right, 0)]
    # The categories that it lists go right, so those nodes have their sides swapped.
    on_categories = np.array(tree["split_type"], dtype=bool) & (left >= 0)
    nodes = Nodes(
        np.where(on_categories, right, left),
        np.where(on_categories, left, right),
        np.array(tree["split_indices"]),
        # XGBoost asks whether x < c, which in float32 is x <= the number before c.
        np.nextafter(conditions, np.float32(-np.inf)),
        np.array(tree["default_left"], dtype=bool) != on_categories,
        weight * value.astype(np.float64),
        # Before 3.2, trees with a vector in each leaf record no weights.
        np.array(tree.get("sum_hessian") or np.ones(len(left))),
        float32=True,
        output=output,
    )
    sets = zip(
        tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True
    )
    return nodes.with_categories(
        {i: tree["categories"][first : first + size] for i, first, size in sets if left[i] >= 0}
    )


def read(model: object) -> XGBoostReader | None:
    # Whoever has such a model has imported the library.
    library = sys.modules.get("xgboost")
    if library and isinstance(model, library.XGBModel | library.Booster):
        return XGBoostReader(model)
    return None
