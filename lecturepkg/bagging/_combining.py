"""The two ways to combine members: a vote and a mean."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.metrics import r2_score

from .._base.messages import listed, warn
from .._base.parameters import check_choice
from .._base.types import (
    ClassWeight,
    Learner,
    Table,
    Vector,
)
from .._members import check_member
from .._runtime.compiling import compiled
from .._tables import (
    ClassifierMixin,
    RegressorMixin,
    as_targets,
    encode_labels,
    take_rows,
    times_class_weight,
)
from ._base import BootstrapEnsemble

# To see whether hard votes hide the members' doubts, this many are asked about this many rows.
_MEMBERS_ASKED = 3
_ROWS_ASKED = 200
# Trees are sure of themselves if their leaves outvote less than this share of the rarer classes,
# as full-grown ones do where a few rows are repeated with other labels.
_OUTVOTED_SHARE = 0.01


class VotingEnsemble(ClassifierMixin, BootstrapEnsemble):
    """Each member casts one vote, or spreads it by its own probabilities."""

    voting: str | None
    class_weight: ClassWeight

    def predict(self, X: Table) -> np.ndarray:
        """The class with the most votes; the first of them on a tie."""
        winners = self._mean_output(self._read(X)).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Table) -> np.ndarray:
        """Each class's share of the votes or, if they are soft, its mean probability: (n, K)."""
        X = self._read(X)
        shares = self._mean_output(X)
        if self.voting is None and self._members_have_doubts(X):
            warn(
                "predict_proba gives the shares of the members' votes, which are not "
                "probabilities: a risk that every member puts at 30% gets no vote. For the mean of "
                "the members' own probabilities use voting='soft'. To keep the vote shares without "
                "this warning use voting='hard'."
            )
        return shares

    def _members_have_doubts(self, X: Table) -> bool:
        """Whether the members' own probabilities differ from 0 and 1."""
        for member in self.estimators_[:_MEMBERS_ASKED]:
            if hasattr(member, "tree_"):
                if _outvoted_share(member.tree_) > _OUTVOTED_SHARE:
                    return True
            elif hasattr(member, "predict_proba"):
                rows = take_rows(X, slice(_ROWS_ASKED))
                if (
                    self._kind.probabilities(member, rows, self.classes_, "a member").max(1).min()
                    < 1
                ):
                    return True
        return False

    def _votes_are_soft(self) -> bool:
        return check_choice("voting", self.voting, (None, "hard", "soft")) == "soft"

    def _averaged(self) -> Callable[..., np.ndarray]:
        return self._kind.probabilities if self._votes_are_soft() else self._kind.outputs

    def _check_learner(self, learner: Learner) -> None:
        super()._check_learner(learner)
        if self._votes_are_soft():
            advice = "voting='soft' needs it."
            check_member(learner, "classifier", methods=["predict_proba"], advice=advice)

    def _row_weights(self, weights: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return times_class_weight(weights, self.class_weight, self.classes_, targets)

    def _member_votes(self, X: Table) -> Iterator[np.ndarray]:
        """Yield each member's votes as positions in ``classes_``."""
        return self._member_outputs(X)

    def _member_shares(self, X: Table) -> Iterator[np.ndarray]:
        """Yield each member's own probabilities."""
        X = self._read(X)
        return self._ask_members(self._kind.probabilities, X)

    def _encode(self, y: Vector, n_rows: int) -> np.ndarray:
        self.classes_, positions = encode_labels(y, n_rows)
        return positions

    def _decode(self, outputs: np.ndarray) -> np.ndarray:
        return self.classes_[outputs]

    def _empty_tally(self, n_rows: int) -> np.ndarray:
        return np.zeros((n_rows, len(self.classes_)))

    def _add(self, tally: np.ndarray, outputs: np.ndarray, rows: np.ndarray | None = None) -> None:
        if outputs.ndim == 2:
            tally[slice(None) if rows is None else rows] += outputs
        else:
            _count_votes(tally, np.arange(len(outputs)) if rows is None else rows, outputs)

    def _keep_out_of_bag(
        self, means: np.ndarray, targets: np.ndarray, weights: np.ndarray, scored: np.ndarray
    ) -> None:
        self.oob_decision_function_ = means
        total = np.bincount(targets, weights)
        # A class of no weight has no coverage.
        total[total == 0] = np.nan
        self.oob_class_coverage_ = np.bincount(targets, weights * scored) / total

    def _least_covered(self) -> str:
        k = np.nanargmin(self.oob_class_coverage_)
        return f" For class {listed([self.classes_[k]])} it is {self.oob_class_coverage_[k]:.3g}."

    def _score(self, means: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
        right = means.argmax(axis=1) == targets
        return float(np.average(right, weights=weights)) if len(targets) else np.nan


class AveragingEnsemble(RegressorMixin, BootstrapEnsemble):
    """The members' predictions are averaged."""

    def predict(self, X: Table) -> np.ndarray:
        """The mean of the members' predictions."""
        return self._mean_output(self._read(X))

    def _encode(self, y: Vector, n_rows: int) -> np.ndarray:
        return as_targets(y, n_rows)

    def _decode(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def _empty_tally(self, n_rows: int) -> np.ndarray:
        return np.zeros(n_rows)

    def _add(self, tally: np.ndarray, outputs: np.ndarray, rows: np.ndarray | None = None) -> None:
        tally[slice(None) if rows is None else rows] += outputs

    def _keep_out_of_bag(
        self, means: np.ndarray, targets: np.ndarray, weights: np.ndarray, scored: np.ndarray
    ) -> None:
        self.oob_prediction_ = means

    def _score(self, means: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
        return r2_score(targets, means, sample_weight=weights) if len(targets) > 1 else np.nan


def _outvoted_share(tree: Any) -> float:
    """A tree's training error, as a share of its root's. The tree is ours or scikit-learn's."""
    shares = tree.value.reshape(tree.node_count, -1)
    outvoted = tree.weighted_n_node_samples * (1 - shares.max(axis=1))
    return outvoted[tree.children_left < 0].sum() / outvoted[0] if outvoted[0] > 0 else 0.0


@compiled
def _count_votes(tally: np.ndarray, rows: np.ndarray, votes: np.ndarray) -> None:
    for i in range(len(rows)):
        tally[rows[i], votes[i]] += 1
