"""A regressor for each group, and the geometry of their predictions."""

from collections.abc import Hashable, Sequence
from itertools import compress
from typing import NamedTuple, TypeAlias, TypedDict, Unpack

import numpy as np
from scipy import sparse
from sklearn.linear_model import LinearRegression

from ..._base.limits import Limit
from ..._base.messages import listed, warn
from ..._base.types import Learner, Table
from ..._members import check_member, fit_member, member_numbers, run_members
from ..._tables import as_matrix, count_columns, count_rows, take_rows
from .groups import Groups
from .least_squares import GroupMoments, fit_least_squares, joint_rank
from .scatter import chunks, stacked_root, within_root

GROUPS_BY_FITTED_VALUES = Limit(
    5_000,
    "groups, with members that are not linear or X sparse or of over 500 columns,",
    "Merge small groups.",
)

# With more columns than this, Sigma costs more than the members' fitted values.
_MOST_COVARIANCE_COLUMNS = 500
# Each call of a member's predict has an overhead, so they get long chunks: about 32 MB in all.
_FITTED_VALUES_AT_ONCE = 4_000_000


Matrix: TypeAlias = np.ndarray | sparse.csr_array


class Running(TypedDict):
    """How ``run_members`` is to run the fits."""

    n_jobs: int | None
    verbose: bool


class GroupFit(NamedTuple):
    """A member, its slopes if it is linear, and its moments if it is the default member."""

    name: str
    estimator: Learner
    slopes: np.ndarray | None
    moments: GroupMoments | None


class Geometry(NamedTuple):
    """The members as points whose inner products are the covariances of their fitted values.

    ``means`` are the means of the fitted values: for linear members, of ``slopes @ (x - origin)``.
    """

    points: np.ndarray
    means: np.ndarray
    slopes: np.ndarray | None = None
    covariance: np.ndarray | None = None
    origin: np.ndarray | None = None

    @property
    def identities(self) -> np.ndarray:
        """A row for each member, by which the solver sorts them and recognises copies."""
        if self.slopes is not None:
            return self.slopes
        return np.column_stack([self.means, np.arange(len(self.means))])


def check_regressor(estimator: Learner | None) -> None:
    """Require ``None`` or an instance of a regressor."""
    if estimator is not None:
        check_member(estimator, "regressor", advice="Pass None, or a regressor such as Ridge().")


def fit_groups(
    estimator: Learner | None,
    X: Table,
    y: np.ndarray,
    groups: Groups,
    seeds: list[int],
    **running: Unpack[Running],
) -> list[GroupFit]:
    """Fit a member to each group."""
    tasks = [
        (f"group {listed([name])}", rows, seed)
        for name, rows, seed in zip(groups.names, groups.rows, seeds, strict=True)
    ]
    if len(tasks) > GROUPS_BY_FITTED_VALUES.most:
        # One member tells whether they are linear, before the time goes into all the others.
        linear = fit_rows(tasks[0], estimator, X, y).slopes is not None
        if not (linear and _has_covariance(X)):
            GROUPS_BY_FITTED_VALUES.check(len(tasks), "groups")
    return list(run_members(fit_rows, tasks, estimator, X, y, label="groups", **running))


def fit_rows(
    task: tuple[str, np.ndarray, int], estimator: Learner | None, X: Table, y: np.ndarray
) -> GroupFit:
    """Fit one member. The task holds a name for its rows, the rows and a seed."""
    name, rows, seed = task
    if estimator is None:
        member, moments = fit_least_squares(rows, np.asarray(X), y)
        return GroupFit(name, member, member.coef_, moments)
    member = fit_member(estimator, X, y, name=name, rows=rows, seed=seed)
    return GroupFit(name, member, _slopes_if_linear(member, X), None)


def _has_covariance(X: Table) -> bool:
    return not sparse.issparse(X) and (count_columns(X) or 0) <= _MOST_COVARIANCE_COLUMNS


def _slopes_if_linear(member: Learner, X: Table) -> np.ndarray | None:
    """``coef_``, if the predictions are linear in it. In a Poisson regression they are not."""
    coef = getattr(member, "coef_", None)
    if coef is None:
        return None
    slopes = np.ravel(coef.toarray() if sparse.issparse(coef) else coef).astype(np.float64)
    if slopes.size != count_columns(X):
        return None
    # Probe with rows from all the groups, since the member will predict for all of them.
    n_rows = count_rows(X)
    probe = take_rows(X, np.linspace(0, n_rows - 1, min(n_rows, 200), dtype=np.intp))
    predictions = np.ravel(member.predict(probe))
    try:
        inputs = numeric(probe)
    except ValueError:
        return None
    size = np.max(abs(inputs) @ np.abs(slopes)) + np.abs(predictions).max()
    rounding = 100 * np.finfo(np.result_type(predictions, np.float32)).eps * size
    return slopes if np.ptp(predictions - inputs @ slopes) <= rounding else None


def numeric(X: Table) -> Matrix:
    """X as finite numbers that slopes can multiply. A sparse matrix stays sparse."""
    if not sparse.issparse(X):
        return as_matrix(X)
    matrix = sparse.csr_array(X)
    if not np.isfinite(matrix.data).all():
        raise ValueError("X contains NaN or infinity. Impute or drop those values.")
    return matrix


def linear_values(X: Matrix, origin: np.ndarray | None, slopes: np.ndarray) -> np.ndarray:
    """``(X - origin) @ slopes``. Subtracting first keeps precision under large offsets."""
    if origin is None:
        return X @ slopes
    if sparse.issparse(X):
        return X @ slopes - origin @ slopes
    return np.concatenate([(X[rows] - origin) @ slopes for rows in chunks(len(X))])


def predictions_of(fits: Sequence[GroupFit], X: Table) -> np.ndarray:
    """The members' predictions, a column each."""
    return np.column_stack([member_numbers(fit.estimator, X, name=fit.name) for fit in fits])


def geometry_of(fits: Sequence[GroupFit], X: Table, codes: np.ndarray | None) -> Geometry:
    """The members as points. X is centred within the groups ``codes``, or overall without them.

    With ``codes``, X must consist of the rows to which the members were fitted.
    """
    n_rows = count_rows(X)
    strata = np.zeros(n_rows, dtype=np.intp) if codes is None else codes
    if any(fit.slopes is None for fit in fits):
        GROUPS_BY_FITTED_VALUES.check(len(fits), "groups")
        chunk_rows = min(max(len(fits), _FITTED_VALUES_AT_ONCE // len(fits)), 20_000)
        root, means = within_root(
            lambda rows: predictions_of(fits, take_rows(X, rows)), strata, chunk_rows
        )
        return Geometry(root.T / np.sqrt(n_rows), means)

    X = numeric(X)
    slopes = np.array([fit.slopes for fit in fits])
    origin = None if sparse.issparse(X) else X[0].copy()
    if not _has_covariance(X):
        root, means = within_root(lambda rows: linear_values(X[rows], origin, slopes.T), strata)
        return Geometry(root.T / np.sqrt(n_rows), means, slopes, origin=origin)

    roots = [fit.moments.root for fit in fits if fit.moments]
    if roots and codes is not None:
        root = stacked_root([*roots, np.zeros((1, X.shape[1]))])
        centre = sum((X[rows] - origin).sum(axis=0) for rows in chunks(n_rows)) / n_rows
    else:
        root, centre = within_root(lambda rows: X[rows] - origin, strata)
    root = root / np.sqrt(n_rows)
    with np.errstate(over="ignore", invalid="ignore"):
        return Geometry(slopes @ root.T, slopes @ centre, slopes, root.T @ root, origin)


def check_determined(
    fits: Sequence[GroupFit], groups: Groups, X: Table, columns: list[Hashable]
) -> None:
    """Refuse default members whose predictions in the other groups would be arbitrary.

    If every group leaves the same slopes undetermined, as a full set of dummies does, all the
    solutions predict alike within the groups. That only draws a warning, as do a user's members.
    """
    ranks = [
        getattr(fit.estimator, "rank_", len(columns))
        if isinstance(fit.estimator, LinearRegression)
        else len(columns)
        for fit in fits
    ]
    if min(ranks) == len(columns):
        return
    remedy = "Use larger groups, fewer columns, or a penalised estimator such as estimator=Ridge()."
    if moments := [fit.moments for fit in fits if fit.moments]:
        needed = joint_rank(moments)
        if min(ranks) < needed:
            short = np.flatnonzero(np.array(ranks) < needed)
            varies = np.any([group.root.any(axis=0) for group in moments], axis=0)
            raise ValueError(f"{_undetermined(short, groups, X, columns, varies)} {remedy}")
    short = np.flatnonzero(np.array(ranks) < len(columns))
    fault = _undetermined(short, groups, X, columns, np.ones(len(columns), bool))
    warn(f"{fault} The shortest solution is used. {remedy}")


def _undetermined(
    short: np.ndarray, groups: Groups, X: Table, columns: list[Hashable], suspects: np.ndarray
) -> str:
    """Name the groups of too low a rank, and the cause in the first, among the suspect columns."""
    rows = groups.rows[short[0]]
    if len(rows) <= len(columns):
        reason = f"it has {len(rows)} rows for {len(columns)} slopes and an intercept"
    elif (constant := suspects & (np.ptp(numeric(take_rows(X, rows)), axis=0) == 0)).any():
        reason = f"column {listed(compress(columns, constant))} is constant in it"
    else:
        reason = "its columns are collinear"
    others = f" Nor those of group {listed(groups.names[short[1:]])}." if len(short) > 1 else ""
    first = listed([groups.names[short[0]]])
    return f"Least squares cannot determine the slopes of group {first}: {reason}.{others}"
