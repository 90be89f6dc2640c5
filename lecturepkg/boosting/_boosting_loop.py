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
from .._base.types import CategoricalFeatures, Learner, Matrix, Model, Table, Vector, Weights
from .._runtime.progress import progress
from .._runtime.seeds import Seed, stream_seeds
from .._runtime.threads import ThreadTeam
from .._tables import as_weights, count_rows, take_rows
from ..trees import TreeRegressor
from ..trees.engine import BuiltInTrees, TreeEnsemble, UsersEstimators, importances, template_for
from ._function_classes import AnyRegressor, Batch, Trees
from ._loss import Loss
from ._scores import Scores
from ._steps import Step, choose_step, derivative, newton_step, stacked
from ._stopping import EarlyStopping, rows_to_hold_out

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
    strata: np.ndarray  # early stopping holds out the same share of each
    loss: Loss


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
        l2_regularization: float = 0.0,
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
    def fit(self, X: Table, y: Vector, sample_weight: Weights = None) -> Self:
        """Boost on ``X`` of shape (n, p). Rows of weight 0 are left out altogether."""
        self._check_parameters()
        seeds = stream_seeds(self.random_state, 1 + self.n_estimators)
        split_seed = next(seeds)
        self._kind = BuiltInTrees() if self.estimator is None else UsersEstimators()
        rows = self._kind.read_training(self, X, y, sample_weight, self.categorical_features)
        weights, y, strata, loss = self._task(y, as_weights(sample_weight, count_rows(rows)))
        if not weights.all():
            rows = take_rows(rows, np.flatnonzero(weights))
            weights = weights[weights > 0]
        step = choose_step(self.step, loss, y, built_in_trees=self.estimator is None)

        held_out = None
        if self.n_iter_no_change is not None:
            out = rows_to_hold_out(strata, self.validation_fraction, split_seed)
            held_out = _rows_of(out, rows, y, weights)
            rows, y, weights = _rows_of(~out, rows, y, weights)
        zero = 0.0 if y.ndim == 1 else np.zeros(y.shape[1])
        self.init_ = loss.best_constant(y, weights) if self.init == "best" else zero
        # Huber's delta changes each round. The recorded loss keeps the first, to compare rounds by.
        recorded = loss.adapted(y, np.broadcast_to(self.init_, y.shape).copy(), weights)

        with ThreadTeam(self.n_jobs) as team:
            floor = loss._least_curvature(y, weights)
            functions = self._function_class(
                rows, weights, floor if step is newton_step else 0, team
            )
            training = Scores(y, weights, self.init_, recorded, team)
            stopping = None
            if held_out and self.n_iter_no_change:
                X_out, y_out, weights_out = held_out
                scores = Scores(y_out, weights_out, self.init_, recorded, team)
                stopping = EarlyStopping(X_out, scores, self.n_iter_no_change, self.tol)
            self._boost(functions, loss, step, training, stopping, seeds, team)
        return self

    def _boost(
        self,
        functions: Trees | AnyRegressor,
        loss: Loss,
        step: Step,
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
            batch = self._batch(training, all_rows, seed)
            L = loss.adapted(batch.y, batch.score, batch.weights)
            residuals = -derivative(L.gradient, batch, team)
            terms, eta = step(functions, L, residuals, batch)
            f = stacked(terms)
            eta *= self.learning_rate
            F = training.score + eta * f

            new_loss = training.mean_loss(F)
            if training.overshoots(new_loss):
                eta = training.shortened(eta, f)
                F = training.score + eta * f
                new_loss = training.mean_loss(F)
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

    def _batch(self, training: Scores, all_rows: np.ndarray, seed: int) -> Batch:
        if self.subsample == 1:
            return Batch(all_rows, training.y, training.score, training.weights, seed)
        size = max(1, round(self.subsample * len(all_rows)))
        chosen = np.zeros(len(all_rows), dtype=bool)
        chosen[np.random.default_rng(seed).choice(len(chosen), size, replace=False)] = True
        rows = np.flatnonzero(chosen)
        return Batch(rows, training.y[rows], training.score[rows], training.weights[rows], seed)

    def _function_class(
        self, X: Matrix, weights: np.ndarray, min_leaf_weight: float, team: ThreadTeam
    ) -> Trees | AnyRegressor:
        if self.estimator is not None:
            return AnyRegressor(X, weights, self.estimator)
        tree = TreeRegressor(**{name: getattr(self, name) for name in _TREE_PARAMETERS})
        template = template_for(self, tree)
        return Trees(X, weights, template, self.l2_regularization, min_leaf_weight, team)

    def _check_parameters(self) -> None:
        check_choice("init", self.init, ("best", "zero"))
        check_integer("n_estimators", self.n_estimators)
        if self.n_iter_no_change is None:
            MEMBERS.check(self.n_estimators, "n_estimators")
        check_real("learning_rate", self.learning_rate, 0, ends="()")
        check_real("subsample", self.subsample, 0, 1, "(]")
        check_real("l2_regularization", self.l2_regularization, 0)
        check_optional_integer("n_iter_no_change", self.n_iter_no_change)
        check_real("validation_fraction", self.validation_fraction, 0, 1, "()")
        check_real("tol", self.tol, 0)

    @abstractmethod
    def _task(self, y: Vector, weights: np.ndarray) -> Task:
        """Read y, and choose the loss."""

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

        def fill(rows: slice, chunk: Table) -> None:
            deque(self._add_terms(chunk, F[rows]), maxlen=0)

        self._kind.in_chunks(fill, X, self.n_jobs)
        return F

    def __sklearn_tags__(self) -> Tags:
        return self._tags_for(self.estimator, super().__sklearn_tags__())


def _rows_of(
    mask: np.ndarray, X: Table, y: np.ndarray, weights: np.ndarray
) -> tuple[Table, np.ndarray, np.ndarray]:
    return take_rows(X, np.flatnonzero(mask)), np.asfortranarray(y[mask]), weights[mask]


def _as_list(members: Member | list[Member]) -> list[Member]:
    return members if isinstance(members, list) else [members]
