"""The random lasso."""

import math
from typing import Any, ClassVar, Self

import numpy as np

from ..._base.fitting import all_or_nothing
from ..._base.parameters import check_flag, check_integer, check_optional_integer, check_real
from ..._base.types import Table, Targets
from ..._runtime.seeds import Seed, draw_seeds
from ..._tables import RegressorMixin, read_new, read_training
from .._base import TABLE_ENTRIES, SelectionEnsemble, is_auto
from .._copies import first_copies
from .._standardize import standardize, standardize_target
from .bootstraps import Step, lasso_on_bootstrap, out_of_bag_errors

_PILOT_BOOTSTRAPS = 30
_FRACTIONS_OF_COLUMNS = (1 / 4, 1 / 2, 1)


class RandomLasso(RegressorMixin, SelectionEnsemble):
    r"""Average lassos on random columns of bootstraps: :math:`\hat\beta = \frac1B \sum_b \beta_b`.

    Step 1 draws :math:`q_1` columns uniformly for each of :math:`B` bootstraps, and calls the
    absolute mean coefficient a variable's importance. Step 2 draws :math:`q_2` columns in
    proportion to importance for each of :math:`B` new ones. A column that is not drawn counts as
    0. Correlated variables often meet the lasso apart, so they need not compete, and more than
    :math:`n` can be selected. The method is Wang, Nan, Rosset and Zhu's; see
    :doc:`/book/08_resampling_ensembles`.

    It is both a selector and a linear regressor. It has no bound on false selections, and its
    usual threshold of :math:`1 / n` admits more noise variables as :math:`n` grows.

    Parameters
    ----------
    q1, q2 : int, optional
        At most p. ``None`` tries a quarter, a half and all of the columns in small pilot
        ensembles, and takes the fewest whose out-of-bag error is within one standard error of the
        best.
    n_bootstraps : int
        :math:`B`, in each step.
    alpha : float or "auto"
        The penalty, as in scikit-learn's ``Lasso`` on standardised ``X`` and ``y``. With
        ``"auto"`` each member takes the one that best predicts the rows that it left out.
    adaptive : bool
        In step 2, multiply a variable's penalty by the largest importance over its own.
    threshold : float, optional
        A variable is selected if its entry of ``scores_`` exceeds this. ``None`` is :math:`1 / n`.
    random_state : int, optional
        The seed.
    n_jobs : int, optional
        Members fitted at once. The result does not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    members_ : ndarray of shape (B, p)
        The coefficients of step 2, for standardised ``X`` and ``y``.
    scores_, importances_ : ndarray of shape (p,)
        The absolute mean of those, and the same for step 1.
    coef_ : ndarray of shape (p,)
        The mean coefficients in the data's units, whether selected or not. Identical columns share
        theirs equally.
    intercept_, threshold_ : float
    q1_, q2_ : int
        The values used.

    Examples
    --------
    >>> from lecturepkg.datasets import make_sparse_linear
    >>> from lecturepkg.selection import RandomLasso
    >>> X, y = make_sparse_linear(200, n_features=8, coefficients=[2, -1], random_state=0)
    >>> model = RandomLasso(random_state=0).fit(X, y)
    >>> model.summary().index[:2].tolist(), model.coef_[:2].round()
    (['x1', 'x2'], array([ 2., -1.]))
    """

    _if_stored_without: ClassVar[dict[str, Any]] = {"_origin": None}

    def __init__(
        self,
        *,
        q1: int | None = None,
        q2: int | None = None,
        n_bootstraps: int = 200,
        alpha: float | str = "auto",
        adaptive: bool = True,
        threshold: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.q1 = q1
        self.q2 = q2
        self.n_bootstraps = n_bootstraps
        self.alpha = alpha
        self.adaptive = adaptive
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Table, y: Targets) -> Self:
        """Fit to ``X`` of shape (n, p), with n at least 3, and a numeric ``y``."""
        count = check_integer("n_bootstraps", self.n_bootstraps)
        check_flag("adaptive", self.adaptive)
        X = read_training(self, X, y, min_rows=3)
        n, p = X.shape
        TABLE_ENTRIES.check(count * p, "n_bootstraps")
        inputs = standardize(X)
        target = standardize_target(y, n)
        # Members see the first of each set of copies, and all of the set share its coefficient.
        first = first_copies(inputs.values)
        signs = np.sign(np.einsum("ij,ij->j", inputs.values, inputs.values[:, first]))
        parts = signs / np.bincount(first)[first]
        data = inputs.values * (first == np.arange(p)), target.values
        given = self.threshold
        self.threshold_ = 1 / n if given is None else check_real("threshold", given, 0)
        seeds = draw_seeds(self.random_state, 2 * (_PILOT_BOOTSTRAPS + count), "n_bootstraps")
        pilots, seeds = seeds[: 2 * _PILOT_BOOTSTRAPS], seeds[2 * _PILOT_BOOTSTRAPS :]

        self.q1_, self.q2_ = self._choose_sizes(*data, pilots)
        importances = self._first_step(*data, self.q1_, seeds[::2])
        fits = self._second_step(*data, self.q2_, importances, seeds[1::2])
        self.importances_ = importances[first] * np.abs(parts)
        self._set_members(fits[:, first] * parts)
        self.support_ = self.scores_ > self.threshold_
        slopes = self.members_.mean(axis=0)
        self.coef_ = slopes * target.scale / inputs.scale
        self.intercept_ = float(target.mean - inputs.mean @ self.coef_)
        # Predict relative to one training row, so that a large offset loses no precision.
        self._origin = X[0].copy()
        self._at_origin = float(target.mean + target.scale * (inputs.values[0] @ slopes))
        return self

    def predict(self, X: Table) -> np.ndarray:
        """``X @ coef_ + intercept_``, shape (n,)."""
        X = read_new(self, X)
        if self._origin is None:
            return X @ self.coef_ + self.intercept_
        return (X - self._origin) @ self.coef_ + self._at_origin

    def _first_step(self, X: np.ndarray, y: np.ndarray, q: int, seeds: list[int]) -> np.ndarray:
        step = Step(q, np.where(X.any(axis=0), 1.0, 0.0), False, self._alpha())
        fits = self._run(lasso_on_bootstrap, seeds, X, y, step, label="step 1")
        return np.abs(np.mean(fits, axis=0)[:-1])

    def _second_step(
        self, X: np.ndarray, y: np.ndarray, q: int, importance: np.ndarray, seeds: list[int]
    ) -> np.ndarray:
        step = Step(q, importance, self.adaptive, self._alpha())
        return np.array(self._run(lasso_on_bootstrap, seeds, X, y, step, label="step 2"))

    def _choose_sizes(self, X: np.ndarray, y: np.ndarray, seeds: list[int]) -> tuple[int, int]:
        firsts, seconds = (_sizes_to_try(name, getattr(self, name), X) for name in ("q1", "q2"))
        if len(firsts) == len(seconds) == 1:
            return firsts[0], seconds[0]
        errors = {}
        for q1 in firsts:
            importance = self._first_step(X, y, q1, seeds[::2])
            for q2 in seconds:
                fits = self._second_step(X, y, q2, importance, seeds[1::2])
                errors[q1, q2] = out_of_bag_errors(fits, seeds[1::2], X, y)
        # Step 1 has seen the rows that step 2 leaves out, so the errors favour large sizes.
        best = min(errors.values(), key=np.mean)
        good_enough = best.mean() + best.std() / np.sqrt(len(best))
        return next(sizes for sizes, squares in errors.items() if squares.mean() <= good_enough)

    def _alpha(self) -> float | None:
        return None if is_auto("alpha", self.alpha) else check_real("alpha", self.alpha, 0)


def _sizes_to_try(name: str, given: int | None, X: np.ndarray) -> list[int]:
    if (size := check_optional_integer(name, given, 1, X.shape[1])) is not None:
        return [size]
    varying = max(1, X.any(axis=0).sum())
    return sorted({math.ceil(fraction * varying) for fraction in _FRACTIONS_OF_COLUMNS})
