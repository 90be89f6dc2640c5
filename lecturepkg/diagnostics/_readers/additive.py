"""A model whose score is a sum of trees, with one score or K, for classes or for a number."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._shapley.values import shapley_values
from .nodes import Nodes, TreeSum
from .protocol import Stump
from .scales import probabilities_on


class Additive(ABC):
    """What the diagnostics ask of a model of trees. With classes it is also a ``Reader``."""

    # None for regression.
    classes: Any
    # One of those in ``_scales``.
    scale: str
    # Anything else that a user must know about the output that is explained.
    note = ""
    # The library's rounding error, as a share of the largest score.
    precision = 1e-9
    # Whether the model keeps no record of what it was fitted to, so that 0 and 1 are a guess.
    classes_are_assumed = False
    # Whether the weight of a node is a number of rows, and not of rows weighted by the fit.
    covers_count_rows = False

    @abstractmethod
    def checked(self, X: Any) -> Any:
        """X held to the model's columns, in a form from which rows can be taken."""

    @abstractmethod
    def names(self, X: Any) -> list[Hashable]:
        """The names of the features."""

    @abstractmethod
    def matrix(self, X: Any) -> np.ndarray:
        """Rows that have been checked, as the floats that the trees test."""

    @abstractmethod
    def scores(self, X: Any) -> np.ndarray:
        """What the model's library computes, on the scale of the margins."""

    @abstractmethod
    def start(self) -> np.ndarray:
        """The output before any tree, of shape (1,) or (K,)."""

    @abstractmethod
    def trees(self) -> Iterator[Nodes]:
        """Yield the terms of the output. Raises ``ValueError`` if they are not trees."""

    def owners(self) -> list[tuple[int, ...]] | None:
        """The features behind each column of the matrix, if those are not the features."""
        return None

    def output(self, X: Any, scores: np.ndarray) -> np.ndarray:
        """What is explained: the sum of the trees, on ``scale``, as the library computes it."""
        return scores

    def probabilities(self, X: Any, output: np.ndarray) -> np.ndarray | None:
        """Of shape (n, K), if the model has any."""
        return probabilities_on(self.scale, output)

    @abstractmethod
    def stumps(self) -> list[Stump]:
        """Terms that add up to a two-class model's scores."""

    @cached_property
    def tree_sum(self) -> TreeSum:
        model = TreeSum(self.start(), list(self.trees()), self.owners())
        # Some libraries can keep a score for each of two classes.
        return model.difference() if len(model.start) == 2 else model

    def shapley_values(self, X: Any, n_jobs: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The values, of shape (n, p, 1) or (n, p, K), and their base."""
        X = self.checked(X)
        return shapley_values(self.tree_sum, X, self.matrix, len(self.names(X)), n_jobs)

    def features(self, X: Any) -> pd.DataFrame:
        X = self.checked(X)
        names = self.names(X)
        return pd.DataFrame(self.matrix(X)[:, : len(names)], columns=names, copy=False)
