"""Where to cut a column that has more distinct values than it may have bins.

Bins of equal weight alone would put a skewed column's whole tail in one bin, and a code such as 0
or -999 in the bin of its neighbours. So the cuts are spent in three ways:

1. a *spike*, a value that is far heavier than the others, gets a cut on each side;
2. half of the cuts that remain give the other values bins of equal weight;
3. the rest halve, one after another, the bin whose weight times squared width is greatest.

The third rule lowers the squared error of replacing values by their bins. A bin is only as wide as
the values in it, so a far outlier costs one cut however far it is. No rule depends on the column's
offset or scale. A cut is named by the position of the last value below it.
"""

import heapq

import numpy as np

from ..._runtime.compiling import compiled

# A value is a spike if it weighs more than a whole bin, or than this many ordinary values.
_SPIKE_RATIO = 8
# Keeps a cut that falls exactly on a value or between two from depending on rounding.
_SLACK = 1e-9
_JUST_OVER_HALF = 0.500_123
# Bins whose errors differ by less than about one part in this many are tied, and the first is cut.
_STEPS_PER_LOG = 997.0
_TINY = float(np.finfo(np.float64).tiny)


def choose_cuts(values: np.ndarray, mass: np.ndarray, n_bins: int) -> np.ndarray:
    """The ``n_bins - 1`` cuts, ascending, among sorted distinct values of the given weights."""
    mass = mass.astype(np.float64)
    spikes = _spikes(mass, n_bins)
    cuts = np.union1d(spikes[spikes > 0] - 1, spikes[spikes < len(mass) - 1])
    mass[spikes] = 0.0
    n_by_weight = (n_bins - len(cuts)) // 2
    cuts = np.union1d(cuts, _cuts_by_weight(mass, n_by_weight + 1))
    return np.sort(_halve_widest(values, np.cumsum(mass), cuts.astype(np.int64), n_bins))


def _weight_per_bin(mass: np.ndarray, n_bins: int) -> float:
    """The weight of a bin, if each value that outweighs one takes one and leaves the others."""
    per_bin = mass.sum() / n_bins
    n_heavy = 0
    while True:
        heavy = mass > per_bin
        if not n_heavy < np.count_nonzero(heavy) < n_bins:
            return float(per_bin)
        n_heavy = int(np.count_nonzero(heavy))
        per_bin = mass[~heavy].sum() / (n_bins - n_heavy)


def _spikes(mass: np.ndarray, n_bins: int) -> np.ndarray:
    """The positions of the heaviest spikes: few enough to leave most cuts to the other values."""
    per_bin = _weight_per_bin(mass, n_bins)
    ordinary = np.minimum(mass, per_bin).mean()
    spikes = np.flatnonzero(mass > min(per_bin, _SPIKE_RATIO * ordinary) * (1 + _SLACK))
    most = max(n_bins // 8, min(n_bins // 3, 4))
    # In single precision, so that weights which differ only by rounding are tied.
    shares = (mass[spikes] / mass.max()).astype(np.float32)
    return spikes[np.argsort(-shares, kind="stable")[:most]]


def _cuts_by_weight(mass: np.ndarray, n_bins: int) -> np.ndarray:
    per_bin = _weight_per_bin(mass, n_bins)
    cumulative = np.cumsum(np.minimum(mass, per_bin))
    cuts = np.searchsorted(cumulative, per_bin * (np.arange(1, n_bins) - _SLACK))
    return np.minimum(cuts, len(mass) - 2)


@compiled
def _halve_widest(
    values: np.ndarray, cumulative: np.ndarray, cuts: np.ndarray, n_bins: int
) -> np.ndarray:
    """Add to the cuts until they make ``n_bins`` bins."""
    more = np.empty(n_bins - 1, dtype=np.int64)
    bins = [_ranked(values, cumulative, cuts[-1] + 1, len(values) - 1)]
    first = 0
    for k in range(len(cuts)):
        more[k] = cuts[k]
        heapq.heappush(bins, _ranked(values, cumulative, first, cuts[k]))
        first = cuts[k] + 1
    for k in range(len(cuts), n_bins - 1):
        _, first, last = heapq.heappop(bins)
        middle = values[first] * (1 - _JUST_OVER_HALF) + values[last] * _JUST_OVER_HALF
        cut = first
        while cut + 1 < last and values[cut + 1] <= middle:
            cut += 1
        more[k] = cut
        heapq.heappush(bins, _ranked(values, cumulative, first, cut))
        heapq.heappush(bins, _ranked(values, cumulative, cut + 1, last))
    return more


@compiled
def _ranked(
    values: np.ndarray, cumulative: np.ndarray, first: int, last: int
) -> tuple[float, int, int]:
    """A bin as an entry of a heap, on top of which is the greatest weight times squared width."""
    if first == last:
        return np.inf, first, last
    # Halves and logarithms, because a width or its square may overflow.
    width = np.log(max(values[last] / 2 - values[first] / 2, _TINY))
    whole_width = np.log(max(values[-1] / 2 - values[0] / 2, _TINY))
    weight = cumulative[last] - (cumulative[first - 1] if first else 0.0)
    share = max(weight / max(cumulative[-1], _TINY), _TINY)
    return -np.floor(_STEPS_PER_LOG * (np.log(share) + 2 * (width - whole_width))), first, last
