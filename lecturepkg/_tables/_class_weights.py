"""The ``class_weight`` argument of classifiers."""

from collections.abc import Mapping

import numpy as np

from .._base.messages import listed
from .._base.parameters import check_real
from .._base.types import (
    ClassWeight,
)


def times_class_weight(
    weights: np.ndarray, class_weight: ClassWeight, classes: np.ndarray, truth: np.ndarray
) -> np.ndarray:
    """Each row's weight times its class's. ``truth`` holds the rows' positions in ``classes``.

    ``"balanced"`` gives every class the same total weight, and keeps the sum of the weights.
    """
    if class_weight is None:
        return weights
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(truth, weights)
        shares = weights / np.where(totals > 0, totals, 1)[truth]
        return shares * (totals.sum() / np.count_nonzero(totals))
    if not isinstance(class_weight, Mapping):
        raise ValueError(
            "class_weight must be None, 'balanced' or a dict from labels to weights; "
            f"got {class_weight!r}."
        )
    labels = classes.tolist()
    known = set(labels)
    # A fold may lack a class, so a spare label is a fault only if some class has no weight.
    unknown = [label for label in class_weight if label not in known]
    if unknown and not known <= set(class_weight):
        raise ValueError(
            f"class_weight names the label {listed(unknown)}, but y has {listed(labels, most=10)}."
        )
    factors = [check_real(f"class_weight[{k!r}]", class_weight.get(k, 1), 0) for k in labels]
    weights = weights * np.array(factors)[truth]
    if not weights.any():
        raise ValueError("class_weight leaves no row with a positive weight.")
    return weights
