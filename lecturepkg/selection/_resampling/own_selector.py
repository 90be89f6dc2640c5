"""A user's own selector as the member of stability selection."""

from itertools import compress
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from ..._base.types import Learner, Table, Vector
from ..._members import RecodedClassifier, fit_member
from ..._tables import names_of, take_columns, take_rows
from .._lasso.adjusted import basis_of, left_over
from .._standardize import standardize_observed
from .clusters import KEPT
from .halves import Design, Half, draw_half
from .targets import Units


def estimator_on_half(
    half: Half,
    X: np.ndarray,
    table: Table | None,
    y: Vector,
    covariates: np.ndarray,
    strata: np.ndarray,
    unit_of_row: np.ndarray | None,
    design: Design,
    estimator: Learner,
    standardized: bool,
) -> np.ndarray:
    """Which columns a clone of the user's estimator selects. ``table`` is X's frame, if any."""
    p = len(design.codes)
    rows, weights = draw_half(half, Units(strata, unit_of_row), p, design.weakness)
    candidates = np.flatnonzero(design.codes != KEPT)
    given = take_rows(X if table is None else table, rows)
    target = take_rows(y, rows)
    if standardized or design.weakness < 1 or len(candidates) < p:
        values = X[np.ix_(rows, candidates)]
        if standardized:
            values = standardize_observed(values)
        if len(candidates) < p:
            given = take_columns(given, candidates)
            values = _without(covariates[rows], values)
            if design.family == "gaussian":
                target = _without(covariates[rows], target[:, None])[:, 0]
        given = _with_values(given, values * weights[candidates])
    groups = None if unit_of_row is None else unit_of_row[rows]
    name = "the selector of a half"
    support = _support(
        fit_member(estimator, given, target, name=name, seed=sum(half), groups=groups)
    )
    if len(support) != len(candidates):
        raise ValueError(
            f"estimator chose among {len(support)} columns, but was given {len(candidates)}. Move "
            "the steps that add or drop columns in front of StabilitySelection."
        )
    chosen = np.zeros(p, bool)
    chosen[candidates] = support
    return chosen


def _without(covariates: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each column less its regression on the covariates. Means and missing values stay."""
    result = left_over(values, basis_of(covariates)).copy()
    for j in np.flatnonzero(np.isnan(values).any(axis=0)):
        seen = ~np.isnan(values[:, j])
        result[:, j] = np.nan
        if seen.any():
            result[seen, j] = left_over(values[seen, j], basis_of(covariates[seen]))
    # A selector that rescales would blow up the rounding error of a column that is all explained.
    spread = np.fmax.reduce(result) - np.fmin.reduce(result)
    explained = spread <= 1e-10 * (np.fmax.reduce(values) - np.fmin.reduce(values))
    result[:, explained] = 0 * values[:, explained]
    return result


def _with_values(table: Table, values: np.ndarray) -> Table:
    """The same kind of table, with the same names, holding other numbers."""
    if isinstance(table, pd.DataFrame):
        return pd.DataFrame(values, table.index, table.columns, copy=False)
    if (names := names_of(table)) is None:
        return values
    frame: Any = table
    library = nw.get_native_namespace(frame)
    return nw.from_numpy(values, list(map(str, names)), backend=library).to_native()


def _support(fitted: object) -> np.ndarray:
    if isinstance(fitted, RecodedClassifier):
        return _support(fitted.estimator_)
    if isinstance(fitted, Pipeline):
        return _among_inputs(fitted, _support(fitted[-1]))
    if hasattr(fitted, "best_estimator_"):
        return _support(fitted.best_estimator_)
    if hasattr(fitted, "get_support"):
        return np.asarray(fitted.get_support(), dtype=bool)
    if hasattr(fitted, "coef_"):
        return np.count_nonzero(np.atleast_2d(fitted.coef_), axis=0) > 0
    raise TypeError(
        f"estimator must have get_support or coef_ once fitted, and {type(fitted).__name__} has "
        "neither. Wrap it in sklearn.feature_selection.SelectFromModel."
    )


def _among_inputs(pipeline: Pipeline, support: np.ndarray) -> np.ndarray:
    """The last step's choice, traced by name through steps that pick or reorder columns."""
    try:
        outputs = pipeline[:-1].get_feature_names_out()
        unnamed = [f"x{j}" for j in range(pipeline.n_features_in_)]
    except (AttributeError, ValueError):
        # Steps that do not name their outputs are taken to leave the columns in place.
        return support
    position = {name: j for j, name in enumerate(getattr(pipeline, "feature_names_in_", unnamed))}
    # A ColumnTransformer puts "step__" before each name.
    names = [name if name in position else name.partition("__")[2] for name in outputs]
    if len(names) != len(support) or not set(names) <= position.keys():
        return support
    chosen = [position[name] for name in compress(names, support)]
    return np.isin(np.arange(len(unnamed)), chosen)
