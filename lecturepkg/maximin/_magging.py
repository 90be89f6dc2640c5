"""Magging: maximin aggregation of regressors fitted to groups."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._base.fitting import all_or_nothing
from .._base.messages import listed, warn
from .._base.parameters import check_choice, check_integer, check_optional_integer, check_real
from .._base.simplex import NearestPoint, combine
from .._base.storing import Estimator
from .._base.types import Labels, Learner, Table, Targets
from .._members import accepting_input_of, member_numbers
from .._runtime.seeds import Seed, draw_seeds
from .._tables import (
    RegressorMixin,
    as_targets,
    count_rows,
    read_new,
    read_training,
    schema_of,
    share_schema,
)
from ._criteria import CRITERIA, best_mixture
from ._fitting.group_fits import (
    Geometry,
    check_determined,
    check_regressor,
    fit_groups,
    geometry_of,
    linear_values,
    numeric,
)
from ._fitting.groups import Groups, from_blocks, from_labels, from_subsamples
from ._inference.evidence import gather_evidence, refusal
from ._inference.heterogeneity import heterogeneity_pvalue
from ._inference.intervals import confidence_intervals


class MaggingRegressor(RegressorMixin, Estimator):
    r"""The mixture :math:`\sum_b w_b h_b(x)` of group fits whose predictions vary least.

    Member :math:`h_b` is fitted to group :math:`b`. For linear members with slopes
    :math:`\hat\beta_b`, the weights are

    .. math:: w = \arg\min_{w \ge 0,\ \sum_b w_b = 1}
        \Big\| \sum_b w_b \hat\beta_b \Big\|_{\hat\Sigma}^2 ,

    which estimates the maximin effect: the slopes that explain the most variance in the worst
    group. :math:`\hat\Sigma` is the covariance of ``X`` centred within groups (centred once for
    subsamples), with divisor n. For other members the same norm is taken of their fitted values,
    centred in the same way. A constant then makes the mean prediction equal the mean of ``y``.
    Prediction needs no group. Derived in :doc:`/book/10_magging`.

    The worst group's explained variance is all that magging protects. It gives up accuracy in the
    other groups, ignores differences in the groups' levels, and assumes that their inputs have one
    covariance. It often has a larger RMSE than pooling: check with :func:`compare_by_group`.

    Parameters
    ----------
    estimator : regressor, optional
        The member, which is cloned for each group. ``None`` is least squares with an intercept.
        It refuses a group that cannot determine a slope which the others can, as when a column is
        constant in it: use ridge or the lasso then, and for wide data. The members get rows of
        your own table, so a pipeline may encode its text.
    criterion : {"maximin", "regret"}
        ``"regret"`` takes the centre of the smallest ball round the members instead, as
        :func:`minimax_regret` does. It does not shrink, and may harm a group with a weak signal.
    grouping : {"labels", "blocks", "subsamples"}
        ``"labels"`` takes the ``groups`` given to :meth:`fit`. ``"blocks"`` cuts the rows, in their
        order, into runs whose lengths differ by at most 1. ``"subsamples"`` draws each group
        independently, without replacement; large subsamples all resemble the pooled fit.
    n_groups : int
        The number of blocks or subsamples.
    group_size : int, optional
        The rows in a subsample, ``n // n_groups`` by default. For blocks it overrides ``n_groups``:
        there are ``n // group_size`` of them, which share the rows left over.
    random_state : int, optional
        Seeds the subsamples and the members.
    n_jobs : int, optional
        Members fitted at once, through joblib. The result does not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    groups_ : ndarray of shape (B,)
        The labels, sorted or in the order of their categories; 0, 1, ... for blocks and subsamples.
    estimators_ : list of regressors
        The members, in the order of ``groups_``.
    estimators_samples_ : list of ndarray
        The positions of each member's rows.
    weights_ : ndarray of shape (B,)
        :math:`w`. If the mixture is constant, the groups share no effect and a warning says so.
    gap_ : float
        The optimality gap of the weights, as in :class:`MaximinEffect` or :class:`MinimaxRegret`.
    explained_variance_ : ndarray of shape (B,)
        The variance explained in each group, if its member is the truth.
    points_ : ndarray of shape (B, r)
        The members, in coordinates in which the norm is the ordinary length.
    coef_, intercept_, group_coef_ : ndarray of shape (p,), float, ndarray of shape (B, p)
        The combined slopes, the constant and each member's slopes. They exist when the members
        are linear: each has a ``coef_`` that accounts for its predictions.
    covariance_ : ndarray of shape (p, p)
        :math:`\hat\Sigma`, for linear members and dense ``X`` of at most 500 columns.
    offset_ : float
        For members that are not linear, the constant added to :math:`\sum_b w_b h_b(x)`.
    heterogeneity_pvalue_ : float
        The p-value of the hypothesis that all groups have the same slopes. It comes from least
        squares in each group, with its own intercept and noise level, and takes the rows to be
        independent. It needs linear members and at least two disjoint groups of p + 2 rows or
        more; otherwise reading it raises an ``AttributeError`` that says why.

    Examples
    --------
    Both sites agree on the first slope, and disagree on the sign of the second.

    >>> import numpy as np
    >>> from lecturepkg.maximin import MaggingRegressor
    >>> X = np.tile([[1, 1], [1, -1], [-1, 1], [-1, -1]], (2, 1))
    >>> site = np.repeat(["north", "south"], 4)
    >>> y = 2 * X[:, 0] + np.where(site == "north", 3, -1) * X[:, 1]
    >>> model = MaggingRegressor().fit(X, y, groups=site)
    >>> model.weights_.round(3), model.coef_.round(3) + 0
    (array([0.25, 0.75]), array([2., 0.]))
    """

    # Under metadata routing, groups arrives without a call of set_fit_request.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}
    _if_stored_without: ClassVar[dict[str, Any]] = {
        "_origin": None,
        "_criterion": "maximin",
        "_mean_residuals": None,
        "_evidence": refusal("the model was stored by an earlier version. Fit it again."),
    }

    def __init__(
        self,
        estimator: Learner | None = None,
        *,
        criterion: str = "maximin",
        grouping: str = "labels",
        n_groups: int = 20,
        group_size: int | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.criterion = criterion
        self.grouping = grouping
        self.n_groups = n_groups
        self.group_size = group_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Table, y: Targets, groups: Labels | None = None) -> Self:
        """Fit to ``X`` of shape (n, p). ``groups``, of shape (n,), is for ``grouping="labels"``.

        This is :prf:ref:`alg-mag`, and :prf:ref:`thm-mag-error` bounds its error.
        """
        check_regressor(self.estimator)
        self._criterion = check_choice("criterion", self.criterion, CRITERIA)
        self._default_members = self.estimator is None
        X = read_training(self, X, y, groups=groups, for_members=not self._default_members)
        y = as_targets(y, count_rows(X))
        division = self._divide(len(y), groups)
        seeds = draw_seeds(self.random_state, len(division.rows), "groups")

        fits = fit_groups(
            self.estimator, X, y, division, seeds, n_jobs=self.n_jobs, verbose=self.verbose
        )
        check_determined(fits, division, X, schema_of(self).labels)
        geometry = geometry_of(fits, X, division.codes)
        mixture = best_mixture(geometry.points, geometry.identities, self._criterion)

        self.groups_ = division.names
        self.estimators_samples_ = division.rows
        self.estimators_: list[Any] = [fit.estimator for fit in fits]
        self._combine(mixture, geometry, y)
        residuals = y - self._predict(X)
        self._mean_residuals = np.array([residuals[rows].mean() for rows in division.rows])
        self._evidence = gather_evidence(fits, division, geometry, X, y)
        if self._default_members:
            for member in self.estimators_:
                share_schema(self, member)
        if mixture.is_origin:
            warn(
                "The groups share no effect: a mixture of their fits is constant, so magging "
                "predicts the mean of y. If the fits are noisy, use fewer and larger groups.",
            )
        return self

    def predict(self, X: Table) -> np.ndarray:
        """The weighted members plus the constant, shape (n,)."""
        check_is_fitted(self)
        return self._predict(read_new(self, X, for_members=not self._default_members))

    def summary(self) -> pd.DataFrame:
        """A row for each group: its size, weight, explained variance, regret and mean residual.

        Explained variance and regret take the group's member as the truth. Neither sees an error
        in level, which the mean of ``y - predict(X)`` over the group's training rows does.
        """
        check_is_fitted(self)
        columns = {
            "size": [len(rows) for rows in self.estimators_samples_],
            "weight": self.weights_,
            "explained_variance": self.explained_variance_,
            "regret": np.sum((self.points_ - self.weights_ @ self.points_) ** 2, axis=1),
        }
        if self._mean_residuals is not None:
            columns["mean_residual"] = self._mean_residuals
        return pd.DataFrame(columns, pd.Index(self.groups_, name="group", tupleize_cols=False))

    @property
    def heterogeneity_pvalue_(self) -> float:
        """The p-value of the hypothesis that all groups have the same slopes."""
        check_is_fitted(self)
        if self._evidence.no_test:
            raise AttributeError(f"There is no heterogeneity_pvalue_: {self._evidence.no_test}")
        return heterogeneity_pvalue(self._evidence.moments)

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """An interval for each slope of the true effect, by :prf:ref:`thm-mag-interval`.

        It joins the ordinary intervals of all the weights that the data do not reject as optimal.
        So unlike the bootstrap it keeps its level where groups are about to gain or lose weight,
        and there it is wider than its level needs. Like the intervals of least squares, it takes
        the rows to be independent, with one noise level in each group. It is about these groups,
        and not about others that might have been sampled.

        Each end is found by a search among the weights, so the time is proportional to the number
        of columns. Nothing is random.

        Parameters
        ----------
        alpha : float
            Each interval, taken alone, misses with at most this probability in large samples.

        Returns
        -------
        DataFrame
            A row for each column of ``X``, with ``lower``, ``estimate`` and ``upper``.

        Raises
        ------
        ValueError
            Unless the members are least squares, fitted to at most 50 disjoint groups that each
            determine their slopes and have at least p + 2 rows, which are not copies of each other.
            The message says which fails.

        Examples
        --------
        >>> import numpy as np
        >>> from lecturepkg.maximin import MaggingRegressor
        >>> rng = np.random.default_rng(0)
        >>> X = rng.normal(size=(400, 2))
        >>> site = np.repeat(["north", "south"], 200)
        >>> y = 2 * X[:, 0] + np.where(site == "north", 3, -1) * X[:, 1] + rng.normal(size=400)
        >>> table = MaggingRegressor().fit(X, y, groups=site).conf_int()
        >>> (table["lower"] > 0).to_dict()
        {'x0': True, 'x1': False}
        """
        check_is_fitted(self)
        alpha = check_real("alpha", alpha, 0, 1, "()")
        lower, upper = confidence_intervals(self._evidence, self.weights_, self._criterion, alpha)
        columns = {"lower": lower, "estimate": self.coef_, "upper": upper}
        return pd.DataFrame(columns, pd.Index(schema_of(self).labels, tupleize_cols=False))

    def _combine(self, mixture: NearestPoint, geometry: Geometry, y: np.ndarray) -> None:
        """Set the weights, and the constant that makes the mean prediction the mean of y."""
        self.weights_ = mixture.weights
        self.gap_ = mixture.gap
        self.explained_variance_ = mixture.explained_variance
        self.points_ = geometry.points
        if geometry.covariance is not None:
            self.covariance_ = geometry.covariance
        if geometry.slopes is None:
            self.offset_ = float(y.mean() - self.weights_ @ geometry.means)
            return
        self.group_coef_ = geometry.slopes
        self.coef_ = combine(mixture, geometry.slopes)
        mean_fit = 0.0 if mixture.is_origin else self.weights_ @ geometry.means
        self._origin = geometry.origin
        self._at_origin = self.intercept_ = float(y.mean() - mean_fit)
        if self._origin is not None:
            self.intercept_ -= float(self._origin @ self.coef_)

    def _predict(self, X: Table) -> np.ndarray:
        if hasattr(self, "coef_"):
            constant = self.intercept_ if self._origin is None else self._at_origin
            return linear_values(numeric(X), self._origin, self.coef_) + constant
        total = np.full(count_rows(X), self.offset_)
        for b in np.flatnonzero(self.weights_):
            name = f"group {listed([self.groups_[b]])}"
            total += self.weights_[b] * member_numbers(self.estimators_[b], X, name=name)
        return total

    def _divide(self, n_rows: int, labels: Labels | None) -> Groups:
        grouping = check_choice("grouping", self.grouping, ("labels", "blocks", "subsamples"))
        n_groups = check_integer("n_groups", self.n_groups)
        size = check_optional_integer("group_size", self.group_size)
        if grouping == "labels":
            return from_labels(labels, n_rows)
        if labels is not None:
            warn(
                f'groups is ignored with grouping="{grouping}". Use grouping="labels", or under '
                "metadata routing call set_fit_request(groups=False).",
            )
        if grouping == "blocks":
            return from_blocks(n_rows, n_groups, size)
        return from_subsamples(n_rows, n_groups, size, self.random_state)

    def __sklearn_tags__(self) -> Tags:
        return accepting_input_of(self.estimator, super().__sklearn_tags__())
