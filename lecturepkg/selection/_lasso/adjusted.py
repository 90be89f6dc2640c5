"""Adjusting for the columns that are always in the model.

Least squares on unpenalised columns removes the component along them from everything else. So a
lasso that keeps them has the same path as a plain lasso on what is left of the other columns.
"""

import numpy as np
from scipy.linalg import orth

from ..._tables import Schema
from .._standardize import standardize
from .subsample import Subsample

# A direction with less than this fraction of the largest spread is rounding error.
_DEPENDENT = 1e-7


def covariates_of(X: np.ndarray, kept: np.ndarray, schema: Schema) -> np.ndarray:
    """The kept columns, with a column of 0s and 1s for each category but the first."""
    coded = [j for j in kept if j in schema.coded]
    width = len(kept) + sum(len(schema.categories[j]) - 2 for j in coded)
    if width and width + 2 > len(X) // 2:
        raise ValueError(
            f"keep needs {width} coefficients, which leave nothing to explain on a half of "
            f"{len(X) // 2} rows. Keep fewer columns, or pass a subject's ID to fit as groups."
        )
    blocks = [X[:, [j for j in kept if j not in coded]]]
    blocks += [X[:, [j]] == np.arange(1, len(schema.categories[j])) for j in coded]
    return np.hstack(blocks)


def basis_of(covariates: np.ndarray) -> np.ndarray:
    """Orthonormal, centred columns that span these and the intercept with it, shape (n, rank)."""
    if not covariates.shape[1]:
        return covariates
    return orth(standardize(covariates).values, _DEPENDENT)


def left_over(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """What the basis does not explain of a vector or of each column. The means stay."""
    if not basis.shape[1]:
        return values
    explained = basis @ (basis.T @ values)
    return np.subtract(values, explained, out=explained)


class Adjusted(Subsample):
    """A subsample whose columns are scaled, and then lose their components along the covariates.

    A column that only stands in for a covariate is left short, and so enters a path late. The
    inherited ``correlate`` is right for any vector that is orthogonal to ``basis``, as residuals
    are.
    """

    def __init__(
        self,
        X: np.ndarray,
        rows: np.ndarray,
        weights: np.ndarray | float = 1.0,
        covariates: np.ndarray | None = None,
    ) -> None:
        super().__init__(X, rows, weights)
        self.basis = basis_of((X[:, :0] if covariates is None else covariates)[rows])

    def take(self, columns: np.ndarray) -> np.ndarray:
        """These columns, as a C-ordered array."""
        return left_over(super().take(columns), self.basis)
