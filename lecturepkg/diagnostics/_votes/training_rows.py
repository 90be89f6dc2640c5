"""Whether a model has seen some rows. ``truth`` is as from ``Reading.truth``.

Our estimators keep a record of their rows, which settles the question. Another library's model
keeps none. There the user's word stands, unless the members' samples or the leaves disprove it.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from sklearn import ensemble
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline

from ..._tables import recorded_rows, row_hashes
from ...markets import MarketClassifier
from .._readers.reading import Reading, open_model
from .._readers.voting import Bagged
from .._readers.wrappers import FittedModel
from .leaves import fills_the_leaves
from .replay import OtherRowsError, replay_the_fit

_STACKS = (ensemble.StackingClassifier, ensemble.StackingRegressor)
_COMMITTEES = (*_STACKS, ensemble.VotingClassifier, ensemble.VotingRegressor, MarketClassifier)


def require_held_out(reading: Reading, truth: np.ndarray) -> None:
    """Refuse rows that the model is known to have seen."""
    if has_seen(reading, truth):
        is_bagged = isinstance(reading.trees, Bagged)
        remedy = " Use oob=True with all the training rows, in their order." if is_bagged else ""
        raise ValueError(
            "This needs held-out rows, but all or some of these are rows that the model was fitted "
            f"on, so its errors on them are too small. Pass rows that it has not seen.{remedy}"
        )


def has_seen(reading: Reading, truth: np.ndarray | None) -> bool | None:
    """Whether the rows include training rows; ``None`` if the model cannot tell."""
    y = None if truth is None else fitted_target(reading, truth)
    if any(_members_have_seen(reading, y)):
        return True
    if found := recorded_rows(reading.inner, reading.inputs):
        record, rows = found
        if record.count_seen(rows, y):
            return True
        if reading.wrapping.repeats_its_fit:
            return False
    if y is not None and _encoders_were_fitted_here(reading, y):
        return True
    if truth is not None and _samples_replay(reading, truth):
        return True
    if reading.trees and fills_the_leaves(reading.trees, reading.rows):
        return True
    return None


def fitted_target(reading: Reading, truth: np.ndarray) -> np.ndarray:
    """The labels or numbers that the model inside the wrappers would be given for these rows."""
    if reading.classes is None:
        return reading.wrapping.transform_target(truth)
    return reading.classes[truth]


def _members_have_seen(reading: Reading, y: np.ndarray | None) -> Iterator[bool | None]:
    """Ask each whole model that a stack, a committee or a calibration holds."""
    model = reading.inner
    members: list[FittedModel] = []
    if isinstance(model, _COMMITTEES):
        members = list(model.estimators_)
    elif isinstance(model, CalibratedClassifierCV):
        members = [each.estimator for each in model.calibrated_classifiers_]
    for member in members:
        yield _has_seen_labels(open_model(member, reading.inputs), y, reading.classes)
    if isinstance(model, _STACKS) and model.cv == "prefit":
        # Then the final estimator was fitted to the members' predictions for other rows.
        final = open_model(model.final_estimator_, model.transform(reading.inputs))
        yield _has_seen_labels(final, y, reading.classes)


def _has_seen_labels(
    member: Reading, y: np.ndarray | None, classes: np.ndarray | None
) -> bool | None:
    if classes is None and member.classes is None:
        return has_seen(member, y)
    if y is None or classes is None or getattr(member.classes, "shape", None) != classes.shape:
        return has_seen(member, None)
    # scikit-learn's committees give their members positions in place of labels, in the same order.
    return has_seen(member, np.searchsorted(classes, y))


def _encoders_were_fitted_here(reading: Reading, y: np.ndarray) -> bool:
    """Whether copies of the steps, fitted to these rows, encode them as the steps themselves do.

    A target encoder gives the training rows other values in fit than afterwards, so the model's
    record does not know them. This recognises the whole training set, but not a part of it.
    """
    wrapping = reading.wrapping
    if not wrapping.encodes_targets:
        return False
    with suppress(ValueError):
        again = make_pipeline(*map(clone, wrapping.steps)).fit(reading.X, y).transform(reading.X)
        first, second = (row_hashes(rows, y) for rows in (again, reading.inputs))
        return np.array_equal(first, second)
    return False


def _samples_replay(reading: Reading, truth: np.ndarray) -> bool:
    """Whether the members' samples, taken from these rows, give what the members recorded."""
    reader = reading.trees
    if not isinstance(reader, Bagged) or reader.n_training_rows != len(truth):
        return False
    samples = reader.model.estimators_samples_
    if len(samples) == len(reader.members):
        with suppress(OtherRowsError):
            target = reading.wrapping.transform_target(truth)
            return replay_the_fit(reader, reading.rows, target, samples)
    return False
