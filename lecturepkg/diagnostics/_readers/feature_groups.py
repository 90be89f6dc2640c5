"""Reporting several columns, such as one variable's dummies, under one name."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from ..._base.messages import listed
from ..._base.types import Table
from ..._tables import column_names, count_columns
from .lineage import sources_of
from .stump_list import named_position
from .wrappers import Step, Wrapping

OFFSET = "(offset)"

FeatureGroups: TypeAlias = Mapping[Hashable, Iterable[Hashable]] | Literal["inputs"] | None

_NAMES_JOINED = 3


@dataclass(frozen=True)
class Groups:
    """The names to report, and each of the model's features' position among them."""

    names: pd.Index
    place: np.ndarray
    # For each name the one column that it stands for, or -1.
    columns: np.ndarray
    # Whether those are columns of a pipeline's input, and not of its output.
    of_inputs: bool = False

    @property
    def names_and_offset(self) -> pd.Index:
        return _distinct([*self.names, OFFSET])

    def add_up(self, values: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sums by group, of an array that has the ``used`` features along its second axis.

        Returns the sums of the groups that hold any such feature, and those groups' positions.
        """
        groups, position = np.unique(self.place[used], return_inverse=True)
        if np.array_equal(position, np.arange(len(used))):
            return values, groups
        sums = np.zeros((len(values), len(groups), *values.shape[2:]))
        for j, k in enumerate(position):
            sums[:, k] += values[:, j]
        return sums, groups

    def only(self, kept: np.ndarray) -> "Groups":
        """These groups alone, for showing. The features' places no longer hold."""
        return replace(self, names=self.names[kept], columns=self.columns[kept])


def group_columns(
    features: Sequence[Hashable], groups: FeatureGroups, wrapping: Wrapping, X: Table
) -> Groups:
    """A group stands where its first column stood, and other columns stand for themselves."""
    if isinstance(groups, str) and groups == "inputs":
        if wrapping.steps:
            return _by_input(wrapping.steps, X, len(features))
        groups = None
    if groups is not None and not isinstance(groups, Mapping):
        found = repr(groups) if isinstance(groups, str) else type(groups).__name__
        raise TypeError(f"feature_groups must map names to columns, or be 'inputs'; got {found}.")
    columns = pd.Index(list(features), tupleize_cols=False)
    owner: dict[int, Hashable] = {}
    for name, members in (groups or {}).items():
        if isinstance(members, str) or not np.iterable(members):
            raise TypeError(f"feature_groups[{name!r}] must be a list of columns; got {members!r}.")
        positions = [named_position(member, columns) for member in members]
        if not positions:
            raise ValueError(f"feature_groups[{name!r}] is empty.")
        for j in positions:
            if owner.setdefault(j, name) != name:
                raise ValueError(f"Column {columns[j]!r} is in groups {owner[j]!r} and {name!r}.")

    # Keyed by origin as well, so that a group cannot swallow an outside column of the same name.
    keys = [(None, owner[j]) if j in owner else (j, name) for j, name in enumerate(columns)]
    position = {key: k for k, key in enumerate(dict.fromkeys(keys))}
    place = np.array([position[key] for key in keys])
    _, first, sizes = np.unique(place, return_index=True, return_counts=True)
    return Groups(_distinct([name for _, name in position]), place, np.where(sizes == 1, first, -1))


def _by_input(steps: list[Step], X: Table, n_features: int) -> Groups:
    """Features that mix inputs, as principal components do, stand under a joint name."""
    fitted = getattr(steps[0], "feature_names_in_", None)
    width = count_columns(X)
    if width is None:
        # Documents or records.
        inputs = [getattr(X, "name", None) or "x0"]
    elif fitted is not None and not hasattr(X, "columns"):
        inputs = list(fitted)
    else:
        inputs = column_names(X, width)
    sources = sources_of(steps, X)
    if len(sources) != n_features:
        raise ValueError(
            f"Only {len(sources)} of the pipeline's {n_features} features could be traced to its "
            "inputs. Pass feature_groups as a dict."
        )
    mixed = [each for each in dict.fromkeys(sources) if len(each) > 1]
    # An input that enters only through mixtures has no value of its own; a dropped one has 0.
    only_mixed = frozenset().union(*mixed) - {j for each in sources if len(each) == 1 for j in each}
    alone = [j for j in range(len(inputs)) if j not in only_mixed]
    position = {each: k for k, each in enumerate([*(frozenset([j]) for j in alone), *mixed])}
    names = [inputs[j] for j in alone]
    for each in mixed:
        parts = [str(inputs[j]) for j in sorted(each)]
        name = " & ".join(parts[:_NAMES_JOINED])
        name += f" & {len(parts) - _NAMES_JOINED} more" if len(parts) > _NAMES_JOINED else ""
        names.append(f"{name} ({len(names)})" if name in names else name)
    # A constant derives from no input, and no tree splits on it.
    place = np.array([position.get(each, 0) for each in sources])
    return Groups(_distinct(names), place, np.array(alone + [-1] * len(mixed)), of_inputs=True)


def _distinct(names: Sequence[Hashable]) -> pd.Index:
    index = pd.Index(list(names), name="feature", tupleize_cols=False)
    if index.has_duplicates:
        clashes = listed(index[index.duplicated()])
        raise ValueError(f"The name {clashes} would stand for two things. Rename one of them.")
    return index
