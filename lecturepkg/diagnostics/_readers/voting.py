"""The readers of bagging, forests and single trees, which take the mean of their members."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.tree import BaseDecisionTree
from sklearn.utils import check_array

from ... import bagging, trees
from ..._base.types import Table
from ..._tables import count_rows, read_new, take_columns
from .mean import MeanReader, StumpReader
from .rows import dense
from .sklearn_categories import encoded, has_encoder

VOTERS = (
    "lecturepkg's and scikit-learn's BaggingClassifier and RandomForestClassifier, "
    "and scikit-learn's ExtraTreesClassifier"
)
SUPPORTED = (
    "lecturepkg's and scikit-learn's trees, bagging and random forests, and scikit-learn's extra "
    "trees, for classes or for a number"
)
_OURS = (
    bagging.BaggingClassifier,
    bagging.BaggingRegressor,
    bagging.RandomForestClassifier,
    bagging.RandomForestRegressor,
)


class Bagged(MeanReader):
    """Bagging or a forest, which remembers its members' samples. Methods take a ``checked`` X."""

    @property
    def _samples(self) -> Any:
        return self.model.estimators_samples_

    @property
    def n_training_rows(self) -> int | None:
        """The number of rows given to fit, if it is known."""
        if isinstance(self.model, _OURS):
            return self._samples.n_rows
        # scikit-learn has no public record of this number.
        return getattr(self.model, "_n_samples", None)

    @property
    def draws_evenly(self) -> bool:
        """Whether every row had the same chance of being drawn."""
        if isinstance(self.model, _OURS):
            return self._samples._chances is None
        # Before 1.8 scikit-learn weighted the rows after drawing them, and kept no such attribute.
        weights = getattr(self.model, "_sample_weight", None)
        return weights is None or np.ptp(weights) == 0


class Averages(Bagged):
    """Bagging or a forest for a number. Each member can be asked for its predictions."""

    def numbers(self, X: Table) -> Iterator[np.ndarray]:
        """Yield each member's predictions."""
        if isinstance(self.model, _OURS):
            return self.model._member_outputs(X)
        members = enumerate(self.members)
        return (np.ravel(member.predict(self.member_input(b, X))) for b, member in members)


class Members(Bagged):
    """Bagging or a forest for classes. Each member can be asked for its votes."""

    @abstractmethod
    def votes(self, X: Table) -> Iterator[np.ndarray]:
        """Yield each member's votes, as positions in ``classes``."""

    @property
    def leaves_are_pure(self) -> bool:
        """Whether the members are trees whose leaves hold one class, so soft votes are hard."""
        for member in self.members:
            if not hasattr(member, "tree_"):
                return False
            if member.tree_.value[member.tree_.children_left < 0].max(axis=-1).min() < 1:
                return False
        return True

    def shares(self, X: Table) -> Iterator[np.ndarray]:
        """Yield what each member adds to the model's own ``predict_proba``, shape (n, K)."""
        for votes in self.votes(X):
            yield votes[:, None] == np.arange(len(self.classes))

    @property
    def scores_are_hard_votes(self) -> bool:
        return not self.soft

    def scores(self, X: Table) -> np.ndarray:
        if not self.scores_are_hard_votes:
            return super().scores(X)
        X = self.checked(X)
        counts = np.zeros((count_rows(X), len(self.classes)))
        row_starts = np.arange(0, counts.size, counts.shape[1])
        for votes in self.votes(X):
            counts.reshape(-1)[row_starts + votes] += 1
        return counts[:, 1] - counts[:, 0] if counts.shape[1] == 2 else counts


class BaggingReader(Members):
    """This package's bagging and forests."""

    @property
    def soft(self) -> bool:
        return self.model._votes_are_soft()

    def votes(self, X: Table) -> Iterator[np.ndarray]:
        return self.model._member_votes(X)

    def shares(self, X: Table) -> Iterator[np.ndarray]:
        return self.model._member_shares(X) if self.soft else super().shares(X)


class SklearnMembers(Members):
    """Its margins count votes, as Breiman's do, although it predicts with mean probabilities."""

    @property
    def member_labels(self) -> np.ndarray:
        return np.arange(len(self.classes))

    @property
    def scores_are_hard_votes(self) -> bool:
        return True

    def output(self, X: Table, scores: np.ndarray) -> np.ndarray:
        return self._probability(X) if self.soft else super().output(X, scores)


class OwnColumns(MeanReader):
    """scikit-learn's bagging, each of whose members may see its own columns."""

    def checked(self, X: Table) -> Table:
        X = read_new(self.model, X, for_members=True)
        return check_array(X, dtype=None, accept_sparse=["csr", "csc"], ensure_all_finite=False)

    def member_columns(self, b: int) -> np.ndarray:
        return self.model.estimators_features_[b]

    def member_input(self, b: int, X: Table) -> Table:
        columns = self.member_columns(b)
        sees_all = np.array_equal(columns, np.arange(self.model.n_features_in_))
        return X if sees_all else take_columns(X, columns)


class SklearnBaggingReader(OwnColumns, SklearnMembers):
    @property
    def soft(self) -> bool:
        return hasattr(self.model.estimator_, "predict_proba")

    def votes(self, X: Table) -> Iterator[np.ndarray]:
        for b, member in enumerate(self.model.estimators_):
            yield np.ravel(member.predict(self.member_input(b, X))).astype(np.intp)

    def shares(self, X: Table) -> Iterator[np.ndarray]:
        if not self.soft:
            yield from super().shares(X)
            return
        for b, member in enumerate(self.model.estimators_):
            shares = np.zeros((count_rows(X), len(self.classes)))
            shares[:, member.classes_.astype(np.intp)] = member.predict_proba(
                self.member_input(b, X)
            )
            yield shares


class SklearnForest(MeanReader):
    """scikit-learn's forests, which convert the rows once for all their trees."""

    def checked(self, X: Table) -> Table:
        X = read_new(self.model, X, for_members=True)
        X = encoded(self.model, X) if has_encoder(self.model) else X
        # A value too large for float32 becomes infinite, which check_array then reports.
        with np.errstate(over="ignore", invalid="ignore"):
            return check_array(
                X,
                dtype=np.float32,
                accept_sparse="csr",
                accept_large_sparse=False,
                ensure_all_finite="allow-nan",
            )

    def matrix(self, X: Table) -> np.ndarray:
        return np.asarray(dense(X), dtype=np.float64)

    def member_leaves(self, b: int, X: Table) -> np.ndarray:
        return self.members[b].apply(X, check_input=False)


class SklearnForestReader(SklearnForest, SklearnMembers):
    def shares(self, X: Table) -> Iterator[np.ndarray]:
        return (tree.predict_proba(X, check_input=False) for tree in self.members)

    def votes(self, X: Table) -> Iterator[np.ndarray]:
        return (tree.predict(X, check_input=False).astype(np.intp) for tree in self.members)


class SklearnForestAverages(SklearnForest, Averages):
    def numbers(self, X: Table) -> Iterator[np.ndarray]:
        return (tree.predict(X, check_input=False) for tree in self.members)


class SklearnBaggingAverages(OwnColumns, Averages):
    pass


def read(model: object) -> MeanReader | None:
    if isinstance(model, trees.TreeClassifier | trees.TreeRegressor | BaseDecisionTree):
        return MeanReader(model)
    if isinstance(model, trees.StumpClassifier):
        return StumpReader(model)
    if isinstance(model, bagging.BaggingRegressor | bagging.RandomForestRegressor):
        return Averages(model)
    if isinstance(model, ensemble.RandomForestRegressor | ensemble.ExtraTreesRegressor):
        return SklearnForestAverages(model)
    if isinstance(model, ensemble.BaggingRegressor):
        return SklearnBaggingAverages(model)
    if isinstance(model, bagging.BaggingClassifier | bagging.RandomForestClassifier):
        return BaggingReader(model)
    if isinstance(model, ensemble.RandomForestClassifier | ensemble.ExtraTreesClassifier):
        return SklearnForestReader(model)
    if isinstance(model, ensemble.BaggingClassifier):
        return SklearnBaggingReader(model)
    return None
