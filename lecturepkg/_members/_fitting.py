"""Clone, take rows, fit: the one way in which a user's own estimator becomes a member."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator

from .._base.types import (
    Learner,
    Model,
    Table,
)
from .._runtime.seeds import seeded_clone
from .._tables import take_rows, without_records
from ._checking import classifies
from ._metadata import call_fit
from ._recoded import RecodedClassifier


@contextmanager
def blaming(action: str) -> Iterator[None]:
    """Add a note to any error that says what was being done. The error keeps its type."""
    try:
        yield
    except Exception as error:
        error.add_note(f"Raised while {action}.")
        raise


def fit_member(
    estimator: Learner,
    X: Table,
    y: np.ndarray,
    *,
    name: str,
    rows: np.ndarray | None = None,
    seed: int | None = None,
    sample_weight: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> Any:
    """A clone fitted to ``rows`` of X, y, the weights and the groups, or to every row.

    ``name``, such as "member 3", goes under any error. With no ``seed`` the clone keeps its own.
    A classifier is given the user's labels and predicts them, whichever the rows lack.
    """
    all_y = y
    if rows is not None:
        X = take_rows(X, rows)
        y = y[rows]
        sample_weight = None if sample_weight is None else sample_weight[rows]
        groups = None if groups is None else groups[rows]
    with (
        blaming(f"fitting {name} ({type(estimator).__name__}) to {len(y)} rows"),
        without_records(),
    ):
        member = clone(estimator) if seed is None else seeded_clone(estimator, seed)
        if classifies(member) and not isinstance(member, FrozenEstimator):
            _drop_weights_of_absent_classes(member, all_y, y)
            return _fit_classifier(member, X, y, sample_weight, groups)
        call_fit(member, X, y, sample_weight, groups)
        return member


def _class_weights(member: Learner) -> dict[str, dict[Any, float]]:
    """The settings, nested ones too, that weigh classes by their labels."""
    settings = member.get_params().items()
    return {k: v for k, v in settings if k.endswith("class_weight") and isinstance(v, dict)}


def _drop_weights_of_absent_classes(member: Learner, all_y: np.ndarray, y: np.ndarray) -> None:
    """scikit-learn refuses a ``class_weight`` that names a class which the sample lacks."""
    for setting, weights in _class_weights(member).items():
        absent = set(all_y.tolist()) - set(y.tolist())
        member.set_params(**{setting: {k: w for k, w in weights.items() if k not in absent}})


def _fit_classifier(
    member: Learner,
    X: Table,
    y: np.ndarray,
    sample_weight: np.ndarray | None,
    groups: np.ndarray | None,
) -> Model:
    if (y == y[0]).all():
        # Many classifiers refuse a sample of one class, so a constant stands in for them.
        return DummyClassifier().fit(np.zeros((len(y), 1)), y)
    try:
        call_fit(member, X, y, sample_weight, groups)
    except (TypeError, ValueError):
        # No tag tells which classifiers take only 0, ..., K - 1, as XGBoost's does. Under those
        # codes a class_weight would fall on the wrong classes.
        labels = np.unique(y)
        coded = labels.dtype.kind in "iu" and labels.tolist() == list(range(len(labels)))
        if not coded and not _class_weights(member):
            with suppress(TypeError, ValueError):
                return RecodedClassifier(clone(member)).fit(X, y, sample_weight, groups)
        raise
    return member
