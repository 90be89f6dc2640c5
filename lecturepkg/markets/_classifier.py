"""A classifier whose probabilities are the prices of a market of other classifiers."""

import dataclasses
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any, ClassVar, Self, TypedDict

import numpy as np
from sklearn.utils import Bunch, Tags

from .._base.fitting import all_or_nothing
from .._base.limits import Limit
from .._base.messages import warn
from .._base.parameters import check_choice, check_integer, check_n_jobs, check_real
from .._base.types import CrossValidation, Labels, Learner, ProbabilityModel, Table, Weights
from .._members import (
    Fold,
    NamedEnsemble,
    accepting_input_of,
    check_member,
    classes_of_fitted,
    fit_member,
    make_folds,
    member_probabilities,
    named_pairs,
    out_of_fold,
    run_members,
)
from .._runtime.seeds import Seed, draw_seeds, seeded_clone
from .._tables import (
    ClassifierMixin,
    as_vector,
    as_weights,
    check_aligned,
    check_time_order,
    count_rows,
    encode_labels,
    positions_of_labels,
    read_new,
    read_training,
    record_more_rows,
    require_two_classes,
    take_rows,
)
from ._accounts.learn_wealth import check_rounds
from ._accounts.ledger import Ledger
from ._equilibrium import Equilibrium, equilibrium
from ._inputs import as_beliefs
from ._market import Market, warn_unless_cleared
from ._utilities import Utility, one_each

BELIEFS = Limit(
    1_000_000_000, "beliefs (rows × players × classes)", "Fit to fewer rows, or set update=None."
)
# The number of beliefs that are held at once in prediction.
_BLOCK = 2_000_000
_UPDATES = ["batch", "online", None]


class _Metadata(TypedDict):
    """What the players' ``fit`` gets beside X and y."""

    sample_weight: np.ndarray | None
    groups: np.ndarray | None


class MarketClassifier(ClassifierMixin, NamedEnsemble):
    r"""Classifiers bet on each row's label, and the prices with :math:`\sum_b z_b = 0` predict it.

    Each player's belief is its ``predict_proba``, matched to the others' by label. Wealth is won
    and lost on rows that the player was not fitted to, as in :func:`learn_wealth`, and prices come
    from :func:`equilibrium`. Derived in :doc:`/book/09_markets`, and over time in
    :doc:`/book/13_stacking`.

    Parameters
    ----------
    estimators : list of (str, classifier)
        The players, which need ``predict_proba``. ``set_params`` reaches one by its name, and
        ``"drop"`` leaves it out. They get rows of your own table or list of documents.
    utility : utility or list of utilities, optional
        One for all, or one for each entry of ``estimators``. ``None`` is :class:`LogUtility`.
    update : {"batch", "online", None}
        How wealth is learned. ``"online"`` takes the rows in order, and with log players it
        tends to give everything to one. ``None`` leaves wealth equal.
    tax : float
        The fraction of wealth that is taken after each row or round, and paid back equally. Online,
        it lets the market follow a best player who changes, and dates in the index of ``X``
        must then be in order. See :func:`run_market`.
    cv : int, splitter, iterable of splits or "prefit"
        Gives the held-out beliefs. An integer means that many stratified folds, unshuffled,
        which keep together any ``groups`` given to :meth:`fit`, and do not outnumber them. With
        ``"prefit"`` the players are used as they are, so ``fit`` needs rows that they have not
        seen.
    smoothing : float
        Each belief :math:`f` becomes :math:`(1 - \epsilon) f + \epsilon / K`. With 0, one
        confident mistake ruins a player, and exponential players may have no equilibrium.
    max_iter, tol : int, float
        The most rounds in batch, and the change of wealth at which they stop. See
        :func:`learn_wealth`.
    random_state : int, optional
        Seeds the players. With ``None`` they keep their own seeds.
    n_jobs : int, optional
        Players and folds to run at once. The result does not depend on it.
    verbose : bool
        Show progress bars.

    Attributes
    ----------
    estimators_ : list of classifiers
        The players, fitted to all the rows.
    named_estimators_ : Bunch
        The same, by name.
    utilities_ : list of utilities
        One for each player.
    wealth_ : ndarray of shape (B,)
        It sums to 1. An exponential player's stays at 1 / B, since it moves no price.
    wealth_history_ : ndarray of shape (steps + 1, B)
        Equal wealth, and then the wealth after each round (batch) or held-out row (online).
        :meth:`partial_fit` adds its rows.
    n_iter_ : int
        The number of those steps, or 1 if there were none.
    converged_ : bool
        False if the batch rounds ran out before reaching ``tol``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    >>> from sklearn.dummy import DummyClassifier
    >>> from lecturepkg.markets import MarketClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> players = [("linear", LinearDiscriminantAnalysis()), ("guess", DummyClassifier())]
    >>> market = MarketClassifier(players).fit(X, y)
    >>> market.wealth_.round(2), market.score(X, y)
    (array([1., 0.]), 0.98)
    """

    # Under metadata routing, groups arrives without a call of set_fit_request.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}
    _if_stored_without: ClassVar[dict[str, Any]] = {"_log_shares": None}

    def __init__(
        self,
        estimators: Sequence[tuple[str, Learner]],
        *,
        utility: Utility | Sequence[Utility] | None = None,
        update: str | None = "batch",
        tax: float = 0.0,
        cv: CrossValidation = 5,
        smoothing: float = 1e-6,
        max_iter: int = 100,
        tol: float = 1e-6,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimators = estimators
        self.utility = utility
        self.update = update
        self.tax = tax
        self.cv = cv
        self.smoothing = smoothing
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: Table, y: Labels, sample_weight: Weights = None, groups: Labels | None = None
    ) -> Self:
        """Fit the players and learn their wealth.

        ``sample_weight`` counts in both, and a row of weight 0 is left out before the folds are
        made. A fold holds out a row with all its weight, so pass a table of counts as shuffled,
        repeated rows. ``groups`` goes to ``cv``, and to players that take it.
        """
        return self._fit(X, y, sample_weight, groups, self.update)

    def partial_fit(
        self, X: Table, y: Labels, classes: Labels | None = None, sample_weight: Weights = None
    ) -> Self:
        """Let the players bet on more rows, in order, from their present wealth.

        This is for fitted players, from ``cv="prefit"`` or an earlier :meth:`fit`, and for rows
        that they have not seen. The rule is the online one, unless ``update`` is ``None``, and
        batches give what one pass gives. The players never learn from later batches: if there are
        none yet, the first batch fits them, with a warning. They must know any ``classes`` given.
        """
        check_choice("update", self.update, _UPDATES)
        if not hasattr(self, "estimators_"):
            self._fit(X, y, sample_weight, None, self.update and "online", classes)
            if not isinstance(self.cv, str):
                warn(
                    "The players were fitted to this first batch, and later ones will move only "
                    "their wealth. Call fit first, or pass fitted players and cv='prefit'."
                )
            return self
        if classes is not None:
            positions_of_labels(classes, self.classes_, None, "classes")
        rows = read_new(self, X, for_members=True)
        check_aligned(X, y=y, sample_weight=sample_weight)
        outcomes = positions_of_labels(y, self.classes_, count_rows(rows))
        weights = as_weights(sample_weight, len(outcomes))
        if self.update is None:
            return self
        market = Market(self.utilities_, self.wealth_, list(self.named_estimators_))
        ledger = Ledger(market, check_real("tax", self.tax, 0, 1), self.verbose)
        ledger.resume(self._log_shares)
        if self.tax:
            check_time_order(X, "X")
        if np.count_nonzero(~market.exponential) > 1:
            BELIEFS.check(len(outcomes) * len(self.wealth_) * len(self.classes_), "X")
            later = self._online(ledger, self._beliefs(rows, 0), outcomes, weights)
            self._record(np.vstack([self.wealth_history_, later[1:]]))
            record_more_rows(self, X, y)
        return self

    @all_or_nothing
    def _fit(
        self,
        X: Table,
        y: Labels,
        sample_weight: Weights,
        groups: Labels | None,
        update: str | None,
        expected: Labels | None = None,
    ) -> Self:
        players = self._check_settings()
        self._log_shares: np.ndarray | None = None
        self._smoothing = float(self.smoothing)
        market = Market(self.utilities_, np.full(len(players), 1 / len(players)), list(players))
        ledger = Ledger(market, float(self.tax), self.verbose) if update else None
        X = read_training(self, X, y, sample_weight=sample_weight, groups=groups, for_members=True)
        if update == "online" and self.tax:
            check_time_order(X, "X")
        classes, codes = encode_labels(y, count_rows(X))
        weights = as_weights(sample_weight, len(codes))
        groups = None if groups is None else as_vector(groups, len(codes), "groups")
        all_rows = X, classes[codes], groups
        used = weights > 0
        if not used.all():
            X, weights = take_rows(X, np.flatnonzero(used)), weights[used]
            groups = None if groups is None else groups[used]
        y = classes[codes[used]]
        classes = classes[np.unique(codes[used])]
        metadata = _Metadata(
            sample_weight=None if sample_weight is None else weights, groups=groups
        )

        prefit = isinstance(self.cv, str)
        self.classes_ = classes_of_fitted(players) if prefit else classes
        require_two_classes(self.classes_)
        if expected is not None:
            positions_of_labels(expected, self.classes_, None, "classes")
        market.check_outcomes(len(self.classes_))
        outcomes = positions_of_labels(y, self.classes_, len(y))
        learns = ledger is not None and ledger.can_learn
        if learns:
            BELIEFS.check(len(y) * len(players) * len(self.classes_), "X")
        # Before any fitting, so that a cv which does not suit the rows is refused at once.
        folds = self._folds(*all_rows, used) if learns and not prefit else []

        self.estimators_ = (
            list(players.values()) if prefit else self._fit_all(players, X, y, metadata)
        )
        self.named_estimators_ = Bunch(**dict(zip(players, self.estimators_, strict=True)))

        history = market.wealth[None]
        if ledger and learns:
            if prefit:
                rows = np.arange(len(y))
                beliefs = self._beliefs(X, 0)
            else:
                rows, beliefs = self._held_out_beliefs(players, folds, X, y, metadata)
            cases = beliefs, outcomes[rows], as_weights(weights[rows], len(rows))
            if update == "online":
                history = self._online(ledger, *cases)
            else:
                history = ledger.batch(*cases, self.max_iter, self.tol)
        self._record(history)
        self.converged_ = ledger is None or ledger.converged
        return self

    def _online(
        self, ledger: Ledger, beliefs: np.ndarray, outcomes: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        history = ledger.online_wealth(beliefs, outcomes, weights)
        self._log_shares = ledger.log_shares
        return history

    def _record(self, history: np.ndarray) -> None:
        self.wealth_history_ = history
        self.wealth_ = history[-1].copy()
        self.n_iter_ = max(1, len(history) - 1)

    def predict_proba(self, X: Table) -> np.ndarray:
        """The equilibrium prices, shape (n, K)."""
        X = read_new(self, X, for_members=True)
        market = Market(self.utilities_, self.wealth_, list(self.named_estimators_))
        prices = np.empty((count_rows(X), len(self.classes_)))
        residual = 0.0
        for start, beliefs in self._blocks(X):
            block = prices[start : start + len(beliefs)]
            for chunk in market.chunks(*block.shape):
                settled = market.settle(beliefs[chunk], self.wealth_, start + chunk.start)
                block[chunk] = settled.prices
                residual = settled.residual.max(initial=residual)
        warn_unless_cleared(residual)
        return prices

    def predict(self, X: Table) -> np.ndarray:
        """The class with the highest price."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def beliefs(self, X: Table) -> np.ndarray:
        """The players' smoothed probabilities, shape (n, B, K), in the order of ``classes_``."""
        return self._beliefs(read_new(self, X, for_members=True), 0)

    def equilibrium(self, X: Table) -> Equilibrium:
        """Each row's market in full: who believed what, and who bet on what."""
        result = equilibrium(self.beliefs(X), self.wealth_, self.utilities_)
        names = tuple(self.named_estimators_)
        labels = tuple(self.classes_.tolist())
        return dataclasses.replace(result, players=names, outcomes=labels)

    def _check_settings(self) -> dict[str, Learner]:
        """Check every parameter before any fitting, set ``utilities_`` and return the players."""
        check_choice("update", self.update, _UPDATES)
        check_real("tax", self.tax, 0, 1)
        check_real("smoothing", self.smoothing, 0, 1, "[)")
        check_rounds(self.max_iter, self.tol)
        check_n_jobs(self.n_jobs)
        if isinstance(self.cv, Integral):
            check_integer("cv", self.cv, 2)
        elif not (hasattr(self.cv, "split") or np.iterable(self.cv) or self.cv is None) or (
            isinstance(self.cv, str) and self.cv != "prefit"
        ):
            raise ValueError(
                f"cv must be a number of folds, a splitter, splits or 'prefit'; got {self.cv!r}."
            )
        players = self._named_members()
        for name, player in players.items():
            check_member(
                player,
                None,
                name=f"Player {name!r}",
                methods=["predict_proba"],
                advice="CalibratedClassifierCV gives probabilities to a classifier that has none.",
            )
        names = [name for name, _ in self.estimators]
        utilities = zip(names, one_each(self.utility, names), strict=True)
        self.utilities_ = [utility for name, utility in utilities if name in players]
        if self.random_state is None or isinstance(self.cv, str):
            return players
        seeds = dict(zip(names, draw_seeds(self.random_state, len(names)), strict=True))
        return {name: seeded_clone(player, seeds[name]) for name, player in players.items()}

    def _folds(
        self, X: Table, y: np.ndarray, groups: np.ndarray | None, used: np.ndarray
    ) -> list[Fold]:
        """The folds, as positions among the rows that are ``used``."""
        cv = self.cv
        if isinstance(cv, Integral | None):
            groups = None if groups is None else groups[used]
            if groups is not None and isinstance(cv, Integral):
                cv = min(int(cv), max(2, len(set(groups))))
            # Such folds depend only on the labels and the groups.
            return make_folds(cv, y[used], y[used], groups, stratify=True)
        # A user's own splits may refer to the positions of all the rows.
        position = np.cumsum(used) - 1
        return [
            (position[train[used[train]]], position[test[used[test]]])
            for train, test in make_folds(cv, X, y, groups, stratify=True)
            if used[test].any()
        ]

    def _fit_all(
        self, players: dict[str, Learner], X: Table, y: np.ndarray, metadata: _Metadata
    ) -> list[Learner]:
        tasks = list(players.items())
        shared = X, y, metadata["sample_weight"], metadata["groups"]
        fits = run_members(
            _fit_player, tasks, *shared, n_jobs=self.n_jobs, verbose=self.verbose, label="players"
        )
        return list(fits)

    def _held_out_beliefs(
        self,
        players: dict[str, Learner],
        folds: list[Fold],
        X: Table,
        y: np.ndarray,
        metadata: _Metadata,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The held-out rows, in order, and the beliefs about them."""
        named = {f"player {name!r}": player for name, player in players.items()}
        rows, each = out_of_fold(
            named,
            folds,
            X,
            y,
            classes=self.classes_,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            **metadata,
        )
        return rows, self._smoothed(each, 0)

    def _blocks(self, X: Table) -> Iterator[tuple[int, np.ndarray]]:
        n_rows = count_rows(X)
        size = max(1, _BLOCK // (len(self.estimators_) * len(self.classes_)))
        for start in range(0, n_rows, size):
            block = X if n_rows <= size else take_rows(X, slice(start, start + size))
            yield start, self._beliefs(block, start)

    def _beliefs(self, X: Table, first: int) -> np.ndarray:
        tasks = list(zip(self.named_estimators_, self.estimators_, strict=True))
        each = run_members(_belief_of, tasks, X, self.classes_, n_jobs=self.n_jobs)
        return self._smoothed(list(each), first)

    def _smoothed(self, each: list[np.ndarray], first: int) -> np.ndarray:
        """Shape (n, B, K). Each player's probabilities are checked in their own precision."""
        named = zip(self.named_estimators_, each, strict=True)
        beliefs = np.hstack([as_beliefs(own[:, None], [name], first) for name, own in named])
        return (1 - self._smoothing) * beliefs + self._smoothing / len(self.classes_)

    def _get_params_html(self, deep: bool = True, *args: object, **kwargs: object) -> object:
        # A private method of scikit-learn, which has no public way to show only the top-level
        # parameters. Its display puts their names into a regular expression and a script, and
        # the nested ones start with the players' names, which may be any text.
        return super()._get_params_html(False, *args, **kwargs)

    def __sklearn_tags__(self) -> Tags:
        players = [player for _, player in named_pairs(self.estimators)]
        return accepting_input_of(players, super().__sklearn_tags__())


def _fit_player(
    task: tuple[str, Learner],
    X: Table,
    y: np.ndarray,
    weights: np.ndarray | None,
    groups: np.ndarray | None,
) -> Learner:
    name, player = task
    return fit_member(player, X, y, name=f"player {name!r}", sample_weight=weights, groups=groups)


def _belief_of(task: tuple[str, ProbabilityModel], X: Table, classes: np.ndarray) -> np.ndarray:
    name, player = task
    return member_probabilities(player, X, classes, name=f"player {name!r}")
