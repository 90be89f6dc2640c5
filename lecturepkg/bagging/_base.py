"""The loop that bagging and forests share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._base.fitting import all_or_nothing
from .._base.messages import warn
from .._base.parameters import check_flag, check_integer
from .._base.types import (
    Matrix,
    Table,
    Vector,
    Weights,
)
from .._members import check_member
from .._runtime.progress import progress
from .._runtime.seeds import Seed, draw_seeds
from .._tables import as_weights, count_rows, refuse_copied_rows, take_rows
from ..trees import TreeClassifier, TreeRegressor
from ..trees.engine import BuiltInTrees, TreeEnsemble, UsersEstimators, add_trees, template_for
from ._bootstrap import Design, Samples
from ._coverage import require_fair_coverage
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

        If every ``sample_weight`` is a whole number, a row of weight k counts as k rows, also in
        the size of a sample. Other weights set each row's chance of being drawn or, with
        ``bootstrap=False``, its weight in the members that draw it. Rows of weight 0 count nowhere.
        """
        n_members = check_integer("n_estimators", self.n_estimators)
        seeds = draw_seeds(self.random_state, n_members, "n_estimators")
        check_flag("oob_score", self.oob_score)
        bootstrap = check_flag("bootstrap", self.bootstrap)
        learner = self._learner()
        check_member(learner, "classifier" if isinstance(self, ClassifierMixin) else "regressor")
        self._check_options()
        built_in = type(learner) in _BUILT_IN
        self._kind = BuiltInTrees() if built_in else UsersEstimators()
        categorical = learner.categorical_features if built_in else None
        X = self._kind.read_training(self, X, y, sample_weight, categorical)
        targets = self._encode(y, count_rows(X))
        given = as_weights(sample_weight, len(targets))
        weights = self._row_weights(given, targets)
        design = Design.of(given, weights, self.max_samples, bootstrap)
        if self.oob_score:
            require_fair_coverage(design, weights, n_members)
            used = design.possible
            rows = X if len(used) == len(targets) else take_rows(X, used)
            remedy = (
                "oob_score would flatter the model: drop the copies, or hold out groups of them."
            )
            refuse_copied_rows(rows, targets[used], remedy)

        plan = weights, design, seeds, self.n_jobs
        members: Iterator[BaseEstimator]
        if built_in:
            members = fit_trees(template_for(self, learner), X, targets, *plan)
        else:
            members = fit_clones(learner, X, self._decode(targets), *plan)
        self.estimators_: list[BaseEstimator] = list(
            progress(members, verbose=self.verbose, label="members", total=len(seeds))
        )
        self._draws = np.array(seeds), *design
        if self.oob_score:
            self._estimate_out_of_bag(X, targets, weights)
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
        """The mean of the members' importances, if they have them, scaled to sum to 1.

        For trees this is the impurity importance. It is measured on the training rows, and favours
        columns with many values even if they are noise: see :doc:`/book/05_feature_margins`.
        """
        check_is_fitted(self)
        self._check_members()
        # A member whose sample had one class uses no feature.
        learned = [each for each in self.estimators_ if not isinstance(each, DummyClassifier)]
        if not learned:
            return np.zeros(self.n_features_in_)
        total = np.sum([member.feature_importances_ for member in learned], axis=0)
        return total / total.sum() if total.any() else total

    def _check_options(self) -> None:
        """Check the parameters that only a subclass has."""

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

    def _mean_output(self, X: Matrix) -> np.ndarray:
        """The members' mean on rows that have been read. Every row adds them in the same order."""
        tally = self._empty_tally(count_rows(X))
        ask = self._averaged()
        members = self.estimators_
        classes = getattr(self, "classes_", None)
        # Trees that were merged in from another forest may have other classes.
        if isinstance(self._kind, BuiltInTrees) and (
            classes is None or all(member.classes_ is classes for member in members)
        ):
            trees = [member.tree_ for member in members]
            total = tally.reshape(len(tally), -1)
            hard = ask == self._kind.outputs
            add_trees(total, trees, np.ones(len(trees)), X, self.n_jobs, hard=hard)
        else:
            for output in self._ask_members(ask, X):
                self._add(tally, output)
        tally /= len(self.estimators_)
        return tally

    def _estimate_out_of_bag(self, X: Table, targets: np.ndarray, weights: np.ndarray) -> None:
        ask = self._averaged()
        classes = getattr(self, "classes_", None)
        n_rows = len(targets)
        tally = self._empty_tally(n_rows)
        n_members = np.zeros(n_rows)
        samples = Samples(*self._draws)
        for b in range(len(samples)):
            if (rows := np.flatnonzero(samples.counts(b) == 0)).size:
                output = ask(self.estimators_[b], take_rows(X, rows), classes, f"member {b}")
                self._add(tally, output, rows)
                n_members[rows] += 1
        means = (tally.T / np.where(n_members > 0, n_members, np.nan)).T
        weights = weights / weights.max()
        covered = (n_members > 0) & (weights > 0)
        self.oob_coverage_ = float((weights * covered).sum() / weights.sum())
        self._keep_out_of_bag(means, targets, weights, covered)
        self.oob_score_ = self._score(means[covered], targets[covered], weights[covered])
        if covered.sum() < np.count_nonzero(weights):
            warn(
                f"Only {covered.sum()} of {np.count_nonzero(weights)} rows were left out by some "
                f"member (oob_coverage_ = {self.oob_coverage_:.3g}, by weight)."
                f"{self._least_covered()} The others' out-of-bag predictions are NaN, and "
                "oob_score_ ignores them. Raise n_estimators."
            )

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
        self, means: np.ndarray, targets: np.ndarray, weights: np.ndarray, covered: np.ndarray
    ) -> None:
        """Store the out-of-bag means, which the rows ``covered`` have, under their public name."""

    @abstractmethod
    def _score(self, means: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
        """What ``score`` would say of these means."""
