"""The loop of gradient boosting, around a function class, a loss and a step."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._base.fitting import all_or_nothing
from .._base.limits import MEMBERS
from .._base.parameters import check_choice, check_integer, check_optional_integer, check_real
from .._base.types import CategoricalFeatures, Learner, Model, Table, Vector, Weights
from .._runtime.progress import progress
from .._runtime.seeds import Seed, stream_seeds
from .._runtime.threads import ThreadTeam
from .._tables import as_weights, check_aligned, copies_of, count_rows, record_more_rows, take_rows
from ..trees import TreeRegressor
from ..trees.engine import (
    BuiltInTrees,
    TreeEnsemble,
    UsersEstimators,
    add_trees,
    importances,
    template_for,
)
from ._function_classes import AnyRegressor, Batch, Trees
from ._loss import Loss
from ._rows import Rows, split_for_stopping, subsample_of
from ._scores import NewtonScores, Scores
from ._steps import Step, choose_step, newton_step, stacked
from ._stopping import EarlyStopping

Member = TypeVar("Member")

_TREE_PARAMETERS = (
    "max_depth",
    "max_leaf_nodes",
    "min_samples_leaf",
    "max_features",
    "max_bins",
    "categorical_features",
)


class Task(NamedTuple):
    """The weights of all rows, the targets of the rows of positive weight, and the loss."""

    weights: np.ndarray
    y: np.ndarray  # coded as the loss takes it
    strata: np.ndarray  # early stopping holds out the same fraction of each
    loss: Loss
    class_weights: np.ndarray  # the factor on each class's weights; empty for regression


class BaseGradientBoosting(TreeEnsemble, ABC):
    """Builds a score term by term. A subclass says how targets are coded and scores are read."""

    def __init__(
        self,
        estimator: Learner | None = None,
        *,
        loss: str | Loss = "squared_error",
        step: str = "auto",
        init: str = "best",
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        max_depth: int | None = 3,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: int = 1,
        max_features: int | float | str | None = None,
        subsample: float = 1.0,
        l2_regularization: float | str = "auto",
        max_bins: int | None = 255,
        categorical_features: CategoricalFeatures = "auto",
        n_iter_no_change: int | None = None,
        validation_fraction: float = 0.1,
        tol: float = 1e-7,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.loss = loss
        self.step = step
        self.init = init
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.subsample = subsample
        self.l2_regularization = l2_regularization
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.n_iter_no_change = n_iter_no_change
        self.validation_fraction = validation_fraction
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: Vector,
        sample_weight: Weights = None,
        *,
        X_val: Table | None = None,
        y_val: Vector | None = None,
    ) -> Self:
        """Boost on ``X`` of shape (n, p). Rows of weight 0 are left out altogether.

        ``X_val`` and ``y_val`` are rows of your own to stop on, such as later ones. All of ``X`` is
        then fitted, and the rounds are kept up to the one of least loss on these rows. Without
        ``n_iter_no_change`` every round is tried. ``class_weight`` applies to them too. They have
        helped to choose the model, so the diagnostics do not take them for new rows.
        """
        self._check_parameters()
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val must be given together.")
        seeds = stream_seeds(self.random_state, 1 + self.n_estimators)
        split_seed = next(seeds)
        self._kind = BuiltInTrees() if self.estimator is None else UsersEstimators()
        rows, task = self._training_rows(X, y, sample_weight)
        held_out = None
        if X_val is not None and y_val is not None:
            held_out = self._validation_rows(X_val, y_val, task)
        elif self.n_iter_no_change is not None:
            rows, held_out = split_for_stopping(
                rows, task.strata, self.validation_fraction, split_seed
            )

        loss = task.loss
        step = choose_step(self.step, loss, rows.y, built_in_trees=self.estimator is None)
        zero = 0.0 if rows.y.ndim == 1 else np.zeros(rows.y.shape[1])
        self.init_ = loss.best_constant(rows.y, rows.weights) if self.init == "best" else zero
        start = np.broadcast_to(self.init_, rows.y.shape).copy()
        # Huber's delta changes each round. The recorded loss keeps the first, to compare rounds by.
        recorded = loss.adapted(rows.y, start, rows.weights)

        with ThreadTeam(self.n_jobs) as team:
            functions = self._function_class(rows, start, loss, step, team)
            is_newton = step is newton_step and self.subsample == 1
            kind = NewtonScores if is_newton and NewtonScores.suits(loss) else Scores
            training = kind(rows.y, rows.weights, self.init_, recorded, team)
            stopping = None
            if held_out is not None:
                scores = Scores(held_out.y, held_out.weights, self.init_, recorded, team)
                patience = self.n_iter_no_change or self.n_estimators
                stopping = EarlyStopping(held_out.X, scores, patience, self.tol)
            self._boost(functions, loss, step, rows, training, stopping, seeds, team)
        return self

    def _training_rows(self, X: Table, y: Vector, sample_weight: Weights) -> tuple[Rows, Task]:
        inputs = self._kind.read_training(self, X, y, sample_weight, self.categorical_features)
        given = as_weights(sample_weight, count_rows(inputs))
        task = self._task(y, given)
        used = np.flatnonzero(task.weights)
        if len(used) < len(given):
            inputs = take_rows(inputs, used)
        return Rows(inputs, task.y, task.weights[used], copies_of(given[used])), task

    def _validation_rows(self, X_val: Table, y_val: Vector, task: Task) -> Rows:
        check_aligned(X_val, y_val=y_val)
        inputs = self._kind.read_new(self, X_val)
        y, weights = self._validation_targets(y_val, count_rows(inputs), task)
        record_more_rows(self, X_val, y_val)
        return Rows(inputs, y, weights)

    def _boost(
        self,
        functions: Trees | AnyRegressor,
        loss: Loss,
        step: Step,
        rows: Rows,
        training: Scores,
        stopping: EarlyStopping | None,
        seeds: Iterator[int],
        team: ThreadTeam,
    ) -> None:
        """:prf:ref:`alg-gb`: fit f to the pseudo-residuals, and add eta f to the score F."""
        rounds: list[Any] = []
        etas = []
        all_rows = np.arange(len(training.y))
        for seed in progress(seeds, verbose=self.verbose, label="rounds", total=self.n_estimators):
            batch = self._batch(rows, training, all_rows, seed)
            L = loss.adapted(batch.y, batch.score, batch.weights)
            terms, eta = step(functions, L, batch, team)
            f = stacked(terms)
            eta *= self.learning_rate
            F, new_loss = training.trial(eta, f)
            if training.overshoots(new_loss):
                eta = training.shortened(eta, f)
                F, new_loss = training.trial(eta, f)
            training.move_to(F, new_loss)
            rounds.append(terms[0].member if len(terms) == 1 else [term.member for term in terms])
            etas.append(eta)
            if stopping and stopping.should_stop(eta, self._outputs(rounds[-1], stopping.X)):
                break

        self.n_estimators_ = stopping.best_round if stopping else len(rounds)
        self.estimators_ = rounds[: self.n_estimators_]
        self.estimator_weights_ = np.array(etas[: self.n_estimators_], dtype=np.float64)
        self.train_loss_ = training.history()[: self.n_estimators_]
        if stopping:
            self.validation_loss_ = stopping.held_out.history()

    def _batch(self, rows: Rows, training: Scores, all_rows: np.ndarray, seed: int) -> Batch:
        F = training.score
        if self.subsample == 1:
            return Batch(all_rows, rows.y, F, rows.weights, rows.copies, seed, training.newton)
        some, weights, copies = rows.weighted_part(subsample_of(rows, self.subsample, seed))
        return Batch(some, rows.y[some], F[some], weights, copies, seed)

    def _function_class(
        self, rows: Rows, start: np.ndarray, loss: Loss, step: Step, team: ThreadTeam
    ) -> Trees | AnyRegressor:
        if self.estimator is not None:
            return AnyRegressor(rows.X, rows.weights, self.estimator)
        tree = TreeRegressor(**{name: getattr(self, name) for name in _TREE_PARAMETERS})
        if not isinstance(self.l2_regularization, str):
            l2 = self.l2_regularization
        elif step is newton_step:
            l2 = rows.mean_weight * loss._default_penalty(rows.y, start, rows.weights)
        else:
            l2 = 0.0
        floor = loss._least_curvature(rows.y, rows.weights) * rows.mean_weight
        template = template_for(self, tree)
        return Trees(rows.X, rows.weights, template, l2, floor, step is newton_step, team)

    def _check_parameters(self) -> None:
        check_choice("init", self.init, ("best", "zero"))
        check_integer("n_estimators", self.n_estimators)
        if self.n_iter_no_change is None:
            MEMBERS.check(self.n_estimators, "n_estimators")
        check_real("learning_rate", self.learning_rate, 0, ends="()")
        check_real("subsample", self.subsample, 0, 1, "(]")
        if isinstance(self.l2_regularization, str):
            check_choice("l2_regularization", self.l2_regularization, ("auto",))
        else:
            check_real("l2_regularization", self.l2_regularization, 0)
        check_optional_integer("n_iter_no_change", self.n_iter_no_change)
        check_real("validation_fraction", self.validation_fraction, 0, 1, "()")
        check_real("tol", self.tol, 0)

    @abstractmethod
    def _task(self, y: Vector, weights: np.ndarray) -> Task:
        """Read y, and choose the loss."""

    @abstractmethod
    def _validation_targets(
        self, y_val: Vector, n_rows: int, task: Task
    ) -> tuple[np.ndarray, np.ndarray]:
        """``y_val`` as the loss takes it, and the rows' weights."""

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the variance that the built-in trees' splits give their terms."""
        check_is_fitted(self)
        if not isinstance(self._kind, BuiltInTrees):
            raise AttributeError("feature_importances_ needs the built-in trees (estimator=None).")
        trees = [member.tree_ for members in self.estimators_ for member in _as_list(members)]
        factors = np.repeat(self.estimator_weights_, np.size(self.init_)).tolist()
        return importances(trees, factors, self.n_features_in_)

    def _outputs(self, members: Model | list[Model], X: Table) -> np.ndarray:
        """One round's outputs, in the shape of the score."""
        if isinstance(members, list):
            return np.stack([self._outputs(member, X) for member in members]).T
        return self._kind.outputs(members, X, None, "a member")

    def _starting_scores(self, X: Table) -> np.ndarray:
        return np.full((count_rows(X), *np.shape(self.init_)), self.init_, dtype=np.float64)

    def _add_terms(self, X: Table, F: np.ndarray) -> Iterator[np.ndarray]:
        """Add each round's term to ``F``, and yield that one array after each."""
        for members, eta in zip(self.estimators_, self.estimator_weights_, strict=True):
            F += eta * self._outputs(members, X)
            yield F

    def _staged_scores(self, X: Table) -> Iterator[np.ndarray]:
        X = self._read(X)
        return (F.copy() for F in self._add_terms(X, self._starting_scores(X)))

    def _scores(self, X: Table) -> np.ndarray:
        X = self._read(X)
        F = self._starting_scores(X)
        if isinstance(self._kind, BuiltInTrees):
            trees = [each.tree_ for members in self.estimators_ for each in _as_list(members)]
            factors = np.repeat(self.estimator_weights_, np.size(self.init_))
            add_trees(F.reshape(len(F), -1), trees, factors, X, self.n_jobs)
        else:
            deque(self._add_terms(X, F), maxlen=0)
        return F

    def __sklearn_tags__(self) -> Tags:
        return self._tags_for(self.estimator, super().__sklearn_tags__())


def _as_list(members: Member | list[Member]) -> list[Member]:
    return members if isinstance(members, list) else [members]
