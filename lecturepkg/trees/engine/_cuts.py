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

import numpy as np

from ..._runtime.compiling import compiled_in_place, subroutine
from ._heap import pop, push
from ._workspace import NODE, PROGRESS, Progress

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
    bins = np.zeros(n_bins, dtype=NODE)
    bins["start"][1 : len(cuts) + 1] = cuts + 1
    bins["stop"][: len(cuts) + 1] = np.append(cuts + 1, len(values))
    heap = np.empty(n_bins, dtype=np.int64)
    _halve_widest(values, np.cumsum(mass), bins, len(cuts) + 1, heap, np.zeros(1, dtype=PROGRESS))
    return np.sort(bins["start"])[1:] - 1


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


@compiled_in_place
def _halve_widest(
    values: np.ndarray,
    cumulative: np.ndarray,
    bins: np.ndarray,
    n_given: int,
    heap: np.ndarray,
    progress: np.ndarray,
) -> None:
    """Halve the first ``n_given`` bins until all of ``bins`` are in use.

    Bin k holds ``values[bins[k].start : bins[k].stop]``. They wait in the heap of a tree's leaves.
    """
    for k in range(len(bins)):
        if k >= n_given:
            halved = pop(heap, bins, progress[0])
            first = bins[halved].start
            last = bins[halved].stop - 1
            middle = values[first] * (1 - _JUST_OVER_HALF) + values[last] * _JUST_OVER_HALF
            cut = first
            while cut + 1 < last and values[cut + 1] <= middle:
                cut += 1
            bins[halved].stop = bins[k].start = cut + 1
            bins[k].stop = last + 1
            _queue(halved, values, cumulative, bins, heap, progress[0])
        _queue(k, values, cumulative, bins, heap, progress[0])


@subroutine
def _queue(
    k: int,
    values: np.ndarray,
    cumulative: np.ndarray,
    bins: np.ndarray,
    heap: np.ndarray,
    progress: Progress,
) -> None:
    """Put a bin on the heap, on top of which is the greatest weight times squared width."""
    first = bins[k].start
    last = bins[k].stop - 1
    if first == last:
        return
    # Halves and logarithms, because a width or its square may overflow.
    width = np.log(max(values[last] / 2 - values[first] / 2, _TINY))
    whole_width = np.log(max(values[-1] / 2 - values[0] / 2, _TINY))
    weight = cumulative[last] - (cumulative[first - 1] if first else 0.0)
    share = max(weight / max(cumulative[-1], _TINY), _TINY)
    steps = np.floor(_STEPS_PER_LOG * (np.log(share) + 2 * (width - whole_width)))
    bins[k].priority = steps - first / len(values)
    push(k, heap, bins, progress)
