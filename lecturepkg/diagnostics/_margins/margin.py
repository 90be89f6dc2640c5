"""The margin of each row."""

from typing import Any

import numpy as np

from ..._tables import check_aligned, positions_of_labels
from .._readers import read
from .._readers.checks import require_classes
from .._readers.protocol import Reader


def margins(model: Any, X: Any, y: Any) -> np.ndarray:
    r"""By how much the model's vote favours each row's true class, from -1 to 1.

    With two classes coded :math:`\pm 1` the margin is :math:`y H(x) / \sum_t |\alpha_t|`. With
    more, it is the true class's share of the vote less the largest other share. Boosted trees
    divide :math:`y H(x)` by the absolute starting score plus each tree's largest absolute leaf.
    With a score for each of K classes, they divide the true class's lead over its best rival by
    the sum of the two largest such totals, which is the most that a lead can be.
    A positive margin is a correct vote. That is the model's prediction, except in scikit-learn's
    forests and bagging, which average probabilities where this counts votes. Derived in
    :doc:`/book/04_adaboost`.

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
    reader = read(model)
    scores = checked_scores(reader, X)
    return margins_of_scores(reader, scores, true_classes(reader, X, y, len(scores)))


def true_classes(
    reader: Reader, X: Any, y: Any, n_rows: int, sample_weight: Any = None
) -> np.ndarray:
    """Each label's position in ``reader.classes``. X is the user's, before any pipeline's steps."""
    check_aligned(X, y=y, sample_weight=sample_weight)
    return positions_of_labels(y, reader.classes, n_rows)


def checked_scores(reader: Reader, X: Any) -> np.ndarray:
    """A reader's scores, held to what the protocol promises."""
    require_margins(reader)
    return held_to_protocol(reader, reader.scores(X))


def require_margins(reader: Reader) -> None:
    """Refuse a model that has no margins."""
    require_classes(reader)
    if len(reader.classes) < 2:
        raise ValueError("The model knows only one class, and a margin needs a rival class.")
    if not 0 < reader.total_weight < np.inf:
        raise ValueError(
            f"The model's total weight is {reader.total_weight}, so it has no margins."
        )


def held_to_protocol(reader: Reader, scores: Any) -> np.ndarray:
    """Scores of the right shape and size."""
    n_classes = len(reader.classes)
    scores = np.asarray(scores, dtype=np.float64)
    if scores.shape[1:] != (n_classes,) and not (scores.ndim == 1 and n_classes == 2):
        raise ValueError(f"Scores of shape {scores.shape} do not fit {n_classes} classes.")
    # Room for a library that adds in float32.
    if not np.abs(scores).max() <= reader.total_weight * (1 + 1e-4):
        raise ValueError("The model's scores are not finite, or exceed its total weight.")
    return scores


def margins_of_scores(reader: Reader, scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Margins, given each row's position in ``reader.classes``."""
    if scores.ndim == 1:
        lead = (2 * truth - 1) * scores
    else:
        is_true = truth[:, None] == np.arange(scores.shape[1])
        lead = scores[is_true] - np.where(is_true, -np.inf, scores).max(axis=1)
    # The clip removes rounding error only, and adding 0.0 the sign of a zero.
    return np.clip(lead / reader.total_weight, -1, 1) + 0.0
