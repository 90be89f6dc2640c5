"""The parts of a report that hold only for rows that the model has not seen.

On a forest's training rows they are made out of bag. On any other model's they are skipped.
"""

from typing import Any

import numpy as np

from .sections import Sections

_GUARANTEE = "Guarantee"
_CHAIN = "Breiman's chain"
_NO_VOTES = "It is for classifiers whose members cast equal votes, as in a forest."
_NOT_OUT_OF_BAG = (
    "It needs rows that the model has not seen, or the training rows, in order, of a forest whose "
    "trees each left out a fair sample of them."
)


def promises(
    sections: Sections, y: np.ndarray, *, training: bool, no_guarantee: str | None
) -> dict[str, Any]:
    """The report's fields ``breiman``, ``certificate``, ``radius`` and ``error_curve``.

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
    elif training:
        sections.skipped[_GUARANTEE] = "It needs rows that the model has not seen."
    else:
        found["radius"] = sections.attempt(
            _GUARANTEE, None, lambda: seen.error_radius(y), quiet=True
        )

    found["error_curve"] = sections.attempt(
        "Error by size",
        "error_by_size",
        lambda: seen.error_by_size(y, oob=training),
        refusal=refusal,
        quiet=True,
    )
    return found
