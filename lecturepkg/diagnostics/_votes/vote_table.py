"""Tables of votes, a row per member and a column per instance, and the counts drawn from them.

A table holds positions among the K classes. The position K means that the member abstains.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._base.limits import CLASSES
from ..._base.messages import listed
from ..._base.types import Labels, Table
from ..._tables import as_pandas, as_vector

# Votes handled at a time: few enough that the temporary arrays stay in the processor's cache.
_BLOCK = 2**17
# A tile's shape does not depend on the table's, so neither does the cost of a vote.
_TILE_ROWS = 2**11


@dataclass(frozen=True)
class Tally:
    """All that Breiman's bound needs of a table. The runner-up is the top wrong class."""

    lead: np.ndarray  # (n,) votes for the true class, minus votes for the runner-up
    voters: np.ndarray  # (n,) members that voted on the row
    right: np.ndarray  # (B,) rows on which the member voted for the true class
    runner_up: np.ndarray  # (B,) rows on which it voted for the runner-up
    cast: np.ndarray  # (B,) rows on which it voted


def tally(table: np.ndarray, truth: np.ndarray, n_classes: int) -> Tally:
    """Count a table by row and by member, a tile at a time."""
    n_members, n_rows = table.shape
    lead, voters = np.zeros((2, n_rows), dtype=np.int64)
    right, runner_up, cast = np.zeros((3, n_members), dtype=np.int64)
    # One more column takes the abstentions, and another is the runner-up of a lone class.
    width = n_classes + 2
    for part in _slices(n_rows, min(_TILE_ROWS, _BLOCK // width)):
        true_class = truth[part].astype(table.dtype)
        rows = np.arange(len(true_class))
        tiles = [(some, table[some, part]) for some in _slices(n_members, _BLOCK // len(rows))]
        counts = np.zeros((len(rows), width), dtype=np.int64)
        for _, votes in tiles:
            cells = (votes + rows * width).ravel()
            counts += np.bincount(cells, minlength=counts.size).reshape(counts.shape)
        voters[part] = n_members - counts[:, n_classes]
        for_truth = counts[rows, true_class]
        counts[rows, true_class] = counts[:, n_classes] = -1
        runner_up_class = counts.argmax(axis=1)
        lead[part] = for_truth - counts[rows, runner_up_class]
        for some, votes in tiles:
            right[some] += np.count_nonzero(votes == true_class, axis=1)
            runner_up[some] += np.count_nonzero(votes == runner_up_class, axis=1)
            cast[some] += np.count_nonzero(votes != n_classes, axis=1)
    return Tally(lead, voters, right, runner_up, cast)


def _slices(count: int, size: int) -> list[slice]:
    size = max(1, size)
    return [slice(start, start + size) for start in range(0, count, size)]


def stack_votes(member_votes: Iterable[np.ndarray], n_members: int, n_classes: int) -> np.ndarray:
    """A table from each member's positions, in the narrowest integers that hold them."""
    dtype = np.min_scalar_type(n_classes)
    table = np.empty((n_members, 0), dtype)
    for b, votes in enumerate(member_votes):
        if b == 0:
            table = np.empty((n_members, len(votes)), dtype)
        table[b] = votes
    return table


def encode_votes(votes: Table, y: Labels) -> tuple[np.ndarray, np.ndarray, int]:
    """The table, each row's true position and K, from labels. Classes are in sorted order."""
    labels = _as_label_table(as_pandas(votes))
    truth = as_vector(y, None)
    n_members, n_rows = labels.shape
    if n_rows != len(truth):
        hint = " Transpose it." if n_members == len(truth) else ""
        raise ValueError(
            f"votes must have a row for each member and a column for each of the {len(truth)} "
            f"labels in y; got shape {labels.shape}.{hint}"
        )
    blocks = [labels[some] for some in _slices(n_members, _BLOCK // n_rows)]
    voted: set[Any] = set()
    for block in blocks:
        voted |= _distinct_labels(block, "votes")
    classes = _sorted_classes(voted, _distinct_labels(truth, "y"))
    CLASSES.check(len(classes), "votes and y")
    position = {label: k for k, label in enumerate(classes)}

    def positions(values: np.ndarray) -> np.ndarray:
        codes, distinct = pd.factorize(values.ravel())
        found = np.array([position[label] for label in distinct.tolist()])
        return found[codes].reshape(values.shape)

    members = (member for block in blocks for member in positions(block))
    return stack_votes(members, n_members, len(classes)), positions(truth), len(classes)


def _as_label_table(votes: Table) -> np.ndarray:
    wanted = "votes must be a table of labels, of shape (members, rows)"
    if np.ma.is_masked(votes):
        raise ValueError(f"{wanted}; some are masked. Every member must vote on every row.")
    try:
        labels = np.asarray(votes)
    except ValueError as error:
        raise ValueError(f"{wanted}; its members have different numbers of votes.") from error
    if labels.ndim != 2 or labels.size == 0:
        raise ValueError(f"{wanted}, with at least one of each; got shape {labels.shape}.")
    if labels.dtype.kind == "U" and not isinstance(votes, np.ndarray):
        # NumPy would turn a NaN or a number among strings into text.
        return np.asarray(votes, dtype=object)
    return labels


def _distinct_labels(values: np.ndarray, name: str) -> set[Any]:
    distinct = pd.unique(values.ravel())
    if pd.isna(distinct).any():
        raise ValueError(
            f"{name} contains NaN or another missing value. Every member must vote on every row."
        )
    labels = distinct.tolist()
    if fractions := [v for v in labels if isinstance(v, float) and not v.is_integer()]:
        raise ValueError(
            f"{name} must hold class labels; got {listed(fractions, most=3)}. "
            "Turn probabilities or scores into predicted labels first."
        )
    return set(labels)


def _sorted_classes(voted: set[Any], true: set[Any]) -> list[Hashable]:
    try:
        return sorted(voted | true)
    except TypeError as error:
        raise ValueError(
            "votes and y must use labels of one type, but votes holds "
            f"{listed(sorted(voted, key=str))} and y holds {listed(sorted(true, key=str))}. "
            "The members of scikit-learn's ensembles predict positions in classes_: "
            "pass such a model to breiman_bound instead."
        ) from error
