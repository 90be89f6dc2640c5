"""Arguments with one value for each row of a table: labels, targets, weights and groups."""

from itertools import combinations
from typing import Any, TypeGuard

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from .._base.limits import CLASSES, THIN_CLASSES
from .._base.messages import listed
from .._base.types import (
    Labels,
    Table,
    Targets,
    Vector,
    Weights,
)
from ._containers import as_pandas, count_rows, take_rows
from ._kinds import NUMERIC_OBJECTS, TIMES, as_floats, kind_of

_INDEXED = (pd.DataFrame, pd.Series)
# Floats count exactly up to here. Beyond it every float is whole, so weights are not counts.
MOST_COPIES = 2**53


def check_aligned(X: Table, **beside: object) -> None:
    """Hold y, weights or groups to the rows of X, as the user gave them all.

    Rows are paired by position, as in scikit-learn. If two of these have the same index in
    different orders, the user may have meant either pairing, so they are refused.
    """
    for name, values in beside.items():
        if _has_rows(X) and _has_rows(values):
            _check_length(count_rows(values), count_rows(X), name)
    given = {"X": X, **beside}.items()
    indexes = [(name, each.index) for name, each in given if isinstance(each, _INDEXED)]
    for (first, expected), (name, index) in combinations(indexes, 2):
        if not index.equals(expected) and set(index) == set(expected):
            raise ValueError(
                f"{first} and {name} have the same index in different orders. To pair their rows "
                f"by index, pass {name}.loc[{first}.index]; by position, {name}.to_numpy()."
            )


def _has_rows(values: object) -> TypeGuard[Table]:
    return isinstance(values, list | tuple) or bool(getattr(values, "shape", ()))


def _check_length(found: int, n_rows: int, name: str) -> None:
    if found != n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: {name} has {found} values for {n_rows} rows."
        )


def as_vector(values: Vector | None, n_rows: int | None, name: str = "y") -> np.ndarray:
    """One value per row, of any type, none of them missing."""
    if values is None:
        raise ValueError(f"This requires {name} to be passed, but the target {name} is None.")
    vector = np.asarray(as_pandas(values))
    if vector.dtype.kind == "U" and isinstance(values, list | tuple):
        # NumPy would turn a NaN among strings into the label "nan".
        _refuse_missing(np.asarray(values, dtype=object), name)
    if vector.ndim != 1 and vector.shape[1:] != (1,):
        raise ValueError(f"{name} should be a 1d array, one value a row; got shape {vector.shape}.")
    _refuse_missing(vector, name)
    if vector.dtype == object and types.infer_dtype(vector.ravel()) in NUMERIC_OBJECTS:
        vector = np.array(vector.tolist())
    vector = column_or_1d(vector, warn=True)
    if n_rows is not None:
        _check_length(len(vector), n_rows, name)
    return vector


def _refuse_missing(vector: np.ndarray, name: str) -> None:
    if (missing := np.flatnonzero(pd.isna(vector))).size:
        raise ValueError(
            f"{name} contains NaN or another missing value, at position {listed(missing)}. "
            "Drop those rows."
        )


def as_targets(y: Targets | None, n_rows: int | None, name: str = "y") -> np.ndarray:
    """One finite float64 per row. Dates and durations become seconds."""
    vector = as_vector(y, n_rows, name)
    if vector.dtype.kind in "mMO" and (kind := kind_of(pd.Series(vector))) in TIMES:
        return as_floats(pd.Series(vector), kind)
    try:
        targets = vector.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers; got {listed(vector[:3])}.") from error
    if (infinite := np.flatnonzero(np.isinf(targets))).size:
        raise ValueError(f"{name} contains infinity, at position {listed(infinite)}.")
    return targets


def encode_labels(y: Labels | None, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and each row's position among them."""
    labels = as_vector(y, n_rows)
    if labels.dtype.kind == "f":
        as_targets(labels, n_rows)
    kind = types.infer_dtype(labels) if labels.dtype == object else ""
    if kind not in ("", "string"):
        found = sorted({type(label).__name__ for label in labels})
        fault = "mixes types" if len(found) > 1 else "is neither text nor numbers"
        raise ValueError(
            f"Unknown label type: y {fault} ({listed(found)}). Convert it with y.astype(str)."
        )
    if labels.dtype.kind in "Oiu":
        # NumPy would sort all the labels, where only the distinct ones need it.
        positions, classes = pd.factorize(labels, sort=True)
    else:
        classes, positions = np.unique(labels, return_inverse=True)
    continuous = labels.dtype.kind == "f" and (classes % 1).any()
    if not continuous:
        CLASSES.check(len(classes), "y")
        if 2 * len(classes) > len(labels):
            THIN_CLASSES.check(len(classes), "y")
    check_classification_targets(positions if kind == "string" else labels)
    return classes, positions


def require_two_classes(classes: np.ndarray) -> None:
    """Refuse labels that leave nothing to learn."""
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {listed(classes)}; at least two are needed.")


def positions_of_labels(
    y: Labels, classes: np.ndarray, n_rows: int | None, name: str = "y"
) -> np.ndarray:
    """Each label's position in a fitted model's ``classes``."""
    labels = as_vector(y, n_rows, name)
    codes, distinct = pd.factorize(labels)
    position = {label: k for k, label in enumerate(np.asarray(classes).tolist())}
    if unseen := [label for label in distinct.tolist() if label not in position]:
        raise ValueError(
            f"{name} holds the label {listed(unseen)}, which the model never saw. "
            f"Its classes are {listed(classes, most=10)}."
        )
    return np.array([position[label] for label in distinct.tolist()], dtype=np.intp)[codes]


def as_weights(sample_weight: Weights, n_rows: int) -> np.ndarray:
    """Non-negative weights with a positive sum; ``None`` gives ones."""
    if sample_weight is None:
        return np.ones(n_rows)
    if np.ndim(np.asarray(sample_weight)) != 1:
        raise ValueError("sample_weight should be a 1d array, one weight a row.")
    weights = as_targets(sample_weight, n_rows, "sample_weight")
    if (negative := np.flatnonzero(weights < 0)).size:
        raise ValueError(f"sample_weight is negative at position {listed(negative)}.")
    if not weights.any():
        raise ValueError("sample_weight is all zero: at least one weight must be non-zero.")
    return weights


def copies_of(weights: np.ndarray) -> np.ndarray | None:
    """How many rows each row stands for, or ``None`` if none stands for more than one.

    Weights are counts if all are whole numbers. Pass ``sample_weight`` alone, since a class's
    weight changes what its rows weigh and not how many they are.
    """
    if (
        1 < weights.max() <= MOST_COPIES
        and weights.sum() <= MOST_COPIES
        and not (weights % 1).any()
    ):
        return weights
    return None


def weighted_classes(
    X: Table, y: Labels, sample_weight: Weights
) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray]:
    """The rows of positive weight: their inputs, classes, positions in the classes, and weights."""
    classes, truth = encode_labels(y, count_rows(X))
    weights = as_weights(sample_weight, len(truth))
    if len(used := np.flatnonzero(weights)) == len(truth):
        return X, classes, truth, weights
    present, truth = np.unique(truth[used], return_inverse=True)
    return take_rows(X, used), classes[present], truth, weights[used]
