"""Sharing the items of a job among threads, without leaving compiled code.

Waking a thread takes longer than most jobs. So helpers stay awake while a tree grows, and watch a
*board* of counters. The growing thread posts a job by raising the number of tickets, and whoever
takes a ticket does that item. It takes tickets too, so it never waits for a helper that is late.
The items of a job are independent, so it does not matter who does which.
"""

import numpy as np

from ..._runtime.compiling import inlined, subroutine
from ._intrinsics import atomic_load, atomic_step
from ._workspace import NONE

# Counters that different threads write lie on different cache lines.
_TAKEN, _DONE, _ISSUED, FIRST_TICKET, JOB, CLOSED = 0, 8, 16, 17, 18, 19
# A helper gives up when it has looked this often for a job: for about a millisecond, and for
# several times as long as the growing thread needs for a pass over the rows by itself.
_PATIENCE = 2_000_000
_PATIENCE_PER_ROW = 100


def new_board() -> np.ndarray:
    return np.zeros(24, dtype=np.int64)


@inlined
def post(board: np.ndarray, job: int, n_items: int) -> None:
    """Offer the items of a job. The last job must be done."""
    issued = board[_ISSUED]
    board[JOB] = job
    board[FIRST_TICKET] = issued
    atomic_step(board, _ISSUED, issued, issued + n_items)


@subroutine
def take_ticket(board: np.ndarray) -> int:
    """The next ticket, or NONE if all are taken."""
    while True:
        ticket = atomic_load(board, _TAKEN)
        if ticket == atomic_load(board, _ISSUED):
            return NONE
        if atomic_step(board, _TAKEN, ticket, ticket + 1):
            return ticket


@subroutine
def report_done(board: np.ndarray) -> None:
    while True:
        done = atomic_load(board, _DONE)
        if atomic_step(board, _DONE, done, done + 1):
            return


@inlined
def wait_until_done(board: np.ndarray) -> None:
    while atomic_load(board, _DONE) < board[_ISSUED]:
        pass


@subroutine
def wait_for_job(board: np.ndarray, n_rows: int) -> bool:
    """For a helper: whether a ticket came before the board was closed or its patience ran out."""
    for _ in range(_PATIENCE + _PATIENCE_PER_ROW * n_rows):
        if atomic_load(board, CLOSED):
            return False
        if atomic_load(board, _TAKEN) < atomic_load(board, _ISSUED):
            return True
    return False
