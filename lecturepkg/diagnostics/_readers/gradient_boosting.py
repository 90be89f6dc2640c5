"""The reader of this package's gradient boosting."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator

from ..._base.types import Table
from ...boosting import GradientBoostingClassifier, GradientBoostingRegressor
from .boosted_trees import BoostedTrees
from .fitted import EstimatorReader
from .members import tree_of
from .nodes import Nodes
from .scales import LOG_ODDS, LOG_PREDICTION, PREDICTION

SUPPORTED = "lecturepkg's GradientBoostingClassifier and GradientBoostingRegressor"


class GradientBoostingReader(EstimatorReader, BoostedTrees):
    def __init__(self, model: BaseEstimator) -> None:
        super().__init__(model)
        if self.classes is not None:
            self.scale = LOG_ODDS
        else:
            self.scale = LOG_PREDICTION if model._score_is_logarithm else PREDICTION

    def scores(self, X: Table) -> np.ndarray:
        return self.model._scores(X) if self.scale == LOG_PREDICTION else super().scores(X)

    def start(self) -> np.ndarray:
        return np.atleast_1d(self.model.init_).astype(np.float64)

    def trees(self) -> Iterator[Nodes]:
        for b, member in enumerate(self.members):
            t, k = divmod(b, np.size(self.model.init_))
            tree = tree_of(member, self.model.estimator_weights_[t])
            yield self.placed(b, replace(tree, output=k))


def read(model: object) -> GradientBoostingReader | None:
    if isinstance(model, GradientBoostingClassifier | GradientBoostingRegressor):
        return GradientBoostingReader(model)
    return None
