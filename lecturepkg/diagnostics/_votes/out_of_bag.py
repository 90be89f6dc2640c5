"""Which rows each member of bagging or a forest left out.

A model remembers its samples as row numbers. Given other rows, or the same in another order, the
"out-of-bag" votes would include in-bag ones and flatter it, with no sign that anything is wrong.
Here ``truth`` holds the targets, or for classes their positions.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags

from ..._base.messages import warn
from ..._tables import recorded_rows, refuse_copied_rows
from .._readers.reading import Reading
from .._readers.voting import Bagged
from .._readers.wrappers import Wrapping, estimators_in
from .replay import OtherRowsError, not_the_training_rows, replay_the_fit
from .training_rows import fitted_target

_OR_HELD_OUT = "Pass held-out rows and oob=False."


def require_bags(reading: Reading) -> Bagged:
    """The reader of bagging or a forest, or else the refusal of ``oob=True``."""
    if not isinstance(reading.trees, Bagged):
        raise ValueError(
            "oob=True needs bagging or a forest, whose members each left some rows out, and the "
            f"model is of type {type(reading.inner).__name__}. (A boosted member depends on every "
            f"row through the members before it.) {_OR_HELD_OUT}"
        )
    return reading.trees


def left_out_rows(reading: Reading, truth: np.ndarray) -> np.ndarray:
    """Booleans of shape (B, n), after checking that X and ``truth`` are the training rows."""
    reader = require_bags(reading)
    wrapping = reading.wrapping
    if wrapping.is_resampled:
        raise ValueError(
            "A step of the pipeline resampled the training rows, so the members' samples are not "
            f"rows of X. {_OR_HELD_OUT}"
        )
    _refuse_steps_that_saw_y(wrapping)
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
    try:
        _require_training_rows(reading, reader, truth)
    except OtherRowsError as error:
        if not wrapping.steps:
            raise
        raise OtherRowsError(
            f"{error} If these are the training rows, a step of the pipeline gave them other "
            "values in fit_transform than it does in transform."
        ) from None
    remedy = "Fit to the distinct rows, or pass held-out rows and oob=False."
    refuse_copied_rows(reading.X, truth, remedy)
    return left_out


def independent_left_out_rows(reading: Reading, truth: np.ndarray) -> np.ndarray:
    """As ``left_out_rows``, for a guarantee, which needs them to be a fair sample of the rows."""
    if not require_bags(reading).draws_evenly:
        raise ValueError(
            "The model was fitted with sample_weight or class_weight, so the rows that a member "
            f"left out are not a fair sample, and no guarantee follows from them. {_OR_HELD_OUT}"
        )
    return left_out_rows(reading, truth)


def check_coverage(reader: Bagged, left_out: np.ndarray) -> None:
    """Rows that every member drew have no estimate. The others must be able to stand for them."""
    n_skipped = np.count_nonzero(~left_out.any(axis=0))
    skipped = f"{n_skipped:,} of {left_out.shape[1]:,} rows were drawn by every member"
    if n_skipped and not reader.draws_evenly:
        raise ValueError(
            f"{skipped}. The fit had uneven weights, so those are its heaviest rows, and an "
            "estimate from the others would be biased. Raise n_estimators, or pass held-out "
            "rows and oob=False."
        )
    if n_skipped:
        warn(f"{skipped}, so they are skipped. They are a random sample. Raise n_estimators.")


def _refuse_steps_that_saw_y(wrapping: Wrapping) -> None:
    fitted_here = [step for step in wrapping.steps if not isinstance(step, FrozenEstimator)]
    for step in estimators_in(fitted_here):
        needs_y = hasattr(step, "__sklearn_tags__") and get_tags(step).target_tags.required
        # A univariate selector's tags allow for a score that ignores y, which few do.
        if needs_y or hasattr(step, "score_func"):
            raise ValueError(
                f"The pipeline's {type(step).__name__} learned from y on every training row, so no "
                f"row is left out of any member, and the errors would be too small. {_OR_HELD_OUT}"
            )


def _require_training_rows(reading: Reading, reader: Bagged, truth: np.ndarray) -> None:
    repeatable = reading.wrapping.repeats_its_fit
    if repeatable and (found := recorded_rows(reading.inner, reading.inputs)):
        record, rows = found
        if n_changed := record.count_changed(rows, fitted_target(reading, truth)):
            raise not_the_training_rows(f"X or y differs from them in {n_changed:,} of its rows")
        return
    target = reading.wrapping.transform_target(truth)
    samples = reader.model.estimators_samples_
    replay_the_fit(reader, reading.rows, target, samples, repeatable=repeatable)


def _complements(samples: Sequence[np.ndarray], n_rows: int) -> np.ndarray:
    left_out = np.ones((len(samples), n_rows), dtype=np.bool_)
    for rows, drawn in zip(left_out, samples, strict=True):
        if drawn.max() >= n_rows:
            raise not_the_training_rows(f"X has {n_rows} rows and a member drew row {drawn.max()}")
        rows[drawn] = False
    return left_out
