"""What the diagnostics need to know about a model."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd

from ..._base.parameters import check_flag, check_real
from ..._base.storing import Storable
from ..._base.types import Table
from ...trees.engine import goes_left


@dataclass(frozen=True)
class Stump(Storable):
    r"""One term of a score: ``left`` if :math:`x_f \le` ``threshold``, otherwise ``right``.

    A vote :math:`\pm 1` of weight :math:`\alpha` has ``left=-alpha, right=alpha``, or the reverse.

    Parameters
    ----------
    feature : int, str or None
        A column's position or name. ``None`` is for :meth:`constant`.
    threshold : float
        Compared in float64. Infinity separates missing values from all others.
    left, right : float
        What the stump adds to the score on each side.
    missing_left : bool
        Whether a missing value goes left.

    Examples
    --------
    >>> import numpy as np
    >>> from lecturepkg.diagnostics import Stump
    >>> Stump("age", 40, left=-0.5, right=0.5).score(np.array([30, 50, np.nan]))
    array([-0.5,  0.5, -0.5])
    """

    feature: Hashable
    threshold: float
    left: float
    right: float
    missing_left: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.threshold, Real) or math.isnan(self.threshold):
            raise ValueError(f"threshold must be a number; got {self.threshold!r}.")
        check_real("left", self.left)
        check_real("right", self.right)
        check_flag("missing_left", self.missing_left)
        if self.feature is None and self.left != self.right:
            raise ValueError("A stump without a feature is constant: left must equal right.")

    @classmethod
    def constant(cls, value: float) -> "Stump":
        """A term that ignores the inputs, such as a model's starting score."""
        return cls(None, math.inf, value, value)

    def score(self, values: np.ndarray) -> np.ndarray:
        """What the stump adds at these values of its feature."""
        is_left = self._goes_left(np.ravel(values)).reshape(np.shape(values))
        return np.where(is_left, float(self.left), float(self.right))

    def _goes_left(self, values: np.ndarray) -> np.ndarray:
        return goes_left(values, self.threshold, self.missing_left)


@dataclass(frozen=True)
class CategoryStump(Stump):
    """A :class:`Stump` that gives ``left`` to a set of categories. It ignores its threshold.

    Parameters
    ----------
    categories : tuple of int
        Those that go left, as the codes that the reader's ``features`` holds.

    Examples
    --------
    >>> import numpy as np
    >>> from lecturepkg.diagnostics import CategoryStump
    >>> CategoryStump("job", np.inf, -1, 1, categories=(0, 2)).score(np.array([0, 1, 2]))
    array([-1.,  1., -1.])
    """

    categories: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not len(self.categories) or not all(isinstance(k, Integral) for k in self.categories):
            raise ValueError(f"categories must be one or more integers; got {self.categories!r}.")

    def _goes_left(self, values: np.ndarray) -> np.ndarray:
        return goes_left(values, np.nan, self.missing_left, self.categories)


@runtime_checkable
class Reader(Protocol):
    """A fitted classifier as the diagnostics see it.

    Wherever they take a model, they also take an object with these five members, so one small
    class adds another library. :func:`read` returns the reader of a supported model, and
    :class:`StumpList` is the simplest example.

    The stumps must add up to the scores within 1e-9 of the total weight. A reader of a library
    that computes in float32 states a larger fraction in an attribute ``precision``.

    For :func:`explain` and :func:`margin_shares` to read members that are not stumps, add a method
    ``contributions(X)``. It returns an array of shape (n, p + 1), or (n, p + 1, K), whose rows add
    up to the scores: a column for each of ``features``, and then a constant.
    """

    @property
    def classes(self) -> np.ndarray:
        """The labels. With two, the second is the one that a positive score favours."""

    @property
    def total_weight(self) -> float:
        """The margin's denominator, which sums the most that each member can add."""

    def scores(self, X: Table) -> np.ndarray:
        """The model's own scores: H(x), shape (n,), or each class's vote weight, shape (n, K)."""

    def features(self, X: Table) -> pd.DataFrame:
        """The named numeric columns that the stumps test, one row for each row of ``X``."""

    def stumps(self) -> Sequence[Stump]:
        """Terms that add up to H(x). Raises ``ValueError``, with the reason, if there are none."""


@runtime_checkable
class HasContributions(Protocol):
    """A user's reader that splits its score among the features itself."""

    def contributions(self, X: Table) -> np.ndarray: ...
