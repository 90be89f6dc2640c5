"""The reader of scikit-learn's histogram boosting.

Its trees have no public form, so this reads private attributes. The parts of every score are
checked against the model's own, which would show a change in their meaning.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from ..._base.types import Table
from .boosted_trees import BoostedTrees
from .booster_input import set_bits
from .fitted import EstimatorReader
from .nodes import Nodes
from .scales import LOG_ODDS, LOG_PREDICTION, PREDICTION

SUPPORTED = "scikit-learn's HistGradientBoostingClassifier and HistGradientBoostingRegressor"


class SklearnHistogramReader(EstimatorReader, BoostedTrees):
    def __init__(self, model: BaseEstimator) -> None:
        super().__init__(model)
        if self.classes is not None:
            self.scale = LOG_ODDS
        else:
            self.scale = LOG_PREDICTION if model.loss in ("poisson", "gamma") else PREDICTION
        # Its trees count the columns of categories first.
        self._order = np.arange(model.n_features_in_)
        if model.is_categorical_ is not None:
            self._order = np.argsort(~model.is_categorical_, kind="stable")

    def scores(self, X: Table) -> np.ndarray:
        scores = super().scores(X)
        return np.log(scores) if self.scale == LOG_PREDICTION else scores

    def matrix(self, X: Table) -> np.ndarray:
        return self.model._preprocess_X(X, reset=False)[:, np.argsort(self._order)]

    def start(self) -> np.ndarray:
        return np.ravel(self.model._baseline_prediction).astype(np.float64)

    def trees(self) -> Iterator[Nodes]:
        for predictors in self.model._predictors:
            for k, predictor in enumerate(predictors):
                yield _nodes(predictor.nodes, predictor.raw_left_cat_bitsets, k).on_columns(
                    self._order
                )


def _nodes(nodes: np.ndarray, sets: np.ndarray, output: int) -> Nodes:
    splits = nodes["is_leaf"] == 0
    tree = Nodes(
        np.where(splits, nodes["left"].astype(np.intp), -1),
        nodes["right"].astype(np.intp),
        nodes["feature_idx"],
        nodes["num_threshold"],
        nodes["missing_go_to_left"],
        nodes["value"][:, None],
        nodes["count"],
        output=output,
    )
    on_categories = np.flatnonzero(splits & (nodes["is_categorical"] != 0)).tolist()
    return tree.with_categories({i: set_bits(sets[nodes["bitset_idx"][i]]) for i in on_categories})


def read(model: object) -> SklearnHistogramReader | None:
    if isinstance(model, HistGradientBoostingClassifier | HistGradientBoostingRegressor):
        return SklearnHistogramReader(model)
    return None
