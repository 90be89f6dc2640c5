"""The one way into a model: its wrappers, its reader, and the rows as each of them takes them."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from ..._base.types import Table, Vector, Weights
from ..._tables import as_targets, as_vector, check_aligned, count_rows, positions_of_labels
from .additive import Additive, AnyReader
from .choosing import UnsupportedModelError, reader_of
from .feature_groups import FeatureGroups, Groups, group_columns
from .scales import RAW_SCORE, best_class
from .wrappers import FittedModel, Wrapping, unwrap


def open_model(model: FittedModel, X: Table) -> "Reading":
    """Every diagnostic calls this once, and takes all that it needs from the result."""
    wrapping, inner = unwrap(model)
    return Reading(model, X, wrapping, inner)


@dataclass(eq=False)
class Reading:
    """A fitted model and some rows. Each property is computed when first needed, and kept.

    The rows have three forms. ``X`` is the user's own table, ``inputs`` is what a pipeline's steps
    make of it, and ``rows`` is that as the model's members take it.
    """

    model: Any
    X: Table
    wrapping: Wrapping
    # The model inside all the wrappers.
    inner: Any
    # Whether to take a model whose classes are only assumed for a regressor.
    as_number: bool = False

    def on(self, X: Table) -> Self:
        """The same model on other rows, without reading it again."""
        return self._with_reader(replace(self, X=X))

    def for_numbers(self) -> Self:
        """The model as a regressor, if its objective serves for numbers as well as for classes."""
        if self.trees and self.trees.classes_are_assumed:
            return self._with_reader(replace(self, as_number=True))
        return self

    def for_target(self, y: Vector) -> Self:
        """As ``for_numbers``, if y holds other numbers than 0 and 1."""
        if self.trees and self.trees.classes_are_assumed:
            values = as_vector(y, None)
            if values.dtype.kind in "iuf" and not np.isin(values, [0, 1]).all():
                return self.for_numbers()
        return self

    def _with_reader(self, other: Self) -> Self:
        other._reader_or_refusal = self._reader_or_refusal
        return other

    @cached_property
    def _reader_or_refusal(self) -> AnyReader | Exception:
        try:
            return reader_of(self.inner)
        except (UnsupportedModelError, ValueError) as refusal:
            if isinstance(refusal, NotFittedError) or not hasattr(self.model, "predict"):
                raise
            return refusal

    @property
    def reader(self) -> AnyReader:
        """This raises for a model that cannot be read, which may still predict."""
        if isinstance(self._reader_or_refusal, Exception):
            raise self._reader_or_refusal
        return self._reader_or_refusal

    @property
    def trees(self) -> Additive | None:
        """The reader, if it is a built-in one."""
        return self._reader_or_refusal if isinstance(self._reader_or_refusal, Additive) else None

    @cached_property
    def inputs(self) -> Table:
        return self.wrapping.transform(self.X)

    @cached_property
    def rows(self) -> Table:
        return self.trees.checked(self.inputs) if self.trees else self.inputs

    @property
    def n_rows(self) -> int:
        """With a reader this also checks the columns, which some libraries do not."""
        return count_rows(self.rows if self.trees else self.X)

    @cached_property
    def classes(self) -> np.ndarray | None:
        """The labels, or ``None`` for regression."""
        if not isinstance(self._reader_or_refusal, Exception):
            classes = self.reader.classes
            return None if classes is None or self.as_number else np.asarray(classes)
        if isinstance(self.model, BaseEstimator):
            check_is_fitted(self.model)
        # CatBoost's regressors have classes_ too, but none in it.
        classes = np.asarray(getattr(self.model, "classes_", ()))
        return classes if classes.size else None

    def truth(self, y: Vector, sample_weight: Weights = None, name: str = "y") -> np.ndarray:
        """The rows' targets or, for a classifier, their labels' positions in ``classes``."""
        check_aligned(self.X, **{name: y}, sample_weight=sample_weight)
        n_rows = self.n_rows
        if self.classes is None:
            return as_targets(y, n_rows, name)
        return positions_of_labels(y, self.classes, n_rows, name)

    @cached_property
    def margin_scores(self) -> np.ndarray:
        """The reader's scores, which a margin divides by the total weight."""
        return np.asarray(self.reader.scores(self.inputs), dtype=np.float64)

    @cached_property
    def score(self) -> np.ndarray:
        """The output that is explained: shape (n,), or (n, K) for more than two classes."""
        scores = self.margin_scores
        if self.trees:
            return self.trees.output(self.inputs, scores)
        return scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores

    @property
    def scale(self) -> str:
        """The units of ``score``."""
        own = self.trees.scale if self.trees else RAW_SCORE
        return f"{own} of the transformed target" if self.wrapping.target_steps else own

    @property
    def note(self) -> str:
        """How the model's prediction differs from ``score``, if it does."""
        return " ".join([*self.wrapping.notes, self.trees.note if self.trees else ""]).strip()

    @cached_property
    def prediction(self) -> np.ndarray:
        """What the model's own ``predict`` says of the user's own table."""
        n_rows = self.n_rows
        own = self.trees.native_prediction(self.inputs, self.as_number) if self.trees else None
        if own is None and hasattr(self.model, "predict"):
            own = self.model.predict(self.X)
        elif own is None:
            own = self._prediction_of_reader()
        own = np.asarray(own)
        own = own[:, 0] if own.shape == (n_rows, 1) else own
        check = as_targets if self.classes is None else as_vector
        return check(own, n_rows, "The model's prediction")

    @cached_property
    def predicted_positions(self) -> np.ndarray:
        """A classifier's predictions, as positions in ``classes``."""
        assert self.classes is not None
        return positions_of_labels(self.prediction, self.classes, None, "The model's prediction")

    def _prediction_of_reader(self) -> np.ndarray:
        """For a reader or a list of stumps that the user passed in place of a model."""
        if self.trees:
            return self.trees.model.predict(self.inputs)
        return self.score if self.classes is None else self.classes[best_class(self.score)]

    @cached_property
    def probability(self) -> np.ndarray | None:
        """Each class's probability, of shape (n, K), if the model has any."""
        if self.classes is None:
            return None
        if hasattr(self.model, "predict_proba") and (not self.trees or self.trees.predicts_labels):
            own = np.asarray(self.model.predict_proba(self.X), dtype=np.float64)
            # Under some objectives a booster returns raw scores here.
            if own.shape[1:] == self.classes.shape and own.min() >= 0 and own.max() <= 1:
                return own
        return self.trees.probabilities(self.inputs, self.score) if self.trees else None

    @cached_property
    def features(self) -> pd.DataFrame:
        """The numbers that the model tests."""
        return self.reader.features(self.inputs)

    def groups(self, feature_groups: FeatureGroups) -> Groups:
        """Under which names the model's features are reported."""
        if isinstance(feature_groups, str) and feature_groups == "inputs":
            return self._input_groups
        return group_columns(self._names, feature_groups, self.wrapping, self.X)

    @cached_property
    def _input_groups(self) -> Groups:
        # Kept, because tracing the inputs runs the pipeline's steps again on some of the rows.
        return group_columns(self._names, "inputs", self.wrapping, self.X)

    @cached_property
    def _names(self) -> list[Hashable]:
        own = self.trees.names(self.inputs) if self.trees else list(self.features.columns)
        return self.wrapping.names(own)
