"""A model written down by hand, as a list of stumps."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from ..._base.messages import listed
from ..._base.storing import Storable
from ..._base.types import Table
from ..._tables import as_matrix, column_names
from .protocol import Stump

SUPPORTED = "a list of Stump objects, for labels -1 and +1, or a StumpList for other labels"


class StumpList(Storable):
    """The model whose score H(x) is the sum of some stumps. It is its own :class:`Reader`.

    Parameters
    ----------
    stumps : iterable of Stump
        The terms of the score.
    classes : pair of labels
        The labels that a negative and a positive score favour.

    Examples
    --------
    >>> from lecturepkg.diagnostics import Stump, StumpList
    >>> model = StumpList([Stump(0, 1.5, -2, 2), Stump(1, 0, 1, -1)], classes=["no", "yes"])
    >>> model.scores([[3, 5], [0, 5]]), model.total_weight
    (array([ 1., -3.]), 3.0)
    """

    def __init__(self, stumps: Iterable[Stump], classes: Sequence[Hashable] = (-1, 1)) -> None:
        self._stumps = tuple(stumps)
        if not self._stumps:
            raise ValueError("stumps is empty: a model needs at least one.")
        if others := {type(s).__name__ for s in self._stumps if not isinstance(s, Stump)}:
            raise TypeError(f"stumps must all be Stump objects; found {listed(sorted(others))}.")
        self.classes = np.array(classes)
        if self.classes.shape != (2,) or self.classes[0] == self.classes[1]:
            raise ValueError(f"classes must be two different labels; got {classes!r}.")
        self.total_weight = float(sum(max(abs(s.left), abs(s.right)) for s in self._stumps))

    def scores(self, X: Table) -> np.ndarray:
        """H(x) for each row."""
        features = self.features(X)
        matrix, total = features.to_numpy(), np.zeros(len(features))
        for stump in self._stumps:
            j = 0 if stump.feature is None else column_position(stump.feature, features.columns)
            total += stump.score(matrix[:, j])
        return total

    def features(self, X: Table) -> pd.DataFrame:
        """``X`` as floats. The columns of an array are named x0, x1 and so on."""
        matrix = as_matrix(X, allow_nan=True)
        return pd.DataFrame(matrix, columns=column_names(X, matrix.shape[1]), copy=False)

    def stumps(self) -> Sequence[Stump]:
        """The terms of the score."""
        return self._stumps


def column_position(feature: Hashable, columns: pd.Index) -> int:
    """Where a stump's column is. An integer is a position, and anything else is a name."""
    if isinstance(feature, Integral):
        if not 0 <= int(feature) < len(columns):
            raise ValueError(f"There is no column {feature}: X has {len(columns)} columns.")
        return int(feature)
    return _position_of_name(feature, columns)


def named_position(feature: Hashable, columns: pd.Index) -> int:
    """Where a user's column is. An integer is a position, unless columns have integers as names."""
    if "integer" in columns.inferred_type:
        return _position_of_name(feature, columns)
    return column_position(feature, columns)


def _position_of_name(feature: Hashable, columns: pd.Index) -> int:
    position = columns.get_loc(feature) if feature in columns else None
    if not isinstance(position, int):
        raise ValueError(f"X needs exactly one column named {feature!r}; it has {listed(columns)}.")
    return position


def read(model: object) -> StumpList | None:
    return StumpList(model) if isinstance(model, list | tuple) else None
