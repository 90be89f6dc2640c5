"""Clusters of columns, which stability selection counts as one variable each."""

from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..._base.limits import Limit
from ..._base.messages import listed
from ..._base.parameters import check_real
from ..._tables import positions_of_columns
from .._copies import first_copies
from .._standardize import standardize_observed

CORRELATED_COLUMNS = Limit(
    200_000, "columns to cluster by correlation", "Name the clusters, or screen the columns first."
)

# One column or several, by name, by position or as a mask.
Columns: TypeAlias = Hashable | Iterable[Hashable]
# Named clusters, or the correlation above which columns are joined.
Clustering: TypeAlias = Mapping[Hashable, Columns] | float | None

# The code of a column that is always kept, and so is in no cluster.
KEPT = -1
# The number of correlations held at once. All those of 20,000 columns would take 3.2 GB.
_BLOCK = 2_000_000
_MOST_ROWS_OF_BLOCK = 256


class Clusters(NamedTuple):
    """``codes`` gives each column's position in ``names``, or ``KEPT`` if it is in no cluster."""

    names: list[Hashable]
    codes: np.ndarray


def cluster_frequencies(members: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """How often a half selects any column of a cluster (:prf:ref:`thm-stab-clusters`)."""
    halves, columns = np.nonzero((members > 0) & (codes != KEPT))
    chosen = np.zeros((len(members), codes.max() + 1), bool)
    chosen[halves, codes[columns]] = True
    return chosen.mean(axis=0)


def ranks_by_cluster(ranks: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each ranked column, the least q at which it is selected. 0 for the others."""
    places = np.zeros_like(ranks)
    entered = np.flatnonzero(ranks)
    seen: set[int] = set()
    for j in entered[ranks[entered].argsort()]:
        places[j] = len(seen) + 1
        seen.add(codes[j])
    return places


def read_columns(wanted: Columns, labels: list[Hashable], argument: str) -> list[int]:
    """The positions of one column or of several, given by name, by position or as a mask."""
    is_name = isinstance(wanted, str) or (isinstance(wanted, tuple) and wanted in labels)
    listing = list(wanted) if np.iterable(wanted) and not is_name else [wanted]
    return positions_of_columns(listing, labels, len(labels), argument)


def form_clusters(
    setting: Clustering, X: np.ndarray | sparse.sparray, labels: list[Hashable], kept: np.ndarray
) -> Clusters:
    """The clusters that the ``clusters`` argument asks for, in the order of their first columns.

    Copies of a column are always in its cluster. A table of text has no columns in ``X``.
    """
    # Each column points to the first of its cluster.
    first = np.arange(len(labels))
    candidates = np.delete(first, kept)
    given: dict[int, Hashable] = {}
    if isinstance(setting, Mapping | None):
        given = _join_named(setting or {}, first, labels, kept)
        if X.shape[1]:
            given = _join_copies(X, candidates, first, given, labels)
    else:
        level = _check_correlation(setting)
        CORRELATED_COLUMNS.check(len(candidates), "clusters")
        columns = X[:, candidates] if len(kept) else X
        first[candidates] = candidates[join_correlated(columns, level)]

    codes = np.full(len(labels), KEPT)
    leaders, codes[candidates], sizes = np.unique(
        first[candidates], return_inverse=True, return_counts=True
    )
    names = [
        given.get(j, labels[j] if size == 1 else f"{labels[j]} (+{size - 1})")
        for j, size in zip(leaders.tolist(), sizes.tolist(), strict=True)
    ]
    alone = {labels[j] for j in leaders if j not in given} if given else set()
    if clashes := [name for name in given.values() if name in alone]:
        raise ValueError(
            f"clusters has the name {listed(clashes)}, which is also that of a column in no "
            "cluster. Rename the cluster, or put that column in it."
        )
    return Clusters(names, codes)


def join_correlated(X: np.ndarray, level: float) -> np.ndarray:
    """For each column, the first to which a chain of |correlations| above ``level`` leads."""
    n, p = X.shape
    Z = _filled(X)
    # Single precision is twice as fast, and its sums are good to about n times 1e-7.
    if n * 1e-7 < min(level, 1 - level) / 100:
        Z = Z.astype(np.float32)
    components = np.arange(p)
    step = max(1, min(_BLOCK // p, _MOST_ROWS_OF_BLOCK, 1000 * _BLOCK // (n * p)))
    for start in range(0, p, step):
        sums = Z[:, start : start + step].T @ Z[:, start:]
        rows, columns = np.divmod(np.flatnonzero(np.abs(sums, out=sums) > n * level), p - start)
        ends = components[start + rows], components[start + columns]
        if (new := ends[0] != ends[1]).any():
            links = sparse.coo_array((new[new], (ends[0][new], ends[1][new])), (p, p))
            components = connected_components(links, directed=False)[1][components]
    _, firsts, which = np.unique(components, return_index=True, return_inverse=True)
    return firsts[which]


def _filled(X: np.ndarray) -> np.ndarray:
    """The standardised columns, with their mean of 0 for a missing value."""
    Z = standardize_observed(X)
    Z[np.isnan(Z)] = 0
    return Z


def _join_copies(
    X: np.ndarray | sparse.sparray,
    candidates: np.ndarray,
    first: np.ndarray,
    names: dict[int, Hashable],
    labels: list[Hashable],
) -> dict[int, Hashable]:
    """Write the clusters of copies into ``first``, and return the names by first column."""
    original = first_copies(X if sparse.issparse(X) else _filled(X))[candidates]
    copies = pd.Series(candidates)[pd.Index(original).duplicated(keep=False)]
    names = dict(names)
    for _, columns in copies.groupby(original[copies.index]):
        leaders = np.unique(first[columns])
        named = [names.pop(j) for j in leaders.tolist() if j in names]
        if len(named) > 1:
            raise ValueError(
                f"Columns {listed(labels[j] for j in columns)} are identical, but are in different "
                f"clusters, {listed(named)}. Drop all but one of them, or merge those clusters."
            )
        first[np.isin(first, leaders) if named else leaders] = leaders[0]
        if named:
            names[int(leaders[0])] = named[0]
    return names


def _check_correlation(setting: float) -> float:
    try:
        return check_real("clusters", setting, 0, 1, "()")
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"{error} It is a correlation, or else a dict {{name: columns}}."
        ) from None


def _join_named(
    setting: Mapping[Hashable, Columns], first: np.ndarray, labels: list[Hashable], kept: np.ndarray
) -> dict[int, Hashable]:
    """Write the named clusters into ``first``, and return their names by first column."""
    places = dict.fromkeys(kept.tolist(), "keep")
    lookup = {label: j for j, label in enumerate(labels)}
    if not any(isinstance(label, Integral) for label in labels):
        lookup |= {j: j for j in range(len(labels))}
    names = {}
    for name, wanted in setting.items():
        place = f"clusters[{name!r}]"
        # Reading all the labels again for each of many clusters would take quadratic time.
        columns = _looked_up(wanted, lookup) or read_columns(wanted, labels, place)
        if not columns:
            raise ValueError(f"{place} has no columns. Leave it out.")
        for j in columns:
            if j in places:
                raise ValueError(
                    f"Column {labels[j]!r} is in both {places[j]} and {place}. Choose one."
                )
            places[j] = place
        first[columns] = columns[0]
        names[columns[0]] = name
    return names


def _looked_up(wanted: Columns, lookup: dict[Hashable, int]) -> list[int]:
    """The positions of a plain list of known names or positions. Anything else gives none."""
    if not isinstance(wanted, list | range | np.ndarray | pd.Index):
        return []
    plain = (isinstance(each, str | Integral) and not isinstance(each, bool) for each in wanted)
    known = all(plain) and all(each in lookup for each in wanted)
    return sorted({lookup[each] for each in wanted}) if known else []
