"""Reading the groups' coefficients and the covariance of the inputs."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._base.messages import listed
from .._base.types import Table
from .._tables import as_matrix, as_pandas, column_names

# A correlation matrix that was computed in float32 is wrong by about this much.
_ROUNDING = 1e-6


class GivenGroups(NamedTuple):
    """Checked copies of the arguments. The length of a row of ``points`` is its Sigma-norm."""

    coefficients: np.ndarray
    covariance: np.ndarray | None
    points: np.ndarray
    groups: tuple[Hashable, ...]
    features: tuple[Hashable, ...]


def read_groups(coefficients: Table, covariance: Table | None) -> GivenGroups:
    """Check a row of coefficients for each group, and a covariance or ``None``."""
    coefficients, covariance = as_pandas(coefficients), as_pandas(covariance)
    check_same_names(coefficients=coefficients, covariance=covariance)
    if len(shape := shape_of(coefficients, "coefficients")) != 2:
        raise ValueError(
            f"coefficients must have a row for each group and a column for each variable; got "
            f"shape {shape}. For one variable use reshape(-1, 1)."
        )
    stack = as_stack(coefficients, "coefficients").copy()
    matrix = None if covariance is None else as_covariance(covariance, stack.shape[1])
    points = stack if matrix is None else stack @ square_root(matrix)
    named = isinstance(coefficients, pd.DataFrame)
    groups = tuple(coefficients.index if named else range(len(stack)))
    features = tuple(column_names(coefficients, stack.shape[1]))
    return GivenGroups(stack, matrix, points, groups, features)


def shape_of(values: Table, name: str) -> tuple[int, ...]:
    try:
        return getattr(values, "shape", None) or np.asarray(values).shape
    except ValueError as error:
        raise ValueError(f"The rows of {name} must all have the same length.") from error


def as_stack(values: Table, name: str) -> np.ndarray:
    shape = shape_of(values, name)
    if len(shape) not in (1, 2) or 0 in shape:
        raise ValueError(f"{name} must be a non-empty vector or matrix; got shape {shape}.")
    return _floats(np.asanyarray(values)[None] if len(shape) == 1 else values, name)


def _floats(matrix: Table, name: str) -> np.ndarray:
    # Skip as_matrix where possible, since it takes as long as solving a small problem.
    if type(matrix) is np.ndarray and matrix.dtype == np.float64 and np.isfinite(matrix).all():
        return matrix
    return as_matrix(matrix, name=name)


def check_same_names(**arguments: Table | None) -> None:
    """Variables are matched by position, so the same names in another order are a mistake."""
    names = {
        argument: list(value.index if isinstance(value, pd.Series) else value.columns)
        for argument, value in arguments.items()
        if isinstance(value, pd.Series | pd.DataFrame)
    }
    for argument, found in names.items():
        first, expected = next(iter(names.items()))
        if found != expected and set(found) == set(expected):
            raise ValueError(
                f"{argument} has the variables in the order {listed(found)}, and {first} in the "
                f"order {listed(expected)}. Reorder one of them."
            )


def as_covariance(covariance: Table, n_variables: int) -> np.ndarray:
    shape = shape_of(covariance, "covariance")
    if shape == () and n_variables == 1:
        # np.cov gives a scalar for one variable.
        covariance = np.asarray(covariance).reshape(1, 1)
    elif shape != (n_variables, n_variables):
        raise ValueError(
            f"covariance must have shape {(n_variables, n_variables)}, a row and a column for each "
            f"variable; got {shape}. With np.cov, pass rowvar=False."
        )
    return _floats(covariance, "covariance").copy()


def square_root(covariance: np.ndarray) -> np.ndarray:
    """L with L L' = covariance. Factoring the correlations makes its rank free of units."""
    scale = np.sqrt(np.abs(np.diag(covariance)))
    divisor = np.where(scale > 0, scale, 1.0)
    correlation = covariance / divisor / divisor[:, None]
    if np.abs(correlation - correlation.T).max() > _ROUNDING:
        raise ValueError("covariance must be symmetric, but it differs from its transpose.")
    values, vectors = np.linalg.eigh((correlation + correlation.T) / 2)
    if values[0] < -_ROUNDING * values[-1] or covariance[scale == 0].any():
        raise ValueError(
            "covariance must be positive semi-definite, but it gives some combination of the "
            "variables a negative variance. Compute it from complete rows."
        )
    # The square root would magnify an eigenvalue of rounding size to 1e-8.
    kept = values > len(values) * np.finfo(float).eps * values[-1]
    return scale[:, None] * vectors[:, kept] * np.sqrt(values[kept])
