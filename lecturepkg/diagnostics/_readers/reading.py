"""The one way into a model: its wrappers, its reader, and the rows as each of them takes them."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._base.types import Table, Vector, Weights
from ..._tables import as_targets, check_aligned, count_rows, positions_of_labels
from .additive import Additive, AnyReader
from .choosing import reader_of
from .feature_groups import FeatureGroups, Groups, group_columns
from .scales import LOG_PREDICTION, PREDICTION, RAW_SCORE, signed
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

    def on(self, X: Table) -> Self:
        """The same model on other rows, without reading it again."""
        other = replace(self, X=X)
        if "reader" in vars(self):
            other.reader = self.reader
        return other

    @cached_property
    def reader(self) -> AnyReader:
        return reader_of(self.inner)

    @property
    def trees(self) -> Additive | None:
        """The reader, unless it is a user's own."""
        return self.reader if isinstance(self.reader, Additive) else None

    @cached_property
    def inputs(self) -> Table:
        return self.wrapping.transform(self.X)

    @cached_property
    def rows(self) -> Table:
        return self.trees.checked(self.inputs) if self.trees else self.inputs

    @cached_property
    def classes(self) -> np.ndarray | None:
        """The labels, or ``None`` for regression."""
        return None if self.reader.classes is None else np.asarray(self.reader.classes)

    def truth(self, y: Vector, sample_weight: Weights = None, name: str = "y") -> np.ndarray:
        """The rows' targets or, for a classifier, their labels' positions in ``classes``."""
        check_aligned(self.X, **{name: y}, sample_weight=sample_weight)
        n_rows = count_rows(self.rows)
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
        if not self.note:
            if self.classes is not None:
                H = signed(self.scale, self.score)
                return self.classes[(H > 0).astype(np.intp) if H.ndim == 1 else H.argmax(axis=1)]
            if self.scale in (PREDICTION, LOG_PREDICTION):
                return np.exp(self.score) if self.scale == LOG_PREDICTION else self.score
        return np.ravel(self.model.predict(self.X))

    @cached_property
    def probability(self) -> np.ndarray | None:
        if self.wrapping.is_calibrated:
            return self.model.predict_proba(self.X)
        if self.classes is None or not self.trees:
            return None
        return self.trees.probabilities(self.inputs, self.score)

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
