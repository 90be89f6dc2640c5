"""The model inside pipelines, searches and other wrappers, and what those do around it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import NMF, MiniBatchNMF
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.validation import check_is_fitted

from ..._base.types import Model, Table
from ..._tables import check_column_order, names_of
from .additive import Additive, AnyReader
from .protocol import Reader, Stump

SUPPORTED = (
    "any of these in a Pipeline, a fitted search, FrozenEstimator, TunedThresholdClassifierCV, "
    "FixedThresholdClassifier, TransformedTargetRegressor or CalibratedClassifierCV(ensemble=False)"
)


# These steps give the training rows other values in fit than they do afterwards.
_UNREPEATABLE = (TargetEncoder, NMF, MiniBatchNMF)

# What a diagnostic takes as its model.
FittedModel: TypeAlias = Model | Reader | Additive | Sequence[Stump]


class Step(Protocol):
    """A fitted step of a pipeline."""

    def transform(self, X: Table) -> Table: ...


@dataclass
class Wrapping:
    """What the wrappers do to X before the model gets it, and to the model's prediction."""

    # The steps that transform X, in order.
    steps: list[Step] = field(default_factory=list)
    # The steps that transform y, in order.
    target_steps: list[Any] = field(default_factory=list)
    # A sentence for each wrapper that predicts otherwise than the model inside it.
    notes: list[str] = field(default_factory=list)
    is_resampled: bool = False
    # Among how many settings a search chose this model.
    n_candidates: int = 1

    @property
    def encodes_targets(self) -> bool:
        return any(isinstance(step, TargetEncoder) for step in estimators_in(self.steps))

    @property
    def repeats_its_fit(self) -> bool:
        """Whether the steps give the training rows the values that they gave them in fit."""
        return not any(isinstance(step, _UNREPEATABLE) for step in estimators_in(self.steps))

    def transform(self, X: Table) -> Table:
        """What the model is given."""
        try:
            return reduce(lambda rows, step: step.transform(rows), self.steps, X)
        except ValueError:
            # Some steps pick columns by name, so their order is a fault only if a step objects.
            expected = getattr(self.steps[0], "feature_names_in_", ())
            check_column_order(names_of(X) or (), expected)
            raise

    def transform_target(self, y: np.ndarray) -> np.ndarray:
        """What the model was asked to predict."""
        for step in self.target_steps:
            y = np.asarray(step.transform(y[:, None]), dtype=np.float64).ravel()
        return y

    def restore_target(self, numbers: np.ndarray) -> np.ndarray:
        """What the model predicted, of any shape, in the units of y."""
        for step in reversed(self.target_steps):
            restored = step.inverse_transform(numbers.reshape(-1, 1))
            numbers = np.asarray(restored, dtype=np.float64).reshape(numbers.shape)
        return numbers

    def names(self, own: Sequence[Hashable]) -> list[Hashable]:
        """The names of the steps' output or, if a step does not name it, the model's ``own``."""
        if not self.steps:
            return list(own)
        preparation = Pipeline([(f"step{k}", step) for k, step in enumerate(self.steps)])
        try:
            names = pd.Series(preparation.get_feature_names_out(), dtype=object)
        except AttributeError:
            return list(own)
        # An encoder gives one name to the level "a_b" of "x" and the level "b" of "x_a".
        repeats = names.groupby(names).cumcount()
        return [f"{name} ({k + 1})" if k else name for name, k in zip(names, repeats, strict=True)]


def estimators_in(steps: list[Step]) -> list[object]:
    """The steps, and whatever they hold as parameters."""
    held = [step.get_params().values() for step in steps if hasattr(step, "get_params")]
    return [*steps, *(each for values in held for each in values if not isinstance(each, type))]


def unwrap(model: object) -> tuple[Wrapping, object]:
    """What the wrappers do, and the model inside them all."""
    wrapping = Wrapping()
    while (inner := _open(model, wrapping)) is not None:
        model = inner
    return wrapping, model


def _open(model: object, wrapping: Wrapping) -> object:
    """Record what one wrapper does and return what it holds; ``None`` if it is no wrapper."""
    if isinstance(model, FrozenEstimator):
        return model.estimator
    if isinstance(model, PipelineReader):
        wrapping.steps += model.wrapping.steps
        return model.last
    if isinstance(model, Pipeline):
        for _, step in model.steps[:-1]:
            # A sampler, such as imbalanced-learn's, acts only in fit.
            if hasattr(step, "fit_resample"):
                wrapping.is_resampled = True
            elif step not in (None, "passthrough"):
                wrapping.steps.append(step)
        return model.steps[-1][1]
    if isinstance(model, TunedThresholdClassifierCV | FixedThresholdClassifier):
        tuned = isinstance(model, TunedThresholdClassifierCV)
        check_is_fitted(model)
        threshold = model.best_threshold_ if tuned else model.threshold
        if threshold != "auto":
            wrapping.notes.append(
                f"{type(model).__name__} decides at the threshold {threshold:.4g}. The score that "
                "is explained is that of the model inside it, and margins are measured from that "
                "model's own boundary, not from the threshold."
            )
        return getattr(model, "estimator_", model.estimator)
    if isinstance(model, TransformedTargetRegressor):
        check_is_fitted(model)
        wrapping.target_steps.append(model.transformer_)
        wrapping.notes.append(
            "The model predicts a transformed target. Values and shares are on that scale, before "
            "TransformedTargetRegressor takes the prediction back to the units of y."
        )
        return model.regressor_
    if isinstance(model, CalibratedClassifierCV):
        check_is_fitted(model)
        if len(model.calibrated_classifiers_) > 1:
            # A mean of several calibrated models is a model in its own right.
            return None
        wrapping.notes.append("The score that is explained is the model's before calibration.")
        return model.calibrated_classifiers_[0].estimator
    if hasattr(model, "refit") and hasattr(model, "cv") and hasattr(model, "estimator"):
        check_is_fitted(model)
        if not hasattr(model, "best_estimator_"):
            raise ValueError("The search kept no model. Fit it with refit=True.")
        wrapping.n_candidates *= len(getattr(model, "cv_results_", {}).get("params", [{}]))
    return getattr(model, "best_estimator_", None)


class PipelineReader:
    """The reader of a pipeline's last step, seen through the steps before it."""

    def __init__(self, wrapping: Wrapping, last: AnyReader) -> None:
        self.wrapping = wrapping
        self.last = last
        self.classes = last.classes
        self.total_weight = last.total_weight
        if hasattr(last, "precision"):
            self.precision = last.precision

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Release 0.1.0 stored only the steps.
        wrapping = state.get("wrapping") or Wrapping(state["steps"])
        vars(self).update(vars(PipelineReader(wrapping, state["last"])))

    def scores(self, X: Table) -> np.ndarray:
        return self.last.scores(self.wrapping.transform(X))

    def features(self, X: Table) -> pd.DataFrame:
        features = self.last.features(self.wrapping.transform(X))
        return features.set_axis(self.wrapping.names(list(features.columns)), axis="columns")

    def stumps(self) -> Sequence[Stump]:
        return self.last.stumps()
