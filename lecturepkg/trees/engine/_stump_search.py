"""The compiled search for the stump of least weighted error.

A stump's error is the total weight less the weight of the heaviest class on each side, so one
histogram of weight by bin and class settles every threshold of a feature.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..._base.types import Matrix
from ..._runtime.compiling import compiled
from ..._runtime.threads import ThreadTeam
from ._binning import bin_data
from ._finishing import threshold_between
from ._routing import goes_left
from ._stump_categories import best_on_categories

# Candidates this close, as a share of all weight, are tied, and the first wins. Otherwise the
# order of a floating-point sum would choose between them.
_TIE = 1e-13
# Histograms are refilled if a class weighs less than this, since a row's weight may then have
# underflowed to 0, and no factor would restore it.
_SAFE_WEIGHT = 1e-100
# Histograms are rescaled, not refilled, if one side of the last stump had under this share of the
# rows and of each class's weight.
_FEW = 0.05


class FoundStump(NamedTuple):
    """A split, as ``goes_left`` takes it, and each side's class. If they agree it is constant."""

    feature: int
    threshold: float
    missing_left: bool
    categories: np.ndarray | None
    left: int
    right: int
    votes: np.ndarray  # the class given to each bin of the feature


class StumpSearch:
    """Holds one binned training set, and finds its best stump under any weights.

    It keeps the rows sorted by class, so that each pass fills one small histogram from one run of
    rows. Weights and mistakes are in that order, which ``order`` gives. ``copies`` is
    the number of rows that each stands for, as in :meth:`Grower.grow`.
    """

    def __init__(
        self,
        X: Matrix,
        truth: np.ndarray,
        weights: np.ndarray,
        max_bins: int | None,
        categorical: Collection[int],
        team: ThreadTeam,
        copies: np.ndarray | None = None,
    ) -> None:
        self.order = np.argsort(truth, kind="stable")
        data = bin_data(X, weights, max_bins, categorical, team, by_row=False)
        self._data = data._replace(by_feature=data.by_feature.take(self.order, axis=1))
        self._team = team
        self._copies = np.ones(len(truth)) if copies is None else copies[self.order]
        self._class_starts = np.append(0, np.cumsum(np.bincount(truth)))
        self._histograms = np.zeros((truth.max() + 1, data.offsets[-1]))
        # The rows that the last stump set apart, if they were few, and what they weighed.
        self._few: tuple[np.ndarray, np.ndarray] | None = None

    def best(self, weights: np.ndarray) -> FoundStump:
        """The stump of least error. Ties go to the constant vote, then to the first candidate.

        Between two calls, the weights may change only as boosting changes them: by one factor
        where the last stump was right, and by another where it was wrong.
        """
        totals = np.add.reduceat(weights, self._class_starts[:-1])
        if self._few is None:
            codes = self._data.by_feature
            arguments = codes, self._class_starts, weights, self._data.offsets, self._histograms
            self._team.split(_fill, len(codes), *arguments, work=codes.size)
        else:
            self._rescale(weights, totals, *self._few)
        stump = self._scan(weights, totals)
        rows = self._set_apart(stump, totals)
        self._few = None if rows is None else (rows, weights[rows])
        return stump

    def _rescale(
        self, weights: np.ndarray, totals: np.ndarray, rows: np.ndarray, old_weights: np.ndarray
    ) -> None:
        """Bring the histograms up to date without a pass over all the rows.

        Apart from these rows, the last stump gave everyone the same vote. So it was right or wrong
        on whole classes, and each class's histogram has only changed by a factor.
        """
        classes = np.searchsorted(self._class_starts, rows, side="right") - 1
        cells = classes, self._data.offsets[:-1, None] + self._data.by_feature[:, rows]
        _add_rows(self._histograms, *cells, -old_weights)
        before = self._histograms[:, self._bins(0)].sum(axis=1)
        after = totals - np.bincount(classes, weights[rows], len(totals))
        self._histograms *= (after / before)[:, None]
        _add_rows(self._histograms, *cells, weights[rows])

    def _set_apart(self, stump: FoundStump, totals: np.ndarray) -> np.ndarray | None:
        """The rows that get another vote than all the rest, or None unless they are few."""
        if totals.min() <= _SAFE_WEIGHT:
            return None
        if stump.left == stump.right:
            return np.empty(0, np.intp)
        histogram = self._histograms[:, self._bins(stump.feature)]
        for side in (stump.votes == stump.left, stump.votes == stump.right):
            if (histogram[:, side].sum(axis=1) < _FEW * totals).all():
                rows = np.flatnonzero(side.take(self._data.by_feature[stump.feature]))
                return rows if len(rows) < _FEW * len(self.order) else None
        return None

    def _scan(self, weights: np.ndarray, totals: np.ndarray) -> FoundStump:
        tie = _TIE * totals.sum()
        correct, stumps = _scan_features(self._histograms, self._data.offsets, tie)
        categorical = np.flatnonzero(self._data.categorical)
        squared_weights = 0.0
        if categorical.size:
            # A row that stands for c copies adds c squares of a c-th of its weight.
            squared_weights = float(np.einsum("i,i", weights, weights / self._copies))
        on_categories = {}
        for j in categorical.tolist():
            found = best_on_categories(self._histograms[:, self._bins(j)], squared_weights, tie)
            correct[j] = 0.0 if found is None else found.correct
            on_categories[j] = found

        if correct.max() <= totals.max() + tie:
            majority = int(np.argmax(totals >= totals.max() - tie))
            votes = np.full(self._data.offsets[1], majority)
            return FoundStump(0, np.inf, True, None, majority, majority, votes)
        j = int(np.argmax(correct >= correct.max() - tie))
        lowest = self._data.lowest[self._bins(j)]
        if found := on_categories.get(j):
            categories = lowest[found.is_left].astype(np.int32)
            votes = np.where(found.is_left, found.left, found.right)
            return FoundStump(j, np.nan, False, categories, found.left, found.right, votes)
        last, missing_left, left, right = stumps[j].tolist()
        threshold = threshold_between(self._data.highest[self._bins(j)][last], lowest[last + 1])
        votes = np.where(goes_left(lowest, threshold, missing_left), left, right)
        return FoundStump(j, float(threshold), bool(missing_left), None, left, right, votes)

    def mistakes(self, stump: FoundStump) -> np.ndarray:
        """A mask of the training rows that the stump gets wrong."""
        codes = self._data.by_feature[stump.feature]
        return _mistakes(codes, self._class_starts, stump.votes)

    def _bins(self, feature: int) -> slice:
        return slice(self._data.offsets[feature], self._data.offsets[feature + 1])


@compiled
def _mistakes(codes: np.ndarray, class_starts: np.ndarray, votes: np.ndarray) -> np.ndarray:
    wrong = np.empty(len(codes), dtype=np.bool_)
    for k in range(len(class_starts) - 1):
        for row in range(np.uint64(class_starts[k]), np.uint64(class_starts[k + 1])):
            wrong[row] = votes[codes[row]] != k
    return wrong


@compiled
def _add_rows(
    histograms: np.ndarray, classes: np.ndarray, bins: np.ndarray, weights: np.ndarray
) -> None:
    for j in range(len(bins)):
        for i in range(len(weights)):
            # Taking a bin's last row away must not leave it below 0 by rounding.
            cell = classes[i], bins[j, i]
            histograms[cell] = max(histograms[cell] + weights[i], 0.0)


@compiled
def _fill(
    start: int,
    stop: int,
    codes: np.ndarray,
    class_starts: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    histograms: np.ndarray,
) -> None:
    """Add up the weight in each bin and class, for some features."""
    for k in range(len(histograms)):
        low = class_starts[k]
        high = class_starts[k + 1]
        histogram = histograms[k]
        in_class = weights[low:high]
        histogram[offsets[start] : offsets[stop]] = 0.0
        # Three features share each load of a weight, and their additions overlap.
        rest = stop - (stop - start) % 3
        for j in range(start, rest, 3):
            a = codes[j, low:high]
            in_a = histogram[offsets[j] :]
            b = codes[j + 1, low:high]
            in_b = histogram[offsets[j + 1] :]
            c = codes[j + 2, low:high]
            in_c = histogram[offsets[j + 2] :]
            for i in range(len(in_class)):
                weight = in_class[i]
                in_a[a[i]] += weight
                in_b[b[i]] += weight
                in_c[c[i]] += weight
        for j in range(rest, stop):
            a = codes[j, low:high]
            in_a = histogram[offsets[j] :]
            for i in range(len(in_class)):
                in_a[a[i]] += in_class[i]


@compiled
def _scan_features(
    histograms: np.ndarray, offsets: np.ndarray, tie: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each feature, the weight that its best stump gets right, and that stump."""
    correct = np.empty(len(offsets) - 1)
    stumps = np.empty((len(correct), 4), dtype=np.int64)
    for j in range(len(correct)):
        correct[j] = _scan(histograms[:, offsets[j] : offsets[j + 1]], tie, stumps[j])
    return correct, stumps


@compiled
def _scan(histogram: np.ndarray, tie: float, stump: np.ndarray) -> float:
    """Try every threshold of one feature, with the missing values on either side."""
    n_classes = len(histogram)
    n_bins = histogram.shape[1] - 1
    below = np.zeros(n_classes)
    present = np.zeros(n_classes)
    missing = histogram[:, n_bins]
    for k in range(n_classes):
        present[k] = histogram[k, :n_bins].sum()
    best = -1.0
    half = present.sum() / 2
    any_missing = missing.any()
    for last in range(n_bins):
        weight_below = 0.0
        for k in range(n_classes):
            below[k] += histogram[k, last]
            weight_below += below[k]
        # The heavier side goes first, so it takes missing values if training had none.
        heavier_left = weight_below >= half - tie
        for missing_left in (heavier_left, not heavier_left):
            left = right = 0
            on_left = on_right = -np.inf
            for k in range(n_classes):
                here = below[k] + missing[k] * missing_left
                there = present[k] - below[k] + missing[k] * (not missing_left)
                if here > on_left + tie:
                    left = k
                    on_left = here
                if there > on_right + tie:
                    right = k
                    on_right = there
            if on_left + on_right > best + tie:
                best = on_left + on_right
                stump[0] = last
                stump[1] = missing_left
                stump[2] = left
                stump[3] = right
            if not any_missing:
                break
    return best
