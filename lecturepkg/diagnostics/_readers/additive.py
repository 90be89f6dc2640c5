"""A model whose score is a sum of trees, with one score or K, for classes or for a number."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..._base.types import Table
from .nodes import Nodes, TreeSum
from .protocol import Reader, Stump
from .scales import probabilities_on


class Additive(ABC):
    """What the diagnostics ask of a model of trees. With classes it is also a ``Reader``."""

    # The fitted model, of any library.
    model: Any
    # None for regression.
    classes: Any
    # One of those in ``_scales``.
    scale: str
    # Anything else that a user must know about the output that is explained.
    note = ""
    # The library's rounding error, as a share of the largest score.
    precision = 1e-9
    # Whether ``classes`` is 0 and 1 by assumption, since the objective also serves for a number.
    classes_are_assumed = False
    # Whether a node's training weight is its number of rows. Boosting gives rows other weights.
    covers_count_rows = False

    @abstractmethod
    def __init__(self, model: object) -> None:
        """Read a fitted model, without copying or changing it."""

    def __setstate__(self, state: dict[str, object]) -> None:
        # A reader of an earlier release may lack attributes, and its model gives them again.
        model = next(state[name] for name in ("model", "_model", "_booster") if name in state)
        fresh = vars(type(self)(model))
        vars(self).update({name: state.get(name, value) for name, value in fresh.items()})

    @property
    @abstractmethod
    def total_weight(self) -> float:
        """The margin's denominator: the most that the members can add to a class's lead."""

    @abstractmethod
    def checked(self, X: Table) -> Table:
        """X after a check of its columns, in a form from which rows can be taken."""

    @abstractmethod
    def names(self, X: Table) -> list[Hashable]:
        """The names of the features."""

    @abstractmethod
    def matrix(self, X: Table) -> np.ndarray:
        """Rows that have been checked, as the floats that the trees test."""

    @abstractmethod
    def scores(self, X: Table) -> np.ndarray:
        """What the model's library computes, on the scale of the margins."""

    @abstractmethod
    def start(self) -> np.ndarray:
        """The output before any tree, of shape (1,) or (K,)."""

    @abstractmethod
    def trees(self) -> Iterator[Nodes]:
        """Yield the terms of the output. Raises ``ValueError`` if they are not trees."""

    def owners(self) -> list[tuple[int, ...]] | None:
        """For each column of the matrix, the features that it is made from; or None if just one."""
        return None

    def output(self, X: Table, scores: np.ndarray) -> np.ndarray:
        """What is explained: the sum of the trees, on ``scale``, as the library computes it."""
        return scores

    @property
    def predicts_labels(self) -> bool:
        """Whether the model is a classifier in scikit-learn's sense."""
        return hasattr(self.model, "classes_")

    def native_prediction(self, X: Table, as_number: bool) -> np.ndarray | None:
        """Labels or numbers, from a model whose plain ``predict(X)`` gives something else.

        A native booster's does. For all others this is ``None``, and their ``predict`` is used.
        """
        return None

    def stages(self, X: Table) -> Iterator[np.ndarray]:
        """Yield the predictions of the first 1, 2, ... rounds, on rows that have been checked."""
        return self.model.staged_predict(X)

    def probabilities(self, X: Table, output: np.ndarray) -> np.ndarray | None:
        """Of shape (n, K), for a model without a ``predict_proba`` that gives them."""
        return probabilities_on(self.scale, output)

    @abstractmethod
    def stumps(self) -> list[Stump]:
        """Terms that add up to a two-class model's scores."""

    @cached_property
    def tree_sum(self) -> TreeSum:
        model = TreeSum(self.start(), list(self.trees()), self.owners())
        # Some libraries can keep a score for each of two classes.
        return model.difference() if len(model.start) == 2 else model

    def features(self, X: Table) -> pd.DataFrame:
        X = self.checked(X)
        names = self.names(X)
        return pd.DataFrame(self.matrix(X)[:, : len(names)], columns=names, copy=False)


# A built-in reader, or a user's own.
AnyReader: TypeAlias = Additive | Reader
