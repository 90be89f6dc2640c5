"""What each feature adds to a row's score."""

import numpy as np
import pandas as pd
from scipy import sparse

from ..._base.types import Table
from ..._tables import as_pandas
from .._readers.feature_groups import FeatureGroups, Groups
from .._readers.reading import Reading, open_model
from .._readers.rows import index_of
from .._readers.wrappers import FittedModel
from .explanation import Explanation
from .parts import Parts


def explain(
    model: FittedModel, X: Table, *, feature_groups: FeatureGroups = None, n_jobs: int | None = None
) -> Explanation:
    r"""Split each row's score among the features, by their path-dependent Shapley values.

    .. math:: H(x) = \phi_0 + \sum_f \phi_f(x), \qquad \phi_f = \sum_{S \not\ni f}
        \frac{|S|! \, (p - |S| - 1)!}{p!} \, [v(S \cup \{f\}) - v(S)].

    :math:`v(S)` is the score when only the features in :math:`S` are known: at a split on any
    other, the row takes both branches in the proportions of the training weight. The values are
    exact at any depth, and their sum is checked against the model's own score. They describe the
    model, and not what would happen if a feature were changed. Where features are dependent, they
    depend on the order of the splits, and differ from *interventional* values, which fill in the
    unknown features from background rows. Derived in
    :doc:`/book/11_your_own_model`.

    Parameters
    ----------
    model : fitted model
        Trees, for classes or for a number; see :doc:`/book/reference/models`.
    X : table of shape (n, p)
        Any rows with the columns that the model was fitted on. One is enough.
    feature_groups : dict or "inputs", optional
        ``{name: columns}`` to add up under one name. ``"inputs"`` reports a pipeline's features
        under the input columns from which they are made.
    n_jobs : int, optional
        Threads. The result does not depend on it.

    Returns
    -------
    Explanation

    Examples
    --------
    >>> from lecturepkg.diagnostics import explain
    >>> from lecturepkg.trees import TreeRegressor
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 8]
    >>> result = explain(TreeRegressor().fit(X, y), [[1, 1]])
    >>> result.base, result.values.round(9), result.score.round(9)
    (2.0, array([[3., 3.]]), array([8.]))
    """
    return explanation_of(Parts(open_model(model, X), n_jobs), feature_groups)


def explanation_of(
    parts: Parts, feature_groups: FeatureGroups, *, unused: bool = True
) -> Explanation:
    """:func:`explain`, of a model that is open."""
    reading = parts.reading
    parts.require()
    phi, base, used = parts.values
    groups = reading.groups(feature_groups)
    values, kept = groups.add_up(phi, used)
    if not unused:
        groups = groups.only(kept)
    elif len(kept) < len(groups.names):
        of_all = np.zeros((len(values), len(groups.names), values.shape[2]))
        of_all[:, kept] = values
        values = of_all
    # The score is the sum in float64, even if the library's own is in float32.
    score = base + values.sum(axis=1)
    base = base if base.ndim == 1 else base[0]
    one_score = values.shape[2] == 1
    return Explanation(
        values=values[:, :, 0] if one_score else values,
        base=float(base[0]) if one_score else base,
        score=score[:, 0] if one_score else score,
        features=_shown_rows(reading, groups),
        classes=reading.classes,
        scale=reading.scale,
        note=reading.note,
    )


def _shown_rows(reading: Reading, groups: Groups) -> pd.DataFrame:
    """The rows as the user knows them, under the names that are reported."""
    X = reading.X
    if groups.of_inputs:
        rows = X
    elif not reading.trees:
        rows = reading.features
    else:
        # A model may pick its columns by name, and then ``rows`` has them in the model's order.
        rows = reading.rows if isinstance(reading.rows, pd.DataFrame) else reading.inputs
    shown = np.maximum(groups.columns, 0)
    if isinstance(rows, sparse.sparray | sparse.spmatrix):
        table = pd.DataFrame(rows.tocsc()[:, shown].toarray(), copy=False)
    else:
        table = pd.DataFrame(as_pandas(rows), copy=False).iloc[:, shown].infer_objects().copy()
    for k in np.flatnonzero(groups.columns < 0):
        table.isetitem(int(k), np.full(len(table), np.nan))
    index = index_of(X)
    table.index = pd.RangeIndex(len(table)) if index is None else index
    table.columns = groups.names
    return table
