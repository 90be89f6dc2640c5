"""A score split among the features: by the trees, by stumps, or by a user's own reader."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..._tables import as_pandas, count_rows
from .._margins.margin import held_to_protocol
from .._readers.additive import Additive
from .._readers.checks import check_sum, require_two_class_model
from .._readers.feature_groups import Groups
from .._readers.protocol import Stump
from .._readers.scales import PROBABILITY
from .._readers.step_table import regroup


class Parts:
    """The parts of one model's score on some rows. Each is computed when first needed, and kept.

    ``scores`` are the reader's, on the scale of the margins. ``score`` is what is explained.
    """

    def __init__(
        self, reader: Any, inputs: Any, scores: np.ndarray, score: np.ndarray, n_jobs: int | None
    ) -> None:
        self._reader = reader
        self._inputs = inputs
        self._scores = scores
        self._score = score
        self._n_jobs = n_jobs
        self._trees = reader if isinstance(reader, Additive) else None

    def require(self) -> None:
        """Refuse a model whose score cannot be split."""
        if self._reader.classes is not None and len(self._reader.classes) < 2:
            raise ValueError("The model knows only one class, so no feature changes its score.")
        if self._trees:
            _ = self._trees.tree_sum
        elif self._stumps is None and not hasattr(self._reader, "contributions"):
            raise ValueError(
                "The reader has no stumps and no method contributions(X), so its score cannot be "
                "split among the features."
            )

    @property
    def names(self) -> list[Hashable]:
        """What the model itself calls its features."""
        return self._trees.names(self._inputs) if self._trees else list(self.features.columns)

    @cached_property
    def features(self) -> pd.DataFrame:
        """The numbers that the model tests."""
        return self._reader.features(self._inputs)

    @cached_property
    def values_and_base(self) -> tuple[np.ndarray, np.ndarray]:
        """Values of shape (n, p, 1) or (n, p, K), and the base, checked against the score."""
        if self._trees:
            values, base = self._trees.shapley_values(self._inputs, self._n_jobs)
        elif self._stumps is not None:
            values, base = self._of_stumps
        else:
            values, base = self._contributions()
        sums = base + values.sum(axis=1)
        check_sum(sums, self._score.reshape(len(sums), -1), self._reader, self._largest)
        return values, base

    def signed(self) -> tuple[np.ndarray, np.ndarray, float]:
        """phi and H, with 0 as the boundary between two classes; and a measure of H's size."""
        if self._stumps is not None:
            # A stump's Shapley value is its own score, up to a constant that centring removes.
            phi, base = self._of_stumps
            H = base + phi.sum(axis=1)
            size = self._reader.total_weight
            scores = held_to_protocol(self._reader, self._scores)
            check_sum(H[:, 0], scores, self._reader, size)
            return phi, H, size
        phi, base = self.values_and_base
        H = base + phi.sum(axis=1)
        if H.shape[1] == 1 and self._trees and self._trees.scale == PROBABILITY:
            H -= 0.5
        return phi, H, self._largest or 1.0

    def shown(self, X: Any, groups: Groups) -> pd.DataFrame:
        """The rows as the user knows them, under the names that are reported."""
        rows = X if groups.of_inputs else self._inputs
        if not self._trees and not groups.of_inputs:
            rows = self.features
        frame = pd.DataFrame(
            rows.toarray() if sparse.issparse(rows) else as_pandas(rows), copy=False
        )
        if self._trees and not groups.of_inputs:
            # A model may pick its columns by name.
            checked = self._trees.checked(self._inputs)
            frame = checked if isinstance(checked, pd.DataFrame) else frame
        table = frame.iloc[:, np.maximum(groups.columns, 0)].infer_objects().copy()
        for k in np.flatnonzero(groups.columns < 0):
            table.isetitem(int(k), np.full(len(table), np.nan))
        has_index = isinstance(X, pd.DataFrame | pd.Series)
        table.index = X.index if has_index else pd.RangeIndex(count_rows(table))
        table.columns = groups.names
        return table

    @property
    def _largest(self) -> float:
        return self._trees.tree_sum.largest.max() if self._trees else self._reader.total_weight

    @cached_property
    def _stumps(self) -> Sequence[Stump] | None:
        """The terms of a two-class score, or ``None`` if they are not stumps."""
        try:
            require_two_class_model(self._reader)
            return self._reader.stumps()
        except ValueError:
            return None

    @cached_property
    def _of_stumps(self) -> tuple[np.ndarray, np.ndarray]:
        p = self.features.shape[1]
        parts, _ = regroup(self._stumps or (), self.features, np.arange(p), p)
        return parts[:, :-1, None], parts[0, -1:]

    def _contributions(self) -> tuple[np.ndarray, np.ndarray]:
        parts = np.asarray(self._reader.contributions(self._inputs), dtype=np.float64)
        n, p = self.features.shape
        if parts.shape != (n, p + 1, *self._score.shape[1:]):
            raise ValueError(f"Contributions of shape {parts.shape} do not fit {(n, p)}.")
        parts = parts.reshape(n, p + 1, -1)
        return parts[:, :-1], parts[:, -1]
