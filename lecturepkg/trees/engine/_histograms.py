"""Compiled loops that add a node's rows into histograms, and list the bins that hold any."""

import numpy as np
from numba import njit

from ..._runtime.compiling import inlined, subroutine
from ._intrinsics import add_four, lowest_bit
from ._workspace import CLASSES, COUNT, LANES, SUM, WEIGHT, WORD_BITS

# A node with less than this share of the rows reads its codes from the copy that is stored by row.
_FEW_ROWS = 1 / 32


@njit(inline="always")  # a subroutine cannot return a view
def column_of(by_feature: np.ndarray, by_row: np.ndarray, feature: int, n_rows: int) -> np.ndarray:
    """A feature's codes, from the copy in which a node of this size touches less memory."""
    return by_row[:, feature] if n_rows < _FEW_ROWS * len(by_row) else by_feature[feature]


@inlined
def add_row(cells: np.ndarray, code: np.int64, row: tuple[float, float, float], width: int) -> None:
    """Add a row to a bin. Its term is w * target or, in a cell that has classes, its class."""
    weight, term, copies = row
    if width == CLASSES:
        add_four(cells, CLASSES * code, weight, term, copies, 0.0)
    else:
        add_four(cells, width * code, weight, 0.0, copies, 0.0)
        cells[np.uint64(width * code + CLASSES + np.int64(term))] += weight


@inlined
def mark_uncommon(rows: np.ndarray, uncommon: np.ndarray, marks: np.ndarray) -> None:
    """Mark the features in which any of these rows lies outside the commonest bin."""
    for k in range(len(marks)):
        word = np.uint64(0)
        for row in rows:
            word |= uncommon[k, row]
        marks[k] = word


@inlined
def is_marked(feature: int, marks: np.ndarray) -> bool:
    """Whether a feature's bit is set. If no marks are kept, every feature counts as marked."""
    bit = np.uint64(1) << np.uint64(feature % WORD_BITS)
    return len(marks) == 0 or marks[feature // WORD_BITS] & bit != 0


@inlined
def fill_from_columns(
    cells: np.ndarray,
    starts: tuple[int, ...],
    columns: tuple[np.ndarray, ...],
    count: int,
    rows: np.ndarray,
    terms: np.ndarray,
    width: int,
) -> None:
    """Fill the histograms of the first ``count`` of four columns, which begin at bins ``starts``.

    Additions to one cell wait for each other. Those of four features overlap, so this is two to
    four times as fast as a feature at a time.
    """
    for i in range(len(rows)):
        row = rows[i]
        added = terms[i, 0], terms[i, 1], terms[i, 2]
        # All four are loaded first: for all the compiler knows, an addition could change them.
        a = starts[0] + np.int64(columns[0][row])
        b = starts[1] + np.int64(columns[1][row])
        c = starts[2] + np.int64(columns[2][row])
        d = starts[3] + np.int64(columns[3][row])
        add_row(cells, a, added, width)
        if count > 1:
            add_row(cells, b, added, width)
        if count > 2:
            add_row(cells, c, added, width)
        if count > 3:
            add_row(cells, d, added, width)


@subroutine
def fill_column_block(
    cells: np.ndarray,
    features: np.ndarray,
    offsets: np.ndarray,
    by_feature: np.ndarray,
    rows: np.ndarray,
    terms: np.ndarray,
    width: int,
) -> None:
    """Fill the stored histograms of up to four features."""
    a, b, c, d = four_of(features, len(features))
    starts = offsets[a], offsets[b], offsets[c], offsets[d]
    columns = by_feature[a], by_feature[b], by_feature[c], by_feature[d]
    fill_from_columns(cells, starts, columns, len(features), rows, terms, width)


@inlined
def four_of(features: np.ndarray, count: int) -> tuple[int, int, int, int]:
    """The first ``count`` features, with the last repeated to make four."""
    last = count - 1
    return features[0], features[min(1, last)], features[min(2, last)], features[min(3, last)]


@subroutine
def fill_row_block(
    cells: np.ndarray,
    row_starts: np.ndarray,
    bins: np.ndarray,
    rows: np.ndarray,
    terms: np.ndarray,
    width: int,
) -> None:
    """Fill the histograms of a row block, all but their commonest bins."""
    row_stops = row_starts[1:]
    for i in range(len(rows)):
        added = terms[i, 0], terms[i, 1], terms[i, 2]
        entry = row_starts[rows[i]]
        stop = row_stops[rows[i]]
        while entry < stop:
            for lane in range(LANES):
                add_row(cells, np.int64(bins[np.uint64(entry + lane)]), added, width)
            entry += LANES


@inlined
def fill_commonest(
    cells: np.ndarray,
    bins: np.ndarray,
    commonest: int,
    total: np.ndarray,
    classes: np.ndarray,
    width: int,
) -> bool:
    """Make the commonest bin the node's total less the other ``bins``. Say if it has rows."""
    at = commonest * width
    cells[at + COUNT] = 0.0
    weight = weighted_sum = count = 0.0
    for code in bins:
        weight += cells[np.uint64(code * width + WEIGHT)]
        weighted_sum += cells[np.uint64(code * width + SUM)]
        count += cells[np.uint64(code * width + COUNT)]
    if count == total[COUNT]:
        return False
    add_four(
        cells, at, total[WEIGHT] - weight, total[SUM] - weighted_sum, total[COUNT] - count, 0.0
    )
    for entry in classes:
        rest = total[entry]
        for code in bins:
            rest -= cells[np.uint64(code * width + entry)]
        cells[at + entry] = rest
    return True


@inlined
def subtract(whole: np.ndarray, part: np.ndarray, bins: np.ndarray, width: int) -> None:
    """Take these bins of one histogram from those of another."""
    for code in bins:
        for k in range(width // LANES):
            at = code * width + k * LANES
            four = part[at:]
            add_four(whole, at, -four[0], -four[1], -four[2], -four[3])


@inlined
def clear(cells: np.ndarray, bins: np.ndarray, classes: np.ndarray, width: int) -> None:
    """Set these bins back to zero."""
    for code in bins:
        for entry in range(CLASSES):
            cells[np.uint64(code * width + entry)] = 0.0
        for entry in classes:
            cells[np.uint64(code * width + entry)] = 0.0


@inlined
def list_classes(total: np.ndarray, classes: np.ndarray) -> int:
    """List where in a cell the node's classes are. Returns how many it has."""
    count = 0
    for entry in range(CLASSES, len(total)):
        classes[np.uint64(count)] = entry
        count += total[entry] > 0
    return count


@inlined
def list_occupied(
    cells: np.ndarray,
    n_bins: int,
    width: int,
    column: np.ndarray,
    rows: np.ndarray,
    marks: np.ndarray,
    occupied: np.ndarray,
) -> int:
    """List the bins that hold these rows, at a cost that follows the rows and not the bins."""
    if 2 * len(rows) >= n_bins:
        return list_by_count(cells, n_bins, width, occupied)
    if WORD_BITS * len(rows) ** 2 >= n_bins:
        return list_by_marks(column, rows, marks[: n_bins // WORD_BITS + 1], occupied)
    return list_by_insertion(column, rows, occupied)


@inlined
def list_by_count(cells: np.ndarray, n_bins: int, width: int, occupied: np.ndarray) -> int:
    """List the bins that hold rows by looking at every bin. Returns how many there are."""
    count = 0
    for code in range(n_bins):
        occupied[np.uint64(count)] = code
        count += cells[np.uint64(code * width + COUNT)] > 0
    return count


@inlined
def list_by_marks(
    column: np.ndarray, rows: np.ndarray, marks: np.ndarray, occupied: np.ndarray
) -> int:
    """The same for fewer rows than bins, by setting a bit for each row."""
    for row in rows:
        code = np.uint64(column[row])
        marks[code // np.uint64(WORD_BITS)] |= np.uint64(1) << (code % np.uint64(WORD_BITS))
    count = 0
    for k in range(len(marks)):
        word = marks[k]
        marks[k] = 0
        while word:
            occupied[np.uint64(count)] = WORD_BITS * k + lowest_bit(word)
            word &= word - np.uint64(1)
            count += 1
    return count


@inlined
def list_by_insertion(column: np.ndarray, rows: np.ndarray, occupied: np.ndarray) -> int:
    """The same for a few rows among very many bins, by insertion into a sorted list."""
    count = 0
    for row in rows:
        code = column[row]
        place = count
        while place > 0 and occupied[place - 1] > code:
            place -= 1
        if place == 0 or occupied[place - 1] != code:
            for k in range(count, place, -1):
                occupied[k] = occupied[k - 1]
            occupied[place] = code
            count += 1
    return count
