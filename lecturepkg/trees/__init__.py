"""Decision trees (chapter 2) and AdaBoost's stump (chapter 4), as scikit-learn estimators.

``_decision_tree`` and ``_stump`` hold the estimators. ``engine`` grows their trees on binned
inputs, and those of the forests and of boosting too. Its ``_gain`` holds the gain of a split.
"""

from ._decision_tree import TreeClassifier, TreeRegressor
from ._stump import StumpClassifier

__all__ = ["StumpClassifier", "TreeClassifier", "TreeRegressor"]
