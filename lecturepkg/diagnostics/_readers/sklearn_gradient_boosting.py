"""The reader of scikit-learn's GradientBoostingClassifier and GradientBoostingRegressor."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import logit
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

from .boosted_trees import BoostedTrees
from .fitted import EstimatorReader
from .members import tree_of
from .nodes import Nodes
from .scales import HALF_LOG_ODDS, LOG_ODDS, PREDICTION

SUPPORTED = "scikit-learn's GradientBoostingClassifier and GradientBoostingRegressor"


class SklearnGradientBoostingReader(EstimatorReader, BoostedTrees):
    def __init__(self, model: BaseEstimator) -> None:
        super().__init__(model)
        scales = {"log_loss": LOG_ODDS, "exponential": HALF_LOG_ODDS}
        self.scale = scales.get(model.loss, PREDICTION)

    def start(self) -> np.ndarray:
        init = self.model.init_
        if isinstance(init, str):
            return np.zeros(self.model.estimators_.shape[1])
        if isinstance(init, DummyRegressor):
            return np.ravel(init.constant_).astype(np.float64)
        if not (isinstance(init, DummyClassifier) and init.strategy == "prior"):
            raise ValueError(
                f"The model starts from a {type(init).__name__}, whose score is not made of "
                "trees. Supported are init=None and init='zero'."
            )
        tiny = np.finfo(np.float64).eps
        prior = np.clip(init.class_prior_, tiny, 1 - tiny)
        if len(prior) > 2:
            return np.log(prior) - np.log(prior).mean()
        return logit(prior[1:]) / (2 if self.scale == HALF_LOG_ODDS else 1)

    def trees(self) -> Iterator[Nodes]:
        for members in self.model.estimators_:
            for k, member in enumerate(members):
                yield replace(tree_of(member, self.model.learning_rate), output=k)


def read(model: object) -> SklearnGradientBoostingReader | None:
    if isinstance(model, GradientBoostingClassifier | GradientBoostingRegressor):
        return SklearnGradientBoostingReader(model)
    return None
