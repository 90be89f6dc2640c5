"""What each feature adds to a row's score, and what it earns over many rows."""

from typing import Any

import pandas as pd

from .._examination import examine
from .._readers.feature_groups import FeatureGroups
from .explanation import Explanation


def explain(
    model: Any, X: Any, *, feature_groups: FeatureGroups = None, n_jobs: int | None = None
) -> Explanation:
    r"""Split each row's score among the features, by their exact tree Shapley values.

    .. math:: H(x) = \phi_0 + \sum_f \phi_f(x), \qquad \phi_f = \sum_{S \not\ni f}
        \frac{|S|! \, (p - |S| - 1)!}{p!} \, [v(S \cup \{f\}) - v(S)].

    :math:`v(S)` is the score when only the features in :math:`S` are known: at a split on any
    other, the row takes both branches in the proportions of the training weight. The values are
    exact at any depth, and their sum is checked against the model's own score. They describe the
    model, and not what would happen if a feature were changed. Derived in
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
    return examine(model, X, n_jobs=n_jobs).explain(feature_groups=feature_groups)


def margin_shares(
    model: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    feature_groups: FeatureGroups = None,
    offset: bool = True,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    r"""Which features earn a model its margin, and which work against it.

    .. math:: \text{share}_f = \frac{\sum_k \operatorname{cov}(Y_k, \phi_{fk})}
        {\sum_k \operatorname{mean}(Y_k H_k)},

    where :math:`\phi_f` is feature :math:`f`'s value in the score :math:`H`, from :func:`explain`.
    Two classes have one score and :math:`Y = \pm 1`; K classes have K scores and
    :math:`Y_k = 1[y = k] - 1/K`; a number has :math:`Y = y - \bar y`. The rest, the base rate's
    part, is ``"(offset)"``, so the shares add up to 1. In regression the offset's share is 0.
    On stumps for two classes this is the centred :func:`decompose_margins`.

    Use rows that the model has not seen. The standard error is that of drawing other independent
    rows for this model, and not that of refitting it. It needs a few dozen rows of each class.
    A column of pure noise earns 0 in stumps. In deeper trees it earns nearly 0: its Shapley values
    weigh the branches by the training rows, whose proportions are not quite the population's.
    Derived in :doc:`/book/11_your_own_model`.

    Parameters
    ----------
    model : fitted model
        Trees, for classes or for a number; see :doc:`/book/reference/models`.
    X : table of shape (n, p)
        Rows with the columns that the model was fitted on.
    y : array of shape (n,)
        Their true classes or numbers, not all the same.
    sample_weight : array of shape (n,), optional
        Weights for the means. Each row is still one observation. Weights that are uneven within a
        class widen the standard errors, with a warning if they leave under 30 effective rows.
    feature_groups : dict or "inputs", optional
        ``{name: columns}`` to report together, such as one variable's dummies. ``"inputs"``
        reports a pipeline's features under the input columns from which they are made.
    offset : bool
        If false, divide by :math:`\sum_k \operatorname{cov}(Y_k, H_k)`. Then there is no
        ``"(offset)"``, and the features' shares add up to 1.
    n_jobs : int, optional
        Threads. The result does not depend on it.

    Returns
    -------
    DataFrame
        ``share`` and ``std_error`` for each feature in order, and then for ``"(offset)"``. Its
        ``attrs`` hold the ``scale`` and the ``note`` of :class:`Explanation`.

    Examples
    --------
    >>> from lecturepkg.boosting import AdaBoostClassifier
    >>> from lecturepkg.datasets import load_breast_cancer
    >>> from lecturepkg.diagnostics import margin_shares
    >>> X, y = load_breast_cancer()
    >>> model = AdaBoostClassifier().fit(X[::2], y[::2])
    >>> table = margin_shares(model, X[1::2], y[1::2])
    >>> table.shape, float(table["share"].sum().round(9))
    ((10, 2), 1.0)
    """
    return examine(model, X, n_jobs=n_jobs).margin_shares(
        y, sample_weight=sample_weight, feature_groups=feature_groups, offset=offset
    )
