"""A score split among the features: by the trees, by stumps, or by a user's own reader."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._base.parameters import check_n_jobs
from .._readers.checks import check_scores, check_sum, require_two_class_model
from .._readers.protocol import HasContributions, Stump
from .._readers.reading import Reading
from .._readers.scales import PROBABILITY
from .._readers.step_table import feature_scores
from .values import columns_of, shapley_values


class Values(NamedTuple):
    """A score as a base plus the values of the features that the model uses. The others' are 0."""

    # Of shape (n, used, 1), or (n, used, K).
    phi: np.ndarray
    base: np.ndarray
    used: np.ndarray

    @property
    def score(self) -> np.ndarray:
        return self.base + self.phi.sum(axis=1)


class Parts:
    """The features' parts of one model's score on some rows, computed when first needed."""

    def __init__(self, reading: Reading, n_jobs: int | None) -> None:
        self.reading = reading
        self._n_jobs = check_n_jobs(n_jobs)

    def require(self) -> None:
        """Refuse a model whose score cannot be split."""
        reading = self.reading
        if reading.reader.classes is not None and len(reading.reader.classes) < 2:
            raise ValueError("The model knows only one class, so no feature changes its score.")
        if reading.trees:
            # This raises if the members are not trees.
            _ = reading.trees.tree_sum
        elif self._stumps is None and not isinstance(reading.reader, HasContributions):
            raise ValueError(
                "The reader has no stumps and no method contributions(X), so its score cannot be "
                "split among the features."
            )

    @cached_property
    def values(self) -> Values:
        """The Shapley values, checked against the score."""
        reading = self.reading
        # The model's own complaint about the rows is clearer than any from reading its trees.
        score = reading.score
        if trees := reading.trees:
            p = len(trees.names(reading.rows))
            found = shapley_values(trees.tree_sum, reading.rows, trees.matrix, p, self._n_jobs)
            values = Values(*found)
        else:
            values = self._contributions() if self._stumps is None else self._of_stumps
        check_sum(values.score, score.reshape(len(score), -1), reading.reader, self._largest)
        return values

    def signed(self) -> tuple[Values, np.ndarray, float]:
        """The values, H with 0 as the boundary between two classes, and the most that H can be."""
        reading = self.reading
        if self._stumps is not None:
            # A stump's Shapley value is its own score, up to a constant that centring removes.
            size = reading.reader.total_weight
            scores = check_scores(reading.reader, reading.margin_scores)
            H = self._of_stumps.score
            check_sum(H[:, 0], scores, reading.reader, size)
            return self._of_stumps, H, size
        H = self.values.score
        if H.shape[1] == 1 and reading.trees and reading.trees.scale == PROBABILITY:
            H -= 0.5
        return self.values, H, self._largest or 1.0

    @property
    def _largest(self) -> float:
        trees = self.reading.trees
        return trees.tree_sum.largest.max() if trees else self.reading.reader.total_weight

    @cached_property
    def _stumps(self) -> Sequence[Stump] | None:
        """The terms of a two-class score, or ``None`` if they are not stumps."""
        try:
            require_two_class_model(self.reading.reader)
            return self.reading.reader.stumps()
        except ValueError:
            return None

    @cached_property
    def _of_stumps(self) -> Values:
        reading = self.reading
        stumps = list(self._stumps or ())
        if trees := reading.trees:
            # Only the columns that some stump tests are made dense.
            p = len(trees.owners() or trees.names(reading.rows))
            used = np.unique([s.feature for s in stumps if s.feature is not None]).astype(int)
            features = pd.DataFrame(columns_of(reading.rows, trees.matrix, p, used), copy=False)
            position: dict[object, int] = {j: k for k, j in enumerate(used.tolist())}
            stumps = [replace(stump, feature=position.get(stump.feature)) for stump in stumps]
        else:
            features = reading.features
            used = np.arange(features.shape[1])
        parts, _ = feature_scores(stumps, features, np.arange(len(used)), len(used))
        return Values(parts[:, :-1, None], parts[0, -1:], used)

    def _contributions(self) -> Values:
        reader = self.reading.reader
        assert isinstance(reader, HasContributions)
        parts = np.asarray(reader.contributions(self.reading.inputs), dtype=np.float64)
        n, p = self.reading.features.shape
        if parts.shape != (n, p + 1, *self.reading.score.shape[1:]):
            raise ValueError(f"Contributions of shape {parts.shape} do not fit {(n, p)}.")
        parts = parts.reshape(n, p + 1, -1)
        return Values(parts[:, :-1], parts[:, -1], np.arange(p))
