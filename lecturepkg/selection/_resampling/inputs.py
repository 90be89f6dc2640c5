"""How stability selection reads its table: as numbers, or as given for a user's own selector."""

from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from ..._base.messages import listed
from ..._base.storing import Estimator
from ..._base.types import Labels, Table, Targets
from ..._members import is_estimator
from ..._tables import Schema, count_rows, names_of, read_training, schema_of
from .clusters import Columns, read_columns

_TEXT = ("text", "category")


class Inputs(NamedTuple):
    """The table as numbers, and as the user's selector gets it if that is not the same."""

    # It has no columns if the user's selector takes the table untouched.
    matrix: np.ndarray
    table: Table | None
    kept: np.ndarray
    # Whether the table holds more than numbers, so that transform must only pick its columns.
    as_given: bool
    has_nan: bool


def takes_missing(estimator: object) -> bool:
    """Whether a user's selector may take NaN. A pipeline does not say, and may impute."""
    if isinstance(estimator, Pipeline):
        return True
    return is_estimator(estimator) and get_tags(estimator).input_tags.allow_nan


def read_inputs(
    selector: Estimator,
    X: Table,
    y: Targets,
    groups: Labels | None,
    *,
    keep: Columns,
    own: bool,
    untouched: bool,
) -> Inputs:
    """Record the schema on a StabilitySelection, and find its kept columns.

    ``own`` says that the member is a user's selector, and ``untouched`` that no setting needs the
    values of the columns before it sees them.
    """
    read = partial(read_training, selector, X, y, groups=groups, min_rows=4)
    text = np.zeros(0, bool)
    if names_of(X) is not None and (untouched or keep is not None):
        text = np.isin(Schema.of(X).kinds or (), _TEXT)
    if untouched and (text.any() or sparse.issparse(X)):
        given = read(for_members=True)
        no_numbers = np.empty((count_rows(given), 0))
        return Inputs(no_numbers, given, np.zeros(0, np.intp), as_given=True, has_nan=False)

    if text.any():
        text &= np.isin(np.arange(len(text)), _kept(keep, names_of(X) or []))
    matrix = read(allow_nan=True, categorical=text) if text.any() else read(allow_nan=own)
    labels = schema_of(selector).labels
    kept = _kept(keep, labels)
    missing = np.isnan(matrix).any(axis=0)
    if refused := [labels[j] for j in np.flatnonzero(missing) if j in kept or not own]:
        raise ValueError(
            f"X contains NaN in column {listed(refused)}. Neither the lasso nor keep takes missing "
            "values: impute them, or drop those rows."
        )
    table = None if names_of(X) is None else X
    return Inputs(matrix, table, kept, bool(text.any()), bool(missing.any()))


def _kept(keep: Columns, labels: list[Hashable]) -> np.ndarray:
    return np.array([] if keep is None else read_columns(keep, labels, "keep"), np.intp)
