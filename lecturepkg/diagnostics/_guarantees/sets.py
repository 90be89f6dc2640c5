"""Sets of classes that hold a new row's true class with a stated probability."""

import numpy as np
import pandas as pd

from ..._base.display import quoted
from ..._base.messages import warn
from ..._base.parameters import check_flag, check_real
from ..._base.types import Labels, Table, Weights
from .._readers.reading import Reading, open_model
from .._readers.rows import index_of
from .._readers.wrappers import FittedModel
from .conformal import conformal_sets, rows_needed
from .held_rows import held_rows


def prediction_sets(
    model: FittedModel,
    X_held: Table,
    y_held: Labels,
    X: Table,
    *,
    alpha: float = 0.1,
    by_class: bool = True,
    sample_weight: Weights = None,
) -> pd.DataFrame:
    r"""For each new row, a set of classes that holds the true one with probability ``1 - alpha``.

    .. math:: C(x) = \{c : 1 - p(c \mid x) \le r_c\},

    where :math:`p` is the model's ``predict_proba``. Of the :math:`n` held-out rows of class
    :math:`c`, the threshold :math:`r_c` is the :math:`k`-th smallest nonconformity score
    :math:`1 - p(y_i \mid x_i)`, with :math:`k = \lceil (1 - \alpha)(n + 1) \rceil`
    (:prf:ref:`thm-conformal-sets`). The probabilities need not be right. Poor ones give large sets.

    A set is empty if the row is unlike the held-out rows of every class. The coverage is an average
    over rows and over draws of the held-out ones, and is lost if the data drift.

    Parameters
    ----------
    model : fitted classifier
        Anything with ``predict_proba``, or a native booster of probabilities.
    X_held : table of shape (n, p)
        Rows that played no part in fitting, stopping or choosing the model.
    y_held : labels of shape (n,)
        Their true classes.
    X : table of shape (m, p)
        The new rows.
    alpha : float
        The chance that a set misses the true class, between 0 and 1.
    by_class : bool
        Cover each class at this level. A class with fewer than ``1 / alpha - 1`` held-out rows is
        then in every set, with a warning. With ``False``, all rows give one threshold. The sets are
        then smaller, but a rare class may be missed most of the time.
    sample_weight : array of shape (n,), optional
        Whole numbers: how often each held-out row was observed.

    Returns
    -------
    DataFrame
        Booleans, with a column for each class and a row for each row of ``X``, under its index.
        ``attrs["alpha"]`` is ``alpha``.

    Raises
    ------
    ValueError
        If the model gives no probabilities, or is known to have seen the held-out rows.

    Examples
    --------
    >>> from lecturepkg.bagging import RandomForestClassifier
    >>> from lecturepkg.datasets import load_spam
    >>> from lecturepkg.diagnostics import prediction_sets
    >>> X, y = load_spam()
    >>> forest = RandomForestClassifier(n_estimators=30, random_state=0).fit(X[::3], y[::3])
    >>> sets = prediction_sets(forest, X[1::3], y[1::3], X[2::3], alpha=0.02)
    >>> list(sets.columns)
    ['nonspam', 'spam']
    >>> bool(sets.loc[y[2::3] == "spam", "spam"].mean() > 0.96)
    True
    """
    alpha = check_real("alpha", alpha, 0, 1, "()")
    by_class = check_flag("by_class", by_class)
    reading = open_model(model, X_held)
    classes = require_classes(reading)
    held, truth, counts = held_rows(reading, y_held, sample_weight, "y_held")
    p_held = require_probability(held)
    p_new = require_probability(held.on(X))
    _warn_of_few_rows(classes, np.bincount(truth, counts, len(classes)), alpha, by_class)
    sets = conformal_sets(p_held, truth, counts, p_new, alpha, by_class=by_class)
    return as_set_table(sets, classes, X, alpha)


def require_classes(reading: Reading) -> np.ndarray:
    if reading.classes is None:
        raise ValueError(
            "The model predicts a number, and a set is for classes. prediction_intervals() takes a "
            "regressor."
        )
    return reading.classes


def require_probability(reading: Reading) -> np.ndarray:
    # This checks the columns, which some libraries' predict_proba does not.
    n_rows = reading.n_rows
    if reading.probability is None or len(reading.probability) != n_rows:
        raise ValueError(
            f"Sets need a probability from 0 to 1 for each class, and the "
            f"{type(reading.model).__name__} gives none. CalibratedClassifierCV can add them."
        )
    return reading.probability


def as_set_table(sets: np.ndarray, classes: np.ndarray, X: Table, alpha: float) -> pd.DataFrame:
    table = pd.DataFrame(sets, index_of(X), pd.Index(classes))
    table.attrs = {"alpha": alpha}
    return table


def _warn_of_few_rows(classes: np.ndarray, sizes: np.ndarray, alpha: float, by_class: bool) -> None:
    needed = rows_needed(alpha)
    if by_class and (sizes < needed).any():
        warn(
            f"Every set holds {quoted(classes[sizes < needed])}: alpha={alpha:g} needs at least "
            f"{needed:,} held-out rows of a class to rule it out. Use more rows, or raise alpha."
        )
    elif sizes.sum() < needed:
        warn(
            f"Every set holds every class: alpha={alpha:g} needs at least {needed:,} rows, and "
            f"there are {sizes.sum():,.0f}. Use more rows, or raise alpha."
        )
