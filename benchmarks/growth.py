"""Time and memory of every estimator and diagnostic, at the usual size and at ten times it."""

from collections.abc import Iterator
from functools import partial

from ._harness import Contender, Race, allocated_megabytes, race
from ._subjects import estimators, functions


def run() -> Iterator[Race]:
    for name, subject in (estimators() | functions()).items():
        subject.task(*subject.data(2000))
        sizes = (subject.n_rows, 10 * subject.n_rows)
        tasks = {f"{n:,} rows": partial(subject.task, *subject.data(n)) for n in sizes}
        # Measuring the memory also warms the caches.
        memory = {label: allocated_megabytes(task) for label, task in tasks.items()}
        title = f"Growth of `{name}`" + (f", {subject.setting}" if subject.setting else "")
        usual, larger = tasks
        contenders = [Contender(label, tasks[label], slow=label == larger) for label in tasks]
        result = race(title, contenders, quality_name="peak MB allocated", repeats=3, warm_up=False)
        result.quality = memory
        result.at_most("time for 10 × the rows", result.speedup(larger, ours=usual), 14)
        result.at_most("memory for 10 × the rows", memory[larger] / memory[usual], 13)
        yield result
