"""Three ways to divide rows into groups."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._base.limits import MEMBERS, Limit
from ..._base.types import Labels
from ..._runtime.seeds import Seed, make_generator
from ..._tables import as_pandas, as_vector

THIN_GROUPS = Limit(
    100, "groups, of under two rows each on average,", "If it is an ID, choose another column."
)
SUBSAMPLED_ROWS = Limit(1_000_000_000, "rows in all subsamples", "Lower it, or group_size.")

_NO_GROUPS = (
    'grouping="labels" needs a group for each row: call fit(X, y, groups=groups). A Pipeline, '
    "cross_val_score or GridSearchCV hands groups to fit through metadata routing: call "
    "sklearn.set_config(enable_metadata_routing=True), then pass groups=groups to its fit method, "
    'or params={"groups": groups} to cross_val_score. Without labels, use grouping="blocks" or '
    '"subsamples".'
)


class Groups(NamedTuple):
    """Each group's name and rows. ``codes`` gives each row's group, unless the groups overlap."""

    names: np.ndarray
    rows: list[np.ndarray]
    codes: np.ndarray | None


def from_labels(labels: Labels | None, n_rows: int) -> Groups:
    """A group for each distinct label, in sorted order or in that of the categories."""
    if labels is None:
        raise ValueError(_NO_GROUPS)
    if isinstance(labels, str):
        raise TypeError(f"groups must hold a label for each row, such as X[{labels!r}]; got a str.")
    labels = as_pandas(labels)
    values: np.ndarray | pd.Categorical = as_vector(labels, n_rows, "groups")
    if isinstance(getattr(labels, "dtype", None), pd.CategoricalDtype):
        values = pd.Categorical(labels)
    try:
        codes, names = pd.factorize(values, sort=True)
    except TypeError as error:
        raise TypeError(
            "groups holds labels that cannot be sorted. Convert them with astype(str)."
        ) from error
    if 2 * len(names) > n_rows:
        THIN_GROUPS.check(len(names), "groups")
    # NumPy sorts narrow integers in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(len(names))), kind="stable")
    return Groups(np.asarray(names), np.split(order, np.cumsum(np.bincount(codes))[:-1]), codes)


def from_blocks(n_rows: int, n_groups: int, size: int | None) -> Groups:
    """Runs of consecutive rows, whose lengths differ by at most 1."""
    _require_rows(n_rows, n_groups, size)
    rows = np.array_split(np.arange(n_rows), n_groups if size is None else n_rows // size)
    names = np.arange(len(rows))
    return Groups(names, rows, np.repeat(names, [len(block) for block in rows]))


def from_subsamples(n_rows: int, n_groups: int, size: int | None, random_state: Seed) -> Groups:
    """Independent draws, each without replacement."""
    _require_rows(n_rows, n_groups, size)
    size = size or n_rows // n_groups
    MEMBERS.check(n_groups, "n_groups")
    SUBSAMPLED_ROWS.check(n_groups * size, "n_groups")
    rng = make_generator(random_state)
    rows = [np.sort(rng.choice(n_rows, size, replace=False)) for _ in range(n_groups)]
    return Groups(np.arange(n_groups), rows, None)


def _require_rows(n_rows: int, n_groups: int, size: int | None) -> None:
    name, value = ("n_groups", n_groups) if size is None else ("group_size", size)
    if value > n_rows:
        raise ValueError(f"{name}={value} exceeds the rows of X (n_samples={n_rows}). Lower it.")
