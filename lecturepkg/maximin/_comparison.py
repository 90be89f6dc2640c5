"""Magging beside its rivals, on groups that none of them has seen."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from .._base.limits import Limit
from .._base.messages import listed
from .._base.parameters import check_choice
from .._base.types import Labels, Learner, Table, Targets
from .._members import check_member, fit_member, member_numbers, run_members
from .._runtime.seeds import Seed, draw_seeds
from .._tables import (
    as_given,
    as_quantities,
    as_targets,
    check_aligned,
    column_names,
    count_columns,
    count_rows,
    take_rows,
)
from ._fitting.group_fits import (
    GroupFit,
    Running,
    check_determined,
    check_regressor,
    fit_groups,
)
from ._fitting.groups import Groups, from_labels
from ._held_out import BUILT_IN, built_in_residuals
from ._magging import MaggingRegressor

HELD_OUT_GROUPS = Limit(
    2_000, "groups to hold out", "Each needs a fit to all the others: merge small groups."
)

# Regressors or built-in methods under names of the user's choice, or just built-in methods.
Methods: TypeAlias = Mapping[Hashable, Learner | str] | Sequence[str]

_MEASURES = ("explained_variance", "rmse")
_USUAL = ("magging", "pooled", "average", "shrunk")


def compare_by_group(
    X: Table,
    y: Targets,
    groups: Labels,
    *,
    estimator: Learner | None = None,
    methods: Methods | None = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> pd.DataFrame:
    r"""Find :math:`\operatorname{Var}(y) - \operatorname{Var}(y - \hat y)` and RMSE on new groups.

    Each group is held out in turn, and each method is fitted to the others. These are built in:

    ``"magging"``
        :class:`MaggingRegressor`.
    ``"regret"``
        The same with ``criterion="regret"``. It is left out unless ``methods`` names it.
    ``"pooled"``
        One fit to all the training rows.
    ``"average"``
        The members of magging, with equal weights.
    ``"shrunk"``
        A pooled fit, times the factor in [0, 1] that explains the most variance in the worst
        training group. A linear fit to dense data is first refitted with an intercept for each
        group, as magging's members have. If magging does not beat this, it is only shrinking.

    Each gets the constant that makes its mean training residual 0. Explained variance (divisor n)
    ignores that constant, and RMSE does not. The cost is up to 2B pooled fits for B groups. See
    :doc:`/book/10_magging`; :func:`lecturepkg.plots.explained_variance_by_group` draws the result.

    Parameters
    ----------
    X : array-like of shape (n, p)
    y : array-like of shape (n,)
    groups : array-like of shape (n,)
        Each row's label. At least two must differ.
    estimator : regressor, optional
        Used by the built-in methods. ``None`` is least squares.
    methods : dict or list, optional
        ``{name: method}``, where a method is a regressor or the name of a built-in method; or a
        list of such names. A regressor is cloned, gets rows of your own table, and is judged as it
        predicts. If its ``fit`` takes ``groups``, it gets those of the training rows.
    random_state : int, optional
        Seeds the estimator and the methods.
    n_jobs : int, optional
        Fits run at once, through joblib. The result does not depend on it.
    verbose : bool
        Show progress bars.

    Returns
    -------
    DataFrame
        A row for each held-out group. The columns have two levels: the measure
        (``"explained_variance"`` or ``"rmse"``) and the method.

    Examples
    --------
    >>> import pandas as pd
    >>> from lecturepkg.datasets import load_bikeshare
    >>> from lecturepkg.maximin import compare_by_group
    >>> bikes, hires = load_bikeshare()
    >>> inputs = bikes[["hr", "temp", "hum", "windspeed"]]
    >>> X = pd.get_dummies(inputs, columns=["hr"], drop_first=True)
    >>> table = compare_by_group(X, hires, bikes["weekday"])
    >>> table["rmse"].max().round().to_dict()
    {'magging': 88.0, 'pooled': 110.0, 'average': 110.0, 'shrunk': 105.0}
    >>> from sklearn.linear_model import Ridge
    >>> methods = {"regret": "regret", "ridge": Ridge()}
    >>> table = compare_by_group(X, hires, bikes["weekday"], methods=methods)
    >>> table["rmse"].max().round().to_dict()
    {'regret': 88.0, 'ridge': 110.0}
    """
    check_regressor(estimator)
    chosen = _read_methods(methods)
    built_in = {method for method in chosen.values() if isinstance(method, str)}
    table = as_given(X)
    check_aligned(X, y=y, groups=groups)
    y = as_targets(y, count_rows(table))
    if groups is None:
        raise ValueError("groups is None; it must hold a label for each row.")
    division = from_labels(groups, len(y))
    if len(division.names) < 2:
        raise ValueError("groups has only one label; at least two are needed to hold one out.")
    HELD_OUT_GROUPS.check(len(division.names), "groups")
    seeds = draw_seeds(random_state, len(division.names))
    running = Running(n_jobs=n_jobs, verbose=verbose)

    residuals: dict[Hashable, list[np.ndarray]] = {}
    if built_in:
        found = _run_built_in(built_in, estimator, X, y, division, seeds, running)
    for name, method in chosen.items():
        if isinstance(method, str):
            residuals[name] = [fold[method] for fold in found]
            continue
        # Without a random_state, a regressor keeps its own seed.
        folds = [(b, None if random_state is None else seed) for b, seed in enumerate(seeds)]
        shared = (name, method, table, y, division)
        residuals[name] = list(
            run_members(_own_residuals, folds, *shared, label="folds", **running)
        )

    variances = np.array([y[rows].var() for rows in division.rows])
    explained = [variances - [r.var() for r in each] for each in residuals.values()]
    rmse = [np.sqrt([np.mean(r**2) for r in each]) for each in residuals.values()]
    names = pd.Index(list(chosen), tupleize_cols=False)
    return pd.DataFrame(
        np.column_stack(explained + rmse),
        index=pd.Index(division.names, name="group"),
        columns=pd.MultiIndex.from_product([_MEASURES, names], names=["measure", "method"]),
    )


def _read_methods(methods: Methods | None) -> dict[Hashable, Learner | str]:
    methods = _USUAL if methods is None else methods
    if isinstance(methods, list | tuple) and all(isinstance(name, str) for name in methods):
        methods = {name: name for name in methods}
    if not isinstance(methods, Mapping):
        raise TypeError(
            "methods must be a dict such as {'ridge': Ridge()}, or a list of the names "
            f"{listed(BUILT_IN)}; got {methods!r}."
        )
    if not methods:
        raise ValueError("methods is empty. Name at least one, or pass None.")
    for name, method in methods.items():
        if isinstance(method, str):
            check_choice(f"methods[{name!r}]", method, BUILT_IN)
        else:
            check_member(method, "regressor", name=f"methods[{name!r}]")
    return dict(methods)


def _run_built_in(
    wanted: set[str],
    estimator: Learner | None,
    given: Table,
    y: np.ndarray,
    division: Groups,
    seeds: list[int],
    running: Running,
) -> list[dict[str, np.ndarray]]:
    """For each held-out group, the residuals of the wanted methods."""
    X = as_quantities(given) if estimator is None else as_given(given)
    if estimator is None:
        # Least squares does not depend on offsets, and large ones would lose precision.
        X = X - X[0]
        y = y - y[0]
    fits: list[GroupFit] = []
    if wanted - {"pooled", "shrunk"}:
        # A member sees only its own group, so one fit of it serves every fold.
        fits = fit_groups(estimator, X, y, division, seeds, **running)
        check_determined(fits, division, X, column_names(given, count_columns(X) or 0))
    folds = list(enumerate(seeds))
    shared = (wanted, estimator, fits, X, y, division.codes)
    return list(run_members(built_in_residuals, folds, *shared, label="folds", **running))


def _own_residuals(
    fold: tuple[int, int | None],
    name: Hashable,
    method: Learner,
    X: Table,
    y: np.ndarray,
    groups: Groups,
) -> np.ndarray:
    """A user's regressor's residuals in one group, when it is fitted to the others."""
    held_out, seed = fold
    train = np.flatnonzero(groups.codes != held_out)
    test = groups.rows[held_out]
    makes_its_own = isinstance(method, MaggingRegressor) and method.grouping != "labels"
    labels = None if makes_its_own else groups.names[groups.codes]
    title = f"method {name!r} without group {listed([groups.names[held_out]])}"
    fitted = fit_member(method, X, y, name=title, rows=train, seed=seed, groups=labels)
    return y[test] - member_numbers(fitted, take_rows(X, test), name=title)
