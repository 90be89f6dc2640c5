"""Stability selection."""

from collections.abc import Hashable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..._base.fitting import all_or_nothing
from ..._base.limits import MEMBERS
from ..._base.parameters import check_flag, check_integer, check_real
from ..._base.types import Labels, Learner, Table, Targets
from ..._members import check_member
from ..._runtime.seeds import Seed, draw_seeds
from ..._tables import read_new, refuse_copied_rows, schema_of, take_columns
from .._base import TABLE_ENTRIES, SelectionEnsemble
from .._lasso.adjusted import covariates_of
from .._standardize import standardize
from .bounds import CautiousBound, ErrorBound
from .clusters import KEPT, Clustering, Clusters, Columns, cluster_frequencies, form_clusters
from .halves import Design, Half, lasso_on_half
from .inputs import Inputs, read_inputs, takes_missing
from .own_selector import estimator_on_half
from .r_concave import ROUNDING
from .targets import Target, Units, read_target, read_units


class StabilitySelection(SelectionEnsemble):
    r"""Keep the variables that are selected on a proportion :math:`\tau` or more of halves.

    If each half selects :math:`q` of the :math:`p` variables, the number :math:`V` of noise
    variables that are kept satisfies

    .. math:: \mathbb{E} V \le \frac{q^2}{(2 \tau - 1) p},

    provided that noise variables are exchangeable and a half does no worse than guessing. Nothing
    bounds the true variables that are missed. Strongly correlated ones split their votes, unless
    they are in one cluster, as identical columns always are. See
    :prf:ref:`thm-stab-bound` and :prf:ref:`thm-stab-clusters`.

    Parameters
    ----------
    estimator : selector or sparse model, optional
        Cloned for each half, and read through ``get_support`` or the non-zero entries of
        ``coef_``; a pipeline or a search may hold it. It gets the kind of table that you passed,
        and judges missing values and targets of several columns for itself. ``None`` takes the
        first ``q`` distinct variables to enter the lasso path, or all that do if it ends sooner.
    q : int, optional
        Below p. ``None`` is the largest that meets ``max_false``. Not used with an ``estimator``.
    threshold : float or None
        :math:`\tau`, above 1/2. ``None`` is the least that meets ``max_false``.
    max_false : float
        The tolerated :math:`\mathbb{E} V`. Used only to solve for ``q`` or ``threshold``.
    assumption : {"none", "unimodal", "r-concave"}
        Which bound to use; see :func:`false_selection_bound`. The last two need complementary
        pairs. The last is used only where it holds on pure noise: see :func:`stability_parameters`.
    n_pairs : int
        Twice this many halves are drawn, without replacement.
    complementary : bool
        Draw the halves in disjoint pairs. Otherwise they are independent, and the bound is exact
        only in the limit of many halves.
    weakness : float
        In (0, 1]. Below 1 this is the randomised lasso: on each half, every standardised column
        is multiplied by its own draw from Uniform[``weakness``, 1].
    family : {"auto", "gaussian", "binomial", "multinomial", "poisson"}
        The lasso's loss. Halves are stratified by class, and the classes' codes do not matter.
        ``"auto"`` takes text, categories or two values as classes, and other numbers as Gaussian.
        It refuses a few whole values, which may be codes for classes or amounts.
    keep : list of names or positions, optional
        Columns that are always in the model, unpenalised and outside :math:`p`. A column of text
        gets a coefficient for each value. An ``estimator`` gets only the other columns, less
        their regression on these, and a Gaussian ``y`` likewise.
    clusters : dict or float, optional
        ``{name: columns}``, or a correlation in (0, 1): columns whose absolute correlation is
        above it are joined, and so are chains of them. Columns of numbers that are identical, up
        to their units, are joined in any case. Any other column is a cluster of one. A
        half selects a cluster if it selects any member, and :math:`p`, :math:`q` and :math:`V`
        count clusters. Form them without looking at ``y``.
    standardize : bool
        Standardise each half before an ``estimator`` sees it. The default lasso always does.
    random_state : int, optional
        Seeds the halves, the weights and the clones.
    n_jobs : int, optional
        Halves fitted at once. The result does not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    members_ : ndarray of shape (2 * n_pairs, n_features)
        1 where a half selected a column, or it is kept. Rows 2b and 2b + 1 are a pair.
    scores_ : ndarray of shape (n_features,)
        Each column's own selection frequency.
    clusters_ : dict
        Each cluster's columns. One formed by correlation is named like ``"x3 (+2)"``.
    cluster_scores_ : Series
        Each cluster's selection frequency, which is what meets the threshold.
    support_ : ndarray of bool, shape (n_features,)
        The kept columns, and every member of a selected cluster.
    q_ : int or float
        The ``q`` used, or the mean number of clusters that ``estimator`` selected.
    threshold_, false_bound_ : float
        The threshold used and the bound attained. A bound that says nothing comes with a warning.
    stability_path_ : ndarray of shape (q, n_features)
        Row k holds the frequencies that ``q = k + 1`` would give. Default lasso only.
    family_ : str or None
        The family used. ``None`` for a target of several columns or fields.

    Examples
    --------
    >>> from lecturepkg.datasets import make_sparse_linear
    >>> from lecturepkg.selection import StabilitySelection
    >>> X, y = make_sparse_linear(200, n_features=500, random_state=0)
    >>> selector = StabilitySelection(random_state=0).fit(X, y)
    >>> selector.get_feature_names_out().tolist(), selector.q_, selector.false_bound_
    (['x1', 'x2', 'x3', 'x4', 'x5'], 15, 0.9)
    >>> X["twin"] = X["x2"] + X["x500"] / 20
    >>> selector.set_params(keep=["x1"], clusters=0.9).fit(X, y).clusters_["x2 (+1)"]
    ['x2', 'twin']
    """

    _if_stored_without: ClassVar[dict[str, Any]] = {
        "_clusters": None,
        "_bound": None,
        "_as_given": False,
        "_had_nan": False,
    }

    def __init__(
        self,
        estimator: Learner | None = None,
        *,
        q: int | None = None,
        threshold: float | None = 0.75,
        max_false: float = 1.0,
        assumption: str = "none",
        n_pairs: int = 50,
        complementary: bool = True,
        weakness: float = 1.0,
        family: str = "auto",
        keep: Columns = None,
        clusters: Clustering = None,
        standardize: bool = True,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.q = q
        self.threshold = threshold
        self.max_false = max_false
        self.assumption = assumption
        self.n_pairs = n_pairs
        self.complementary = complementary
        self.weakness = weakness
        self.family = family
        self.keep = keep
        self.clusters = clusters
        self.standardize = standardize
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Table, y: Targets, groups: Labels | None = None) -> Self:
        """Select among the columns of ``X``, which has at least 4 rows.

        Rows with the same label in ``groups``, such as one subject's visits, stay in one half.
        Without that the halves of a pair would not be independent, as the bound requires.
        So rows that are copies of each other are refused unless ``groups`` is given.
        """
        self._check_settings()
        X, table, kept, self._as_given, self._had_nan = self._read(X, y, groups)
        schema = schema_of(self)
        n = len(X)
        MEMBERS.check(2 * self.n_pairs, "n_pairs")
        TABLE_ENTRIES.check(2 * self.n_pairs * len(schema.labels), "n_pairs")
        target = read_target(y, n, self.family, self.estimator)
        self.family_ = target.family
        units = read_units(target, groups, n)
        if groups is None:
            remedy = "Drop the copies, or pass groups with one label for all the copies of a row."
            # A target of several parts has no one value to compare.
            labels = np.zeros(n) if target.family is None else target.values
            refuse_copied_rows(X if table is None else table, labels, remedy)
        covariates = covariates_of(X, kept, schema) if len(kept) else np.empty((n, 0))
        numbers = table if sparse.issparse(table) else X
        self._clusters = form_clusters(self.clusters, numbers, schema.labels, kept)
        self._bound = bound = self._error_bound(len(self._clusters.names))
        codes = self._clusters.codes
        design = Design(self.weakness, target.family, codes)
        if self.estimator is None:
            self.q_: float = self._choose_q(bound)
            self._choose_threshold(bound)
            self._run_lasso(X, target, covariates, units, design)
        else:
            data = X, table, target.values, covariates, *units
            shared = *data, design, self.estimator, self.standardize
            chosen = self._run(estimator_on_half, self._halves(), *shared, label="halves")
            self._set_members(np.array(chosen) | (codes == KEPT))
            # Counted in whole numbers, so that a constant number selected comes out exactly.
            counts = np.rint(cluster_frequencies(self.members_, codes) * len(chosen))
            self.q_ = float(counts.sum() / len(chosen))
            self._choose_threshold(bound)
        passed = cluster_frequencies(self.members_, codes) >= self.threshold_ * (1 - ROUNDING)
        self.support_ = passed[codes] | (codes == KEPT)
        bound.warn_if_vacuous(self.q_, self.threshold_)
        return self

    @property
    def clusters_(self) -> dict[Hashable, list[Hashable]]:
        """Each cluster's columns."""
        names, codes = self._fitted_clusters()
        columns: dict[Hashable, list[Hashable]] = {name: [] for name in names}
        for label, code in zip(schema_of(self).labels, codes, strict=True):
            if code != KEPT:
                columns[names[code]].append(label)
        return columns

    @property
    def cluster_scores_(self) -> pd.Series:
        """The proportion of halves that selected any member of each cluster."""
        names, codes = self._fitted_clusters()
        index = pd.Index(names, name="cluster", tupleize_cols=False)
        return pd.Series(cluster_frequencies(self.members_, codes), index, name="score")

    def summary(self) -> pd.DataFrame:
        """A row for each variable: the kept ones, and then by their clusters' falling frequency.

        ``score`` is the variable's own frequency, and ``selected`` follows ``cluster_score``.
        ``bound`` is the bound on false selections at a threshold equal to the latter. It is
        infinite where there is none, and it is a guarantee only for a threshold chosen beforehand.
        A kept column has no cluster and no bound.
        """
        names, codes = self._fitted_clusters()
        bound = self._bound or ErrorBound(len(names), len(self.members_) // 2, self.assumption)
        frequencies = cluster_frequencies(self.members_, codes)
        bounds = {tau: bound.at(self.q_, tau) for tau in set(frequencies)}
        # KEPT is -1, and so picks the entry that is appended for it.
        columns = {
            "score": self.scores_,
            "selected": self.support_,
            "cluster": pd.Series([*names, None], dtype=object).to_numpy()[codes],
            "cluster_score": np.append(frequencies, 1.0)[codes],
            "bound": np.append([bounds[tau] for tau in frequencies], np.nan)[codes],
        }
        labels = pd.Index(schema_of(self).labels, name="variable", tupleize_cols=False)
        order = np.lexsort((-self.scores_, codes, -columns["cluster_score"]))
        return pd.DataFrame(columns, labels).iloc[order]

    def transform(self, X: Table) -> Table:
        """The kept and the selected columns of ``X``. Text, if ``fit`` took it, stays text."""
        check_is_fitted(self)
        if not self._as_given:
            return super().transform(X)
        return take_columns(read_new(self, X, for_members=True), np.flatnonzero(self.support_))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = takes_missing(self.estimator) or getattr(
            self, "_had_nan", False
        )
        return tags

    def _read(self, X: Table, y: Targets, groups: Labels | None) -> Inputs:
        own = self.estimator is not None
        changes_columns = self.standardize or self.weakness < 1 or self.keep is not None
        untouched = own and not changes_columns and isinstance(self.clusters, Mapping | None)
        return read_inputs(self, X, y, groups, keep=self.keep, own=own, untouched=untouched)

    def _fitted_clusters(self) -> Clusters:
        check_is_fitted(self)
        labels = schema_of(self).labels
        return self._clusters or Clusters(labels, np.arange(len(labels)))

    def _halves(self) -> list[Half]:
        if self.complementary:
            seeds = draw_seeds(self.random_state, self.n_pairs, "n_pairs")
            return [(seed, side) for seed in seeds for side in (0, 1)]
        return [(seed, 0) for seed in draw_seeds(self.random_state, 2 * self.n_pairs, "n_pairs")]

    def _run_lasso(
        self, X: np.ndarray, target: Target, covariates: np.ndarray, units: Units, design: Design
    ) -> None:
        q = int(self.q_)
        TABLE_ENTRIES.check(q * X.shape[1], "q")
        y = np.asarray(target.values) if target.classes is None else target.classes
        if target.family == "gaussian":
            y = standardize(y).values
        shared = standardize(X).values, y, covariates, *units, design, q
        ranks = np.array(self._run(lasso_on_half, self._halves(), *shared, label="halves"))
        ranks[:, design.codes == KEPT] = 1
        self._set_members(ranks > 0)
        halves, variables = np.nonzero(ranks)
        entries = np.zeros((q, X.shape[1]))
        np.add.at(entries, (ranks[halves, variables] - 1, variables), 1)
        self.stability_path_ = entries.cumsum(axis=0) / len(ranks)

    def _check_settings(self) -> None:
        check_integer("n_pairs", self.n_pairs)
        check_real("weakness", self.weakness, 0, 1, "(]")
        check_flag("standardize", self.standardize)
        if not check_flag("complementary", self.complementary) and self.assumption != "none":
            raise ValueError(f"assumption={self.assumption!r} needs complementary=True.")
        if self.estimator is not None:
            check_member(self.estimator, None, methods=("fit", "get_params"))

    def _error_bound(self, p: int) -> ErrorBound:
        if p < 2:
            raise ValueError(
                f"Stability selection needs two or more candidates, and there are {p} after keep "
                f"and clusters; got n_features={len(schema_of(self).labels)}."
            )
        bound = CautiousBound(p, self.n_pairs, self.assumption)
        if self.threshold is None:
            check_real("max_false", self.max_false, 0, ends="(]")
        else:
            bound.check_threshold(self.threshold)
        return bound

    def _choose_q(self, bound: ErrorBound) -> int:
        if self.q is not None:
            return check_integer("q", self.q, 1, bound.p - 1)
        if self.threshold is None:
            raise ValueError(
                "q and threshold are both None. Give one, and max_false sets the other."
            )
        return bound.largest_q(self.threshold, self.max_false)

    def _choose_threshold(self, bound: ErrorBound) -> None:
        if self.threshold is None:
            self.threshold_ = bound.least_threshold(self.q_, self.max_false)
        else:
            self.threshold_ = bound.check_threshold(self.threshold, self.q_)
        self.false_bound_ = bound.at(self.q_, self.threshold_)
