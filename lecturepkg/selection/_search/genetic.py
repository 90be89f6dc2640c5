"""Darwinian evolution in parallel universes."""

from collections.abc import Iterator
from itertools import islice
from typing import Self

import numpy as np
from scipy.special import entr
from sklearn.exceptions import ConvergenceWarning

from ..._base.fitting import all_or_nothing
from ..._base.limits import Limit
from ..._base.messages import warn
from ..._base.parameters import check_integer
from ..._base.types import Table, Targets
from ..._runtime.seeds import Seed, draw_seeds
from ..._tables import read_training
from .._base import TABLE_ENTRIES, SelectionEnsemble, is_auto
from .criteria import SEARCHED_COLUMNS, SubsetScorer

GENERATIONS = Limit(100_000, "generations", "The method needs them to be few: use 'auto'.")

_CHANCE_ON_AT_FIRST = 0.35
# Fewer subsets than this leave selection too weak to keep up with mutation.
_SMALLEST_POPULATION = 10
_PILOTS = 5
# A population has converged when its entropy, averaged over a window, is under this many bits.
_CONVERGED, _WINDOW, _MOST_GENERATIONS = 0.05, 6, 200
# A frequency's standard error is at most 1 / (2 sqrt(B)); this is 1.645 of them, times sqrt(B).
_CLEAR_GAP = 0.8225


class ParallelGeneticSelector(SelectionEnsemble):
    r"""Average many genetic searches, each stopped long before it converges.

    A universe evolves a population of :math:`p` subsets (at least 10) towards a low
    :math:`\mathrm{RSS} / (1 - (k + 1) / n)^2`, for :math:`k` variables. Its row of the table is
    the proportion of its last generation that contains each variable. The variables above the
    largest gap in the sorted means are selected, so some variable is selected even if none matters,
    and strong variables can hide weak ones. The method is Zhu and Chipman's; see
    :doc:`/book/07_search_ensembles`.

    It is for linear regression with fewer columns than rows, and refuses others. A generation
    costs about :math:`p^4` operations, which suits up to a hundred or two columns.

    Parameters
    ----------
    n_universes : int
        :math:`B`.
    n_generations : int or "auto"
        ``"auto"`` is half the mean time that five pilot universes take to converge (at most 200).
    random_state : int, optional
        The seed.
    n_jobs : int, optional
        Universes run at once. The result does not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    members_ : ndarray of shape (B, p)
        The table.
    scores_ : ndarray of shape (p,)
        The selection frequencies, or column means. A constant column has 0.
    n_generations_ : int
        The number used.
    threshold_, gap_ : float
        The middle and the width of the largest gap. A gap under :math:`0.8225 / \sqrt{B}` may be
        chance, and comes with a warning.

    Examples
    --------
    >>> from lecturepkg.datasets import make_three_of_ten
    >>> from lecturepkg.selection import ParallelGeneticSelector
    >>> X, y = make_three_of_ten(random_state=0)
    >>> ParallelGeneticSelector(random_state=0).fit(X, y).get_feature_names_out().tolist()
    ['x2', 'x5', 'x8']
    """

    def __init__(
        self,
        *,
        n_universes: int = 100,
        n_generations: int | str = "auto",
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_universes = n_universes
        self.n_generations = n_generations
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Table, y: Targets) -> Self:
        """Select among the columns of ``X``, of shape (n, p), for a numeric ``y``."""
        count = check_integer("n_universes", self.n_universes)
        seeds = draw_seeds(self.random_state, _PILOTS + count, "n_universes")
        X = read_training(self, X, y, min_rows=3)
        SEARCHED_COLUMNS.check(X.shape[1], "X")
        TABLE_ENTRIES.check(count * X.shape[1], "n_universes")
        scorer = SubsetScorer(X, y, "gcv")
        scorer.refuse_if_wide()
        if is_auto("n_generations", self.n_generations):
            times = self._run(_time_to_converge, seeds[:_PILOTS], scorer, label="pilots")
            self.n_generations_ = round(sum(times) / _PILOTS / 2)
        else:
            self.n_generations_ = check_integer("n_generations", self.n_generations)
            GENERATIONS.check(self.n_generations_, "n_generations")
        shared = scorer, self.n_generations_
        table = np.array(self._run(_universe, seeds[_PILOTS:], *shared, label="universes"))
        self._set_members(table[:, scorer.first_copy])
        self._select_above_largest_gap(self.scores_[scorer.candidates])
        return self

    def _select_above_largest_gap(self, frequencies: np.ndarray) -> None:
        levels = np.sort(frequencies)
        if len(levels) < 2 or levels[0] == levels[-1]:
            # With no gap between frequencies, the choice is all or none.
            levels = np.r_[0.0, levels[:1], 1.0]
        below = np.diff(levels).argmax()
        self.gap_ = float(levels[below + 1] - levels[below])
        self.threshold_ = float(levels[below] + self.gap_ / 2)
        self.support_ = self.scores_ > self.threshold_
        if self.gap_ < (clear := _CLEAR_GAP / np.sqrt(self.n_universes)):
            warn(
                f"The largest gap in scores_ is {self.gap_:.3f}, under the {clear:.3f} that "
                "chance can make. Read scores_ as a ranking, or raise n_universes.",
                ConvergenceWarning,
            )


def _evolve(seed: int, scorer: SubsetScorer) -> Iterator[np.ndarray]:
    """After each generation, the proportion of the population that contains each variable."""
    rng = np.random.default_rng(seed)
    p, size = scorer.p, max(scorer.p, _SMALLEST_POPULATION)
    half = (size + 1) // 2
    population = (rng.random((2 * half, p)) < _CHANCE_ON_AT_FIRST) & scorer.candidates
    fitness, bits = scorer.score(population), np.arange(p)
    while True:
        best = fitness.argsort(kind="stable")[:half]
        survivors = population[best]
        # The last draw is below p, and so names a bit to flip, with probability 1 / size.
        ranges = np.array([[half], [half], [p - 1], [p * size]])
        mothers, fathers, points, flips = (rng.random((4, half)) * ranges).astype(np.intp)
        children = np.where(bits <= points[:, None], survivors[mothers], survivors[fathers])
        children ^= (bits == flips[:, None]) & scorer.candidates
        population = np.concatenate([survivors, children])
        yield population.sum(axis=0) / len(population)
        fitness = np.concatenate([fitness[best], scorer.score(children)])


def _universe(seed: int, scorer: SubsetScorer, n_generations: int) -> np.ndarray:
    return next(islice(_evolve(seed, scorer), n_generations - 1, None))


def _time_to_converge(seed: int, scorer: SubsetScorer) -> int:
    entropies = []
    for proportions in islice(_evolve(seed, scorer), _MOST_GENERATIONS):
        entropies.append((entr(proportions) + entr(1 - proportions)).mean() / np.log(2))
        if len(entropies) >= _WINDOW and sum(entropies[-_WINDOW:]) < _WINDOW * _CONVERGED:
            break
    return len(entropies)
