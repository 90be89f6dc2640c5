"""Whether the rows that have an out-of-bag prediction can stand for all the rows.

With equal weights they are a random subset. But a row of k times the mean weight is left out of a
sample about once in e^k times, so heavy rows, such as those of a rare class that has been
balanced, may never be judged.
"""

import numpy as np

# The largest bias in an out-of-bag accuracy that is accepted from uneven coverage.
MOST_TILT = 0.02


def chance_left_out(p: np.ndarray, n: int) -> np.ndarray:
    """:math:`(1 - p)^n`: the chance that n draws all miss a row whose chance in each is p.

    With :math:`p = 1/n` it tends to :math:`1/e`. Derived in :prf:ref:`thm-bag-left-out`.
    """
    return (1 - p) ** n


def tilt_of_coverage(weights: np.ndarray, n_members: int, n_draws: int) -> float:
    """The total variation distance between the weights and their expected covered part.

    It bounds the bias of an accuracy that is taken over the covered rows alone.
    """
    chances = weights[weights > 0] / weights.sum()
    left_out = chance_left_out(chances, n_draws)
    covered = chances * (1 - (1 - left_out) ** n_members)
    if not covered.any():
        return 0.0
    return float(np.abs(chances - covered / covered.sum()).sum() / 2)
