"""Which rows each member of bagging or a forest left out.

A model remembers its samples as row numbers. Given other rows, or the same in another order, the
"out-of-bag" votes would include in-bag ones and flatter it, with no sign that anything is wrong.
Here ``truth`` holds the targets, or for classes their positions.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.decomposition import NMF, MiniBatchNMF
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import get_tags

from ..._base.messages import warn
from .._readers.reading import Reading
from .._readers.voting import Bagged
from .._readers.wrappers import Step
from .replay import OtherRowsError, not_the_training_rows, replay_the_fit

# These steps give the training rows other values in fit than they do afterwards.
_UNREPEATABLE = (TargetEncoder, NMF, MiniBatchNMF)
_OR_HELD_OUT = "Pass held-out rows and oob=False."


def require_bags(reading: Reading) -> Bagged:
    """The reader of bagging or a forest, or else the refusal of ``oob=True``."""
    if not isinstance(reading.reader, Bagged):
        raise ValueError(
            f"oob=True needs bagging or a forest, and the model is of type "
            f"{type(reading.inner).__name__}. A boosted member depends on every row through the "
            f"members before it, so none is left out. {_OR_HELD_OUT}"
        )
    return reading.reader


def left_out_rows(reading: Reading, truth: np.ndarray) -> np.ndarray:
    """Booleans of shape (B, n), after checking that X and ``truth`` are the training rows."""
    reader = require_bags(reading)
    wrapping = reading.wrapping
    if wrapping.is_resampled:
        raise ValueError(
            "A step of the pipeline resampled the training rows, so the members' samples are not "
            f"rows of X. {_OR_HELD_OUT}"
        )
    n_rows = len(truth)
    if (n_fitted := reader.n_training_rows) not in (None, n_rows):
        raise not_the_training_rows(f"X has {n_rows} rows and the model was fitted on {n_fitted}")
    samples = reader.model.estimators_samples_
    if len(samples) != len(reader.members):
        raise ValueError(
            f"The model remembers the samples of only {len(samples)} of its {len(reader.members)} "
            "members, as happens with warm_start. Refit it in one go, or use held-out rows."
        )
    left_out = _complements(samples, n_rows)
    if not left_out.any():
        raise ValueError(
            "No member left any row out, so there are no out-of-bag votes. Fit with "
            "bootstrap=True, or pass held-out rows and oob=False."
        )
    steps = _estimators_in(wrapping.steps)
    if any(isinstance(step, TargetEncoder) for step in steps):
        warn(
            "TargetEncoder has seen the label of every training row, and gave the members other "
            "values in fit than it gives here. The out-of-bag estimate flatters the model: "
            "prefer held-out rows."
        )
    repeatable = not any(isinstance(step, _UNREPEATABLE) for step in steps)
    try:
        target = wrapping.transform_target(truth)
        replay_the_fit(reader, reading.rows, target, samples, repeatable=repeatable)
    except OtherRowsError as error:
        if not steps:
            raise
        raise OtherRowsError(
            f"{error} If these are the training rows, a step of the pipeline gave them other "
            "values in fit_transform than it does in transform."
        ) from None
    return left_out


def independent_left_out_rows(reading: Reading, truth: np.ndarray) -> np.ndarray:
    """As ``left_out_rows``, for a guarantee, which needs them to be independent of the member."""
    if not require_bags(reading).draws_evenly:
        raise ValueError(
            "The model was fitted with sample_weight or class_weight, so the rows that a member "
            f"left out are not a fair sample, and no guarantee follows from them. {_OR_HELD_OUT}"
        )
    fitted_here = [step for step in reading.wrapping.steps if not isinstance(step, FrozenEstimator)]
    for step in _estimators_in(fitted_here):
        needs_y = hasattr(step, "__sklearn_tags__") and get_tags(step).target_tags.required
        # A univariate selector's tags allow for a score that ignores y, which few do.
        if needs_y or hasattr(step, "score_func"):
            raise ValueError(
                f"The pipeline's {type(step).__name__} learned from y on every training row, so no "
                f"row is left out of any member, and no guarantee follows. {_OR_HELD_OUT}"
            )
    return left_out_rows(reading, truth)


def _complements(samples: Sequence[np.ndarray], n_rows: int) -> np.ndarray:
    left_out = np.ones((len(samples), n_rows), dtype=np.bool_)
    for rows, drawn in zip(left_out, samples, strict=True):
        if drawn.max() >= n_rows:
            raise not_the_training_rows(f"X has {n_rows} rows and a member drew row {drawn.max()}")
        rows[drawn] = False
    return left_out


def _estimators_in(steps: list[Step]) -> list[object]:
    """The steps, and whatever they hold as parameters."""
    held = [step.get_params().values() for step in steps if hasattr(step, "get_params")]
    return [*steps, *(each for values in held for each in values if not isinstance(each, type))]
