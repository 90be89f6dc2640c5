"""The two kinds of member of an ensemble: how each is given rows, and how it predicts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..._base.storing import Estimator, Storable
from ..._base.types import CategoricalFeatures, Learner, Matrix, Table, Vector, Weights
from ..._members import (
    accepting_input_of,
    member_numbers,
    member_probabilities,
    member_votes,
    run_members,
)
from ..._runtime.threads import ThreadTeam
from ..._tables import positions_of_labels, read_new, read_training, schema_of
from ._routing import dense_chunks, leaves_of
from ._tree import Tree

# In the units of ThreadTeam.split, for a row that goes down an ensemble's trees.
_WORK_PER_ROW = 50

# The form in which the members take their rows.
Rows = TypeVar("Rows")
# A kind's method ``outputs`` or ``probabilities``.
Question: TypeAlias = Callable[..., np.ndarray]


class MemberKind(Storable, ABC, Generic[Rows]):
    """What an ensemble does differently for the built-in trees and for a user's estimator."""

    @abstractmethod
    def read_training(
        self,
        ensemble: Estimator,
        X: Table,
        y: Vector,
        sample_weight: Weights,
        categorical_features: CategoricalFeatures,
    ) -> Rows:
        """The training rows as the members take them. The ensemble records their schema."""

    @abstractmethod
    def read_new(self, ensemble: Estimator, X: Table) -> Rows:
        """New rows as the members take them."""

    @abstractmethod
    def outputs(
        self, member: BaseEstimator, X: Rows, classes: np.ndarray | None, name: str
    ) -> np.ndarray:
        """A member's votes as positions in ``classes`` or, without those, its numbers."""

    @abstractmethod
    def probabilities(
        self, member: BaseEstimator, X: Rows, classes: np.ndarray, name: str
    ) -> np.ndarray:
        """A member's own probabilities, with a column for each of ``classes``."""

    @abstractmethod
    def ask_each(
        self,
        ask: Question,
        members: Sequence[BaseEstimator],
        X: Rows,
        classes: np.ndarray | None,
        n_jobs: int | None,
    ) -> Iterator[np.ndarray]:
        """Yield ``outputs`` or ``probabilities`` of each member in turn."""

    def check_members(self, ensemble: Estimator) -> None:
        """Refuse what does not belong in ``estimators_``, which users edit to merge forests."""

    @abstractmethod
    def in_chunks(self, use: Callable[[slice, Rows], None], X: Rows, n_jobs: int | None) -> None:
        """Call ``use(rows, chunk)`` on runs of rows that cover X, perhaps on several threads."""


class BuiltInTrees(MemberKind[Matrix]):
    """The package's trees. They share the ensemble's matrix, and do not check it again."""

    def read_training(
        self,
        ensemble: Estimator,
        X: Table,
        y: Vector,
        sample_weight: Weights,
        categorical_features: CategoricalFeatures,
    ) -> Matrix:
        return read_training(
            ensemble,
            X,
            y,
            sample_weight=sample_weight,
            allow_nan=True,
            allow_sparse=True,
            categorical=categorical_features,
            find_categories=True,
        )

    def read_new(self, ensemble: Estimator, X: Table) -> Matrix:
        return read_new(ensemble, X, allow_nan=True, allow_sparse=True)

    def outputs(
        self, member: BaseEstimator, X: Matrix, classes: np.ndarray | None, name: str
    ) -> np.ndarray:
        outputs = member._outputs(X)
        if classes is None or member.classes_ is classes:
            return outputs
        # A tree from another forest counts positions among that forest's classes.
        return positions_of_labels(member.classes_, classes, None, name)[outputs]

    def probabilities(
        self, member: BaseEstimator, X: Matrix, classes: np.ndarray, name: str
    ) -> np.ndarray:
        own = member.tree_.value.take(leaves_of(member.tree_, X), axis=0)
        if member.classes_ is classes:
            return own
        aligned = np.zeros((len(own), len(classes)))
        aligned[:, positions_of_labels(member.classes_, classes, None, name)] = own
        return aligned

    def ask_each(
        self,
        ask: Question,
        members: Sequence[BaseEstimator],
        X: Matrix,
        classes: np.ndarray | None,
        n_jobs: int | None,
    ) -> Iterator[np.ndarray]:
        X = np.ascontiguousarray(X) if isinstance(X, np.ndarray) else X.tocsr()
        return (
            ask(member, X, classes, f"Member {b} of estimators_")
            for b, member in enumerate(members)
        )

    def check_members(self, ensemble: Estimator) -> None:
        classifies = isinstance(ensemble, ClassifierMixin)
        schema = schema_of(ensemble)
        for b, member in enumerate(ensemble.estimators_):
            is_ours = isinstance(getattr(member, "tree_", None), Tree)
            if not is_ours or isinstance(member, ClassifierMixin) != classifies:
                raise ValueError(
                    f"Member {b} of estimators_ is {member!r}, but this ensemble holds only fitted "
                    f"trees of lecturepkg.trees.Tree{'Classifier' if classifies else 'Regressor'}."
                )
            own = schema_of(member)
            if own is not schema and not schema.agrees_with(own):
                raise ValueError(
                    f"Member {b} of estimators_ was fitted to other columns than the ensemble, "
                    "or to the same in another order."
                )

    def in_chunks(
        self, use: Callable[[slice, Matrix], None], X: Matrix, n_jobs: int | None
    ) -> None:
        def use_part(start: int, stop: int, first: int, chunk: np.ndarray) -> None:
            use(slice(first + start, first + stop), chunk[start:stop])

        with ThreadTeam(n_jobs) as team:
            for rows, chunk in dense_chunks(X):
                team.split(use_part, len(chunk), rows.start, chunk, work=_WORK_PER_ROW * len(chunk))


class UsersEstimators(MemberKind[Table]):
    """A user's estimators. They get the user's own table, and validate it themselves."""

    def read_training(
        self,
        ensemble: Estimator,
        X: Table,
        y: Vector,
        sample_weight: Weights,
        categorical_features: CategoricalFeatures,
    ) -> Table:
        return read_training(ensemble, X, y, sample_weight=sample_weight, for_members=True)

    def read_new(self, ensemble: Estimator, X: Table) -> Table:
        return read_new(ensemble, X, for_members=True)

    def outputs(
        self, member: BaseEstimator, X: Table, classes: np.ndarray | None, name: str
    ) -> np.ndarray:
        if classes is None:
            return member_numbers(member, X, name=name)
        return member_votes(member, X, classes, name=name)

    def probabilities(
        self, member: BaseEstimator, X: Table, classes: np.ndarray, name: str
    ) -> np.ndarray:
        return member_probabilities(member, X, classes, name=name)

    def ask_each(
        self,
        ask: Question,
        members: Sequence[BaseEstimator],
        X: Table,
        classes: np.ndarray | None,
        n_jobs: int | None,
    ) -> Iterator[np.ndarray]:
        return run_members(_ask_one, list(enumerate(members)), ask, X, classes, n_jobs=n_jobs)

    def in_chunks(self, use: Callable[[slice, Table], None], X: Table, n_jobs: int | None) -> None:
        use(slice(None), X)


def _ask_one(
    task: tuple[int, BaseEstimator], ask: Question, X: Table, classes: np.ndarray | None
) -> np.ndarray:
    b, member = task
    return ask(member, X, classes, f"member {b}")


class TreeEnsemble(Estimator):
    """An ensemble whose members may be the built-in trees. ``fit`` sets ``_kind``."""

    _kind: MemberKind

    def _read(self, X: Table) -> Any:
        check_is_fitted(self)
        return self._kind.read_new(self, X)

    def _tags_for(self, estimator: Learner | None, tags: Tags) -> Tags:
        """Promise the input that the members take. ``None`` stands for the built-in trees."""
        tags.input_tags.allow_nan = tags.input_tags.sparse = estimator is None
        return accepting_input_of(estimator, tags)

    def __setstate__(self, state: object) -> None:
        super().__setstate__(state)
        # Models of release 0.1.0 hold a flag in place of their kind.
        if "_built_in_trees" in vars(self):
            built_in = self.__dict__.pop("_built_in_trees")
            self._kind = BuiltInTrees() if built_in else UsersEstimators()
