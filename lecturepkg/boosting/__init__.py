"""Boosting: AdaBoost, and gradient boosting with a choice of function class, loss and step.

AdaBoost (:doc:`/book/04_adaboost`) is the loop in ``_adaboost``, which takes each member from
``_weak_learners`` and reweights the rows in ``_row_weights``.

Gradient boosting (:doc:`/book/06_gradient_boosting`) is the loop in ``_boosting_loop``. Each round
fits a member of one of the ``_function_classes`` to the gradient of a ``_loss``, and moves by one
of the ``_steps``. The estimators in ``_gradient_boosting`` code the targets and read the scores.
``_rows`` draws subsamples and held-out rows, and ``_scores`` and ``_stopping`` follow their loss.
"""

from ._adaboost import AdaBoostClassifier
from ._gradient_boosting import GradientBoostingClassifier, GradientBoostingRegressor
from ._loss import Loss
from ._losses_for_classes import ExponentialLoss, LogLoss
from ._losses_for_numbers import AbsoluteLoss, HuberLoss, PoissonLoss, QuantileLoss, SquaredLoss

__all__ = [
    "AbsoluteLoss",
    "AdaBoostClassifier",
    "ExponentialLoss",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "HuberLoss",
    "LogLoss",
    "Loss",
    "PoissonLoss",
    "QuantileLoss",
    "SquaredLoss",
]
