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
from ._categories import LEAST_SHARE, is_doubtful, noise_per_category, order_categories, trust
from ._workspace import COUNT, MASS, NONE, SUM, WEIGHT, Binned, BinScratch, Node, Rules, Split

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
    feature: int,
    node: Node,
    total: np.ndarray,
    classes: np.ndarray,
    data: Binned,
    rules: Rules,
    space: BinScratch,
    split: Split,
) -> bool:
    """Overwrite ``split`` if a split of these occupied bins beats it, and say so."""
    missing = data.offsets[feature + 1] - data.offsets[feature] - 1
    if data.categorical[feature]:
        return best_categories(cells, bins, missing, total, node, classes, space, rules, split)
    return best_threshold(cells, bins, missing, total, classes, space.running, rules, split)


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
    space: BinScratch,
    rules: Rules,
    split: Split,
) -> bool:
    """Sort ``bins`` and try every cut. ``split`` gets the run of them that goes left.

    The left side is the one without the missing values or, if there are none, the lighter one.
    """
    between = order_categories(cells, bins, total, classes, space, rules.width)
    noise = noise_per_category(node.noise, node.impurity, len(bins), total[COUNT])
    believed = trust(between, noise, len(bins))
    to_reach = split.score / believed
    score, last, a = scan(cells, bins, NONE, total, classes, space.running, rules, to_reach)
    if last == NONE:
        return False
    first_goes_left = a < 0.5 - _RELATIVE_TIE
    for place in range(len(bins)):
        if bins[place] == missing:
            first_goes_left = place > last
    split.score = score * believed
    split.categories_start = 0 if first_goes_left else last + 1
    split.categories_stop = last + 1 if first_goes_left else len(bins)
    split.missing_left = False
    split.doubtful = is_doubtful(between, noise, len(bins), total[COUNT])
    return True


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
