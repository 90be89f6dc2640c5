"""The best split of one feature, from its histogram.

Let a node have weight W and weighted sum of targets S, and let a share a of the weight and S_L of
the sum go left. The two means differ by (S_L - a S) / (W a (1 - a)), so ``split_gain`` is

    (S_L - a S)^2 / (W a (1 - a)),

summed over the classes if there are several. A split's *score* is this in units of M^2 / W, where M
is the node's sum of w |target|, so that no scale of weights or targets overflows. A ridge penalty
adds to the weight of each side.
"""

import numpy as np

from ..._runtime.compiling import inlined, subroutine
from ._categories import (
    LEAST_SHARE,
    MANY_CATEGORIES,
    is_doubtful,
    noise_per_category,
    order_categories,
    set_reliable_apart,
    squares_between,
    trust,
)
from ._sorting import reverse
from ._workspace import COUNT, MASS, NONE, SUM, WEIGHT, Node, Rules, Sorting, Split

NO_SPLIT = -1.0
# A later candidate must win by more than rounding, or the order of a sum would break ties.
_RELATIVE_TIE = 1e-10
_ABSOLUTE_TIE = 1e-28


@inlined
def to_beat(score: float) -> float:
    """What a later split must exceed to replace one of this score."""
    return score * (1 + _RELATIVE_TIE) + _ABSOLUTE_TIE


@inlined
def best_split(
    cells: np.ndarray,
    bins: np.ndarray,
    missing: int,
    is_categorical: bool,
    node: Node,
    total: np.ndarray,
    classes: np.ndarray,
    rules: Rules,
    running: np.ndarray,
    sorting: Sorting | None,
    split: Split,
) -> bool:
    """Overwrite ``split`` if a split of these occupied bins beats it, and say so."""
    if sorting is not None and is_categorical:
        return best_categories(
            cells, bins, missing, total, node, classes, running, sorting, rules, split
        )
    return best_threshold(cells, bins, missing, total, classes, running, rules, split)


@inlined
def best_threshold(
    cells: np.ndarray,
    bins: np.ndarray,
    missing: int,
    total: np.ndarray,
    classes: np.ndarray,
    running: np.ndarray,
    rules: Rules,
    split: Split,
) -> bool:
    """Try every threshold, with the missing values on either side."""
    has_missing = bins[len(bins) - 1] == missing
    improved = False
    for turn in range(1 + has_missing):
        # The missing values' bin is last, so it goes right unless it is moved first.
        order = bins[: len(bins) - turn]
        moved = missing if turn else NONE
        score, last, a = scan(cells, order, moved, total, classes, running, rules, split.score)
        if last != NONE:
            improved = True
            split.score = score
            split.doubtful = False
            split.last_left_bin = bins[last]
            split.first_right_bin = bins[last + 1]
            split.missing_left = turn == 1 if has_missing else a >= 0.5 - _RELATIVE_TIE
    return improved


@subroutine
def best_categories(
    cells: np.ndarray,
    bins: np.ndarray,
    missing: int,
    total: np.ndarray,
    node: Node,
    classes: np.ndarray,
    running: np.ndarray,
    sorting: Sorting,
    rules: Rules,
    split: Split,
) -> bool:
    """Sort ``bins`` and try every cut. ``split`` gets the run of them that goes left.

    The left side is the one without the missing values or, if there are none, the one without
    the pooled categories, or else the lighter one.
    """
    keys = sorting.keys[: len(bins)]
    between, start = squares_between(cells, bins, total, classes, keys, rules.width)
    noise = noise_per_category(node.noise, node.impurity, len(bins), total[COUNT])
    believed = trust(between, noise, len(bins))
    doubtful = is_doubtful(between, noise, len(bins), total[COUNT])
    n_apart = len(bins)
    if n_apart > MANY_CATEGORIES:
        n_apart, apart = set_reliable_apart(
            cells, bins, total, keys, node, between, noise, rules.width
        )
        if n_apart == 0:
            return False
        if n_apart < len(bins):
            believed = trust(apart, noise, n_apart + 1)
    # No split gains more than giving each category a leaf would, so most features need no sort.
    if believed * _most_score(between, total, rules.l2) < split.score:
        return False

    ordered = bins[:n_apart]
    order_categories(cells, ordered, total, classes, start, running, sorting, rules.width)
    # The pooled categories stay at the end, so the others are tried in both orders.
    best = split.score / believed
    last = NONE
    first_goes_left = True
    for turn in range(1 if n_apart == len(bins) else 2):
        if turn:
            reverse(ordered)
        order = bins[: n_apart + 1]
        best, cut, a = scan(cells, order, NONE, total, classes, running, rules, best)
        if cut != NONE:
            last = cut
            first_goes_left = a < 0.5 - _RELATIVE_TIE or n_apart < len(bins)
        elif turn:
            reverse(ordered)
    if last == NONE:
        return False
    for place in range(len(bins)):
        if bins[place] == missing:
            first_goes_left = place > last
    split.score = best * believed
    split.categories_start = 0 if first_goes_left else last + 1
    split.categories_stop = last + 1 if first_goes_left else len(bins)
    split.missing_left = False
    split.doubtful = doubtful
    return True


@inlined
def _most_score(between: float, total: np.ndarray, l2: float) -> float:
    """An upper limit on any split's score, from the sum of squares between the categories."""
    ridge = 2 * l2 / total[WEIGHT]
    return (between * (1 + ridge) + ridge * (total[SUM] / total[MASS]) ** 2) * (1 + 1e-6)


@inlined
def scan(
    cells: np.ndarray,
    bins: np.ndarray,
    moved: int,
    total: np.ndarray,
    classes: np.ndarray,
    running: np.ndarray,
    rules: Rules,
    best: float,
) -> tuple[float, int, float]:
    """Try a cut after each of ``bins`` but the last, with bin ``moved`` always on the left.

    Returns the best score, its place in ``bins`` (NONE unless it beats ``best``) and its share a.
    """
    S = total[SUM]
    per_weight = 1 / (total[WEIGHT] + 2 * rules.l2)
    per_mass = 1 / total[MASS]
    fewest = float(rules.min_leaf_rows)
    most = total[COUNT] - fewest
    lightest = rules.min_leaf_weight
    heaviest = total[WEIGHT] - lightest

    W_L = S_L = n_L = 0.0
    for k in range(len(classes)):
        running[k] = 0.0 if moved == NONE else cells[moved * rules.width + classes[k]]
    if moved != NONE:
        W_L = cells[moved * rules.width + WEIGHT]
        S_L = cells[moved * rules.width + SUM]
        n_L = cells[moved * rules.width + COUNT]

    bar = to_beat(best)
    last = NONE
    best_a = 0.0
    for place in range(len(bins) - 1):
        at = bins[place] * rules.width
        W_L += cells[np.uint64(at + WEIGHT)]
        S_L += cells[np.uint64(at + SUM)]
        n_L += cells[np.uint64(at + COUNT)]
        a = (W_L + rules.l2) * per_weight
        numerator = ((S_L - a * S) * per_mass) ** 2
        for k in range(len(classes)):
            running[k] += cells[np.uint64(at + classes[k])]
            numerator += ((running[k] - a * total[classes[k]]) * per_mass) ** 2
        denominator = max(a * (1 - a), LEAST_SHARE)
        # Multiplied out, since a division is slow and few cuts are the best so far.
        if numerator > bar * denominator and fewest <= n_L <= most:
            if lightest > 0 and not lightest <= W_L <= heaviest:
                continue
            best = numerator / denominator
            bar = to_beat(best)
            last = place
            best_a = a
    return best, last, best_a


@inlined
def sqrt_of_gain(score: float, total: np.ndarray, l2: float) -> float:
    """The root of a score's gain, net of the ridge penalty. The gain itself may overflow."""
    score -= (total[SUM] / total[MASS]) ** 2 * l2 / (total[WEIGHT] + l2)
    if not score >= 0:
        return NO_SPLIT
    return np.sqrt(score) * total[MASS] / np.sqrt(total[WEIGHT] + 2 * l2)
