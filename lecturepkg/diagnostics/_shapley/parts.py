"""A score split among the features: by the trees, by stumps, or by a user's own reader."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..._base.parameters import check_n_jobs
from .._readers.checks import check_scores, check_sum, require_two_class_model
from .._readers.protocol import HasContributions, Stump
from .._readers.reading import Reading
from .._readers.scales import PROBABILITY
from .._readers.step_table import feature_scores
from .values import shapley_values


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
    def values_and_base(self) -> tuple[np.ndarray, np.ndarray]:
        """Values of shape (n, p, 1) or (n, p, K), and the base, checked against the score."""
        reading = self.reading
        # The model's own complaint about the rows is clearer than any from reading its trees.
        score = reading.score
        if trees := reading.trees:
            n_features = len(trees.names(reading.rows))
            values, base = shapley_values(
                trees.tree_sum, reading.rows, trees.matrix, n_features, self._n_jobs
            )
        elif self._stumps is not None:
            values, base = self._of_stumps
        else:
            values, base = self._contributions()
        sums = base + values.sum(axis=1)
        check_sum(sums, score.reshape(len(sums), -1), reading.reader, self._largest)
        return values, base

    def signed(self) -> tuple[np.ndarray, np.ndarray, float]:
        """phi and H, with 0 as the boundary between two classes, and the most that H can be."""
        if self._stumps is not None:
            # A stump's Shapley value is its own score, up to a constant that centring removes.
            phi, base = self._of_stumps
            H = base + phi.sum(axis=1)
            size = self.reading.reader.total_weight
            scores = check_scores(self.reading.reader, self.reading.margin_scores)
            check_sum(H[:, 0], scores, self.reading.reader, size)
            return phi, H, size
        phi, base = self.values_and_base
        H = base + phi.sum(axis=1)
        if H.shape[1] == 1 and self.reading.trees and self.reading.trees.scale == PROBABILITY:
            H -= 0.5
        return phi, H, self._largest or 1.0

    @property
    def _largest(self) -> float:
        return (
            self.reading.trees.tree_sum.largest.max()
            if self.reading.trees
            else self.reading.reader.total_weight
        )

    @cached_property
    def _stumps(self) -> Sequence[Stump] | None:
        """The terms of a two-class score, or ``None`` if they are not stumps."""
        try:
            require_two_class_model(self.reading.reader)
            return self.reading.reader.stumps()
        except ValueError:
            return None

    @cached_property
    def _of_stumps(self) -> tuple[np.ndarray, np.ndarray]:
        p = self.reading.features.shape[1]
        parts, _ = feature_scores(self._stumps or (), self.reading.features, np.arange(p), p)
        return parts[:, :-1, None], parts[0, -1:]

    def _contributions(self) -> tuple[np.ndarray, np.ndarray]:
        reader = self.reading.reader
        assert isinstance(reader, HasContributions)
        parts = np.asarray(reader.contributions(self.reading.inputs), dtype=np.float64)
        n, p = self.reading.features.shape
        if parts.shape != (n, p + 1, *self.reading.score.shape[1:]):
            raise ValueError(f"Contributions of shape {parts.shape} do not fit {(n, p)}.")
        parts = parts.reshape(n, p + 1, -1)
        return parts[:, :-1], parts[:, -1]
