"""Threads that share one step of a sequential algorithm.

Kernels are compiled with ``nogil=True`` and run on a pool that lives for one call of ``fit``.
numba's own parallel layers are not used: each of them either aborts when two Python threads call
it at once, or crashes after a fork.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import pairwise
from typing import Self, TypeVar

from joblib import cpu_count

from .._base.parameters import check_n_jobs

T = TypeVar("T")

# Waking a thread takes about as long as this many simple operations.
_LEAST_WORK_PER_THREAD = 100_000


class ThreadTeam:
    """The calling thread and ``n_jobs - 1`` others, as a context manager."""

    def __init__(self, n_jobs: int | None = None) -> None:
        size = check_n_jobs(n_jobs) or 1
        self.size = size if size > 0 else max(1, cpu_count() + 1 + size)
        self._pool = ThreadPoolExecutor(max(1, self.size - 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    @cached_property
    def n_helpers(self) -> int:
        """How many other threads can run at the same time as this one."""
        return min(self.size, cpu_count()) - 1 if self.size > 1 else 0

    def start(self, helper: Callable[..., object], *arguments: object) -> None:
        """Run a helper that ends by itself, and that the caller can do without."""
        self._pool.submit(helper, *arguments)

    def split(self, kernel: Callable[..., T], count: int, *arguments: object, work: int) -> list[T]:
        """Call ``kernel(start, stop, *arguments)`` on consecutive parts of ``range(count)``.

        ``work`` estimates the operations in all; small jobs stay on the calling thread. The parts
        depend on the team's size, so a kernel must not sum floats across its items.
        """
        parts = max(1, min(self.size, count, work // _LEAST_WORK_PER_THREAD))
        first, *rest = pairwise(count * part // parts for part in range(parts + 1))
        others = [self._pool.submit(kernel, *bounds, *arguments) for bounds in rest]
        return [kernel(*first, *arguments), *(future.result() for future in others)]
