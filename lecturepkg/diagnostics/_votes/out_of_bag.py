"""Which rows each member left out, and whether some rows are the ones that a model was fitted on.

A model remembers its samples as row numbers. Given other rows, or the same in another order, the
"out-of-bag" votes would include in-bag ones and flatter it, with no sign that anything is wrong.
Here ``truth`` holds the targets, or for classes their positions.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.decomposition import NMF, MiniBatchNMF
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import get_tags

from ..._base.messages import warn
from .._readers.additive import Additive
from .._readers.voting import Bagged
from .._readers.wrappers import Wrapping
from .replay import OtherRowsError, not_the_training_rows, replay_the_fit
from .training_rows import fills_the_leaves

# These steps give the training rows other values in fit than they do afterwards.
_UNREPEATABLE = (TargetEncoder, NMF, MiniBatchNMF)
_OR_HELD_OUT = "Pass held-out rows and oob=False."


def no_bags(reader: Any) -> ValueError:
    """The refusal of ``oob=True`` for a model that is neither bagging nor a forest."""
    name = type(getattr(reader, "model", reader)).__name__.removesuffix("Reader")
    return ValueError(
        f"oob=True needs bagging or a forest, and the model is of type {name}. A boosted member "
        f"depends on every row through the members before it, so none is left out. {_OR_HELD_OUT}"
    )


def left_out_rows(reader: Bagged, wrapping: Wrapping, X: Any, truth: np.ndarray) -> np.ndarray:
    """Booleans of shape (B, n), after checking that X and ``truth`` are the training rows."""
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
        replay_the_fit(reader, X, truth, samples, repeatable=repeatable)
    except OtherRowsError as error:
        if not steps:
            raise
        raise OtherRowsError(
            f"{error} If these are the training rows, a step of the pipeline gave them other "
            "values in fit_transform than it does in transform."
        ) from None
    return left_out


def independent_left_out_rows(
    reader: Bagged, wrapping: Wrapping, X: Any, truth: np.ndarray
) -> np.ndarray:
    """As ``left_out_rows``, for a guarantee: each member's must be a fair test of that member."""
    if not reader.draws_evenly:
        raise ValueError(
            "The model was fitted with sample_weight or class_weight, so the rows that a member "
            f"left out are not a fair sample, and no guarantee follows from them. {_OR_HELD_OUT}"
        )
    fitted_here = [step for step in wrapping.steps if not isinstance(step, FrozenEstimator)]
    for step in _estimators_in(fitted_here):
        needs_y = hasattr(step, "__sklearn_tags__") and get_tags(step).target_tags.required
        # A univariate selector's tags allow for a score that ignores y, which few do.
        if needs_y or hasattr(step, "score_func"):
            raise ValueError(
                f"The pipeline's {type(step).__name__} learned from y on every training row, so no "
                f"row is left out of any member, and no guarantee follows. {_OR_HELD_OUT}"
            )
    return left_out_rows(reader, wrapping, X, truth)


def are_the_training_rows(reader: Additive, X: Any, truth: np.ndarray) -> bool:
    """Whether there is evidence that the model was fitted on these rows."""
    if isinstance(reader, Bagged) and reader.n_training_rows == len(truth):
        samples = reader.model.estimators_samples_
        with suppress(OtherRowsError):
            if len(samples) == len(reader.members) and replay_the_fit(reader, X, truth, samples):
                return True
    return bool(fills_the_leaves(reader, X))


def require_held_out(reader: Any, wrapping: Wrapping, X: Any, y: np.ndarray) -> None:
    """Refuse, for a guarantee, rows that the model is known to have seen."""
    truth = wrapping.transform_target(y)
    if isinstance(reader, Additive) and are_the_training_rows(reader, X, truth):
        remedy = " Use oob=True." if isinstance(reader, Bagged) else ""
        raise ValueError(
            "A guarantee needs held-out rows, and these are the rows that the model was fitted "
            f"on, so its errors on them are too small.{remedy}"
        )


def _complements(samples: Sequence[np.ndarray], n_rows: int) -> np.ndarray:
    left_out = np.ones((len(samples), n_rows), dtype=np.bool_)
    for rows, drawn in zip(left_out, samples, strict=True):
        if drawn.max() >= n_rows:
            raise not_the_training_rows(f"X has {n_rows} rows and a member drew row {drawn.max()}")
        rows[drawn] = False
    return left_out


def _estimators_in(steps: list[Any]) -> list[Any]:
    """The steps, and whatever they hold as parameters."""
    held = [step.get_params().values() for step in steps if hasattr(step, "get_params")]
    return [*steps, *(each for values in held for each in values if not isinstance(each, type))]
