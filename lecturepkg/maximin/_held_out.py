"""The built-in methods' predictions for a group that is held out."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import sparse

from .._base.types import Learner, Table
from .._tables import take_rows
from ._criteria import best_mixture
from ._fitting.group_fits import (
    GroupFit,
    fit_rows,
    geometry_of,
    linear_values,
    numeric,
    predictions_of,
)

BUILT_IN = ("magging", "regret", "pooled", "average", "shrunk")
_CRITERION_OF = {"magging": "maximin", "regret": "regret"}


def built_in_residuals(
    fold: tuple[int, int],
    wanted: Collection[str],
    estimator: Learner | None,
    fits: list[GroupFit],
    X: Table,
    y: np.ndarray,
    codes: np.ndarray,
) -> dict[str, np.ndarray]:
    """Each wanted method's residuals. The fold holds the position of a group, and a seed."""
    held_out, seed = fold
    train = np.flatnonzero(codes != held_out)
    test = np.flatnonzero(codes == held_out)
    X_train = take_rows(X, train)
    y_train = y[train]
    strata = codes[train] - (codes[train] > held_out)
    # Each method's predictions, minus their mean over the training rows.
    centred = {}

    if mixed := [name for name in ("magging", "regret", "average") if name in wanted]:
        members = fits[:held_out] + fits[held_out + 1 :]
        geometry = geometry_of(members, X_train, strata)
        X_test = take_rows(X, test)
        if geometry.slopes is None:
            each = predictions_of(members, X_test)
        else:
            each = linear_values(numeric(X_test), geometry.origin, geometry.slopes.T)
        for name in mixed:
            w = np.full(len(members), 1 / len(members))
            if name != "average":
                w = best_mixture(geometry.points, geometry.identities, _CRITERION_OF[name]).weights
            centred[name] = (each - geometry.means) @ w

    if "pooled" in wanted or "shrunk" in wanted:
        task = ("the pooled groups", np.arange(len(train)), seed)
        pooled_fit = fit_rows(task, estimator, X_train, y_train)
        pooled = _centred_predictions(pooled_fit, X, train)
        centred["pooled"] = pooled[test]
    if "shrunk" in wanted:
        within = pooled
        if pooled_fit.slopes is not None and not sparse.issparse(X):
            inputs = _centre(numeric(X_train), strata)
            within_fit = fit_rows(task, estimator, inputs, _centre(y_train, strata))
            within = _centred_predictions(within_fit, numeric(X), train)
        centred["shrunk"] = _best_factor(y_train, within[train], strata) * within[test]

    return {name: y[test] - y_train.mean() - centred[name] for name in wanted}


def _centred_predictions(fit: GroupFit, X: Table, train: np.ndarray) -> np.ndarray:
    predictions = predictions_of([fit], X)[:, 0]
    return predictions - predictions[train].mean()


def _centre(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Subtract each group's mean, leaving exact zeros where a column is constant in a group."""
    table = values.reshape(len(values), -1)
    table = table - table[np.unique(strata, return_index=True)[1]][strata]
    table -= pd.DataFrame(table, copy=False).groupby(strata).mean().to_numpy()[strata]
    return table.reshape(values.shape)


def _best_factor(y: np.ndarray, fitted: np.ndarray, strata: np.ndarray) -> float:
    """The c in [0, 1] that maximises the least of the groups' 2 c Cov(y, f) - c^2 Var(f)."""
    y = _centre(y, strata)
    fitted = _centre(fitted, strata)
    sizes = np.bincount(strata)
    covariance = np.bincount(strata, y * fitted) / sizes
    variance = np.bincount(strata, fitted**2) / sizes
    # No factor changes anything in a group whose predictions are constant.
    covariance = covariance[variance > 0]
    variance = variance[variance > 0]
    if not variance.size:
        return 1.0
    # A minimum of concave functions is concave: bisect on the slope of the lowest one.
    low = 0.0
    high = 1.0
    for _ in range(53):
        c = (low + high) / 2
        worst = np.argmin(2 * covariance - c * variance)
        if covariance[worst] > c * variance[worst]:
            low = c
        else:
            high = c
    return low
