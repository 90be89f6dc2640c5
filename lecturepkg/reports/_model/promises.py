"""The parts of a report that hold only for rows that the model has not seen.

On a forest's training rows they are made out of bag. On any other model's they are skipped.
"""

from typing import Any

import numpy as np
import pandas as pd

from ..._tables import positions_of_labels
from .coverage import coverage_by_class, coverage_by_fifth
from .sections import Sections

_GUARANTEE = "Guarantee"
_SETS = "Prediction sets"
_INTERVALS = "Prediction intervals"
# Each half then has the 9 rows that a finite interval of 90% needs.
_FEWEST_ROWS = 18
_UNSEEN = "It needs rows that the model has not seen."
_CHAIN = "Breiman's chain"
_NO_VOTES = "It is for classifiers whose members cast equal votes, as in a forest."
_NOT_OUT_OF_BAG = (
    "It needs rows that the model has not seen, or the training rows, in order, of a forest whose "
    "trees each left out a fair sample of them."
)


def promises(
    sections: Sections, y: np.ndarray, index: pd.Index, *, training: bool, no_guarantee: str | None
) -> dict[str, Any]:
    """The report's fields ``breiman``, ``error_curve`` and those of the guarantees.

    ``no_guarantee`` is the reason to give none, if the rows are no equal and independent draws.
    """
    seen = sections.seen
    refusal = _NOT_OUT_OF_BAG if training else None
    found: dict[str, Any] = {"breiman": None}
    if seen.why_not("breiman_bound"):
        sections.skipped[_CHAIN] = _NO_VOTES
    else:
        found["breiman"] = sections.attempt(
            _CHAIN, None, lambda: seen.breiman_bound(y, oob=training), refusal=refusal
        )

    if no_guarantee:
        sections.skipped[_GUARANTEE] = no_guarantee
    elif seen.classes is not None:
        found["certificate"] = sections.attempt(
            _GUARANTEE, None, lambda: seen.certify(y, oob=training), refusal=refusal, quiet=True
        )
        found |= _sets(sections, y, training=training)
    elif training:
        sections.skipped[_GUARANTEE] = _UNSEEN
    else:
        found["radius"] = sections.attempt(
            _GUARANTEE, None, lambda: seen.error_radius(y), quiet=True
        )
        found |= _intervals(sections, y, index)

    found["error_curve"] = sections.attempt(
        "Error by size",
        "error_by_size",
        lambda: seen.error_by_size(y, oob=training),
        refusal=refusal,
        quiet=True,
    )
    return found


def _sets(sections: Sections, y: np.ndarray, *, training: bool) -> dict[str, pd.DataFrame]:
    if training or _GUARANTEE in sections.skipped:
        # Rows that give no certificate, such as copies, give no sets either.
        sections.skipped[_SETS] = _UNSEEN if training else sections.skipped[_GUARANTEE]
        return {}
    sets = sections.attempt(_SETS, None, lambda: sections.seen.sets_by_halves(y))
    if sets is None:
        return {}
    truth = positions_of_labels(y, sets.columns.to_numpy(), None)
    return {"coverage": coverage_by_class(sets, truth)}


def _intervals(sections: Sections, y: np.ndarray, index: pd.Index) -> dict[str, pd.DataFrame]:
    if len(y) < _FEWEST_ROWS:
        sections.skipped[_INTERVALS] = f"Measuring their coverage takes {_FEWEST_ROWS} rows."
        return {}
    intervals = sections.attempt(_INTERVALS, None, lambda: sections.seen.intervals_by_halves(y))
    if intervals is None:
        return {}
    return {"intervals": intervals.set_axis(index), "coverage": coverage_by_fifth(intervals, y)}
