"""Intervals and sets for the held-out rows themselves, so that their coverage can be measured.

The rows are split at random. Each half is given intervals or sets that the other half calibrated.
"""

import numpy as np
import pandas as pd

from ..._base.parameters import check_real
from ..._base.types import Labels, Targets
from .._readers.reading import Reading
from .conformal import conformal_sets
from .held_rows import held_rows
from .intervals import adaptive_radii, as_interval_table, require_numbers
from .sets import as_set_table, require_classes, require_probability
from .spread import spread_features
from .target_scale import TargetScale


def intervals_by_halves(reading: Reading, y: Targets, alpha: float) -> pd.DataFrame:
    """Adaptive intervals, as from :func:`prediction_intervals`."""
    alpha = check_real("alpha", alpha, 0, 1, "()")
    held, truth, _ = held_rows(require_numbers(reading), y)
    scale = TargetScale(held.wrapping, truth)
    centre = scale.of(held.prediction)
    R = np.abs(scale.of(truth) - centre)
    features, categorical = spread_features([held.inputs], centre)
    radii = np.empty(len(R))
    for half in _halves(np.zeros(len(R))):
        # As counts, the mask gives the other half no say in its own intervals.
        radii[~half] = adaptive_radii(features, categorical, R, half.astype(int), alpha, 0)[~half]
    lower, upper = scale.restore(centre - radii, centre + radii)
    return as_interval_table(lower, held.prediction, upper, held.X, alpha)


def sets_by_halves(reading: Reading, y: Labels, alpha: float) -> pd.DataFrame:
    """Sets that cover each class, as from :func:`prediction_sets`."""
    alpha = check_real("alpha", alpha, 0, 1, "()")
    classes = require_classes(reading)
    held, truth, counts = held_rows(reading, y)
    p = require_probability(held)
    sets = np.empty(p.shape, dtype=bool)
    for half in _halves(truth):
        sets[~half] = conformal_sets(p[half], truth[half], counts[half], p[~half], alpha)
    return as_set_table(sets, classes, held.X, alpha)


def _halves(strata: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two masks that divide each stratum evenly. They are the same in every run."""
    shuffled = np.random.default_rng(0).permutation(len(strata))
    order = shuffled[np.argsort(strata[shuffled], kind="stable")]
    first = np.zeros(len(strata), dtype=bool)
    first[order[::2]] = True
    return first, ~first
