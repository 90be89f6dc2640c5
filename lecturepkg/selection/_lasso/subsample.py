"""Some rows of a matrix, standardised among themselves without being copied."""

import numpy as np

from ..._runtime.compiling import compiled


class Subsample:
    """``X[rows]``, with column j centred and scaled to length ``weights[j]``, which is at most 1.

    ``X`` is C-ordered. A column that is constant on these rows is all 0.
    """

    def __init__(self, X: np.ndarray, rows: np.ndarray, weights: np.ndarray | float = 1.0) -> None:
        self.X, self.rows = X, rows
        self.shape = len(rows), X.shape[1]
        self.mean, self.factor = _mean_and_inverse_length(X, rows)
        self.factor *= weights

    def correlate(self, *vectors: np.ndarray) -> np.ndarray:
        """Each vector's inner product with each column, in one pass: shape (len(vectors), p)."""
        return _inner_products(self.X, self.rows, self.mean, np.array(vectors)) * self.factor

    def take(self, columns: np.ndarray) -> np.ndarray:
        """These columns, as a C-ordered array."""
        return _take(self.X, self.rows, columns, self.mean[columns], self.factor[columns])


@compiled
def _mean_and_inverse_length(X: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    n, p = len(rows), X.shape[1]
    # Measured from the first row, one pass is accurate and a constant column gives exactly 0.
    origin, sums, squares = X[rows[0]], np.zeros(p), np.zeros(p)
    for i in rows:
        row = X[i]
        for j in range(p):
            difference = row[j] - origin[j]
            sums[j] += difference
            squares[j] += difference * difference
    mean, inverse = np.empty(p), np.empty(p)
    for j in range(p):
        mean[j] = origin[j] + sums[j] / n
        squared_length = squares[j] - sums[j] * sums[j] / n
        inverse[j] = 1 / np.sqrt(squared_length) if squared_length > 0 else 0.0
    return mean, inverse


@compiled
def _inner_products(
    X: np.ndarray, rows: np.ndarray, mean: np.ndarray, vectors: np.ndarray
) -> np.ndarray:
    # Unlike BLAS, this gives equal columns equal sums and starts no threads of its own.
    n, p = len(rows), X.shape[1]
    products = np.zeros((len(vectors), p))
    # Four rows at a time save three quarters of the writes.
    for i in range(0, n - 3, 4):
        a, b, c, d = X[rows[i]], X[rows[i + 1]], X[rows[i + 2]], X[rows[i + 3]]
        for k in range(len(vectors)):
            s, t, u, v = vectors[k, i], vectors[k, i + 1], vectors[k, i + 2], vectors[k, i + 3]
            total, product = s + t + u + v, products[k]
            for j in range(p):
                product[j] += s * a[j] + t * b[j] + u * c[j] + v * d[j] - total * mean[j]
    for i in range(n - n % 4, n):
        for k in range(len(vectors)):
            for j in range(p):
                products[k, j] += vectors[k, i] * (X[rows[i], j] - mean[j])
    return products


@compiled
def _take(
    X: np.ndarray, rows: np.ndarray, columns: np.ndarray, mean: np.ndarray, factor: np.ndarray
) -> np.ndarray:
    block = np.empty((len(rows), len(columns)))
    for i in range(len(rows)):
        row = X[rows[i]]
        for j in range(len(columns)):
            block[i, j] = (row[columns[j]] - mean[j]) * factor[j]
    return block
