"""The readers of single trees, and what they share with a mean of several."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator

from ..._base.types import Table
from .checks import require_classes
from .fitted import EstimatorReader
from .members import stump_of_voter, tree_of, voter_of
from .nodes import Nodes
from .protocol import Stump
from .scales import MEAN_VOTE, PREDICTION, PROBABILITY, signed


class MeanReader(EstimatorReader):
    """The mean of the members' numbers or probabilities, or of their votes if those are hard."""

    covers_count_rows = True

    def __init__(self, model: BaseEstimator) -> None:
        super().__init__(model)
        class_scale = PROBABILITY if self.soft else MEAN_VOTE
        self.scale = PREDICTION if self.classes is None else class_scale

    @property
    def soft(self) -> bool:
        """Whether the model averages its members' probabilities, and not their votes."""
        return True

    @property
    def member_labels(self) -> np.ndarray:
        """What the members call each of ``classes``."""
        return self.classes

    @property
    def total_weight(self) -> float:
        return float(len(self.members))

    def scores(self, X: Table) -> np.ndarray:
        if self.classes is None:
            return super().scores(X)
        return signed(PROBABILITY, self._probability(X)) * self.total_weight

    def _probability(self, X: Table) -> np.ndarray:
        shares = self.model.predict_proba(X)
        return shares[:, 1] if shares.shape[1] == 2 else shares

    def output(self, X: Table, scores: np.ndarray) -> np.ndarray:
        if self.classes is None:
            return scores
        mean = scores / self.total_weight
        return (1 + mean) / 2 if self.soft and mean.ndim == 1 else mean

    @property
    def _is_one_probability(self) -> bool:
        return self.scale == PROBABILITY and len(self.classes) == 2

    def start(self) -> np.ndarray:
        if self.classes is None or len(self.classes) == 2:
            # The second class's probability is a half, plus half its lead over the first.
            return np.array([0.5 if self._is_one_probability else 0.0])
        return np.zeros(len(self.classes))

    def trees(self) -> Iterator[Nodes]:
        weight = (0.5 if self._is_one_probability else 1.0) / len(self.members)
        for b, member in enumerate(self.members):
            if self.classes is None:
                yield self.placed(b, tree_of(member, weight))
            else:
                yield self.placed(b, voter_of(member, self.member_labels, weight, soft=self.soft))

    def stumps(self) -> list[Stump]:
        require_classes(self)
        if len(self.classes) != 2:
            raise ValueError(f"Stumps add up to a score for two classes, not {len(self.classes)}.")
        self.require_shared_codes()
        soft = self.soft and not self.scores_are_hard_votes
        stumps = []
        for b, member in enumerate(self.members):
            stump = stump_of_voter(member, self.member_labels, 1.0, soft=soft)
            if isinstance(stump.feature, int):
                stump = replace(stump, feature=int(self.member_columns(b)[stump.feature]))
            stumps.append(stump)
        if soft:
            # A soft vote has a size below 1. Two constants that cancel make up the total weight.
            unspent = sum(max(0.0, 1 - max(abs(s.left), abs(s.right))) for s in stumps)
            stumps += [Stump.constant(unspent / 2), Stump.constant(-unspent / 2)]
        return stumps

    @property
    def scores_are_hard_votes(self) -> bool:
        return False


class StumpReader(MeanReader):
    """One vote, without probabilities."""

    @property
    def soft(self) -> bool:
        return False

    def _probability(self, X: Table) -> np.ndarray:
        votes = 1.0 * (self.model.predict(X)[:, None] == self.classes)
        return votes[:, 1] if len(self.classes) == 2 else votes
