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
    Model,
    Table,
)
from .._members import fit_member, run_members, takes_weights
from .._runtime.threads import ThreadTeam
from ..trees.engine import Grower, Rules, Tree, TreeFactory, member_like
from ._bootstrap import Design

# Trees go to a worker several at a time, since they share its memory and a task has a cost. But
# Ctrl-C waits for the tasks under way, and every worker should get a few.
_ROWS_PER_TASK = 100_000
_TASKS_PER_WORKER = 4

# Every node holds a value for each class. With many classes the trees come close to their largest
# possible size, so the memory that they would need is known beforehand.
_MANY_CLASSES = 100
_BOOTSTRAP_SHARE = 1 - 1 / math.e
CLASS_SHARES = Limit(
    5_000_000_000,
    "class proportions (trees times nodes times classes)",
    "If y is an ID, choose another column. Else lower n_estimators or max_depth, or raise "
    "min_samples_leaf.",
)
# A member that takes no weights is given every copy of a heavy row.
REPEATED_ROWS = Limit(
    1_000_000_000,
    "rows in all samples",
    "Choose an estimator that takes sample_weight, or set max_samples to a smaller count.",
)


def fit_trees(
    template: Estimator,
    X: Matrix,
    targets: np.ndarray,
    weights: np.ndarray,
    design: Design,
    seeds: list[int],
    n_jobs: int | None,
) -> Iterator[Estimator]:
    """Yield a tree for each seed. A row that is drawn k times enters once, with weight k."""
    if len(used := design.possible) < design.n_rows:
        X, targets, weights = X[used], targets[used], weights[used]
        design = design.without_impossible_rows()
    with ThreadTeam(n_jobs) as team:
        factory = TreeFactory(
            template, X, weights if design.chances is None else design.chances, team
        )
    _check_class_shares(factory.rules, design, len(seeds))

    n_tasks = _TASKS_PER_WORKER * effective_n_jobs(n_jobs)
    per_task = max(1, min(_ROWS_PER_TASK // len(targets), math.ceil(len(seeds) / n_tasks)))
    batches = [seeds[start : start + per_task] for start in range(0, len(seeds), per_task)]
    # Each array is an argument of its own, so that it is sent to a cluster only once.
    shared = targets.astype(np.float64), _weight_of_a_draw(weights, design), *design, *factory.parts
    trees = chain.from_iterable(run_members(_grow_trees, batches, *shared, n_jobs=n_jobs))
    return (member_like(template, tree, seed) for tree, seed in zip(trees, seeds, strict=True))


def _check_class_shares(rules: Rules, design: Design, n_trees: int) -> None:
    if rules.n_classes > _MANY_CLASSES:
        n_distinct = int(_BOOTSTRAP_SHARE * design.size) if design.bootstrap else design.size
        n_leaves = min(
            n_distinct // rules.min_leaf_rows,
            design.n_rows,
            rules.max_leaves,
            2 ** min(rules.max_depth, 63),
        )
        CLASS_SHARES.check(n_trees * 2 * n_leaves * rules.n_classes, "y")


def _weight_of_a_draw(weights: np.ndarray, design: Design) -> np.ndarray:
    """What each draw of a row weighs. In a bootstrap, the weights have gone into the chances."""
    if design.bootstrap:
        return np.ones(len(weights))
    return weights if design.copies is None else weights / np.maximum(design.copies, 1)


def _grow_trees(
    seeds: list[int], targets: np.ndarray, weights: np.ndarray, *parts: Any
) -> list[Tree]:
    n_fields = len(Design._fields)
    design = Design(*parts[:n_fields])
    grower = Grower.from_parts(*parts[n_fields:])
    trees = []
    for seed in seeds:
        counts = design.counts(seed)
        rows = np.flatnonzero(counts > 0)
        copies = design.distinct_copies(counts)
        trees.append(grower.grow(targets, counts * weights, rows, seed, copies=copies))
    return trees


def fit_clones(
    estimator: Learner,
    X: Table,
    y: np.ndarray,
    weights: np.ndarray,
    design: Design,
    seeds: list[int],
    n_jobs: int | None,
) -> Iterator[Model]:
    """Yield a copy of the estimator for each seed, fitted to its sample."""
    per_draw = _weight_of_a_draw(weights, design)
    uneven = np.ptp(per_draw[design.possible]) > 0
    if not takes_weights(estimator):
        if uneven:
            raise ValueError(
                "With bootstrap=False the rows' weights go to the members, but "
                f"{type(estimator).__name__}.fit takes no sample_weight. Use bootstrap=True."
            )
        if design.is_long:
            REPEATED_ROWS.check(len(seeds) * design.size, "sample_weight")
    shared = estimator, X, y, per_draw if uneven else None, *design
    return run_members(_fit_clone, list(enumerate(seeds)), *shared, n_jobs=n_jobs)


def _fit_clone(
    task: tuple[int, int],
    estimator: Learner,
    X: Table,
    y: np.ndarray,
    weights: np.ndarray | None,
    *fields: Any,
) -> Model:
    b, seed = task
    design = Design(*fields)
    if design.is_long and takes_weights(estimator):
        counts = design.counts(seed)
        rows = np.flatnonzero(counts)
        weights = counts if weights is None else counts * weights
    else:
        rows = design.rows(seed)
    return fit_member(
        estimator, X, y, name=f"member {b}", rows=rows, seed=seed, sample_weight=weights
    )
