"""Regression problems in which the true variables are known."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes

from .._base.parameters import check_integer, check_real
from .._runtime.seeds import Seed, make_generator
from .._tables import as_targets
from ._size import SIMULATED_VALUES, check_shape

_COEFFICIENTS = "true_coefficients"


def true_coefficients(X: pd.DataFrame) -> pd.Series:
    r"""The :math:`\beta` behind a simulated design: one entry for each column of ``X``.

    It is kept in ``X.attrs``, so it survives taking rows and reordering columns, but not
    conversion to an array. The true variables are those whose entry is not 0.

    Examples
    --------
    >>> from lecturepkg.datasets import make_three_of_ten, true_coefficients
    >>> X, y = make_three_of_ten(random_state=0)
    >>> X.columns[true_coefficients(X) != 0].tolist()
    ['x2', 'x5', 'x8']
    """
    if _COEFFICIENTS not in getattr(X, "attrs", {}):
        raise ValueError(
            "X carries no true coefficients. Pass the DataFrame of a simulated regression, such "
            "as make_sparse_linear's."
        )
    known = pd.Series(X.attrs[_COEFFICIENTS], dtype=np.float64, name="coefficient")
    return known.reindex(X.columns, fill_value=0.0)


def make_sparse_linear(
    n_samples: int = 100,
    *,
    n_features: int = 200,
    coefficients: Sequence[float] = (1, 1, 1, 1, 1),
    correlation: float = 0.0,
    noise: float = 1.0,
    random_state: Seed = None,
) -> tuple[pd.DataFrame, pd.Series]:
    r"""Standard normal inputs and :math:`y = x^\top \beta + \sigma \varepsilon`.

    :func:`true_coefficients` gives :math:`\beta`. Used in :doc:`/book/08_resampling_ensembles`.

    Parameters
    ----------
    n_samples, n_features : int
        Numbers of rows and columns.
    coefficients : sequence of float
        The first entries of :math:`\beta`. The rest are 0.
    correlation : float
        :math:`\rho` in (-1, 1). Inputs j and k have correlation :math:`\rho^{|j - k|}`.
    noise : float
        :math:`\sigma`; :math:`\varepsilon` is standard normal.
    random_state : int, optional
        The seed.

    Examples
    --------
    >>> from lecturepkg.datasets import make_sparse_linear, true_coefficients
    >>> X, y = make_sparse_linear(50, n_features=4, coefficients=[2, 0, -1], random_state=0)
    >>> true_coefficients(X).tolist()
    [2.0, 0.0, -1.0, 0.0]
    """
    beta = as_targets(coefficients, None, "coefficients")
    rho = check_real("correlation", correlation, -1, 1, "()")
    values, rng = _normal_inputs(n_samples, n_features, max(1, len(beta)), random_state)
    if rho:
        for j in range(1, n_features):
            values[:, j] = rho * values[:, j - 1] + np.sqrt(1 - rho**2) * values[:, j]
    return _with_response(values, beta.tolist(), noise, rng)


def make_three_of_ten(
    n_samples: int = 50, *, noise: float = 1.0, random_state: Seed = None
) -> tuple[pd.DataFrame, pd.Series]:
    r"""Ten independent inputs and :math:`y = x_2 + x_5 + x_8 + \sigma \varepsilon`.

    Zhu and Chipman's example, used in :doc:`/book/07_search_ensembles`. The arguments are those
    of :func:`make_sparse_linear`.

    Examples
    --------
    >>> from lecturepkg.datasets import make_three_of_ten
    >>> make_three_of_ten(random_state=0)[0].shape
    (50, 10)
    """
    values, rng = _normal_inputs(n_samples, 10, 10, random_state)
    return _with_response(values, [0, 1, 0, 0, 1, 0, 0, 1], noise, rng)


def make_opposite_signs(
    n_samples: int = 100,
    *,
    n_features: int = 40,
    correlation: float = 0.9,
    noise: float = 6.0,
    random_state: Seed = None,
) -> tuple[pd.DataFrame, pd.Series]:
    r"""Two correlated triples, with :math:`\beta = (3, 3, -2, 3, 3, -2, 0, \dots)`.

    Inputs within a triple have the given ``correlation``, in [0, 1), and all others are
    independent. The lasso seldom finds the negative coefficients. The other arguments are those
    of :func:`make_sparse_linear`. Used in :doc:`/book/08_resampling_ensembles`.

    Examples
    --------
    >>> from lecturepkg.datasets import make_opposite_signs
    >>> X, y = make_opposite_signs(5000, random_state=0)
    >>> X.corr().loc["x1", ["x3", "x4"]].abs().round(1).tolist()
    [0.9, 0.0]
    """
    rho = check_real("correlation", correlation, 0, 1, "[)")
    values, rng = _normal_inputs(n_samples, n_features, 6, random_state)
    common = rng.standard_normal((n_samples, 2)).repeat(3, axis=1)
    values[:, :6] = np.sqrt(rho) * common + np.sqrt(1 - rho) * values[:, :6]
    return _with_response(values, [3, 3, -2, 3, 3, -2], noise, rng)


def make_decoy(
    n_samples: int = 200,
    *,
    n_features: int = 200,
    correlation: float = 0.6,
    noise: float = 0.5,
    random_state: Seed = None,
) -> tuple[pd.DataFrame, pd.Series]:
    r""":math:`y = x_1 + x_2 + \sigma \varepsilon`, and a decoy :math:`x_3` that resembles both.

    The decoy has the given ``correlation``, in :math:`[0, 1 / \sqrt{2})`, with each of the two,
    and all other pairs are independent. Above 1/2 the lasso selects it however many rows there
    are. The other arguments are those of :func:`make_sparse_linear`. Used in
    :doc:`/book/08_resampling_ensembles`.

    Examples
    --------
    >>> from lecturepkg.datasets import make_decoy, true_coefficients
    >>> X, y = make_decoy(5000, n_features=3, random_state=0)
    >>> X.corr()["x3"].round(1).tolist(), true_coefficients(X).tolist()
    ([0.6, 0.6, 1.0], [1.0, 1.0, 0.0])
    """
    rho = check_real("correlation", correlation, 0, 0.5**0.5, "[)")
    values, rng = _normal_inputs(n_samples, n_features, 3, random_state)
    values[:, 2] = rho * (values[:, 0] + values[:, 1]) + np.sqrt(1 - 2 * rho**2) * values[:, 2]
    return _with_response(values, [1, 1], noise, rng)


def make_noisy_diabetes(
    n_noise: int = 90, *, random_state: Seed = None
) -> tuple[pd.DataFrame, pd.Series]:
    """The diabetes data of Efron, Hastie, Johnstone and Tibshirani, with added noise columns.

    The ten measurements come first, in their own units, as scikit-learn ships them. Columns
    ``noise1``, ``noise2``, ... are copies of them in turn, each with its rows shuffled, so they
    look like real measurements and are unrelated to the target. Which of the ten matter is not
    known, and :func:`true_coefficients` does not apply. Used in
    :doc:`/book/08_resampling_ensembles`.

    Examples
    --------
    >>> from lecturepkg.datasets import make_noisy_diabetes
    >>> X, y = make_noisy_diabetes(2, random_state=0)
    >>> X.shape, X.columns[-3:].tolist()
    ((442, 12), ['s6', 'noise1', 'noise2'])
    """
    check_integer("n_noise", n_noise, 0)
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    SIMULATED_VALUES.check(len(X) * int(n_noise), "n_noise")
    copies = X.to_numpy()[:, np.arange(n_noise) % X.shape[1]]
    shuffled = make_generator(random_state).permuted(copies, axis=0)
    noise = pd.DataFrame(shuffled, columns=[f"noise{j + 1}" for j in range(n_noise)])
    return pd.concat([X, noise], axis=1), y.rename("progression")


def _normal_inputs(
    n_samples: int, n_features: int, fewest: int, random_state: Seed
) -> tuple[np.ndarray, np.random.Generator]:
    shape = check_shape(n_samples, n_features, fewest)
    rng = make_generator(random_state)
    return rng.standard_normal(shape), rng


def _with_response(
    values: np.ndarray, beta: list[float], noise: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.Series]:
    errors = check_real("noise", noise, 0) * rng.standard_normal(len(values))
    X = pd.DataFrame(values, columns=[f"x{j + 1}" for j in range(values.shape[1])], copy=False)
    X.attrs[_COEFFICIENTS] = {f"x{j + 1}": float(b) for j, b in enumerate(beta) if b}
    return X, pd.Series(values[:, : len(beta)] @ beta + errors, name="y")
