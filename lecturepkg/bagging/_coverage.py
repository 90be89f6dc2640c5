"""Whether the rows that have an out-of-bag prediction can stand for all the rows.

With equal weights they are a random subset. But a row that is drawn k times on average is left out
of a sample about once in e^k times, so heavy rows, such as those of a rare class that has been
balanced, may never be judged.
"""

import numpy as np

from ._bootstrap import Design

# The largest bias in an out-of-bag accuracy that is accepted from uneven coverage.
_MOST_BIAS = 0.02


def require_fair_coverage(design: Design, weights: np.ndarray, n_members: int) -> None:
    """Refuse an out-of-bag estimate that would be taken over no rows, or unrepresentative ones."""
    if not design.bootstrap and design.size == design.n_copies:
        raise ValueError(
            "oob_score needs rows that members leave out. Use bootstrap=True or max_samples."
        )
    if design.chances is None and design.copies is None:
        return
    fractions = weights / weights.max()
    fractions /= fractions.sum()
    ever_out = 1 - (1 - design.chances_out_of_bag()) ** n_members
    covered = fractions * ever_out
    # The total variation distance bounds the bias of an accuracy on the covered rows alone.
    if (
        ever_out[fractions > 0].sum() >= 1
        and np.abs(fractions - covered / covered.sum()).sum() / 2 <= _MOST_BIAS
    ):
        return
    remedy = "Use cross-validation or a larger n_estimators"
    if design.copies is None:
        remedy += ", or bootstrap=False with max_samples=0.632."
    else:
        remedy += ". Whole-number weights count as repeated rows: divide others by their mean."
    raise ValueError(
        "oob_score would mislead: sample_weight or class_weight puts the heavy rows in nearly "
        f"every sample, so only about {covered.sum():.0%} of the weight is ever out of bag. "
        + remedy
    )
