"""Stacking: a final estimator that weighs the members of scikit-learn's ``StackingRegressor``.

This is chapter 13's stacking for squared error. Its stacking for log loss, and its markets over
time, are in ``markets/_accounts``.
"""

from ._simplex_regressor import SimplexRegressor

__all__ = ["SimplexRegressor"]
