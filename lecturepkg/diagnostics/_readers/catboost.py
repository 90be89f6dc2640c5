"""The reader of CatBoost's models, through their JSON form.

A split on categories tests a hash, or a statistic of the training targets in a combination of
categories. CatBoost itself is asked which way each such split sends a row, and the answers become
further columns of the matrix. As in its own Shapley values, a combination is one player, whose
value its columns of categories share equally.
"""

import json
import sys
import tempfile
from collections.abc import Hashable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.exceptions import NotFittedError

from ..._base.types import Table
from ..._tables import as_given, as_pandas, count_rows, names_of, take_columns
from .boosted_trees import BoostedTrees, one_score_for_two_classes
from .booster_input import as_floats, check_shape, checked_rows, feature_names, refuse_containers
from .nodes import Nodes
from .rows import dense
from .scales import LOG_ODDS, LOG_PREDICTION, PREDICTION, RAW_SCORE

if TYPE_CHECKING:
    from catboost import CatBoost

SUPPORTED = "CatBoost's CatBoostClassifier, CatBoostRegressor, CatBoostRanker and CatBoost"

_SCALES = {
    "Logloss": LOG_ODDS,
    "CrossEntropy": LOG_ODDS,
    "MultiClass": LOG_ODDS,
    "Poisson": LOG_PREDICTION,
    "Tweedie": LOG_PREDICTION,
}


class CatBoostReader(BoostedTrees):
    def __init__(self, model: "CatBoost") -> None:
        if not model.is_fitted():
            raise NotFittedError(f"This {type(model).__name__} is not fitted yet.")
        if model.get_text_feature_indices() or model.get_embedding_feature_indices():
            raise ValueError(
                "CatBoost does not export the trees of a model with text_features or "
                "embedding_features. Supported are numbers and cat_features."
            )
        self.model = model
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.json")
            model.save_model(str(path), format="json")
            self._stored = json.loads(path.read_text(encoding="utf-8", errors="replace"))
        self._factor, self._bias = self._stored["scale_and_bias"]
        self._info = self._stored["features_info"]
        self._floats = self._info.get("float_features", [])
        self._n_features = len(names := model.feature_names_)
        self._names = None if names == [str(j) for j in range(len(names))] else names

        about = self._stored["model_info"]
        # A sum of models has no settings, and keeps its loss as text.
        of_sum = json.loads(about.get("loss_function", "{}"))
        loss = about.get("params", {}).get("loss_function", of_sum).get("type", "")
        labels = np.asarray(model.classes_)
        # The columns of the model's raw output that are explained, and of its trees' leaves.
        self._outputs = self._leaf_columns = list(range(len(self._bias)))
        if loss.startswith("MultiClass"):
            # A class without training rows has no trees, and a score of minus infinity.
            self._outputs = list(map(int, about["class_params"]["class_to_label"]))
            labels = labels[self._outputs]
        elif loss == "RMSEWithUncertainty":
            # The second output is the error's scale.
            self._outputs = self._leaf_columns = [0]
        elif len(self._bias) > 1:
            raise ValueError(
                f"CatBoost's loss {loss!r} has several targets, and the diagnostics need one. "
                "Fit a model to each."
            )
        self.classes = labels if labels.size else None
        if loss == "CrossEntropy" and self.classes is None:
            self.classes = np.arange(2)
        self.classes_are_assumed = loss == "CrossEntropy"
        self.scale = _SCALES.get(loss, PREDICTION if self.classes is None else RAW_SCORE)

        # By split_index, the splits that do not compare a column with a threshold.
        splits = (split for tree in self._stored_trees for split in _splits_of(tree))
        derived = (split for split in splits if split["split_type"] != "FloatFeature")
        self._derived = {split["split_index"]: split for split in derived}
        self._column = {index: self._n_features + k for k, index in enumerate(self._derived)}

    @property
    def _stored_trees(self) -> list[dict[str, Any]]:
        return self._stored.get("oblivious_trees") or self._stored.get("trees", [])

    def checked(self, X: Table) -> Table:
        refuse_containers(X)
        if names_of(X) is None:
            rows = as_given(X)
            rows = np.array(rows, dtype=object) if isinstance(rows, list | tuple) else rows
            check_shape(rows.shape, self._n_features)
            return rows
        frame = as_pandas(X)
        if frame is not X:
            # CatBoost takes the blanks in another library's booleans, but not those in pandas'.
            frame = frame.astype(dict.fromkeys(frame.columns[frame.dtypes == "boolean"], float))
        position = {str(name): j for j, name in enumerate(frame.columns)}
        if self._names and position.keys() >= set(self._names):
            # It picks its columns by name.
            frame = frame.iloc[:, [position[name] for name in self._names]]
        return checked_rows(frame, self._n_features, self._names)

    def names(self, X: Table) -> list[Hashable]:
        return feature_names(self.checked(X), self._names)

    def scores(self, X: Table) -> np.ndarray:
        scores = self._predict(X, "RawFormulaVal")
        scores = scores.reshape(len(scores), -1)[:, self._outputs]
        return one_score_for_two_classes(scores[:, 0] if scores.shape[1] == 1 else scores)

    def native_prediction(self, X: Table, as_number: bool) -> np.ndarray | None:
        if as_number:
            return self._predict(X, "Probability")[:, 1]
        # The plain predict of the class CatBoost gives raw scores, and a regressor's may give more.
        is_native = type(self.model).__name__ == "CatBoost"
        if is_native or (self.classes is None and len(self._bias) > 1):
            return _first_column(self._predict(X, self._prediction_type))
        return None

    def stages(self, X: Table) -> Iterator[np.ndarray]:
        import catboost

        base, kind = catboost.CatBoost, self._prediction_type
        if self.classes is not None and len(self.classes) < len(self.model.classes_):
            # Its staged_predict fails if a class had no training rows.
            ends = range(1, self.model.tree_count_ + 1)
            return (_first_column(base.predict(self.model, X, kind, ntree_end=t)) for t in ends)
        return map(_first_column, base.staged_predict(self.model, X, kind))

    @property
    def _prediction_type(self) -> str:
        if self.classes is not None:
            return "Class"
        return "Exponent" if self.scale == LOG_PREDICTION else "RawFormulaVal"

    def _predict(self, X: Table, prediction_type: str) -> np.ndarray:
        import catboost

        # Through the base class, since a ranker's predict takes no prediction_type.
        return catboost.CatBoost.predict(self.model, self.checked(X), prediction_type)

    def probabilities(self, X: Table, output: np.ndarray) -> np.ndarray | None:
        if self.scale == RAW_SCORE:
            return self._predict(X, "Probability")[:, self._outputs]
        return super().probabilities(X, output)

    def matrix(self, X: Table) -> np.ndarray:
        matrix = np.full((count_rows(X), self._n_features + len(self._derived)), np.nan)
        if numeric := [feature["flat_feature_index"] for feature in self._floats]:
            matrix[:, numeric] = as_floats(take_columns(dense(X), np.array(numeric)))
        if self._derived:
            matrix[:, self._n_features :] = self._one_tree_a_split.calc_leaf_indexes(X)
        return matrix

    @cached_property
    def _one_tree_a_split(self) -> "CatBoost":
        """A model in which a row's leaf in each tree, 0 or 1, is its side of one derived split."""
        import catboost

        leaves = {"leaf_values": [0.0] * (2 * len(self._bias)), "leaf_weights": [1, 1]}
        stored = {key: value for key, value in self._stored.items() if key != "trees"}
        stored["oblivious_trees"] = [leaves | {"splits": [each]} for each in self._derived.values()]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.json")
            path.write_text(json.dumps(stored, ensure_ascii=False), encoding="utf-8")
            return catboost.CatBoost().load_model(str(path), format="json")

    def owners(self) -> list[tuple[int, ...]] | None:
        if not self._derived:
            return None
        categorical = self._info["categorical_features"]
        flat = {each["feature_index"]: each["flat_feature_index"] for each in categorical}
        # split_index counts the thresholds, then the single categories, then the statistics'.
        behind: list[tuple[int, ...]] = [() for each in self._floats for _ in each["borders"] or ()]
        for each in categorical:
            behind += [(each["flat_feature_index"],)] * len(each.get("values", ()))
        for statistic in self._info.get("ctrs", ()):
            columns = [
                flat[element["cat_feature_index"]]
                for element in statistic["elements"]
                if element["combination_element"] == "cat_feature_value"
            ]
            behind += [tuple(sorted(columns))] * len(statistic["borders"])
        return [(j,) for j in range(self._n_features)] + [behind[i] for i in self._derived]

    def start(self) -> np.ndarray:
        return np.array(self._bias, dtype=np.float64)[self._leaf_columns]

    def trees(self) -> Iterator[Nodes]:
        for tree in self._stored_trees:
            yield self._symmetric(tree) if "leaf_values" in tree else self._nested(tree)

    def _rule(self, split: dict[str, Any] | None) -> tuple[int, float, bool]:
        """A split's column, its threshold and whether a missing value goes left."""
        if split is None:
            return 0, 0.0, False
        if split["split_type"] != "FloatFeature":
            return self._column[split["split_index"]], 0.5, False
        feature = self._floats[split["float_feature_index"]]
        missing_left = feature["nan_value_treatment"] != "AsTrue"
        return feature["flat_feature_index"], split["border"], missing_left

    def _symmetric(self, tree: dict[str, Any]) -> Nodes:
        """Every node of a level has the same split. The last split is the root's."""
        splits = [*reversed(tree["splits"] or ()), None]
        level = np.repeat(np.arange(len(splits)), 2 ** np.arange(len(splits)))
        covers = [np.array(tree["leaf_weights"], dtype=np.float64)]
        while len(covers[0]) > 1:
            covers.insert(0, covers[0].reshape(-1, 2).sum(axis=1))
        is_leaf = level == len(splits) - 1
        value = np.zeros((len(level), len(self._bias)))
        value[is_leaf] = np.reshape(tree["leaf_values"], (-1, len(self._bias)))
        left = np.where(is_leaf, -1, 2 * np.arange(len(level)) + 1)
        rules = [np.array(each)[level] for each in zip(*map(self._rule, splits), strict=True)]
        return self._nodes(left, rules, value, np.concatenate(covers))

    def _nested(self, tree: dict[str, Any]) -> Nodes:
        nodes = _breadth_first(tree)
        is_split = np.array(["split" in node for node in nodes])
        left = np.where(is_split, 2 * np.cumsum(is_split) - 1, -1)
        value = np.zeros((len(nodes), len(self._bias)))
        cover = np.zeros(len(nodes))
        for i in reversed(range(len(nodes))):
            value[i] = nodes[i].get("value", 0.0)
            cover[i] = cover[left[i]] + cover[left[i] + 1] if is_split[i] else nodes[i]["weight"]
        each = (self._rule(node.get("split")) for node in nodes)
        return self._nodes(left, list(map(np.array, zip(*each, strict=True))), value, cover)

    def _nodes(
        self, left: np.ndarray, rules: list[np.ndarray], value: np.ndarray, cover: np.ndarray
    ) -> Nodes:
        column, threshold, missing_left = rules
        threshold = threshold.astype(np.float32)
        value = self._factor * value[:, self._leaf_columns]
        return Nodes(left, left + 1, column, threshold, missing_left, value, cover, float32=True)


def _first_column(output: np.ndarray) -> np.ndarray:
    return output.reshape(len(output), -1)[:, 0]


def _breadth_first(root: dict[str, Any]) -> list[dict[str, Any]]:
    nodes = [root]
    for node in nodes:
        if "split" in node:
            nodes.extend([node["left"], node["right"]])
    return nodes


def _splits_of(tree: dict[str, Any]) -> list[dict[str, Any]]:
    if "leaf_values" in tree:
        return tree["splits"] or []
    return [node["split"] for node in _breadth_first(tree) if "split" in node]


def read(model: object) -> CatBoostReader | None:
    # Whoever has such a model has imported the library.
    library = sys.modules.get("catboost")
    return CatBoostReader(model) if library and isinstance(model, library.CatBoost) else None
