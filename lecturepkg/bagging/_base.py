"""The loop that bagging and forests share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._base.fitting import all_or_nothing
from .._base.messages import warn
from .._base.parameters import check_flag, check_integer
from .._base.types import (
    Learner,
    Table,
    Vector,
    Weights,
)
from .._members import check_member
from .._runtime.progress import progress
from .._runtime.seeds import Seed, draw_seeds
from .._tables import as_weights, count_rows, take_rows
from ..trees import TreeClassifier, TreeRegressor
from ..trees.engine import BuiltInTrees, TreeEnsemble, UsersEstimators, template_for
from ._bootstrap import Samples, chances_of, count_draws
from ._coverage import MOST_TILT, tilt_of_coverage
from ._learners import fit_clones, fit_trees

_BUILT_IN = (TreeClassifier, TreeRegressor)


class BootstrapEnsemble(TreeEnsemble, ABC):
    """Fits one learner to many bootstrap samples.

    A subclass names the learner. A member's *output* is a number, or a position in ``classes_``.
    """

    n_estimators: int
    max_samples: int | float | None
    bootstrap: bool
    oob_score: bool
    random_state: Seed
    n_jobs: int | None
    verbose: bool

    @all_or_nothing
    def fit(self, X: Table, y: Vector, sample_weight: Weights = None) -> Self:
        """Fit the members on ``X`` of shape (n, p).

        ``sample_weight`` sets each row's chance of being drawn or, with ``bootstrap=False``, its
        weight in the members that draw it. It is also its weight in ``oob_score_``. Rows of weight
        0 are never drawn, and do not count towards the size of a sample.
        """
        n_members = check_integer("n_estimators", self.n_estimators)
        seeds = draw_seeds(self.random_state, n_members, "n_estimators")
        check_flag("oob_score", self.oob_score)
        bootstrap = check_flag("bootstrap", self.bootstrap)
        learner = self._learner()
        self._check_learner(learner)
        built_in = type(learner) in _BUILT_IN
        self._kind = BuiltInTrees() if built_in else UsersEstimators()
        categorical = learner.categorical_features if built_in else None
        X = self._kind.read_training(self, X, y, sample_weight, categorical)
        targets = self._encode(y, count_rows(X))
        weights = self._row_weights(as_weights(sample_weight, len(targets)), targets)
        chances = chances_of(weights)
        n_possible = len(weights) if chances is None else int(np.count_nonzero(chances))
        size = count_draws(self.max_samples, n_possible)
        if self.oob_score and not bootstrap and size == n_possible:
            raise ValueError(
                "oob_score needs rows that members leave out. Use bootstrap=True or max_samples."
            )

        design = weights, size, bootstrap, seeds, self.n_jobs
        if built_in:
            members = fit_trees(template_for(self, learner), X, targets, *design)
        else:
            members = fit_clones(learner, X, self._decode(targets), *design)
        self.estimators_ = list(
            progress(members, verbose=self.verbose, label="members", total=len(seeds))
        )
        self._draws = np.array(seeds), len(targets), chances, size, bootstrap
        if self.oob_score:
            self._estimate_out_of_bag(X, targets, weights, size)
        return self

    def member_predictions(self, X: Table) -> np.ndarray:
        """What each member predicts for each row, shape (B, n)."""
        outputs = np.array(list(self._member_outputs(X)))
        return self._decode(outputs)

    @property
    def estimators_samples_(self) -> Sequence[np.ndarray]:
        """Each member's sample, as row positions with repeats, drawn again on access."""
        check_is_fitted(self)
        return Samples(*self._draws)

    @property
    def feature_importances_(self) -> np.ndarray:
        """The mean of the members' importances, if they have them, scaled to sum to 1."""
        check_is_fitted(self)
        self._check_members()
        # A member whose sample had one class uses no feature.
        learned = [each for each in self.estimators_ if not isinstance(each, DummyClassifier)]
        if not learned:
            return np.zeros(self.n_features_in_)
        total = np.sum([member.feature_importances_ for member in learned], axis=0)
        return total / total.sum() if total.any() else total

    def _check_learner(self, learner: Learner) -> None:
        check_member(learner, "classifier" if isinstance(self, ClassifierMixin) else "regressor")

    def _row_weights(self, weights: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return weights

    def _check_members(self) -> None:
        if not len(self.estimators_):
            raise ValueError("estimators_ is empty.")
        self._kind.check_members(self)

    def _read(self, X: Table) -> Any:
        check_is_fitted(self)
        self._check_members()
        return super()._read(X)

    def _averaged(self) -> Callable[..., np.ndarray]:
        """What is asked of each member, for the ensemble to average."""
        return self._kind.outputs

    def _ask_members(self, ask: Callable[..., np.ndarray], X: Table) -> Iterator[np.ndarray]:
        classes = getattr(self, "classes_", None)
        return self._kind.ask_each(ask, self.estimators_, X, classes, self.n_jobs)

    def _member_outputs(self, X: Table) -> Iterator[np.ndarray]:
        X = self._read(X)
        return self._ask_members(self._kind.outputs, X)

    def _mean_output(self, X: Table) -> np.ndarray:
        """The members' mean on rows that have been read. Every row adds them in the same order."""
        tally = self._empty_tally(count_rows(X))

        def add_members(rows: slice, chunk: Table) -> None:
            for output in self._ask_members(self._averaged(), chunk):
                self._add(tally[rows], output)

        self._kind.in_chunks(add_members, X, self.n_jobs)
        tally /= len(self.estimators_)
        return tally

    def _estimate_out_of_bag(
        self, X: Table, targets: np.ndarray, weights: np.ndarray, n_draws: int
    ) -> None:
        ask = self._averaged()
        classes = getattr(self, "classes_", None)
        n_rows = len(targets)
        tally = self._empty_tally(n_rows)
        n_members = np.zeros(n_rows)
        for b, sample in enumerate(self.estimators_samples_):
            if (rows := np.flatnonzero(np.bincount(sample, minlength=n_rows) == 0)).size:
                output = ask(self.estimators_[b], take_rows(X, rows), classes, f"member {b}")
                self._add(tally, output, rows)
                n_members[rows] += 1
        means = (tally.T / np.where(n_members > 0, n_members, np.nan)).T
        weights = weights / weights.max()
        scored = (n_members > 0) & (weights > 0)
        self.oob_coverage_ = float((weights * scored).sum() / weights.sum())
        self._keep_out_of_bag(means, targets, weights, scored)
        self.oob_score_ = self._score(means[scored], targets[scored], weights[scored])
        if scored.sum() == np.count_nonzero(weights):
            return
        coverage = (
            f"Only {scored.sum()} of {np.count_nonzero(weights)} rows were left out by some member "
            f"(oob_coverage_ = {self.oob_coverage_:.3g}, by weight).{self._least_covered()} The "
            "others' out-of-bag predictions are NaN"
        )
        if self.bootstrap and tilt_of_coverage(weights, len(self.estimators_), n_draws) > MOST_TILT:
            self.oob_score_ = np.nan
            warn(
                f"{coverage}, and so is oob_score_: sample_weight or class_weight puts the heavy "
                "rows in nearly every sample, and a score on the rest would mislead. Use "
                "cross-validation, more even weights or a larger n_estimators."
            )
        else:
            warn(f"{coverage}, and oob_score_ ignores them. Raise n_estimators.")

    def _least_covered(self) -> str:
        """A sentence on the class with the least weight out of bag, if there are classes."""
        return ""

    def __sklearn_tags__(self) -> Tags:
        return self._tags_for(self._learner(), super().__sklearn_tags__())

    @abstractmethod
    def _learner(self) -> Any:
        """The unfitted estimator of which the members are copies."""

    @abstractmethod
    def _encode(self, y: Vector, n_rows: int) -> np.ndarray:
        """The training targets as outputs."""

    @abstractmethod
    def _decode(self, outputs: np.ndarray) -> np.ndarray:
        """Outputs as the user's labels or numbers."""

    @abstractmethod
    def _empty_tally(self, n_rows: int) -> np.ndarray:
        """Zeros to which outputs can be added."""

    @abstractmethod
    def _add(self, tally: np.ndarray, outputs: np.ndarray, rows: np.ndarray | None = None) -> None:
        """Add one member's outputs on the given rows, or on all."""

    @abstractmethod
    def _keep_out_of_bag(
        self, means: np.ndarray, targets: np.ndarray, weights: np.ndarray, scored: np.ndarray
    ) -> None:
        """Store the out-of-bag means, which the rows ``scored`` have, under their public name."""

    @abstractmethod
    def _score(self, means: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
        """What ``score`` would say of these means."""
