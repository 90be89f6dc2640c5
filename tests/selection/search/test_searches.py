"""Parallel evolution and stochastic stepwise."""

from collections import Counter
from math import comb

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chisquare, entropy
from sklearn.exceptions import ConvergenceWarning

from lecturepkg.datasets import make_sparse_linear, make_three_of_ten
from lecturepkg.selection import (
    ParallelGeneticSelector,
    StochasticStepwiseSelector,
    all_subsets,
    score_subsets,
)
from lecturepkg.selection._search.criteria import SubsetScorer
from lecturepkg.selection._search.genetic import _evolve, _time_to_converge
from lecturepkg.selection._search.stochastic_stepwise import _path
from lecturepkg.selection._search.subset_kernels import with_groups_flipped

pytestmark = pytest.mark.filterwarnings("ignore:The largest gap")
TRUTH = ["x2", "x5", "x8"]


class Recorder:
    """Stands in for the criterion, and keeps the subsets that it is asked about."""

    def __init__(self, costs):
        self.costs, self.p, self.candidates, self.asked = costs, len(costs), costs != 0, []

    def score(self, subsets):
        self.asked.append(subsets.copy())
        return subsets @ self.costs


def test_a_generation_keeps_the_better_half_and_breeds_the_rest():
    p, mutants, on = 11, [], []
    for seed in range(100):
        recorder = Recorder(2.0 ** np.arange(p))
        generations = _evolve(seed, recorder)
        shares = next(generations)
        next(generations)
        first, children = recorder.asked
        survivors = first[np.argsort(first @ recorder.costs)[:6]]
        assert first.shape == (12, p)
        assert_allclose(shares, np.vstack([survivors, children]).mean(axis=0))
        crosses = [[*a[:c], *b[c:]] for a in survivors for b in survivors for c in range(1, p)]
        mutants += list((children[:, None] != np.array(crosses)).sum(axis=2).min(axis=1))
        on.append(first.mean())
    assert np.mean(on) == pytest.approx(0.35, abs=4 * np.sqrt(0.35 * 0.65 / (100 * 12 * p)))
    # One child in p mutates, and some of those mutants look like another cross.
    assert max(mutants) == 1
    assert 0.4 / p < np.mean(mutants) < 1.3 / p


def test_a_pilot_stops_when_its_recent_entropy_is_low():
    X, y = make_three_of_ten(random_state=0)
    scorer = SubsetScorer(X.to_numpy(), y, "gcv")
    history = np.array([shares for _, shares in zip(range(200), _evolve(1, scorer), strict=False)])
    bits = entropy([history, 1 - history], base=2).mean(axis=1)
    recent = np.convolve(bits, np.ones(6) / 6, "valid")
    assert _time_to_converge(1, scorer) == 6 + (recent < 0.05).argmax()


def test_automatic_generations_stop_while_the_universes_still_differ():
    X, y = make_three_of_ten(random_state=0)
    short = ParallelGeneticSelector(random_state=0).fit(X, y)
    long = ParallelGeneticSelector(n_universes=20, n_generations=150, random_state=0).fit(X, y)
    assert 4 <= short.n_generations_ <= 12
    assert short.get_feature_names_out().tolist() == TRUTH
    best = all_subsets(X, y, criterion="gcv").variables[0]
    assert tuple(X.columns[long.scores_ > 0.5]) == best


def test_the_cut_is_the_largest_gap_and_a_narrow_one_warns():
    X, y = make_sparse_linear(60, n_features=30, coefficients=[0], random_state=0)
    with pytest.warns(ConvergenceWarning, match="under the 0.411"):
        selector = ParallelGeneticSelector(n_universes=4, n_generations=1, random_state=0).fit(X, y)
    kept, dropped = selector.scores_[selector.support_], selector.scores_[~selector.support_]
    assert kept.min() - dropped.max() == np.diff(np.sort(selector.scores_)).max() == selector.gap_


def test_random_groups_are_uniform():
    subset, pool = np.arange(7) == 1, np.array([0, 2, 3, 5, 6])
    subsets = with_groups_flipped(subset, pool, np.random.default_rng(0).random((3000, 2)))
    counts = Counter(tuple(np.flatnonzero(row ^ subset)) for row in subsets)
    assert len(counts) == comb(5, 2)
    assert set().union(*counts) == set(pool)
    assert chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize(("p", "kappa"), [(10, 1), (10, 2.5), (30, 1)])
def test_a_step_tries_the_stated_number_of_groups(p, kappa):
    sizes = set()
    for seed in range(100):
        recorder = Recorder(np.ones(p))
        assert not _path(seed, recorder, kappa).any()
        (groups,) = recorder.asked
        (size,) = set(groups.sum(axis=1))
        assert len(groups) == min(1000, round(comb(p, size) ** (1 / kappa)))
        sizes.add(size)
    assert sizes == set(range(1, p // 2 + 1))


def test_kappa_trades_strength_for_diversity():
    X, y = make_three_of_ten(random_state=0)
    greedy, loose = (StochasticStepwiseSelector(kappa=k, random_state=0).fit(X, y) for k in (1, 5))
    assert greedy.strength_ > loose.strength_ + 0.05
    assert loose.diversity_ > greedy.diversity_ + 0.05
    assert loose.diversity_ == pytest.approx(np.mean(loose.scores_ * (1 - loose.scores_)))
    error = np.exp(score_subsets(X, y, np.vstack([np.zeros(10), loose.members_])) / len(y))
    assert loose.strength_ == pytest.approx(np.mean(1 - error[1:] / error[0]))
    assert (error[1:] <= error[0]).all()
    assert_array_equal(loose.support_, loose.scores_ > loose.scores_.mean())


def test_automatic_kappa_is_near_the_peak_of_diversity():
    X, y = make_three_of_ten(random_state=0)
    auto = StochasticStepwiseSelector(random_state=0).fit(X, y)
    fixed = [StochasticStepwiseSelector(n_paths=100, kappa=k, random_state=0) for k in (2, 8, 16)]
    assert auto.diversity_ > 0.9 * max(selector.fit(X, y).diversity_ for selector in fixed)
    assert sorted(auto.summary().index[:3]) == TRUTH


@pytest.mark.parametrize(
    "search",
    [
        ParallelGeneticSelector(n_universes=10, random_state=0),
        StochasticStepwiseSelector(n_paths=10, random_state=0),
    ],
)
def test_a_single_column_is_kept_only_if_it_helps(search):
    x = np.arange(-10.0, 11)
    assert search.fit(x[:, None], x + np.cos(x)).support_[0]
    assert not search.fit(x[:, None], x**2).support_[0]


@pytest.mark.parametrize(
    "search", [ParallelGeneticSelector(n_universes=5), StochasticStepwiseSelector(n_paths=5)]
)
def test_wide_data_are_refused(search):
    with pytest.raises(ValueError, match="5 distinct columns for 6 rows"):
        search.fit(*make_sparse_linear(6, n_features=5, random_state=0))
    search.fit(*make_sparse_linear(7, n_features=5, random_state=0))
    assert np.isfinite(search.scores_).all()


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (ParallelGeneticSelector(n_universes=0), "n_universes"),
        (ParallelGeneticSelector(n_generations="long"), "n_generations must be a number or 'auto'"),
        (StochasticStepwiseSelector(kappa=0.5), r"kappa must be a number in \[1"),
        (StochasticStepwiseSelector(n_paths=0), "n_paths"),
    ],
)
def test_bad_settings_name_the_cause(search, message):
    with pytest.raises(ValueError, match=message):
        search.fit(*make_three_of_ten(random_state=0))
