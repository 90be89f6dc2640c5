"""What members predict for rows that they were not fitted to."""

from collections.abc import Mapping
from numbers import Integral
from typing import TypeAlias

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from .._base.types import (
    CrossValidation,
    Learner,
    Table,
)
from .._tables import take_rows
from ._fitting import fit_member
from ._predicting import member_numbers, member_probabilities
from ._running import run_members

# The positions of the rows to fit to, and of those held out.
Fold: TypeAlias = tuple[np.ndarray, np.ndarray]


def make_folds(
    cv: CrossValidation,
    X: Table,
    y: np.ndarray,
    groups: np.ndarray | None = None,
    *,
    stratify: bool,
) -> list[Fold]:
    """The folds of a count, a splitter or a list of splits. A count keeps each group together."""
    if groups is not None and (cv is None or isinstance(cv, Integral)):
        cv = (StratifiedGroupKFold if stratify else GroupKFold)(5 if cv is None else cv)
    positions = np.arange(len(y))
    splitter = check_cv(cv, y, classifier=stratify)
    splits = splitter.split(X, y) if groups is None else splitter.split(X, y, groups)
    folds = [(positions[train], positions[test]) for train, test in splits]
    if not folds:
        raise ValueError("cv gave no splits. A generator is used up by one fit: pass a list.")
    return folds


def out_of_fold(
    members: Mapping[str, Learner],
    folds: list[Fold],
    X: Table,
    y: np.ndarray,
    *,
    classes: np.ndarray | None = None,
    sample_weight: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The held-out rows in ascending order, and each member's predictions for them.

    These are probabilities of shape (rows, K) if ``classes`` is given, and else numbers. The keys
    of ``members`` name them in errors. A row appears once for each fold that holds it out.
    """
    tasks = [
        (f"{name} in fold {k}", member, fold)
        for name, member in members.items()
        for k, fold in enumerate(folds)
    ]
    shared = X, y, classes, sample_weight, groups
    parts = list(
        run_members(_held_out, tasks, *shared, n_jobs=n_jobs, verbose=verbose, label="folds")
    )
    rows = np.concatenate([test for _, test in folds])
    order = np.argsort(rows, kind="stable")
    starts = range(0, len(parts), len(folds))
    return rows[order], [np.concatenate(parts[k : k + len(folds)])[order] for k in starts]


def _held_out(
    task: tuple[str, Learner, Fold],
    X: Table,
    y: np.ndarray,
    classes: np.ndarray | None,
    sample_weight: np.ndarray | None,
    groups: np.ndarray | None,
) -> np.ndarray:
    name, estimator, (train, test) = task
    member = fit_member(
        estimator, X, y, name=name, rows=train, sample_weight=sample_weight, groups=groups
    )
    if classes is None:
        return member_numbers(member, take_rows(X, test), name=name)
    return member_probabilities(member, take_rows(X, test), classes, name=name)
