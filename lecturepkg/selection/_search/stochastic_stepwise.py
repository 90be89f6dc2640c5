"""The stochastic stepwise ensemble."""

import math
from typing import Self

import numpy as np

from ..._base.fitting import all_or_nothing
from ..._base.parameters import check_integer, check_real
from ..._base.types import Table, Targets
from ..._runtime.seeds import Seed, draw_seeds
from ..._tables import read_training
from .._base import TABLE_ENTRIES, SelectionEnsemble, is_auto
from .criteria import SEARCHED_COLUMNS, SubsetScorer
from .subset_kernels import with_groups_flipped

_MOST_GROUPS = 1000
_PILOT_PATHS = 60
# The pilots' kappas make the largest step try about this many groups.
_PILOT_GROUPS = (100, 20, 6, 3, 2, 1.4)
_LEAST_KAPPA = 1.1


class StochasticStepwiseSelector(SelectionEnsemble):
    r"""Average stepwise searches that move by random groups and try only a few of them.

    With :math:`d` variables outside the model, a forward step draws a size :math:`g` up to
    :math:`d / 2`, tries :math:`\binom{d}{g}^{1 / \kappa}` random groups of that size (at most
    1,000), and adds the best if that lowers the criterion. A backward step drops a group likewise.
    A path starts empty and ends when both fail. Variables with more than the mean frequency are
    selected, so some are selected even if none matters. The method is Xin and Zhu's; see
    :doc:`/book/07_search_ensembles`.

    It is for linear regression with fewer columns than rows, and refuses others. A group costs
    about :math:`p^3` operations, which suits up to a hundred or two columns.

    Parameters
    ----------
    n_paths : int
        :math:`B`.
    kappa : float or "auto"
        :math:`\kappa`, at least 1. A larger one makes each path less thorough. ``"auto"`` takes
        the most diverse of up to six pilot ensembles.
    criterion : {"aic", "bic", "gcv"}
        As in :func:`score_subsets`.
    random_state : int, optional
        The seed.
    n_jobs : int, optional
        Paths run at once. The result does not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    members_ : ndarray of shape (B, p)
        1 where a path ended with a variable.
    scores_ : ndarray of shape (p,)
        The selection frequencies, or column means. A constant column has 0.
    threshold_ : float
        The mean frequency of the columns that vary.
    kappa_ : float
        The value used.
    diversity_ : float
        The mean variance of the table's columns, from 0 to 1/4.
    strength_ : float
        The paths' mean relative drop in :math:`e^{\mathrm{AIC} / n}`, which estimates prediction
        error, from the empty model. Unlike a relative drop in AIC, it has no units.

    Examples
    --------
    >>> from lecturepkg.datasets import make_three_of_ten
    >>> from lecturepkg.selection import StochasticStepwiseSelector
    >>> X, y = make_three_of_ten(random_state=0)
    >>> selector = StochasticStepwiseSelector(random_state=0).fit(X, y)
    >>> sorted(selector.summary().index[:3])
    ['x2', 'x5', 'x8']
    """

    def __init__(
        self,
        *,
        n_paths: int = 300,
        kappa: float | str = "auto",
        criterion: str = "aic",
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_paths = n_paths
        self.kappa = kappa
        self.criterion = criterion
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Table, y: Targets) -> Self:
        """Select among the columns of ``X``, of shape (n, p), for a numeric ``y``."""
        count = check_integer("n_paths", self.n_paths)
        seeds = draw_seeds(self.random_state, _PILOT_PATHS + count, "n_paths")
        X = read_training(self, X, y, min_rows=3)
        SEARCHED_COLUMNS.check(X.shape[1], "X")
        TABLE_ENTRIES.check(count * X.shape[1], "n_paths")
        scorer = SubsetScorer(X, y, self.criterion)
        scorer.refuse_if_wide()
        if is_auto("kappa", self.kappa):
            self.kappa_ = self._most_diverse_kappa(scorer, seeds[:_PILOT_PATHS])
        else:
            self.kappa_ = check_real("kappa", self.kappa, 1)
        ends = self._run(_path, seeds[_PILOT_PATHS:], scorer, self.kappa_, label="paths")
        self._set_members(np.array(ends)[:, scorer.first_copy])
        self.diversity_ = _diversity(ends)
        self.strength_ = float(1 - np.exp(scorer.score(np.array(ends)) / scorer.n).mean())
        self._select_above_mean(self.scores_[scorer.candidates])
        return self

    def _most_diverse_kappa(self, scorer: SubsetScorer, seeds: list[int]) -> float:
        p = int(scorer.candidates.sum())
        # The number of groups grows exponentially with p, so the useful kappas grow with p.
        most = _log_choose(p, p // 2)
        kappas = sorted({max(_LEAST_KAPPA, most / math.log(tried)) for tried in _PILOT_GROUPS})
        pilots = (self._run(_path, seeds, scorer, kappa, label="pilots") for kappa in kappas)
        return kappas[np.argmax([_diversity(ends) for ends in pilots])]

    def _select_above_mean(self, frequencies: np.ndarray) -> None:
        # If all are equal, none is above their mean; a majority of the paths then decides.
        self.threshold_ = float(frequencies.mean()) if len(np.unique(frequencies)) > 1 else 0.5
        self.support_ = self.scores_ > self.threshold_


def _diversity(ends: list[np.ndarray]) -> float:
    return float(np.var(ends, axis=0).mean())


def _log_choose(d: int, g: int) -> float:
    return math.lgamma(d + 1) - math.lgamma(g + 1) - math.lgamma(d - g + 1)


def _path(seed: int, scorer: SubsetScorer, kappa: float) -> np.ndarray:
    """The subset in which one search ends."""
    rng = np.random.default_rng(seed)
    subset, current, moved = np.zeros(scorer.p, bool), 0.0, True
    while moved:
        moved = False
        for forward in (True, False):
            pool = (scorer.candidates & ~subset if forward else subset).nonzero()[0]
            if not (d := len(pool)):
                continue
            size = 1 + int(rng.random() * max(1, round(d / 2)))
            count = round(math.exp(min(_log_choose(d, size) / kappa, math.log(_MOST_GROUPS))))
            candidates = with_groups_flipped(subset, pool, rng.random((count, size)))
            criteria = scorer.score(candidates)
            if criteria[best := criteria.argmin()] < current:
                subset, current, moved = candidates[best].copy(), criteria[best], True
    return subset
