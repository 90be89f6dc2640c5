"""The records and arrays that the engine's compiled loops share.

A *cell* describes a set of rows: their weight, their weighted sum of targets and their number,
copies included, followed by the weight of each class when there are more than two. A *histogram* is
a cell for each bin of a feature. A node's *total* is one cell for all its rows.
"""

from typing import NamedTuple, Protocol, get_type_hints

import numpy as np

from ..._runtime.compiling import compiled  # noqa: F401 (so that the cache of machine code watches this file)

WEIGHT, SUM, COUNT, MASS, CLASSES = range(5)  # MASS, the sum of w |target|, is kept in totals only
LANES = 4  # a cell's width is a multiple of what one vector instruction adds
NONE = -1
WORD_BITS = 64
NODES_AT_ONCE = 32  # the most new leaves that one turn of the loop makes and searches


class Split(Protocol):
    """The best split of a node or of one feature: an element of an array of dtype ``SPLIT``."""

    score: float  # the gain in units of MASS^2 / WEIGHT; negative for no split
    feature: int
    last_left_bin: int
    first_right_bin: int
    categories_start: int  # a run of Nodes.categories, for a split on categories
    categories_stop: int
    missing_left: bool
    doubtful: bool  # a split of categories that differ no more than they might by chance


class Node(Protocol):
    """A node of a growing tree: an element of an array of dtype ``NODE``."""

    start: int  # its rows are Sample.rows[start:stop]
    stop: int
    depth: int
    left: int  # the right child is the next node
    slot: int  # where the Store keeps its histograms, or NONE
    priority: float  # the open leaf with the highest is split next
    value: float
    noise: float  # the expected score of a random split, if the targets are pure noise
    impurity: float  # the score of a split that would leave no error
    cross: float  # two more sums, with which a child's noise follows from its parent's
    weight_squares: float
    splittable: bool
    has_terms: bool  # whether Sample.terms is up to date for its rows


class Progress(Protocol):
    """The counters of a growing tree: the one element of an array of dtype ``PROGRESS``."""

    n_nodes: int  # a new tree starts when this is 0
    n_searched: int
    n_open: int
    n_set_aside: int  # open leaves that wait while one subtree is finished
    n_categories: int
    n_free_slots: int
    n_pairs: int
    n_drawn: int  # random numbers used so far
    seed: int


def _dtype_of(record: type) -> np.dtype:
    """A structured dtype with a class's fields. Compiled code reads them as attributes."""
    formats = {float: np.float64, int: np.int64, bool: np.bool_}
    fields = get_type_hints(record).items()
    return np.dtype([(name, formats[kind]) for name, kind in fields], align=True)


SPLIT = _dtype_of(Split)
NODE = _dtype_of(Node)
PROGRESS = _dtype_of(Progress)


class Binned(NamedTuple):
    """Training inputs as bin numbers, or *codes*.

    Feature j owns bins ``offsets[j]:offsets[j + 1]``. The last of them holds its missing values.
    """

    by_feature: np.ndarray  # (p, n) codes: compact for a node that has many of the rows
    by_row: np.ndarray  # (n, p): compact for a node that has few. Empty for sparse input
    offsets: np.ndarray
    lowest: np.ndarray  # the least and the greatest training value in each bin
    highest: np.ndarray
    categorical: np.ndarray  # (p,)
    commonest: np.ndarray  # (p,) the code of most rows, which row blocks skip, or NONE
    uncommon: np.ndarray  # (p / 64, n): a bit for each code that is not the commonest, or no bits


class Blocks(NamedTuple):
    """Groups of features whose histograms are filled in one pass over a node's rows.

    Block b is ``features[starts[b]:starts[b + 1]]``. The first ``len(row_starts)`` are row
    blocks: row i adds to ``bins[row_starts[b, i]:row_starts[b, i + 1]]``. That list is padded to a
    multiple of LANES with spare bins, which lie beyond the last feature's and are never read.
    """

    features: np.ndarray
    starts: np.ndarray
    row_starts: np.ndarray
    bins: np.ndarray


class Rules(NamedTuple):
    """What limits a tree, and the sizes at which the engine changes its way of working."""

    max_depth: int
    max_leaves: int
    best_first: bool
    min_leaf_rows: int
    min_leaf_weight: float
    l2: float
    n_draws: int  # features to try at a node
    n_classes: int  # 0 for regression
    class_entries: int  # of a cell; 0 for up to two classes, which are regression on 0 and 1
    width: int  # of a cell
    most_bins: int  # of the widest feature
    most_categories: int  # bins of the widest categorical feature; 0 if there is none
    features_at_once: int  # for a node that is searched from its rows; at most four
    n_slots: int  # how many nodes can have their histograms stored at once
    min_stored_rows: int  # a smaller node is quicker to search from its rows
    compact_rows: int  # a subtree of at most this many rows grows on a copy of them; 0 for never
    stores_all: bool  # whether every node has stored histograms, and none is searched from its rows
    max_effort: int  # in rows times features: after this much, Python can see Ctrl-C


class Sample(NamedTuple):
    """The rows that one tree sees."""

    targets: np.ndarray
    weights: np.ndarray
    copies: np.ndarray  # how many rows each one stands for; empty if each stands for one
    rows: np.ndarray  # grouped by node, and ascending within each
    terms: np.ndarray  # (n, 3): w, w * target (or the class) and the copies, in the order of rows
    spare_rows: np.ndarray  # working memory for a partition


class Nodes(NamedTuple):
    """A growing tree. With the Store it is all the state, so growth can pause and resume."""

    records: np.ndarray
    totals: np.ndarray
    splits: np.ndarray  # the best split of each node
    categories: np.ndarray  # the bins that go left, for all splits on categories
    open_leaves: np.ndarray  # a heap of the leaves whose best split is known
    progress: np.ndarray  # one record
    parents: np.ndarray  # the leaves that are split in this turn
    features: np.ndarray  # in the order last drawn


class Store(NamedTuple):
    """The histograms of large nodes, kept so that their children's can be had by subtraction."""

    histograms: np.ndarray  # a row for each slot: all features' histograms, end to end
    candidates: np.ndarray  # (slots, p): the best split of each feature
    free_slots: np.ndarray
    pairs: np.ndarray  # (smaller, larger) siblings whose histograms are yet to be made


class RowScratch(NamedTuple):
    """Working memory for searching a node from its rows."""

    histograms: np.ndarray  # of a few features; all zero between uses, like the marks
    marks: np.ndarray  # a bit for each bin
    batch: np.ndarray  # those whose histograms are being made
    uncommon: np.ndarray  # the union of the node's rows' bits in Binned.uncommon


class Sorting(NamedTuple):
    """Working memory for putting categories in order."""

    keys: np.ndarray
    packed: np.ndarray  # twice as many words


class BinScratch(NamedTuple):
    """Working memory for passes over a histogram. Each thread has its own."""

    occupied: np.ndarray  # the bins that hold rows
    sorting: Sorting | None  # None if there are no categories, whose code is then not compiled
    flags: np.ndarray  # a 1 for each bin of the widest feature, and then as many 0s
    classes: np.ndarray  # where in a cell the node's classes are
    running: np.ndarray  # a number for each of them
    leading: np.ndarray  # the best score so far of each node in Store.pairs
