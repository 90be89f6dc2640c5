"""The reader of LightGBM's models, through their text form. The first trees hold the start."""

import re
import sys
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..._base.types import Table
from ..._tables import names_of
from .boosted_trees import BoostedTrees, one_score_for_two_classes
from .booster_input import (
    as_floats,
    category_columns,
    checked_rows,
    feature_names,
    refuse_values_taken_for_codes,
    set_bits,
    with_codes,
)
from .nodes import Nodes
from .protocol import Stump
from .rows import dense
from .scales import LOG_ODDS, LOG_PREDICTION, PREDICTION, RAW_SCORE

SUPPORTED = "LightGBM's LGBMClassifier, LGBMRegressor and Booster"

# By the objective's line in the model, which includes any setting that changes the scale.
_SCALES = {
    r"binary sigmoid:1|cross_entropy|multiclass num_class:\d+": LOG_ODDS,
    r"poisson|gamma|tweedie": LOG_PREDICTION,
    r"regression|regression_l1|huber|fair|quantile|mape": PREDICTION,
}
# LightGBM takes anything this small for zero.
_ZERO = float(np.float32(1e-35))
# A split's decision_type holds two flags, and above them what counts as missing.
_ON_CATEGORIES = 1
_DEFAULT_LEFT = 2
_NOTHING_IS_MISSING = 0
_ZERO_IS_MISSING = 1


class LightGBMReader(BoostedTrees):
    def __init__(self, model: Any) -> None:
        self.model = model
        wrapped = hasattr(model, "get_params")
        self._booster = model.booster_ if wrapped else model
        # After an early stop both the text and predict end at the best round.
        text = self._booster.model_to_string().split("\nend of trees")[0]
        header, *self._trees = map(_fields, text.split("\nTree="))
        self._n_outputs = int(header["num_tree_per_iteration"])
        self._objective = header.get("objective", "custom").strip()
        scales = (scale for line, scale in _SCALES.items() if re.fullmatch(line, self._objective))
        # A forest's raw score is the sum of its trees, and it predicts with their mean.
        self.scale = RAW_SCORE if "average_output" in header else next(scales, RAW_SCORE)

        self.classes = getattr(model, "classes_", None)
        kind = self._objective.split()[0]
        unknown = kind == "cross_entropy" or (kind == "custom" and not wrapped)
        if self.classes is None and (kind == "binary" or self._n_outputs > 1 or unknown):
            self.classes = np.arange(max(2, self._n_outputs))
            self.classes_are_assumed = unknown and self._n_outputs == 1

        names = self._booster.feature_name()
        self._names = None if names == [f"Column_{j}" for j in range(len(names))] else names
        features = np.concatenate([_numbers(tree, "split_feature", int) for tree in self._trees])
        kinds = np.concatenate([_numbers(tree, "decision_type", int) for tree in self._trees])
        self._zero_is_missing = np.unique(features[kinds >> 2 == _ZERO_IS_MISSING])
        self._on_categories = np.unique(features[kinds & _ON_CATEGORIES > 0])

        settings = model.get_params() if wrapped else {}
        self._early_stop = {k: v for k, v in settings.items() if k.startswith("pred_early_stop")}
        if settings.get("pred_early_stop"):
            self.note = (
                "With pred_early_stop the model skips trees on some rows. The score that is "
                "explained is that of all its trees."
            )

    def checked(self, X: Table) -> Table:
        rows = self._with_checked_names(X)
        refuse_values_taken_for_codes(rows, self._booster.pandas_categorical or ())
        return rows

    def _with_checked_names(self, X: Table) -> Table:
        # It never checks names, and feature_name= may have tidied them or put others in place.
        fitted = {_letters(name): name for name in self._names or ()}
        if len(fitted) < len(self._names or ()):
            return checked_rows(X, len(self._names or ()), self._names, _with_underscores)
        shared = any(_letters(name) in fitted for name in names_of(X) or ())
        return checked_rows(
            X,
            self._booster.num_feature(),
            self._names if shared else None,
            lambda name: fitted.get(_letters(name), str(name)),
        )

    @property
    def predicts_labels(self) -> bool:
        # Under a user's own objective its predict returns the raw scores.
        return super().predicts_labels and self._objective != "custom"

    def names(self, X: Table) -> list[Hashable]:
        return feature_names(X, self._names)

    def scores(self, X: Table) -> np.ndarray:
        scores = self._booster.predict(self.checked(X), raw_score=True, **self._early_stop)
        return one_score_for_two_classes(scores)

    def output(self, X: Table, scores: np.ndarray) -> np.ndarray:
        if not self.note:
            return scores
        return one_score_for_two_classes(self._booster.predict(self.checked(X), raw_score=True))

    def probabilities(self, X: Table, output: np.ndarray) -> np.ndarray | None:
        if (self.scale != RAW_SCORE and not self.note) or self._objective == "custom":
            return super().probabilities(X, output)
        own = self._booster.predict(self.checked(X), **self._early_stop)
        return np.column_stack([1 - own, own]) if own.ndim == 1 else own

    def matrix(self, X: Table) -> np.ndarray:
        X = dense(X)
        fitted = dict(
            zip(category_columns(X), self._booster.pandas_categorical or (), strict=False)
        )
        X = with_codes(X, lambda j, found: pd.Index(fitted.get(j, found)).get_indexer(found))
        if isinstance(X, np.ndarray) and X.dtype != np.float64:
            # As LightGBM does, although this rounds large integers.
            X = X.astype(np.float32)
        matrix = as_floats(X)
        if self._zero_is_missing.size or self._on_categories.size:
            matrix = matrix.copy()
            values = matrix[:, self._zero_is_missing]
            matrix[:, self._zero_is_missing] = np.where(np.abs(values) <= _ZERO, np.nan, values)
            matrix[:, self._on_categories] = np.trunc(matrix[:, self._on_categories])
        return matrix

    def start(self) -> np.ndarray:
        return np.zeros(self._n_outputs)

    def trees(self) -> Iterator[Nodes]:
        for b, tree in enumerate(self._trees):
            if tree.get("is_linear") == "1":
                raise ValueError(
                    "LightGBM's linear leaves have no largest value. Use linear_tree=False."
                )
            yield _nodes(tree, b % self._n_outputs)

    def stumps(self) -> list[Stump]:
        if self.note:
            raise ValueError("With pred_early_stop the score is not the sum of the same stumps.")
        return super().stumps()


def _letters(name: Hashable) -> str:
    return re.sub(r"[\W_]", "", str(name))


def _with_underscores(name: Hashable) -> str:
    return re.sub(r"\s", "_", str(name), flags=re.ASCII)


def _fields(text: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in text.split("\n"))


def _numbers(tree: dict[str, str], field: str, dtype: type = np.float64) -> np.ndarray:
    return np.array(tree.get(field, "").split(), dtype=dtype)


def _nodes(tree: dict[str, str], output: int) -> Nodes:
    """The text numbers the splits from 0 and the leaves from -1 down. Here the leaves come last."""
    leaves = _numbers(tree, "leaf_value")
    n_splits = len(leaves) - 1

    def of_splits(values: np.ndarray, at_leaves: int = 0) -> np.ndarray:
        return np.append(values, np.full(len(leaves), at_leaves))

    def children(side: str) -> np.ndarray:
        child = _numbers(tree, side, int)
        return of_splits(np.where(child >= 0, child, n_splits + ~child), -1)

    threshold = _numbers(tree, "threshold")
    kind = _numbers(tree, "decision_type", int)
    on_categories = kind & _ON_CATEGORIES > 0
    # If training had no missing values, one is treated as 0, whatever the default side.
    missing_left = np.where(kind >> 2 == _NOTHING_IS_MISSING, threshold >= 0, kind & _DEFAULT_LEFT)
    counts = np.append(_numbers(tree, "internal_count"), _numbers(tree, "leaf_count"))
    nodes = Nodes(
        children("left_child"),
        children("right_child"),
        of_splits(_numbers(tree, "split_feature", int)),
        of_splits(threshold),
        of_splits((missing_left > 0) & ~on_categories, False),
        np.append(np.zeros(n_splits), leaves)[:, None],
        counts if n_splits else np.ones(1),
        output=output,
    )
    # At a split on categories the threshold is the number of a set.
    sets = np.split(
        _numbers(tree, "cat_threshold", np.uint32), _numbers(tree, "cat_boundaries", int)[1:]
    )
    return nodes.with_categories(
        {int(i): set_bits(sets[int(threshold[i])]) for i in np.flatnonzero(on_categories)}
    )


def read(model: object) -> LightGBMReader | None:
    # Whoever has such a model has imported the library.
    library = sys.modules.get("lightgbm")
    if library and isinstance(model, library.LGBMModel | library.Booster):
        return LightGBMReader(model)
    return None
