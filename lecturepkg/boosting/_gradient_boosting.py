"""Gradient boosting for a numeric target and for classes."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from .._base.limits import Limit
from .._base.types import CategoricalFeatures, ClassWeight, Labels, Learner, Table, Targets
from .._runtime.seeds import Seed
from .._tables import (
    ClassifierMixin,
    RegressorMixin,
    as_targets,
    encode_labels,
    positions_of_labels,
    require_two_classes,
    times_class_weight,
)
from ._boosting_loop import BaseGradientBoosting, Task
from ._choose_loss import choose_loss
from ._loss import Loss
from ._losses_for_classes import ClassificationLoss, ExponentialLoss
from ._losses_for_numbers import PoissonLoss, RegressionLoss
from ._probabilities import labels_of, probabilities_of

CLASS_SCORES = Limit(
    250_000_000,
    "scores (rows times classes)",
    "If y is an ID, choose another column; if a quantity, use a regressor. Else pass fewer rows.",
)


class GradientBoostingRegressor(RegressorMixin, BaseGradientBoosting):
    r"""The score :math:`F(x) = F_0 + \sum_t \nu \eta_t f_t(x)`, built by descending a loss.

    Round :math:`t` fits :math:`f_t` to the negative gradient :math:`-\partial L / \partial F` by
    least squares, and steps along it. There are three choices: where :math:`f_t` comes from
    (``estimator``), what is minimised (``loss``) and how far to go (``step``). The loop is
    :prf:ref:`alg-gb`, and :prf:ref:`thm-gb-descent` shows why it descends.

    Parameters
    ----------
    estimator : regressor, optional
        The function class, cloned each round. ``None`` is the built-in trees, which accept
        categories, missing values and sparse matrices. With any other, the parameters marked
        "trees" have no effect.
    loss : "squared_error", "absolute_error", "huber", "quantile", "poisson" or Loss
        An object sets a parameter, as ``QuantileLoss(0.1)`` does, or is a loss of your own.
        ``predict`` returns the score itself, except under :class:`PoissonLoss`: then :math:`e^F`.
    step : "auto", "line", "leaf" or "newton"
        ``"line"`` searches for one length :math:`\eta_t` for the whole learner. ``"leaf"`` keeps
        a tree's splits and sets each leaf separately. ``"newton"`` chooses splits and leaves from
        the first two derivatives, and makes no leaf whose second derivatives sum to less than
        0.001. The last two need the built-in trees, and have :math:`\eta_t = 1`. ``"auto"`` is
        the last of the three that the loss and the members allow. Under absolute or quantile
        loss, many tied targets can make ``"line"`` slow to converge, as ``train_loss_`` shows.
    init : "best" or "zero"
        :math:`F_0`: the constant of least loss, or 0.
    n_estimators : int
        The most rounds: up to 1,000,000, or any number with early stopping.
    learning_rate : float
        The shrinkage :math:`\nu`, which is positive. A step that would raise the training loss
        by more than a tenth is halved until it does not raise it.
    max_depth, max_leaf_nodes : int or None
        Trees: limits, which both apply. To limit only the leaves, set ``max_depth=None``.
    min_samples_leaf : int
        Trees: the fewest rows in a leaf.
    max_features : int, float, "sqrt", "log2" or None
        Trees: how many inputs each node draws at random: a count, a fraction of p, a function of
        p, or all.
    subsample : float
        The fraction of rows that each round draws, without replacement.
    l2_regularization : float or "auto"
        Trees: a penalty :math:`\lambda` on squared leaf values. It enters the choice of splits
        and multiplies a leaf's value by :math:`W / (W + \lambda)`, where :math:`W` is the leaf's
        weight or, under ``"newton"``, its weighted sum of second derivatives. See
        :prf:ref:`thm-gb-gain`. ``"auto"`` keeps Newton steps from overshooting in a leaf with a few
        rare rows. It is 1 for classes, the least positive target under Poisson loss, and the mean
        second derivative at the start under a loss of your own. Under squared loss, and with other
        steps, it is 0. Like the 0.001 above, it is multiplied by the mean weight of a row, where
        a whole-number ``sample_weight`` counts as that many rows. The evidence is in
        :doc:`/book/reference/performance`.
    max_bins : int or None
        Trees: bins per input. ``None`` tries every midpoint.
    categorical_features : "auto", list or None
        Trees: further columns of categories, as in :class:`~lecturepkg.trees.TreeClassifier`.
    n_iter_no_change : int, optional
        Stop after this many rounds that do not lower the loss on held-out rows, and keep the rounds
        up to the one of least loss. Those rows are ``fit``'s ``X_val``, or else drawn at random.
    validation_fraction : float
        The fraction of rows drawn for that. They are not used for fitting. Where ``sample_weight``
        holds counts, this and ``subsample`` draw each counted row separately.
    tol : float
        The least fall in mean held-out loss that counts, as a fraction of its starting value.
    random_state : int, optional
        Seeds the subsamples, the inputs drawn, the held-out rows and ``estimator``.
    n_jobs : int, optional
        Threads for the built-in trees. The result does not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    init_ : float
        :math:`F_0`.
    estimators_ : list of regressors
        :math:`f_t` for each round that was kept.
    estimator_weights_ : ndarray of shape (T,)
        :math:`\nu \eta_t`, after any halving.
    n_estimators_ : int
        T, the number of rounds kept.
    train_loss_ : ndarray of shape (T,)
        The weighted mean loss on all training rows after each round. Huber loss is recorded at
        the :math:`\delta` of the starting score.
    validation_loss_ : ndarray
        With early stopping, the same on the held-out rows, for every round that ran.

    Examples
    --------
    >>> from lecturepkg.boosting import GradientBoostingRegressor
    >>> X, y = [[0], [0], [0], [1], [1], [1]], [1, 2, 3, 100, 200, 900]
    >>> model = GradientBoostingRegressor(loss="absolute_error", n_estimators=1, learning_rate=1)
    >>> model.fit(X, y).predict([[0], [1]])
    array([  2., 200.])
    """

    _if_stored_without: ClassVar[dict[str, Any]] = {"_score_is_logarithm": False}

    def predict(self, X: Table) -> np.ndarray:
        """The score F(x), shape (n,); under :class:`PoissonLoss`, its exponential."""
        return self._predictions(self._scores(X))

    def staged_predict(self, X: Table) -> Iterator[np.ndarray]:
        """Yield :meth:`predict` after each round."""
        return map(self._predictions, self._staged_scores(X))

    def _predictions(self, score: np.ndarray) -> np.ndarray:
        return np.exp(score) if self._score_is_logarithm else score

    def _task(self, y: Targets, weights: np.ndarray) -> Task:
        targets = as_targets(y, len(weights))[weights > 0]
        loss = choose_loss(self.loss, RegressionLoss)
        self._score_is_logarithm = isinstance(loss, PoissonLoss)
        return Task(weights, targets, np.zeros(len(targets)), loss, np.empty(0))

    def _validation_targets(
        self, y_val: Targets, n_rows: int, task: Task
    ) -> tuple[np.ndarray, np.ndarray]:
        targets = as_targets(y_val, n_rows, "y_val")
        if self._score_is_logarithm and targets.min() < 0:
            raise ValueError(f"Poisson loss needs y_val of at least 0; got {targets.min():g}.")
        return targets, np.ones(n_rows)


class GradientBoostingClassifier(ClassifierMixin, BaseGradientBoosting):
    r"""Gradient boosting of the log-odds :math:`F(x) = F_0 + \sum_t \nu \eta_t f_t(x)`.

    With :math:`K > 2` classes each has a score, the probabilities are their softmax, and a round
    fits a learner for each. ``"line"`` gives the K learners one step length; ``"newton"``, and
    ``"leaf"`` under log loss, multiply their Newton steps by :math:`(K - 1) / K`. Rows for early
    stopping are held out within each class. The other parameters and attributes are those of
    :class:`GradientBoostingRegressor`. Derived in :doc:`/book/06_gradient_boosting`.

    Parameters
    ----------
    estimator : regressor, optional
        A regressor here too, since it is fitted to gradients.
    loss : "log_loss", "exponential" or Loss
        Exponential loss is for two classes only.
    class_weight : dict, "balanced" or None
        Multiplies each row's weight by its class's. ``"balanced"`` makes the classes equally heavy.

    Attributes
    ----------
    classes_ : ndarray of shape (K,)
        The sorted labels. With two, a positive score favours the second.
    init_ : float, or ndarray of shape (K,)
        The starting score.
    estimators_ : list
        For each round a regressor, or with more than two classes a list of K.
    estimator_weights_, n_estimators_, train_loss_, validation_loss_
        As in :class:`GradientBoostingRegressor`.

    Examples
    --------
    >>> from lecturepkg.boosting import GradientBoostingClassifier
    >>> X, y = [[0], [1], [2], [3], [4]], ["out", "in", "in", "out", "out"]
    >>> model = GradientBoostingClassifier().fit(X, y)
    >>> model.predict([[1.2], [9]]).tolist(), model.predict_proba([[1.2]]).round(2)
    (['in', 'out'], array([[0.93, 0.07]]))
    """

    def __init__(
        self,
        estimator: Learner | None = None,
        *,
        loss: str | Loss = "log_loss",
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
        class_weight: ClassWeight = None,
        n_iter_no_change: int | None = None,
        validation_fraction: float = 0.1,
        tol: float = 1e-7,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            loss=loss,
            step=step,
            init=init,
            n_estimators=n_estimators,
            learning_rate=learning_rate,
            max_depth=max_depth,
            max_leaf_nodes=max_leaf_nodes,
            min_samples_leaf=min_samples_leaf,
            max_features=max_features,
            subsample=subsample,
            l2_regularization=l2_regularization,
            max_bins=max_bins,
            categorical_features=categorical_features,
            n_iter_no_change=n_iter_no_change,
            validation_fraction=validation_fraction,
            tol=tol,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.class_weight = class_weight

    def decision_function(self, X: Table) -> np.ndarray:
        """The log-odds of ``classes_[1]``, shape (n,); or each class's score, shape (n, K)."""
        return self._scores(X)

    def predict(self, X: Table) -> np.ndarray:
        """The class with the largest score; the first of them on a tie."""
        return labels_of(self._scores(X), self.classes_)

    def predict_proba(self, X: Table) -> np.ndarray:
        """The probability of each class, shape (n, K)."""
        return probabilities_of(self._scores(X))

    def staged_decision_function(self, X: Table) -> Iterator[np.ndarray]:
        """Yield :meth:`decision_function` after each round."""
        return self._staged_scores(X)

    def staged_predict(self, X: Table) -> Iterator[np.ndarray]:
        """Yield :meth:`predict` after each round."""
        return (labels_of(score, self.classes_) for score in self._staged_scores(X))

    def staged_predict_proba(self, X: Table) -> Iterator[np.ndarray]:
        """Yield :meth:`predict_proba` after each round."""
        return map(probabilities_of, self._staged_scores(X))

    def _task(self, y: Labels, weights: np.ndarray) -> Task:
        classes, truth = encode_labels(y, len(weights))
        weighted = times_class_weight(weights, self.class_weight, classes, truth)
        used = weighted > 0
        present = np.flatnonzero(np.bincount(truth[used]))
        truth = np.searchsorted(present, truth[used])
        self.classes_ = classes[present]
        loss = choose_loss(self.loss, ClassificationLoss)
        require_two_classes(self.classes_)
        if len(present) > 2 and isinstance(loss, ExponentialLoss):
            raise ValueError(
                "Only binary classification is supported. Exponential loss codes the classes as "
                f"-1 and +1, but y has {len(present)}. Use loss='log_loss'."
            )
        class_weights = np.bincount(truth, weighted[used]) / np.bincount(truth, weights[used])
        return Task(weighted, self._coded(truth, "y"), truth, loss, class_weights)

    def _validation_targets(
        self, y_val: Labels, n_rows: int, task: Task
    ) -> tuple[np.ndarray, np.ndarray]:
        truth = positions_of_labels(y_val, self.classes_, n_rows, "y_val")
        return self._coded(truth, "y_val"), task.class_weights[truth]

    def _coded(self, truth: np.ndarray, name: str) -> np.ndarray:
        """Positions in ``classes_`` as -1 and +1, or with more than two classes as indicators."""
        n_classes = len(self.classes_)
        if n_classes == 2:
            return 2.0 * truth - 1
        CLASS_SCORES.check(len(truth) * n_classes, name)
        indicators = np.zeros((len(truth), n_classes), order="F")
        indicators[np.arange(len(truth)), truth] = 1.0
        return indicators

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.loss not in ("exponential", ExponentialLoss())
        return tags
