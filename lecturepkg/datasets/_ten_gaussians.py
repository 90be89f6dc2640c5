"""The standard simulated problem for boosting."""

import pandas as pd

from .._runtime.seeds import Seed, make_generator
from ._size import check_shape

_CHI_SQUARED_MEDIAN = 9.34


def make_ten_gaussians(
    n_samples: int = 12_000, *, n_features: int = 10, random_state: Seed = None
) -> tuple[pd.DataFrame, pd.Series]:
    r"""Standard normal inputs, with :math:`y = +1` if :math:`\sum_{j \le 10} x_j^2 > 9.34`.

    Otherwise :math:`y = -1`. The threshold is the median of that sum, so the classes are equally
    likely. Used in :doc:`/book/04_adaboost`.

    Parameters
    ----------
    n_samples : int
        Number of rows.
    n_features : int
        At least 10. Columns after the tenth are noise.
    random_state : int, optional
        The seed.

    Examples
    --------
    >>> from lecturepkg.datasets import make_ten_gaussians
    >>> X, y = make_ten_gaussians(100, n_features=12, random_state=0)
    >>> X.shape, X.columns[0]
    ((100, 12), 'x1')
    """
    shape = check_shape(n_samples, n_features, 10)
    values = make_generator(random_state).standard_normal(shape)
    outside = (values[:, :10] ** 2).sum(axis=1) > _CHI_SQUARED_MEDIAN
    X = pd.DataFrame(values, columns=[f"x{j + 1}" for j in range(n_features)], copy=False)
    return X, pd.Series(2 * outside - 1, name="y")
