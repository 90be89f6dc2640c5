"""What the readers of boosted trees share: their scores are the sum of the trees."""

import numpy as np

from ..._base.types import Table
from .additive import Additive
from .checks import require_two_class_model
from .nodes import Nodes
from .protocol import Stump
from .scales import best_class


class BoostedTrees(Additive):
    @property
    def total_weight(self) -> float:
        # One class can lead another by at most what its own score and the other's can reach.
        return float(np.sort(self.tree_sum.largest)[-2:].sum())

    def native_prediction(self, X: Table, as_number: bool) -> np.ndarray | None:
        if self.classes is None or as_number or self.predicts_labels:
            return None
        # A native booster's predict gives probabilities or scores, and leaves the decision to us.
        return self.classes[best_class(self.scores(X))]

    def stumps(self) -> list[Stump]:
        require_two_class_model(self)
        model = self.tree_sum
        return [Stump.constant(float(model.start[0])), *map(self._stump, model.trees)]

    def _stump(self, tree: Nodes) -> Stump:
        owners = self.tree_sum.owners
        stump = tree.stump()
        if owners and isinstance(j := stump.feature, int) and owners[j] != (j,):
            raise ValueError(
                "The model's trees test values that each derives from the categories for itself, "
                "and the decomposition needs stumps on the columns. margin_shares() takes it."
            )
        return stump


def one_score_for_two_classes(scores: np.ndarray) -> np.ndarray:
    """A library's scores in float64. If it keeps one for each of two classes, their difference."""
    scores = np.asarray(scores, dtype=np.float64)
    return scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores
