"""Each row's score as a base plus one value for each feature."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..._base.display import TableDisplay
from ..._base.messages import listed
from ..._tables import positions_of_labels
from .._readers.scales import PROBABILITY


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(TableDisplay):
    """What :func:`explain` returns. ``base + values.sum(axis=1)`` is ``score``.

    Attributes
    ----------
    values : ndarray of shape (n, p), or (n, p, K) for K classes
        Each feature's Shapley value. With two classes a positive one favours ``classes[1]``.
    base : float, or ndarray of shape (K,)
        The score before any feature is known: its mean over the training weight.
    score : ndarray of shape (n,) or (n, K)
        The model's output.
    features : DataFrame of shape (n, p)
        The rows, under the features' names. A group of several columns holds NaN.
    classes : ndarray or None
        The labels; ``None`` for regression.
    scale : str
        The units of the score, such as ``"log-odds"``; see :doc:`/book/reference/models`.
    note : str
        How the wrapper's prediction differs from this score, if it does.
    """

    values: np.ndarray
    base: Any
    score: np.ndarray
    features: pd.DataFrame
    classes: np.ndarray | None
    scale: str
    note: str = ""

    def of_class(self, label: Hashable) -> "Explanation":
        """The explanation of one class's score, with values of shape (n, p).

        Of two classes, the first has the opposite values to the second, and the opposite score,
        or the complement if that is a probability.
        """
        if self.classes is None or len(self.classes) == 1:
            raise ValueError("This explanation has one score, and of_class chooses among several.")
        (k,) = positions_of_labels([label], self.classes, 1, "label")
        if self.values.ndim == 3:
            values, base, score = self.values[:, :, k], self.base[k], self.score[:, k]
        elif k == 1:
            values, base, score = self.values, self.base, self.score
        else:
            total = 1.0 if self.scale == PROBABILITY else 0.0
            values, base, score = -self.values, total - self.base, total - self.score
        return replace(
            self, values=values, base=float(base), score=score, classes=self.classes[[k]]
        )

    def to_frame(self) -> pd.DataFrame:
        """The values as a table. With K classes its columns are pairs of feature and class."""
        columns = self.features.columns
        if self.classes is not None and self.values.ndim == 3:
            columns = pd.MultiIndex.from_product(
                [columns, self.classes], names=["feature", "class"]
            )
        return pd.DataFrame(self.values.reshape(len(self.values), -1), self.features.index, columns)

    def summary(self) -> pd.DataFrame:
        """Each feature's mean absolute value, over the rows and any K classes; largest first."""
        sizes = [np.abs(self.values[:, j]).mean() for j in range(self.values.shape[1])]
        table = pd.DataFrame({"mean_abs": sizes}, index=self.features.columns)
        return table.sort_values("mean_abs", ascending=False, kind="stable")

    def _remark(self) -> str:
        rows = "1 row" if len(self.values) == 1 else f"{len(self.values)} rows"
        what = self.scale
        if self.classes is not None and self.values.ndim == 3:
            what += f", for each of {len(self.classes)} classes"
        elif self.classes is not None:
            what += f", for the class {listed(self.classes[-1:])}"
        return f"Shapley values of {rows}. Scale: {what}. {self.note}".rstrip()
