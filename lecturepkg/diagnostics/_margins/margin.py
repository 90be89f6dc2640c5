"""The margin of each row."""

import numpy as np

from ..._base.types import Labels, Table
from .._readers.checks import check_scores, require_margins
from .._readers.reading import Reading, open_model
from .._readers.wrappers import FittedModel


def margins(model: FittedModel, X: Table, y: Labels) -> np.ndarray:
    r"""By how much the model's vote favours each row's true class, from -1 to 1.

    With two classes coded :math:`\pm 1` the margin is :math:`y H(x) / \sum_t |\alpha_t|`. With
    more, it is the true class's proportion of the vote minus the runner-up's. Boosted trees
    divide :math:`y H(x)` by the absolute starting score plus each tree's largest absolute leaf.
    With a score for each of K classes, they divide the true class's lead over the runner-up by
    the sum of the two largest such totals, which is the most that a lead can be.
    A positive margin is a correct vote. That is the model's prediction, unless its threshold has
    been moved, or it is one of scikit-learn's forests or bagging, which average probabilities
    where this counts votes. Derived in :doc:`/book/04_adaboost`.

    Parameters
    ----------
    model : fitted classifier
        Anything that :func:`read` accepts.
    X : table of shape (n, p)
        Rows with the columns that the model was fitted on.
    y : labels of shape (n,)
        Their true classes.

    Returns
    -------
    ndarray of shape (n,)

    Examples
    --------
    >>> from lecturepkg.diagnostics import Stump, margins
    >>> model = [Stump(0, 0.5, -3, 3), Stump(0, 1.5, 1, -1)]
    >>> margins(model, [[0], [1], [2]], [-1, 1, -1])
    array([ 0.5,  1. , -0.5])
    """
    return margins_of(open_model(model, X), y)


def margins_of(reading: Reading, y: Labels) -> np.ndarray:
    """:func:`margins`, of a model that is open."""
    require_margins(reading.reader)
    scores = check_scores(reading.reader, reading.margin_scores)
    return margin(scores, reading.truth(y), reading.reader.total_weight)


def margin(H: np.ndarray, truth: np.ndarray, A: float) -> np.ndarray:
    """M = y H / A, the margin of :prf:ref:`thm-ada-margin-bound`.

    ``truth`` holds each row's position among the classes. With a score for each class, y H becomes
    the true class's score less the largest other.
    """
    if H.ndim == 1:
        lead = (2 * truth - 1) * H
    else:
        is_true = truth[:, None] == np.arange(H.shape[1])
        lead = H[is_true] - np.where(is_true, -np.inf, H).max(axis=1)
    # The clip removes rounding error only, and adding 0.0 turns -0.0 into 0.0.
    return np.clip(lead / A, -1, 1) + 0.0
