"""The two ways to combine members: a vote and a mean."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.metrics import r2_score

from .._base.messages import listed
from .._base.parameters import check_choice
from .._base.types import (
    ClassWeight,
    Table,
    Vector,
)
from .._tables import (
    ClassifierMixin,
    RegressorMixin,
    as_targets,
    encode_labels,
    times_class_weight,
)
from ._base import BootstrapEnsemble
from ._kernels import count_votes


class VotingEnsemble(ClassifierMixin, BootstrapEnsemble):
    """Each member spreads its vote by its own probabilities, or casts it for one class."""

    voting: str
    class_weight: ClassWeight

    _if_stored_without: ClassVar[dict[str, Any]] = {"voting": "hard"}

    def predict(self, X: Table) -> np.ndarray:
        """The class with the most votes; the first of them on a tie."""
        winners = self._mean_output(self._read(X)).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Table) -> np.ndarray:
        """The members' mean probabilities, or each class's proportion of hard votes: (n, K)."""
        return self._mean_output(self._read(X))

    def _check_options(self) -> None:
        check_choice("voting", self.voting, ("hard", "soft"))

    def _votes_are_soft(self) -> bool:
        """A fitted ensemble's rule. Members that give no probabilities can only cast hard votes."""
        self._check_options()
        members = self.estimators_
        return self.voting == "soft" and all(hasattr(each, "predict_proba") for each in members)

    def _averaged(self) -> Callable[..., np.ndarray]:
        return self._kind.probabilities if self._votes_are_soft() else self._kind.outputs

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
            count_votes(tally, np.arange(len(outputs)) if rows is None else rows, outputs)

    def _keep_out_of_bag(
        self, means: np.ndarray, targets: np.ndarray, weights: np.ndarray, covered: np.ndarray
    ) -> None:
        self.oob_decision_function_ = means
        total = np.bincount(targets, weights)
        # A class of no weight has no coverage.
        total[total == 0] = np.nan
        self.oob_class_coverage_ = np.bincount(targets, weights * covered) / total

    def _least_covered(self) -> str:
        k = np.nanargmin(self.oob_class_coverage_)
        return f" For class {listed([self.classes_[k]])} it is {self.oob_class_coverage_[k]:.3g}."

    def _score(self, means: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
        right = means.argmax(axis=1) == targets
        return float(np.average(right, weights=weights)) if len(targets) else np.nan

    def __setstate__(self, state: object) -> None:
        super().__setstate__(state)
        # The default of release 0.2.0, which voted as "hard" does.
        if self.voting is None:
            self.voting = "hard"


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
        self, means: np.ndarray, targets: np.ndarray, weights: np.ndarray, covered: np.ndarray
    ) -> None:
        self.oob_prediction_ = means

    def _score(self, means: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
        return r2_score(targets, means, sample_weight=weights) if len(targets) > 1 else np.nan
