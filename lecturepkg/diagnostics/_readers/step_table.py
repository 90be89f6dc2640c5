"""A list of stumps regrouped by feature: each feature's stumps merge into one step function."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...trees.engine import bin_codes
from .protocol import CategoryStump, Stump
from .stump_list import column_position


def feature_scores(
    stumps: Sequence[Stump], features: pd.DataFrame, place: np.ndarray, n_places: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's score H_f and the sum of its |alpha| (:prf:ref:`thm-feature-decomposition`).

    Column j of ``features`` is reported at ``place[j]``, and the offset comes last.
    """
    by_column = defaultdict(list)
    for stump in stumps:
        if alpha_of(stump) != 0:
            by_column[column_position(stump.feature, features.columns)].append(stump)

    parts = np.zeros((len(features), n_places + 1), order="F")
    weights = np.zeros(parts.shape[1])
    for j, own in by_column.items():
        values = features.iloc[:, j].to_numpy(dtype=np.float64)
        if at_thresholds := [stump for stump in own if not isinstance(stump, CategoryStump)]:
            parts[:, place[j]] += step_function(at_thresholds, values)
        if on_sets := [stump for stump in own if isinstance(stump, CategoryStump)]:
            row_codes, codes = pd.factorize(values, use_na_sentinel=False)
            levels = np.sum([stump.score(codes) - constant_of(stump) for stump in on_sets], axis=0)
            parts[:, place[j]] += levels[row_codes]
        weights[place[j]] += sum(abs(alpha_of(stump)) for stump in own)
    parts[:, -1] = sum(constant_of(stump) for stump in stumps)
    weights[-1] = sum(abs(constant_of(stump)) for stump in stumps)
    return parts, weights


def step_function(stumps: Sequence[Stump], values: np.ndarray) -> np.ndarray:
    """The sum of alpha * s(x) over stumps of one feature: their scores less their constants."""
    ordered = sorted(stumps, key=lambda stump: stump.threshold)
    thresholds = np.array([stump.threshold for stump in ordered], dtype=np.float64)
    alphas = np.array([alpha_of(stump) for stump in ordered])
    # Level k holds where k thresholds lie below the value: those vote +1, and the rest -1.
    passed = np.append(0.0, np.cumsum(alphas))
    levels = 2 * passed - passed[-1]
    if_missing = np.where([stump.missing_left for stump in ordered], -alphas, alphas).sum()
    codes = bin_codes(values, np.append(thresholds, np.inf))
    if np.isinf(thresholds).any():
        # bin_codes compares by subtracting, which fails for two infinities.
        infinite = np.isinf(values)
        codes[infinite] = np.searchsorted(thresholds, values[infinite])
    return np.append(levels, if_missing).take(codes)


def alpha_of(stump: Stump) -> float:
    """Half the jump at the threshold: the alpha in c + alpha * s(x)."""
    return stump.right / 2 - stump.left / 2


def constant_of(stump: Stump) -> float:
    """The mean of the two sides: the c in c + alpha * s(x)."""
    return stump.right / 2 + stump.left / 2
