"""The deterministic searches: every subset, and one variable at a time."""

from collections.abc import Hashable
from itertools import compress

import numpy as np
import pandas as pd

from ..._base.limits import Limit
from ..._base.parameters import check_choice
from ..._base.types import Table, Targets
from ..._tables import as_quantities, check_aligned, column_names
from .criteria import SCORED_COLUMNS, NeighbourScorer, SubsetScorer

ALL_SUBSETS_COLUMNS = Limit(20, "columns in all_subsets", "Use stepwise or one of the ensembles.")

# Criteria that agree to this many decimals per row are tied, and earlier columns win.
_DECIMALS = 9


def score_subsets(X: Table, y: Targets, subsets: Table, *, criterion: str = "aic") -> np.ndarray:
    r"""The criterion of chosen subsets: :math:`n \log(\mathrm{RSS} / n) + 2 (k + 1)` for AIC.

    RSS is that of least squares on the :math:`k` variables and an intercept. This is R's
    ``extractAIC``, except that a collinear variable, which explains nothing more, still counts in
    :math:`k`. A subset that would fit any target (:math:`k \ge n - 1`) gets infinity. So does an
    exact fit with :math:`k \ge n / 2` when :math:`p \ge n - 1`. RSS is resolved down to
    :math:`10^{-12}` of the total sum of squares. See :doc:`/book/07_search_ensembles`.

    Parameters
    ----------
    X : array-like of shape (n, p)
    y : array-like of shape (n,)
    subsets : array-like of bool, shape (m, p)
        A row per subset, true for the variables in it.
    criterion : {"aic", "bic", "gcv"}
        BIC has :math:`\log n` for the 2. Generalised cross-validation is put on the same scale,
        with :math:`-2 n \log(1 - (k + 1) / n)` as its second term.

    Returns
    -------
    ndarray of shape (m,)
        Lower is better.

    Examples
    --------
    >>> from lecturepkg.selection import score_subsets
    >>> X, y = [[0, 1], [1, 0], [2, 0], [3, 1]], [0, 2, 1, 4]
    >>> score_subsets(X, y, [[False, False], [True, False]]).round(2)
    array([5.13, 2.43])
    """
    matrix = _read(X, y)
    table = np.asarray(subsets)
    if table.ndim != 2 or table.shape[1] != matrix.shape[1]:
        raise ValueError(
            f"subsets must have shape (m, {matrix.shape[1]}), a row per subset; got {table.shape}."
        )
    if table.dtype != bool and not np.isin(table, (0, 1)).all():
        raise ValueError("subsets must hold only True and False, or 1 and 0, not column numbers.")
    used = np.flatnonzero(table.any(axis=0))
    SCORED_COLUMNS.check(len(used), "subsets")
    scorer = SubsetScorer(matrix, y, criterion, among=used)
    return scorer.baseline + scorer.score(table.astype(bool))


def all_subsets(X: Table, y: Targets, *, criterion: str = "aic") -> pd.DataFrame:
    """The criterion of all :math:`2^p` subsets of at most 20 columns; see :func:`score_subsets`.

    See :doc:`/book/07_search_ensembles`.

    Returns
    -------
    DataFrame
        A row per subset, best first: ``variables`` (a tuple of column names, or of x0, x1, ...
        for an array), ``size`` and ``score``, which is the criterion.

    Examples
    --------
    >>> from lecturepkg.datasets import make_three_of_ten
    >>> from lecturepkg.selection import all_subsets
    >>> table = all_subsets(*make_three_of_ten(200, random_state=0), criterion="bic")
    >>> len(table), table.variables[0]
    (1024, ('x2', 'x5', 'x8'))
    """
    matrix = _read(X, y)
    p = ALL_SUBSETS_COLUMNS.check(matrix.shape[1], "X")
    scorer = SubsetScorer(matrix, y, criterion)
    criteria, sizes = scorer.score_all()
    subsets: list[tuple[Hashable, ...]] = [()]
    for name in column_names(X, p):
        last = (name,)
        subsets += [subset + last for subset in subsets]
    order = np.argsort(np.round(criteria / scorer.n, _DECIMALS), kind="stable")
    variables = np.fromiter(subsets, object, len(subsets))[order]
    return _table(variables, sizes[order], scorer.baseline + criteria[order], criterion)


def stepwise(
    X: Table, y: Targets, *, criterion: str = "aic", direction: str = "both", start: str = "empty"
) -> pd.DataFrame:
    """Add or drop the one variable that most lowers the criterion, until none does.

    This is R's ``step``. It ends in a local minimum, which need not be the best subset. See
    :doc:`/book/07_search_ensembles`.

    Parameters
    ----------
    X : array-like of shape (n, p)
        With p of n - 1 or more, large subsets fit by chance, and a warning says so.
    y : array-like of shape (n,)
    criterion : {"aic", "bic", "gcv"}
        As in :func:`score_subsets`.
    direction : {"both", "forward", "backward"}
        The moves allowed.
    start : {"empty", "full"}
        The first subset. ``"backward"`` needs ``"full"``, and ``"forward"`` needs ``"empty"``.

    Returns
    -------
    DataFrame
        The columns of :func:`all_subsets`. Row 0 is the start, and row k the subset after k
        moves, so the last row is the result.

    Examples
    --------
    >>> from lecturepkg.datasets import make_three_of_ten
    >>> from lecturepkg.selection import stepwise
    >>> moves = stepwise(*make_three_of_ten(200, random_state=0), criterion="bic")
    >>> moves["size"].tolist(), moves.variables.iloc[-1]
    ([0, 1, 2, 3], ('x2', 'x5', 'x8'))
    """
    check_choice("direction", direction, ("both", "forward", "backward"))
    check_choice("start", start, ("empty", "full"))
    if (direction, start) in {("backward", "empty"), ("forward", "full")}:
        other = "full" if start == "empty" else "empty"
        raise ValueError(
            f"direction={direction!r} has no move from start={start!r}. Pass start={other!r}."
        )
    matrix = _read(X, y)
    if start == "full":
        SCORED_COLUMNS.check(matrix.shape[1], "start='full'")
    scorer = NeighbourScorer(matrix, y, criterion)
    subsets, criteria = _descend(scorer, np.full(scorer.p, start == "full"), direction)
    names = column_names(X, scorer.p)
    variables = [tuple(compress(names, subset)) for subset in subsets]
    return _table(
        variables, np.sum(subsets, axis=1), scorer.baseline + np.array(criteria), criterion
    )


def _read(X: Table, y: Targets) -> np.ndarray:
    matrix = as_quantities(X, min_rows=3)
    check_aligned(X, y=y)
    return matrix


def _descend(
    scorer: NeighbourScorer, subset: np.ndarray, direction: str
) -> tuple[list[np.ndarray], list[float]]:
    refusal = (
        f"start='full' needs fewer columns: {scorer.p} of them fit any target on these "
        f"{scorer.n} rows. Pass start='empty'."
    )
    if subset.sum() >= scorer.n - 1:
        raise ValueError(refusal)
    own, neighbours = scorer.score_around(subset)
    if np.isinf(own):
        raise ValueError(refusal)
    scorer.warn_if_wide()
    subsets = [subset]
    criteria = [own]
    while True:
        allowed = {"both": np.ones_like(subset), "forward": ~subset, "backward": subset}[direction]
        # Ties go to the first candidate: add the earliest column, or drop the latest.
        moves = np.r_[np.flatnonzero(allowed & ~subset), np.flatnonzero(allowed & subset)[::-1]]
        found = neighbours[moves]
        gains = np.round((criteria[-1] - found) / scorer.n, _DECIMALS)
        if not (gains > 0).any():
            return subsets, criteria
        subset = subset ^ (np.arange(scorer.p) == moves[gains.argmax()])
        subsets.append(subset)
        criteria.append(found[gains.argmax()])
        _, neighbours = scorer.score_around(subset)


def _table(
    variables: np.ndarray | list[tuple[Hashable, ...]],
    sizes: np.ndarray,
    criteria: np.ndarray,
    criterion: str,
) -> pd.DataFrame:
    table = pd.DataFrame({"variables": variables, "size": sizes, "score": criteria}, copy=False)
    table.attrs["criterion"] = criterion
    return table
