"""Settings shared by the unit tests, the doctests and nbval."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Iterator

import matplotlib
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import lecturepkg

matplotlib.use("agg")

# Otherwise collecting doctests runs a module a second time, and its classes no longer pickle.
for module in pkgutil.iter_modules(lecturepkg.__path__, "lecturepkg."):
    importlib.import_module(module.name)

# Seeded, so that a failure repeats; no deadline, since a first call may compile.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collectstart(collector: pytest.Collector) -> None:
    """nbval compares what an output says, its plain text, and not the markup that draws it."""
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html", "image/svg+xml")


def pytest_itemcollected(item: pytest.Item) -> None:
    """An example runs as it would when pasted, without the names of its module."""
    if isinstance(item, pytest.DoctestItem):
        item.dtest.globs = {"__name__": "__main__"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """A worker takes a whole file. One takes all that needs the site, and starts with that."""

    def needs_site(item: pytest.Item) -> bool:
        return "site" in getattr(item, "fixturenames", ())

    if os.environ.get("SITE"):
        return  # The site is built already, so its tests can be shared among the workers.

    items.sort(key=needs_site, reverse=True)
    for item in items:
        group = "site" if needs_site(item) else f"{item.path.parent.name}/{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(autouse=True)
def seed_the_unseeded() -> None:
    """``random_state=None`` uses NumPy's global state, as in some of scikit-learn's checks."""
    np.random.seed(0)  # noqa: NPY002


@pytest.fixture(autouse=True)
def close_figures() -> Iterator[None]:
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
