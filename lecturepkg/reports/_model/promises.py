"""The parts of a report that say what to expect of new rows, and of more members."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base.messages import collected_warnings
from ...diagnostics import Examination

_GUARANTEE = "Guarantee"
_SIZE = "Error by size"


def promises(
    seen: Examination, y: np.ndarray, *, training: bool, weighted: bool
) -> tuple[dict[str, Any], dict[str, str]]:
    """The report's fields ``certificate``, ``radius`` and ``error_curve``, and what was skipped."""
    found: dict[str, Any] = {}
    skipped: dict[str, str] = {}

    def attempt(section: str, field: str, compute: Callable[[], object]) -> None:
        # The warnings are dropped, since the page shows their causes: a certificate's notes, a gap
        # in the curve or an infinite radius.
        with collected_warnings():
            try:
                found[field] = compute()
            except ValueError as unsuitable:
                skipped[section] = str(unsuitable)
                if training:
                    skipped[section] = (
                        "It needs rows that the model has not seen, or the training rows, in "
                        "order, of a forest whose trees each left out a fair sample of them."
                    )

    if weighted:
        skipped[_GUARANTEE] = "It is for rows that count equally, and these have weights."
    elif seen.classes is not None:
        attempt(_GUARANTEE, "certificate", lambda: seen.certify(y, oob=training))
    elif training:
        skipped[_GUARANTEE] = "It needs rows that the model has not seen."
    else:
        attempt(_GUARANTEE, "radius", lambda: seen.error_radius(y))
    if why := seen.why_not("error_by_size"):
        skipped[_SIZE] = why
    else:
        attempt(_SIZE, "error_curve", lambda: seen.error_by_size(y, oob=training))
    return found, skipped
