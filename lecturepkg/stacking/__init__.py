"""Chapter 13's weighted averages of forecasts, learned from held-out rows or as events arrive.

``SimplexRegressor`` finds the best fixed weights, as the final estimator of scikit-learn's
``StackingRegressor``. ``combine_forecasts`` learns weights online, by the loop in ``_adahedge``.
Stacking for log loss, and markets over time, are in ``markets/_accounts``.
"""

from ._combine_forecasts import ForecastRun, combine_forecasts
from ._simplex_regressor import SimplexRegressor

__all__ = ["ForecastRun", "SimplexRegressor", "combine_forecasts"]
