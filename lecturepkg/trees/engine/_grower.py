"""Growing one tree: the Python class that owns the memory and calls the compiled loop."""

import math
from typing import Self

import numpy as np

from ..._runtime.compiling import read_only
from ..._runtime.threads import ThreadTeam
from ._finishing import finished_tree, label_rows
from ._jobs import CLOSED, new_board
from ._scheduling import FINISHED, PAUSED, grow
from ._split_search import NO_SPLIT
from ._tree import Tree
from ._workspace import (
    LANES,
    MASS,
    NODE,
    NODES_AT_ONCE,
    NONE,
    PROGRESS,
    SPLIT,
    WEIGHT,
    Binned,
    BinScratch,
    Blocks,
    Nodes,
    RowScratch,
    Rules,
    Sample,
    Sorting,
    Store,
)

# Arrays of nodes start with room for this many floats, and double when they are full.
_FIRST_FLOATS = 2**18
_CACHE_LINE = 64


class Grower:
    """Grows trees on one binned training set, one after another, in the same memory."""

    def __init__(self, rules: Rules, data: Binned, blocks: Blocks) -> None:
        self._rules = rules
        self._data = data
        self._blocks = blocks
        n_features, n_rows = data.by_feature.shape
        most_leaves = min(rules.max_leaves, 2 ** min(rules.max_depth, 32))
        capacity = min(2 * most_leaves, _FIRST_FLOATS // rules.width) + NODES_AT_ONCE
        self._terms = np.empty((n_rows, 3))
        self._spare_rows = np.empty(n_rows, dtype=np.uint32)
        self._nodes = Nodes(
            records=np.empty(capacity, dtype=NODE),
            totals=np.empty((capacity, rules.width)),
            splits=np.empty(capacity, dtype=SPLIT),
            categories=np.empty(2 * self._most_new_categories(), dtype=np.uint32),
            open_leaves=np.empty(min(n_rows, most_leaves), dtype=np.int64),
            progress=np.zeros(1, dtype=PROGRESS),
            parents=np.empty(NODES_AT_ONCE // 2, dtype=np.int64),
            features=np.empty(n_features, dtype=np.int64),
        )
        self._store = self._new_store() if rules.n_slots else None
        self._scratch = None if rules.stores_all else self._row_scratch()
        # The first is this thread's, and the others are for its helpers.
        self._spaces = [self._bin_scratch()]

    @classmethod
    def from_parts(cls, rules: Rules, *arrays: np.ndarray) -> Self:
        """From :attr:`TreeFactory.parts`, which may have travelled to another process."""
        arrays = tuple(map(read_only, arrays))
        n_data = len(Binned._fields)
        return cls(rules, Binned(*arrays[:n_data]), Blocks(*arrays[n_data:]))

    def grow(
        self,
        targets: np.ndarray,
        weights: np.ndarray,
        rows: np.ndarray,
        seed: int | None,
        team: ThreadTeam | None = None,
        copies: np.ndarray | None = None,
    ) -> Tree:
        """The weighted least-squares tree of ``targets`` (floats; for classes, their positions).

        It sees only ``rows``, which ascend and have positive weight. Without a seed, features are
        tried in the order of the columns. ``copies`` holds the number of rows that each
        stands for, as whole floats, which ``min_samples_leaf`` and the guard on categories count.
        """
        rules = self._rules
        offset = 0.0 if rules.n_classes or rules.l2 else _common_offset(targets, rows)
        if offset:
            targets = targets - offset
        self._rows = rows.astype(np.uint32)
        given = targets, weights, np.empty(0) if copies is None else copies
        targets, weights, copies = map(read_only, given)
        sample = Sample(targets, weights, copies, self._rows, self._terms, self._spare_rows)
        self._forget_last_tree(NONE if seed is None else seed)
        self._run(rules, self._data, sample, team)
        root = self._nodes.totals[0]
        if not (math.isfinite(root[WEIGHT]) and math.isfinite(root[MASS])):
            raise ValueError("The weighted sum of the targets overflows. Rescale y or the weights.")
        return finished_tree(self._data, self._nodes, rules.n_classes, offset)

    def label_rows(self, labels: np.ndarray) -> np.ndarray:
        """For each row that the last tree saw, its leaf's entry in ``labels``."""
        found = np.empty(len(self._terms), dtype=labels.dtype)
        label_rows(self._nodes.records[: len(labels)], self._rows, read_only(labels), found)
        return found

    def _forget_last_tree(self, seed: int) -> None:
        progress = self._nodes.progress
        progress.view(np.int64)[:] = 0
        progress["seed"] = seed
        self._nodes.features[:] = np.arange(len(self._nodes.features))
        if self._store is not None:
            progress["n_free_slots"] = self._rules.n_slots
            self._store.free_slots[:] = np.arange(self._rules.n_slots)

    def _run(self, rules: Rules, data: Binned, sample: Sample, team: ThreadTeam | None) -> None:
        n_helpers = team.n_helpers if team and self._store is not None else 0
        while len(self._spaces) <= n_helpers:
            self._spaces.append(self._bin_scratch())
        while True:
            state = data, self._blocks, rules, sample, self._nodes, self._store, self._scratch
            # A new board each time, so that a late helper cannot join with arrays that are stale.
            board = new_board()
            for space in self._spaces[1 : 1 + n_helpers]:
                assert team is not None
                team.start(grow, *state, space, board, True)
            try:
                request = grow(*state, self._spaces[0], board, False)
            finally:
                board[CLOSED] = True
            if request == FINISHED:
                return
            if request == PAUSED:
                self._make_room()
            else:
                self._grow_subtree(sample)

    def _grow_subtree(self, sample: Sample) -> None:
        """Finish the next leaf on a copy of its rows, which fits in cache when the data do not."""
        progress = self._nodes.progress
        node = self._nodes.records[self._nodes.open_leaves[0]]
        run = sample.rows[node["start"] : node["stop"]]
        rows = run.astype(np.intp)
        by_row = self._data.by_row.take(rows, axis=0)
        data = self._data._replace(
            by_feature=read_only(by_row.T),
            by_row=read_only(by_row),
            uncommon=read_only(self._data.uncommon.take(rows, axis=1)),
        )
        sample = sample._replace(
            targets=read_only(sample.targets[rows]),
            weights=read_only(sample.weights[rows]),
            copies=read_only(sample.copies[rows]) if len(sample.copies) else sample.copies,
        )
        run[:] = np.arange(len(rows))
        progress["n_set_aside"] = progress["n_open"] - 1
        self._run(self._rules._replace(compact_rows=0), data, sample, None)
        progress["n_set_aside"] = 0
        run[:] = rows[run]

    def _make_room(self) -> None:
        nodes = self._nodes
        if nodes.progress["n_nodes"][0] + NODES_AT_ONCE > len(nodes.records):
            # A tree has fewer than two nodes for each row that it sees.
            most = 2 * len(self._rows) + NODES_AT_ONCE
            # Both arrays exist during a copy, so the last step should not be a small one.
            size = most if most < 4 * len(nodes.records) else 2 * len(nodes.records)
            nodes = nodes._replace(
                records=_lengthened(nodes.records, size),
                totals=_lengthened(nodes.totals, size),
                splits=_lengthened(nodes.splits, size),
            )
        if nodes.progress["n_categories"][0] + self._most_new_categories() > len(nodes.categories):
            categories = _lengthened(nodes.categories, 2 * len(nodes.categories))
            nodes = nodes._replace(categories=categories)
        self._nodes = nodes

    def _most_new_categories(self) -> int:
        return min(len(self._terms), NODES_AT_ONCE * self._rules.most_categories)

    def _new_store(self) -> Store:
        rules = self._rules
        n_bins = int(self._data.offsets[-1]) + LANES * len(self._blocks.row_starts)
        # A feature that is in no block, since it is constant, keeps this score.
        candidates = np.zeros((rules.n_slots, len(self._data.by_feature)), dtype=SPLIT)
        candidates["score"] = NO_SPLIT
        return Store(
            histograms=_aligned_zeros(rules.n_slots * n_bins * rules.width).reshape(
                rules.n_slots, -1
            ),
            candidates=candidates,
            free_slots=np.empty(rules.n_slots, dtype=np.int64),
            pairs=np.empty((NODES_AT_ONCE, 2), dtype=np.int64),
        )

    def _row_scratch(self) -> RowScratch:
        rules = self._rules
        return RowScratch(
            histograms=_aligned_zeros(rules.features_at_once * rules.most_bins * rules.width),
            marks=np.zeros(rules.most_bins // 64 + 1, dtype=np.uint64),
            batch=np.empty(rules.features_at_once, dtype=np.int64),
            uncommon=np.empty(len(self._data.uncommon), dtype=np.uint64),
        )

    def _bin_scratch(self) -> BinScratch:
        rules = self._rules
        # Each array is padded, so that no two threads write to one cache line.
        padding = _CACHE_LINE
        n_keys = rules.most_categories + padding
        sorting = Sorting(np.empty(n_keys), np.empty(2 * n_keys, dtype=np.int64))
        return BinScratch(
            occupied=np.empty(rules.most_bins + padding, dtype=np.uint32),
            sorting=sorting if rules.most_categories else None,
            flags=np.repeat(np.array([1, 0], dtype=np.uint8), rules.most_bins + padding),
            classes=np.empty(rules.width + padding, dtype=np.uint32),
            running=np.empty(rules.width + padding),
            leading=np.empty((NODES_AT_ONCE + padding, 2)),
        )


def _common_offset(targets: np.ndarray, rows: np.ndarray) -> float:
    """A constant to subtract from all targets, so that their sums keep their differences.

    Numbers within a factor of 2 of each other subtract exactly. Other targets get no offset.
    """
    if abs(targets[rows[0]] / 2 - targets[rows[-1]] / 2) > abs(targets[rows[0]]) / 2:
        return 0.0  # two rows are usually enough to tell
    seen = targets if len(rows) == len(targets) else targets[rows]
    nearest, farthest = sorted([float(seen.min()), float(seen.max())], key=abs)
    return nearest if abs(farthest - nearest) <= abs(nearest) else 0.0


def _lengthened(array: np.ndarray, size: int) -> np.ndarray:
    larger = np.empty((size, *array.shape[1:]), dtype=array.dtype)
    # As bytes, since NumPy copies records a field at a time.
    larger[: len(array)].view(np.uint8)[:] = array.view(np.uint8)
    return larger


def _aligned_zeros(size: int) -> np.ndarray:
    """Zeros that start on a cache line, so that no cell straddles two."""
    padded = np.zeros(size + _CACHE_LINE // 8)
    skip = -padded.ctypes.data % _CACHE_LINE // 8
    return padded[skip : skip + size]
