"""AdaBoost's weak learners: the built-in search for the best stump, or a user's classifier.

Each ``fit`` takes the rows' weights and returns the member with a mask of its mistakes. Both follow
the learner's own order of the rows, ``order``.
"""

from typing import Any

import numpy as np

from .._base.types import Learner, Matrix, Model, Table
from .._members import check_member, fit_member, member_votes, takes_weights
from .._runtime.seeds import make_generator
from .._runtime.threads import ThreadTeam
from .._tables import schema_of
from ..trees import StumpClassifier
from ..trees.engine import StumpSearch, stump_like

# However many rows a table of counts stands for, a resample need not be longer than this.
_MOST_DRAWN = 100_000


class StumpLearner:
    """Stumps of least weighted error, on inputs that are binned once."""

    def __init__(
        self,
        X: Matrix,
        truth: np.ndarray,
        weights: np.ndarray,
        copies: np.ndarray | None,
        template: StumpClassifier,
        team: ThreadTeam,
    ) -> None:
        categorical = schema_of(template).coded
        self._search = StumpSearch(X, truth, weights, template.max_bins, categorical, team, copies)
        self._template = template
        self.order = self._search.order

    def fit(self, weights: np.ndarray, seed: int) -> tuple[StumpClassifier, np.ndarray]:
        best = self._search.best(weights)
        return stump_like(self._template, best), self._search.mistakes(best)


class AnyLearner:
    """Clones of the user's classifier, reweighted if it takes weights and resampled if not."""

    def __init__(
        self,
        X: Table,
        classes: np.ndarray,
        truth: np.ndarray,
        weights: np.ndarray,
        copies: np.ndarray | None,
        estimator: Learner,
    ) -> None:
        check_member(estimator, "classifier")
        self._X = X
        self._classes = classes
        self._truth = truth
        self._estimator = estimator
        self._takes_weights = takes_weights(estimator)
        self._round = 0
        self.order = np.arange(len(truth))
        # Members get weights of this total. With a total of 1, a penalty would count n times more.
        self._total_weight = weights.sum()
        n_copies = len(truth) if copies is None else int(copies.sum())
        self._n_drawn = min(n_copies, max(len(truth), _MOST_DRAWN))

    def fit(self, weights: np.ndarray, seed: int) -> tuple[Model, np.ndarray]:
        self._round += 1
        name = f"the member of round {self._round}"
        sample: dict[str, Any]
        if self._takes_weights:
            sample = {"sample_weight": weights * self._total_weight}
        else:
            sample = {"rows": make_generator(seed).choice(len(weights), self._n_drawn, p=weights)}
        labels = self._classes[self._truth]
        member = fit_member(self._estimator, self._X, labels, name=name, seed=seed, **sample)
        return member, member_votes(member, self._X, self._classes, name=name) != self._truth
