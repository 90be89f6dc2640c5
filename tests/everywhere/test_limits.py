"""The API page states every limit of size, and past one comes a refusal that needs no memory.

``benchmarks/limits.py`` times the refusals.
"""

import importlib
import multiprocessing
import pkgutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
from sklearn.base import is_classifier

import lecturepkg
from lecturepkg._base.limits import Limit
from lecturepkg._runtime.seeds import draw_seeds, stream_seeds
from lecturepkg.diagnostics import breiman_bound_from_votes
from tests.everywhere.catalogue import ESTIMATORS, QUICK, make, taking

X = np.random.default_rng(0).normal(size=(20_000, 3))
IDS = np.arange(len(X))


def test_the_api_page_states_every_limit():
    page = (Path(__file__).parents[2] / "book/reference/api.md").read_text(encoding="utf-8")
    modules = pkgutil.walk_packages(lecturepkg.__path__, "lecturepkg.")
    values = (v for module in modules for v in vars(importlib.import_module(module.name)).values())
    limits = {f"| {v.most:,} {v.what}".rstrip(",") for v in values if isinstance(v, Limit)}
    assert {limit for limit in limits if limit not in page.replace("`", "")} == set()
    rows = page.partition("| Where | At most |\n|---|---|\n")[2].partition("\n\n")[0]
    assert len(rows.splitlines()) == len(limits)


def requests():
    for name in (name for name in ESTIMATORS if is_classifier(ESTIMATORS[name])):
        for labels in (IDS, IDS.astype(str).astype(object), IDS[:3000] * 1.0):
            yield f"{name} on an ID", partial(make(name).fit, X[: len(labels)], labels)
    for count in (key for key in QUICK if key.startswith("n_") and key != "n_groups"):
        for name in taking(count):
            yield f"{name}, {count}", partial(make(name, **{count: 10**9}).fit, X, X[:, 0] > 0)
    forest = make("RandomForestClassifier", n_estimators=100)
    yield "a forest on an ID of four rows each", partial(forest.fit, X, IDS // 4)
    yield "votes for an ID", partial(breiman_bound_from_votes, [IDS], IDS)


def refuse_all_with_little_memory():
    import resource

    cap = psutil.Process().memory_info().vms + 2**29
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    for name, request in requests():
        print(name, flush=True)
        with pytest.raises(ValueError, match="exceed the limit of"):
            request()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely and caps memory")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_too_much_is_refused_under_a_cap_on_memory():
    child = multiprocessing.get_context("fork").Process(target=refuse_all_with_little_memory)
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0


def test_a_thousand_classes_are_real_use():
    forest = make("RandomForestClassifier", n_estimators=3)
    y = IDS[:3000] // 3
    assert forest.set_params(max_bins=None).fit(y[:, None], y).score(y[:, None], y) > 0.9


@pytest.mark.parametrize("source", [int, np.random.default_rng])
def test_seeds_drawn_as_needed_are_those_drawn_at_once(source):
    assert list(stream_seeds(source(3), 70_001)) == draw_seeds(source(3), 70_001)
    assert next(stream_seeds(source(3), 10**12)) == draw_seeds(source(3), 1)[0]
