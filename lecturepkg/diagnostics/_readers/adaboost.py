"""The reader of this package's AdaBoost."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._base.types import Table
from ..._tables import positions_of_labels
from ...boosting import AdaBoostClassifier
from .boosted_trees import BoostedTrees
from .checks import require_two_class_model
from .fitted import EstimatorReader
from .members import stump_of_voter, voter_of
from .nodes import Nodes
from .protocol import Stump
from .scales import HALF_LOG_ODDS, WEIGHTED_VOTE, probabilities_on

SUPPORTED = "lecturepkg's AdaBoostClassifier"


class AdaBoostReader(EstimatorReader, BoostedTrees):
    scale = WEIGHTED_VOTE

    @property
    def total_weight(self) -> float:
        return float(np.abs(self.model.estimator_weights_).sum())

    def start(self) -> np.ndarray:
        return np.zeros(1 if len(self.classes) == 2 else len(self.classes))

    def trees(self) -> Iterator[Nodes]:
        for b, (member, alpha) in enumerate(self._rounds()):
            yield self.placed(b, voter_of(member, self.classes, alpha))

    def stumps(self) -> list[Stump]:
        require_two_class_model(self)
        self.require_shared_codes()
        return [stump_of_voter(member, self.classes, alpha) for member, alpha in self._rounds()]

    def votes(self, X: Table) -> Iterator[np.ndarray]:
        """Yield each member's votes on rows that have been checked, as positions in ``classes``."""
        for member in self.members:
            yield positions_of_labels(member.predict(X), self.classes, None)

    def probabilities(self, X: Table, output: np.ndarray) -> np.ndarray | None:
        return probabilities_on(HALF_LOG_ODDS, output)

    def _rounds(self) -> Iterator[tuple[Any, float]]:
        # After an early stop scikit-learn pads the weights with zeros.
        return zip(self.members, self.model.estimator_weights_, strict=False)


def read(model: object) -> AdaBoostReader | None:
    return AdaBoostReader(model) if isinstance(model, AdaBoostClassifier) else None
