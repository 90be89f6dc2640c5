"""Running an ensemble's independent members through joblib."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from sklearn import config_context, get_config

from .._base.parameters import check_n_jobs
from .._runtime.progress import progress

T = TypeVar("T")


def run_members(
    function: Callable[..., T],
    tasks: Sequence[object],
    *shared: object,
    n_jobs: int | None,
    verbose: bool = False,
    label: str = "members",
) -> Iterator[T]:
    """Yield ``function(task, *shared)`` for each task, in order.

    Threads are preferred, and ``joblib.parallel_config`` chooses another backend. Pass large
    arrays in ``shared``, never inside a task or a closure: joblib's Dask backend sends a direct
    argument to the cluster once, and anything else once per member. For the same reason
    ``function`` must not be a method of the ensemble, which would travel whole with each task.
    """
    results: Iterator[T]
    if effective_n_jobs(check_n_jobs(n_jobs)) == 1:
        results = (function(task, *shared) for task in tasks)
    else:
        config = get_config()
        try:
            parallel = Parallel(n_jobs=n_jobs, prefer="threads", return_as="generator")
        except ValueError:
            # The "multiprocessing" backend can only return all results together.
            parallel = Parallel(n_jobs=n_jobs, prefer="threads")
        results = parallel(
            delayed(_run_configured)(function, config, task, *shared) for task in tasks
        )
    return progress(results, verbose=verbose, label=label, total=len(tasks))


def _run_configured(function: Callable[..., T], config: dict[str, object], *arguments: object) -> T:
    # scikit-learn's settings belong to a thread, so a worker would lose the caller's.
    with config_context(**config):
        return function(*arguments)
