"""AdaBoost for two classes, and SAMME for more."""

import copy
import math
from collections import deque
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._base.fitting import all_or_nothing
from .._base.limits import MEMBERS
from .._base.messages import warn
from .._base.parameters import check_integer, check_real
from .._base.types import CategoricalFeatures, ClassWeight, Labels, Learner, Table, Weights
from .._runtime.progress import progress
from .._runtime.seeds import Seed, stream_seeds
from .._runtime.threads import ThreadTeam
from .._tables import (
    ClassifierMixin,
    as_pandas,
    as_weights,
    check_aligned,
    copies_of,
    count_rows,
    encode_labels,
    require_two_classes,
    times_class_weight,
    weighted_classes,
)
from ..trees import StumpClassifier
from ..trees.engine import BuiltInTrees, TreeEnsemble, UsersEstimators, template_for
from ._probabilities import labels_of, probabilities_of
from ._row_weights import RowWeights
from ._weak_learners import AnyLearner, StumpLearner

# A weighted error within this of 1 - 1/K counts as guessing. After reweighting, the last member has
# exactly that error, up to rounding.
_NO_EDGE = 1e-12
# A smaller weighted error is a subnormal number, too imprecise to compute alpha from.
_LEAST_ERROR = np.finfo(np.float64).tiny

_WARNINGS = {
    "chance": "the next learner was no better than guessing",
    "underflow": "the weighted error underflowed although rows are still misclassified; "
    "lower learning_rate",
}


def coefficient(epsilon: float, K: int) -> float:
    r"""The :math:`\alpha` of a member with weighted error :math:`\varepsilon`, among K classes.

    See :prf:ref:`thm-ada-samme`. For two classes the second term is 0: :prf:ref:`thm-ada-step`.
    """
    return (math.log((1 - epsilon) / epsilon) + math.log(K - 1)) / 2


class AdaBoostClassifier(ClassifierMixin, TreeEnsemble):
    r"""A weighted vote :math:`H(x) = \sum_t \alpha_t h_t(x)` of learners fitted to past mistakes.

    Round :math:`t` fits :math:`h_t` under the current row weights, finds its weighted error
    :math:`\varepsilon_t`, and sets

    .. math:: \alpha_t = \frac{\nu}{2} \left( \log \frac{1 - \varepsilon_t}{\varepsilon_t}
        + \log(K - 1) \right)

    for :math:`K` classes and learning rate :math:`\nu`. The weight of each misclassified row is
    then multiplied by :math:`e^{2 \alpha_t}`. Derived in :prf:ref:`thm-ada-step` for two classes,
    and in :prf:ref:`thm-ada-samme` for more.

    Parameters
    ----------
    estimator : classifier, optional
        The learner, which is cloned each round. ``None`` is the stump of least weighted error,
        which accepts categories, missing values and sparse matrices. A learner that takes
        ``sample_weight``, or a pipeline that ends in one, gets weights that sum to those given to
        ``fit`` (n by default). Any other is fitted to n rows drawn by weight, or for a table of
        counts to as many as it stands for, up to 100,000.
    n_estimators : int
        The most rounds, up to 1,000,000.
    learning_rate : float
        :math:`\nu`, which is positive. From 2 on, the exponential loss no longer falls.
    max_bins : int or None
        Bins per feature for the default stumps. ``None`` tries every midpoint.
    categorical_features : "auto", list or None
        For the default stumps, as in :class:`~lecturepkg.trees.TreeClassifier`.
    class_weight : dict, "balanced" or None
        Multiplies each row's weight by its class's. ``"balanced"`` makes the classes equally heavy.
    random_state : int, optional
        Seeds the learners. The default stumps use no randomness.
    n_jobs : int, optional
        Threads for the default stumps. The result does not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    estimators_ : list of classifiers
        One member for each round that was kept.
    estimator_weights_, estimator_errors_ : ndarray of shape (T,)
        :math:`\alpha_t` and :math:`\varepsilon_t`.
    stop_reason_ : str
        ``"n_estimators"`` if all rounds ran. ``"perfect"`` if the last member makes no mistake;
        its weight is then 1 more than all the others together. ``"chance"`` if the next learner
        was no better than guessing, and ``"underflow"`` if its error was too small to represent:
        these two come with a warning.

    Examples
    --------
    >>> from lecturepkg.boosting import AdaBoostClassifier
    >>> X, y = [[0], [1], [2], [3], [4]], ["out", "in", "in", "out", "out"]
    >>> model = AdaBoostClassifier(n_estimators=3).fit(X, y)
    >>> model.estimator_errors_.round(3), model.score(X, y)
    (array([0.2  , 0.25 , 0.167]), 1.0)
    """

    def __init__(
        self,
        estimator: Learner | None = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        max_bins: int | None = 255,
        categorical_features: CategoricalFeatures = "auto",
        class_weight: ClassWeight = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Table, y: Labels, sample_weight: Weights = None) -> Self:
        """Boost on ``X`` of shape (n, p). Rows of weight 0 are left out altogether."""
        n_rounds = check_integer("n_estimators", self.n_estimators)
        seeds = stream_seeds(self.random_state, MEMBERS.check(n_rounds, "n_estimators"))
        check_real("learning_rate", self.learning_rate, 0, 1e6, "(]")
        self._kind = BuiltInTrees() if self.estimator is None else UsersEstimators()
        X = self._kind.read_training(self, X, y, sample_weight, self.categorical_features)
        weights = given = as_weights(sample_weight, count_rows(X))
        if self.class_weight is not None:
            weights = times_class_weight(
                weights, self.class_weight, *encode_labels(y, len(weights))
            )
        copies = copies_of(given[weights > 0])
        X, self.classes_, truth, weights = weighted_classes(X, y, weights)
        require_two_classes(self.classes_)

        learner: StumpLearner | AnyLearner
        with ThreadTeam(self.n_jobs) as team:
            if self.estimator is None:
                stump = StumpClassifier(
                    max_bins=self.max_bins, categorical_features=self.categorical_features
                )
                learner = StumpLearner(X, truth, weights, copies, template_for(self, stump), team)
            else:
                learner = AnyLearner(X, self.classes_, truth, weights, copies, self.estimator)
            self._boost(learner, RowWeights(weights[learner.order]), seeds)
        self._report_stop()
        return self

    def _boost(
        self,
        learner: StumpLearner | AnyLearner,
        weights: RowWeights,
        seeds: Iterator[int],
    ) -> None:
        """:prf:ref:`alg-ada`, whose training error falls as in :prf:ref:`thm-ada-training`."""
        n_classes = len(self.classes_)
        members: list[Any] = []
        errors = []
        alphas: list[float] = []
        self.stop_reason_ = "n_estimators"
        for seed in progress(seeds, verbose=self.verbose, label="rounds", total=self.n_estimators):
            member, wrong = learner.fit(weights.values, seed)
            error = weights.share(wrong)
            perfect = not wrong.any()
            if error >= 1 - 1 / n_classes - _NO_EDGE:
                self.stop_reason_ = "chance"
                break
            if error < _LEAST_ERROR and not perfect:
                self.stop_reason_ = "underflow"
                break
            members.append(member)
            errors.append(error)
            if perfect:
                # The formula says infinity; any weight that outvotes the rest predicts the same.
                alphas.append(1.0 + sum(alphas))
                self.stop_reason_ = "perfect"
                break
            alpha = self.learning_rate * coefficient(error, n_classes)
            alphas.append(alpha)
            weights.boost(wrong, error, log_factor=2 * alpha)
        self.estimators_ = members
        self.estimator_weights_ = np.array(alphas)
        self.estimator_errors_ = np.array(errors)

    def _report_stop(self) -> None:
        if not self.estimators_ and self.stop_reason_ == "chance":
            raise ValueError(
                "The first learner is no better than guessing, so boosting cannot start. Use "
                "deeper learners, such as estimator=DecisionTreeClassifier(max_depth=2)."
            )
        if not self.estimators_:
            raise ValueError("sample_weight spans too many orders of magnitude to boost.")
        if reason := _WARNINGS.get(self.stop_reason_):
            rounds = f"{len(self.estimators_)} of {self.n_estimators} rounds"
            warn(f"Stopped after {rounds}: {reason}.", ConvergenceWarning)

    def decision_function(self, X: Table) -> np.ndarray:
        """H(x), shape (n,), positive for ``classes_[1]``; or each class's vote weight, (n, K)."""
        X = self._read(X)
        scores = self._zero_scores(X)

        def fill(rows: slice, chunk: Table) -> None:
            deque(self._add_votes(chunk, scores[rows]), maxlen=0)

        self._kind.in_chunks(fill, X, self.n_jobs)
        return scores

    def predict(self, X: Table) -> np.ndarray:
        """The class with the heaviest vote; the first of them on a tie."""
        return labels_of(self.decision_function(X), self.classes_)

    def predict_proba(self, X: Table) -> np.ndarray:
        r"""Probabilities proportional to :math:`e^{2 \times \text{vote weight}}`, shape (n, K).

        For two classes this is :math:`1 / (1 + e^{-2H})`, which inverts the minimiser of expected
        exponential loss. After many rounds it is too confident: calibrate it before relying on it.
        """
        return probabilities_of(2 * self.decision_function(X))

    def staged_decision_function(self, X: Table) -> Iterator[np.ndarray]:
        """Yield :meth:`decision_function` after each round."""
        return (scores.copy() for scores in self._running_scores(X))

    def staged_predict(self, X: Table) -> Iterator[np.ndarray]:
        """Yield :meth:`predict` after each round."""
        return (labels_of(scores, self.classes_) for scores in self._running_scores(X))

    def staged_predict_proba(self, X: Table) -> Iterator[np.ndarray]:
        """Yield :meth:`predict_proba` after each round."""
        return (probabilities_of(2 * scores) for scores in self._running_scores(X))

    def staged_score(self, X: Table, y: Labels, sample_weight: Weights = None) -> Iterator[float]:
        """Yield the accuracy after each round."""
        check_aligned(X, y=y, sample_weight=sample_weight)
        for labels in self.staged_predict(X):
            yield accuracy_score(as_pandas(y), labels, sample_weight=as_pandas(sample_weight))

    def truncated(self, n_rounds: int) -> Self:
        """The model as it stood after ``n_rounds`` rounds. It shares this model's members."""
        check_is_fitted(self)
        n_rounds = check_integer("n_rounds", n_rounds, 1, len(self.estimators_))
        earlier = copy.copy(self)
        if n_rounds < len(self.estimators_):
            earlier.n_estimators = n_rounds
            earlier.stop_reason_ = "n_estimators"
        earlier.estimators_ = self.estimators_[:n_rounds]
        earlier.estimator_weights_ = self.estimator_weights_[:n_rounds].copy()
        earlier.estimator_errors_ = self.estimator_errors_[:n_rounds].copy()
        return earlier

    @property
    def feature_importances_(self) -> np.ndarray:
        """The members' importances, averaged by weight; for stumps, each feature's vote."""
        check_is_fitted(self)
        # A resample of a single class is fitted by a DummyClassifier, which uses no feature.
        each = [
            np.zeros(self.n_features_in_)
            if isinstance(member, DummyClassifier)
            else member.feature_importances_
            for member in self.estimators_
        ]
        total = self.estimator_weights_ @ np.array(each)
        return total / total.sum() if total.any() else total

    def _zero_scores(self, X: Table) -> np.ndarray:
        n_classes = len(self.classes_)
        return np.zeros(count_rows(X) if n_classes == 2 else (count_rows(X), n_classes))

    def _running_scores(self, X: Table) -> Iterator[np.ndarray]:
        X = self._read(X)
        return self._add_votes(X, self._zero_scores(X))

    def _add_votes(self, X: Table, scores: np.ndarray) -> Iterator[np.ndarray]:
        """Add each round's votes to ``scores``, and yield that one array after each."""
        rounds = zip(self.estimators_, self.estimator_weights_, strict=True)
        for t, (member, alpha) in enumerate(rounds, start=1):
            votes = self._kind.outputs(member, X, self.classes_, f"the member of round {t}")
            if scores.ndim == 1:
                scores += np.array([-alpha, alpha]).take(votes)
            else:
                scores[np.arange(len(scores)), votes] += alpha
            yield scores

    def __sklearn_tags__(self) -> Tags:
        return self._tags_for(self.estimator, super().__sklearn_tags__())
