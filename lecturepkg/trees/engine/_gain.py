"""The gain of a split: the formula by which every tree of the package is grown.

``_split_search`` evaluates it for all the thresholds of a feature, rearranged for running sums.
``_importances`` adds it up over the splits of fitted trees.
"""

import numpy as np


def split_gain(
    n_L: float | np.ndarray, n_R: float | np.ndarray, mean_L: np.ndarray, mean_R: np.ndarray
) -> np.ndarray:
    r"""The fall in squared error, :math:`\frac{n_L n_R}{n} \lVert \bar y_L - \bar y_R \rVert^2`.

    The two sides of a split have ``n_L`` and ``n_R`` rows, or that much weight. The last axis of
    their mean targets holds one number, or the shares of K classes, for which the squared error is
    the Gini impurity. Derived in :prf:ref:`thm-bag-gain`.

    Examples
    --------
    >>> import numpy as np
    >>> from lecturepkg.trees.engine import split_gain
    >>> float(split_gain(3, 3, np.array([3.0]), np.array([9.0])))
    54.0
    """
    n = n_L + n_R
    return n_L * n_R / n * ((mean_L - mean_R) ** 2).sum(axis=-1)
