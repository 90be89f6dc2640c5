"""The function classes of gradient boosting: the built-in trees, or a user's regressor.

Each ``fit`` is a weighted least-squares fit on some of the training rows.
"""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._base.types import Learner, Matrix, Model, Table
from .._members import check_member, fit_member, member_numbers, takes_weights
from .._runtime.threads import ThreadTeam
from .._tables import count_rows, take_rows
from ..trees import TreeRegressor
from ..trees.engine import Tree, TreeFactory, leaves_of, member_like

# With fewer rows times features than this, a tree is grown before a helper could be woken.
_LEAST_SHARED_VALUES = 50_000


class Batch(NamedTuple):
    """The rows that one round sees."""

    rows: np.ndarray  # ascending positions among the training rows
    y: np.ndarray
    score: np.ndarray
    weights: np.ndarray
    copies: np.ndarray | None  # how many rows each stands for, if not one
    seed: int
    # The targets and weights of Newton's step, if they came with the loss: a row for each score.
    newton: tuple[np.ndarray, np.ndarray] | None = None


class Term(NamedTuple):
    """A new member, and its outputs on all training rows."""

    member: Model
    outputs: np.ndarray


class Trees:
    """The built-in trees, on inputs that are binned once."""

    def __init__(
        self,
        X: Matrix,
        weights: np.ndarray,
        template: TreeRegressor,
        l2: float,
        least_curvature: float,
        weighs_by_curvature: bool,
        team: ThreadTeam,
    ) -> None:
        self._factory = TreeFactory(
            template,
            X,
            weights,
            team,
            l2=l2,
            min_leaf_weight=least_curvature if weighs_by_curvature else 0,
            for_boosting=True,
        )
        self._X = X
        self._template = template
        self._own = threading.local()  # each thread's grower
        self.has_unit_weights = bool((weights == 1).all())
        self.team = team
        self.l2 = l2
        self.least_curvature = least_curvature

    def fit(self, targets: np.ndarray, batch: Batch) -> list[Term]:
        """A least-squares tree for each row of ``targets``."""
        return self.for_each_score(
            lambda k: self.term(self.grow(k, targets[k], batch.weights, batch), batch), batch
        )

    def for_each_score(self, make_term: Callable[[int], Term], batch: Batch) -> list[Term]:
        """``make_term(k)`` for each column of the score."""

        def make_some(start: int, stop: int) -> list[Term]:
            return [make_term(k) for k in range(start, stop)]

        work = batch.score.size * self._X.shape[1] if self._threads_take_whole_trees(batch) else 0
        parts = self.team.split(make_some, batch.score.size // len(batch.rows), work=work)
        return [term for part in parts for term in part]

    def grow(self, k: int, targets: np.ndarray, weights: np.ndarray, batch: Batch) -> Tree:
        """The tree for column k of the score. ``leaves`` and ``term`` need the last one grown."""
        if not hasattr(self._own, "grower"):
            self._own.grower = self._factory.grower()
        n_rows = self._X.shape[0]
        copies = batch.copies
        if len(batch.rows) < n_rows:
            copies = None if copies is None else np.bincount(batch.rows, copies, n_rows)
            targets = np.bincount(batch.rows, targets, n_rows)
            weights = np.bincount(batch.rows, weights, n_rows)
        seed = batch.seed + k if self._factory.draws_features else None
        is_small = n_rows * self._X.shape[1] < _LEAST_SHARED_VALUES
        team = None if is_small or self._threads_take_whole_trees(batch) else self.team
        return self._own.grower.grow(targets, weights, batch.rows, seed, team, copies)

    def leaves(self, tree: Tree, batch: Batch) -> np.ndarray:
        """The leaf of each row of the batch."""
        leaves = self._own.grower.label_rows(np.arange(tree.node_count))
        return leaves if len(leaves) == len(batch.rows) else leaves[batch.rows]

    def term(self, tree: Tree, batch: Batch) -> Term:
        """The tree as a member, with its outputs on all training rows."""
        if len(batch.rows) < self._X.shape[0]:
            outputs = tree.value.take(leaves_of(tree, self._X))
        else:
            outputs = self._own.grower.label_rows(tree.value)
        return Term(member_like(self._template, tree, None), outputs)

    def _threads_take_whole_trees(self, batch: Batch) -> bool:
        """Whether each thread has a class's tree to grow. If not, they share out the features."""
        return batch.score.size // len(batch.rows) >= self.team.size


class AnyRegressor:
    """Clones of the user's regressor."""

    def __init__(self, X: Table, weights: np.ndarray, estimator: Learner) -> None:
        advice = "It is fitted to gradients, even for classification."
        check_member(estimator, "regressor", advice=advice)
        self._X = X
        self._estimator = estimator
        self._weighted = takes_weights(estimator) and (weights != 1).any()
        self._n_members = 0
        if not self._weighted and weights.min() < weights.max():
            raise ValueError(
                "The rows have weights (sample_weight or class_weight), but "
                f"{type(estimator).__name__}.fit takes none. Choose another estimator."
            )

    def fit(self, targets: np.ndarray, batch: Batch) -> list[Term]:
        """A member for each row of ``targets``."""
        return [self._fit_one(column, batch) for column in targets]

    def _fit_one(self, targets: np.ndarray, batch: Batch) -> Term:
        name = f"member {self._n_members}"
        self._n_members += 1
        X = self._X if len(batch.rows) == count_rows(self._X) else take_rows(self._X, batch.rows)
        weights = batch.weights.copy() if self._weighted else None
        member = fit_member(
            self._estimator, X, targets, name=name, seed=batch.seed, sample_weight=weights
        )
        return Term(member, member_numbers(member, self._X, name=name))
