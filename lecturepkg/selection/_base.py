"""What the four ensembles share: a table with a row per member and a column per variable."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._base.limits import Limit
from .._base.messages import warn
from .._base.storing import Estimator
from .._base.types import Table, Vector
from .._members import run_members
from .._tables import names_of, read_new, schema_of

TABLE_ENTRIES = Limit(
    1_000_000_000, "entries in a selector's table", "Lower it, or screen the columns first."
)

T = TypeVar("T")


def ensemble_scores(E: np.ndarray) -> np.ndarray:
    """The size of each column's mean, R_j (:prf:ref:`thm-search-ranking`)."""
    return np.abs(E.mean(axis=0))


class SelectionEnsemble(SelectorMixin, Estimator):
    r"""Base of the selectors that rank variable :math:`j` by :math:`|\frac1B \sum_b E_{bj}|`.

    Row :math:`b` of the table :math:`E` is the verdict of one randomised member. A subclass
    supplies the member and the threshold. Columns that are identical, up to their units, count as
    one variable and are selected together. Described in :doc:`/book/07_search_ensembles`.

    Attributes
    ----------
    members_ : ndarray of shape (B, p)
        The table.
    scores_ : ndarray of shape (p,)
        The absolute values of its column means.
    threshold_ : float
        The threshold on ``scores_``.
    support_ : ndarray of bool, shape (p,)
        The selected variables. There may be none.

    Examples
    --------
    >>> from lecturepkg.selection import SelectionEnsemble, StabilitySelection
    >>> isinstance(StabilitySelection(), SelectionEnsemble)
    True
    """

    n_jobs: int | None
    verbose: bool
    threshold_: float
    support_: np.ndarray

    def summary(self) -> pd.DataFrame:
        """Each variable's ``score`` (from ``scores_``) and if it is ``selected``, best first."""
        check_is_fitted(self)
        names = pd.Index(schema_of(self).labels, name="variable", tupleize_cols=False)
        table = pd.DataFrame({"score": self.scores_, "selected": self.support_}, names)
        return table.sort_values("score", ascending=False, kind="stable")

    def transform(self, X: Table) -> Table:
        """The selected columns of ``X``. Dates and durations become seconds, as in ``fit``."""
        check_is_fitted(self)
        schema = schema_of(self)
        names = names_of(X)
        # scikit-learn's transform keeps the dtype, but takes only numbers, under names of text.
        same_text = hasattr(self, "feature_names_in_") and names == schema.labels
        if set(schema.kinds or ()) <= {"number"} and (names is None or same_text):
            return super().transform(X)
        if not self.support_.any():
            warn("No features were selected: the data are too noisy, or the threshold too high.")
        return read_new(self, X)[:, self.support_]

    def get_feature_names_out(self, input_features: Vector | None = None) -> np.ndarray:
        """The names of the selected columns, as the text that scikit-learn requires."""
        check_is_fitted(self)
        names = schema_of(self).labels
        # The labels 0, 1, ... that pandas gives to an array's columns do not count as names.
        if input_features is not None or names == list(range(len(names))):
            return super().get_feature_names_out(input_features)
        return np.array([str(name) for name in names], dtype=object)[self.support_]

    def _run(
        self, member: Callable[..., T], tasks: Sequence[object], *shared: object, label: str
    ) -> list[T]:
        return list(
            run_members(
                member, tasks, *shared, n_jobs=self.n_jobs, verbose=self.verbose, label=label
            )
        )

    def _set_members(self, rows: Sequence[np.ndarray] | np.ndarray) -> None:
        # The memory order decides the rounding of the means, and so which of two equal gaps wins.
        self.members_ = np.ascontiguousarray(rows, dtype=np.float64)
        self.scores_ = ensemble_scores(self.members_)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_.copy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def is_auto(name: str, value: object) -> bool:
    """Whether a setting that takes a number or "auto" is the latter."""
    if isinstance(value, str) and value != "auto":
        raise ValueError(f"{name} must be a number or 'auto'; got {value!r}.")
    return isinstance(value, str)
