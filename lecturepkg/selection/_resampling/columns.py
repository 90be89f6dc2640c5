"""How stability selection reads its table: as numbers, or as given for a user's own selector."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from ..._base.messages import listed
from ..._members import is_estimator
from ..._tables import Schema, names_of, read_training, schema_of
from .._clusters import read_columns

_TEXT = ("text", "category")


class Inputs(NamedTuple):
    """``X`` is a matrix, unless a user's selector takes the table untouched."""

    X: Any
    kept: np.ndarray
    # Whether the table holds more than numbers, so that transform must only pick its columns.
    as_given: bool
    has_nan: bool


def takes_missing(estimator: Any) -> bool:
    """Whether a user's selector may take NaN. A pipeline does not say, and may impute."""
    if isinstance(estimator, Pipeline):
        return True
    return is_estimator(estimator) and get_tags(estimator).input_tags.allow_nan


def read_inputs(selector: Any, X: Any, y: Any, groups: Any) -> Inputs:
    """Record the schema on a StabilitySelection, and find its kept columns."""
    own = selector.estimator is not None
    options: dict[str, Any] = {"groups": groups, "min_rows": 4}
    untouched = own and not selector.standardize and selector.weakness == 1
    untouched = (
        untouched and selector.keep is None and isinstance(selector.clusters, Mapping | None)
    )
    text = np.zeros(0, bool)
    if names_of(X) is not None and (untouched or selector.keep is not None):
        text = np.isin(Schema.of(X).kinds or (), _TEXT)
    if untouched and (text.any() or sparse.issparse(X)):
        given = read_training(selector, X, y, for_members=True, **options)
        return Inputs(given, np.zeros(0, np.intp), as_given=True, has_nan=False)

    if text.any():
        text &= np.isin(np.arange(len(text)), _kept(selector.keep, names_of(X) or []))
        options["categorical"] = text
    matrix = read_training(selector, X, y, allow_nan=own or bool(text.any()), **options)
    labels = schema_of(selector).labels
    kept = _kept(selector.keep, labels)
    missing = np.isnan(matrix).any(axis=0)
    if refused := [labels[j] for j in np.flatnonzero(missing) if j in kept or not own]:
        raise ValueError(
            f"X contains NaN in column {listed(refused)}. Neither the lasso nor keep takes missing "
            "values: impute them, or drop those rows."
        )
    return Inputs(matrix, kept, bool(text.any()), bool(missing.any()))


def _kept(keep: Any, labels: list[Any]) -> np.ndarray:
    return np.array([] if keep is None else read_columns(keep, labels, "keep"), np.intp)
