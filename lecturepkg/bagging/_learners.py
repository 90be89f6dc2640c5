"""The two ways in which members are fitted: trees on inputs binned once, or any estimator."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from .._base.limits import Limit
from .._base.storing import Estimator
from .._base.types import (
    Learner,
    Matrix,
    Table,
)
from .._members import fit_member, run_members, takes_weights
from .._runtime.threads import ThreadTeam
from ..trees.engine import Grower, Rules, Tree, TreeFactory, member_like
from ._bootstrap import chances_of, draw_rows

# Trees go to a worker several at a time, since they share its memory and a task has a cost. But
# Ctrl-C waits for the tasks under way, and every worker should get a few.
_ROWS_PER_TASK = 100_000
_TASKS_PER_WORKER = 4

# Every node holds a share for each class. With many classes the trees come close to their largest
# possible size, so the memory that they would need is known beforehand.
_MANY_CLASSES = 100
_BOOTSTRAP_SHARE = 1 - 1 / math.e
CLASS_SHARES = Limit(
    5_000_000_000,
    "class shares (trees times nodes times classes)",
    "If y is an ID, choose another column. Else lower n_estimators or max_depth, or raise "
    "min_samples_leaf.",
)


def fit_trees(
    template: Estimator,
    X: Matrix,
    targets: np.ndarray,
    weights: np.ndarray,
    size: int,
    bootstrap: bool,
    seeds: list[int],
    n_jobs: int | None,
) -> Iterator[Any]:
    """Yield a tree for each seed. A row that is drawn k times enters once, with weight k."""
    chances = chances_of(weights)
    if chances is not None and not chances.all():
        used = np.flatnonzero(chances)
        X = X[used]
        targets = targets[used]
        weights = weights[used]
        chances = chances[used]
    with ThreadTeam(n_jobs) as team:
        factory = TreeFactory(template, X, weights if chances is None else chances, team)
    rules = factory.rules
    if rules.n_classes > _MANY_CLASSES:
        n_distinct = int(_BOOTSTRAP_SHARE * size) if bootstrap else size
        n_leaves = min(
            n_distinct // rules.min_leaf_rows, rules.max_leaves, 2 ** min(rules.max_depth, 63)
        )
        CLASS_SHARES.check(len(seeds) * 2 * n_leaves * rules.n_classes, "y")

    n_tasks = _TASKS_PER_WORKER * effective_n_jobs(n_jobs)
    per_task = max(1, min(_ROWS_PER_TASK // len(targets), math.ceil(len(seeds) / n_tasks)))
    batches = [seeds[start : start + per_task] for start in range(0, len(seeds), per_task)]
    shared = targets.astype(np.float64), weights, chances, size, bootstrap, *factory.parts
    trees = chain.from_iterable(run_members(_grow_trees, batches, *shared, n_jobs=n_jobs))
    return (member_like(template, tree, seed) for tree, seed in zip(trees, seeds, strict=True))


def _grow_trees(
    seeds: list[int],
    targets: np.ndarray,
    weights: np.ndarray,
    chances: np.ndarray | None,
    size: int,
    bootstrap: bool,
    rules: Rules,
    *arrays: np.ndarray,
) -> list[Tree]:
    grower = Grower.from_parts(rules, *arrays)
    trees = []
    for seed in seeds:
        drawn = draw_rows(seed, len(targets), chances, size, bootstrap)
        counts = np.bincount(drawn, minlength=len(targets))
        own_weights = counts.astype(np.float64) if bootstrap else weights
        trees.append(grower.grow(targets, own_weights, np.flatnonzero(counts > 0), seed))
    return trees


def fit_clones(
    estimator: Learner,
    X: Table,
    y: np.ndarray,
    weights: np.ndarray,
    size: int,
    bootstrap: bool,
    seeds: list[int],
    n_jobs: int | None,
) -> Iterator[Any]:
    """Yield a copy of the estimator for each seed, fitted to its sample with the repeats."""
    passes_weights = not bootstrap and np.ptp(weights[weights > 0]) > 0
    if passes_weights and not takes_weights(estimator):
        raise ValueError(
            "With bootstrap=False the rows' weights go to the members, but "
            f"{type(estimator).__name__}.fit takes no sample_weight. Use bootstrap=True."
        )
    design = chances_of(weights), size, bootstrap
    shared = estimator, X, y, weights if passes_weights else None, *design
    return run_members(_fit_clone, list(enumerate(seeds)), *shared, n_jobs=n_jobs)


def _fit_clone(
    task: tuple[int, int],
    estimator: Learner,
    X: Table,
    y: np.ndarray,
    weights: np.ndarray | None,
    chances: np.ndarray | None,
    size: int,
    bootstrap: bool,
) -> Any:
    b, seed = task
    rows = draw_rows(seed, len(y), chances, size, bootstrap)
    return fit_member(
        estimator, X, y, name=f"member {b}", rows=rows, seed=seed, sample_weight=weights
    )
