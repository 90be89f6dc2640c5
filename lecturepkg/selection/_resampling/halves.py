"""The members of stability selection: a half of the rows, and what the lasso selects on it."""

from typing import NamedTuple

import numpy as np

from .._lasso.adjusted import Adjusted, left_over
from .._lasso.curved_path import curved_entry_ranks
from .._lasso.families import FAMILIES
from .._lasso.path import entry_ranks
from .clusters import KEPT, ranks_by_cluster
from .targets import Units

# A seed for the split, and which side of it to take. Complementary halves share the seed.
Half = tuple[int, int]

# The kept columns explain the target exactly if the residual is below this fraction of its range.
_EXPLAINED = 1e-10


class Design(NamedTuple):
    """The settings that all the halves share.

    Arrays with an entry for each row are separate arguments, which Dask sends only once.
    """

    weakness: float
    family: str | None
    # Each column's cluster, or KEPT.
    codes: np.ndarray


def draw_half(half: Half, units: Units, p: int, weakness: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows of half of each stratum's units, rounded down, and a weight for each column."""
    seed, side = half
    rng = np.random.default_rng(seed)
    chosen = np.zeros(len(units.strata), bool)
    for stratum in range(units.strata.max() + 1):
        shuffled = rng.permutation(np.flatnonzero(units.strata == stratum))
        size = len(shuffled) // 2
        chosen[shuffled[side * size : (side + 1) * size]] = True
    weights = rng.uniform(weakness, 1, (2, p))[side] if weakness < 1 else np.ones(p)
    return np.flatnonzero(chosen if units.of_row is None else chosen[units.of_row]), weights


def lasso_on_half(
    half: Half,
    X: np.ndarray,
    y: np.ndarray,
    covariates: np.ndarray,
    strata: np.ndarray,
    unit_of_row: np.ndarray | None,
    design: Design,
    q: int,
) -> np.ndarray:
    """For each column, the least number of clusters at which it is on the path; 0 if over q.

    The random weights of the columns are those of :prf:ref:`prop-stab-decoy`.
    """
    p = X.shape[1]
    rows, weights = draw_half(half, Units(strata, unit_of_row), p, design.weakness)
    candidates = design.codes != KEPT
    sample = Adjusted(X, rows, weights * candidates, covariates)
    y = y[rows]
    unexplained = left_over(y - y[0], sample.basis)
    if np.ptp(unexplained) <= _EXPLAINED * np.ptp(y):
        return np.zeros(p, np.int32)
    clusters = None if design.codes.max() + 1 == candidates.sum() else design.codes
    if design.family in FAMILIES:
        ranks = curved_entry_ranks(sample, FAMILIES[design.family](y), q, clusters)
    else:
        ranks = entry_ranks(sample, unexplained, q, clusters)
    return ranks if clusters is None else ranks_by_cluster(ranks, clusters)
