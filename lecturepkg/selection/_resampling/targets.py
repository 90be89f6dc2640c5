"""Stability selection's target and groups: the lasso's family, and the units to halve."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._base.limits import Limit
from ..._base.messages import listed
from ..._base.parameters import check_choice
from ..._base.types import Labels, Learner, Vector
from ..._members import classifies
from ..._tables import (
    as_pandas,
    as_targets,
    as_vector,
    count_rows,
    encode_labels,
    require_two_classes,
)
from .._standardize import standardize_target

LASSO_CLASSES = Limit(
    100, "classes in the multinomial lasso", "Merge some, or pass another estimator."
)

_FAMILIES = ("auto", "gaussian", "binomial", "multinomial", "poisson")
# With no more whole values than this, each taken by several rows, y may be codes for classes.
_FEW_VALUES = 30
_ROWS_PER_VALUE = 5


class Target(NamedTuple):
    """``values`` is for a user's estimator. ``classes`` numbers them as they first appear."""

    family: str | None
    values: Vector
    classes: np.ndarray | None = None


class Units(NamedTuple):
    """What is dealt into halves: rows, or groups of rows. Each stratum is halved by itself."""

    strata: np.ndarray
    of_row: np.ndarray | None = None


def read_target(y: Vector, n_rows: int, family: str, estimator: Learner | None) -> Target:
    """Settle the family, and check that ``y`` suits it."""
    family = check_choice("family", family, _FAMILIES)
    if estimator is not None and family == "auto" and _has_several_parts(y):
        if count_rows(y) != n_rows:
            raise ValueError(f"y has {count_rows(y)} values for {n_rows} rows.")
        return Target(None, y)
    values = as_vector(y, n_rows)
    if family == "auto":
        categorical = isinstance(getattr(as_pandas(y), "dtype", None), pd.CategoricalDtype)
        labels = values.dtype.kind not in "iufmM" or categorical or classifies(estimator)
        if labels or len(pd.unique(values)) == 2:
            return _read_classes(values, family, estimator)
    if family in ("binomial", "multinomial"):
        return _read_classes(values, family, estimator)

    standardize_target(values, n_rows)
    numbers = as_targets(values, n_rows)
    if family == "poisson" and numbers.min() < 0:
        raise ValueError(f"family='poisson' needs y of 0 or more; its least is {numbers.min():g}.")
    if family == "auto" and estimator is None and values.dtype.kind in "iuf":
        _refuse_codes(numbers)
    return Target("poisson" if family == "poisson" else "gaussian", numbers)


def read_units(target: Target, groups: Labels | None, n_rows: int) -> Units:
    """Rows or groups, stratified by class wherever each has one class."""
    classes = np.zeros(n_rows, np.intp) if target.classes is None else target.classes
    if groups is None:
        return Units(classes)
    if isinstance(groups, str):
        raise TypeError(f"groups must hold a label for each row, such as X[{groups!r}]; got a str.")
    of_row, names = pd.factorize(as_vector(groups, n_rows, "groups"))
    if len(names) < 2:
        raise ValueError("groups has only one value, and two halves need two. Leave it out.")
    pairs = pd.DataFrame({"group": of_row, "class": classes}).drop_duplicates()
    if (lonely := np.bincount(pairs["class"]) < 2).any():
        labels = pd.unique(np.asarray(target.values)[lonely[classes]])
        raise ValueError(
            f"Class {listed(labels)} of y occurs in one of the groups, and each half needs one. "
            "Merge or drop that class."
        )
    one_class_each = len(pairs) == len(names)
    return Units(pairs["class"].to_numpy() if one_class_each else np.zeros(len(names), int), of_row)


def _has_several_parts(y: Vector) -> bool:
    """Whether each row has a record, such as a survival time and its status, or several values."""
    shape: tuple[int, ...] = getattr(y, "shape", ())
    fields = getattr(getattr(y, "dtype", None), "names", None)
    return bool(fields) or (len(shape) == 2 and shape[1] > 1)


def _read_classes(values: np.ndarray, family: str, estimator: Learner | None) -> Target:
    if values.dtype.kind in "iufmM":
        # Two values such as 0.5 and 1.5 are classes too, although scikit-learn refuses them.
        as_targets(values, len(values))
        labels, positions = np.unique(values, return_inverse=True)
    else:
        labels, positions = encode_labels(values, len(values))
    require_two_classes(labels)
    if len(labels) > 2 and family == "binomial":
        raise ValueError(
            f"y has {len(labels)} classes ({listed(labels)}), and the binomial family takes two. "
            "Use family='multinomial'."
        )
    if (lonely := np.bincount(positions) < 2).any():
        raise ValueError(
            f"Class {listed(labels[lonely])} of y has one row, and each half needs one. Merge or "
            "drop that class."
        )
    if estimator is None:
        LASSO_CLASSES.check(len(labels), "y")
    # Sorted labels would make the random halves depend on how the classes are spelt.
    classes = pd.factorize(positions)[0]
    return Target("binomial" if len(labels) == 2 else "multinomial", values, classes)


def _refuse_codes(numbers: np.ndarray) -> None:
    """Refuse whole numbers that may be codes for classes, on which a regression means nothing."""
    distinct, counts = np.unique(numbers, return_counts=True)
    few = len(distinct) <= min(_FEW_VALUES, len(numbers) / _ROWS_PER_VALUE)
    numbered = distinct[0] in (0, 1) and (np.diff(distinct) == 1).all() and counts.min() > 1
    if numbered or (few and not (distinct % 1).any()):
        raise ValueError(
            f"y has only {len(distinct)} values, all whole, which may be classes or amounts. Set "
            "family='multinomial' if they are classes, 'poisson' if they are counts, or "
            "'gaussian' for any other quantity."
        )
