"""The error of an ensemble's first members, as they are added one by one."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..._base.messages import warn
from ..._base.parameters import check_flag
from ..._base.types import Table, Vector
from ..._tables import positions_of_labels
from .._readers.reading import Reading, open_model
from .._readers.sklearn_adaboost import SklearnAdaBoostReader
from .._readers.voting import Averages, Bagged, Members
from .._readers.wrappers import FittedModel
from .out_of_bag import left_out_rows
from .poll import Poll
from .training_rows import are_the_training_rows


def error_by_size(model: FittedModel, X: Table, y: Vector, *, oob: bool = False) -> pd.Series:
    """The error of the first 1, 2, ... members: the error rate, or the mean squared error.

    The members are combined as ``predict`` combines them, so on held-out rows the last entry is
    the model's own error. Nothing is refitted. A forest's curve settles at a limit, and its dips on
    the way are noise; see :prf:ref:`thm-guarantees-size`.

    Parameters
    ----------
    model : fitted model
        Bagging, a forest, or a boosted model with ``staged_predict``, this package's or
        scikit-learn's, also in a pipeline or a search. Behind a wrapper that moves the threshold
        or calibrates, the curve is that of the model inside.
    X : table of shape (n, p)
        Rows that the model has not seen; or with ``oob=True`` the training rows, in their order.
    y : array of shape (n,)
        Their true classes or numbers.
    oob : bool
        Judge each row by those of the first members that left it out, and skip it while there are
        none. They are about 37% of a bootstrap's members, so this curve falls later.

    Returns
    -------
    Series
        Named ``"error"`` or ``"mean_squared_error"``, with the index ``n_members``.

    Examples
    --------
    >>> from lecturepkg.bagging import RandomForestClassifier
    >>> from lecturepkg.datasets import load_sonar
    >>> from lecturepkg.diagnostics import error_by_size
    >>> X, y = load_sonar()
    >>> forest = RandomForestClassifier(random_state=0).fit(X, y)
    >>> errors = error_by_size(forest, X, y, oob=True)
    >>> len(errors), bool(errors[100] < errors[5])
    (100, True)
    """
    return error_curve(open_model(model, X), y, oob)


def require_stages(reading: Reading) -> None:
    """Refuse a model whose first members cannot be asked on their own."""
    if not isinstance(reading.reader, Bagged) and not hasattr(reading.inner, "staged_predict"):
        raise TypeError(
            "This model's first members cannot be asked on their own. "
            "Supported are lecturepkg's and scikit-learn's bagging, forests and boosting, and "
            "CatBoost. XGBoost and LightGBM record this curve in fit, given rows to evaluate."
        )


def error_curve(reading: Reading, y: Vector, oob: bool) -> pd.Series:
    """The error of the first 1, 2, ... members, whose mean is :prf:ref:`thm-guarantees-size`."""
    oob = check_flag("oob", oob)
    require_stages(reading)
    truth = reading.truth(y)
    n_rows = len(truth)
    is_number = reading.classes is None
    left_out = None
    if oob:
        left_out = left_out_rows(reading, truth)
    elif isinstance(reading.reader, Bagged) and are_the_training_rows(reading, truth):
        warn(
            "X holds the rows that the model was fitted on, so these errors flatter it. "
            "Use oob=True, or held-out rows."
        )

    errors = []
    judged = np.full(n_rows, not oob)
    for b, predicted in enumerate(_stages(reading, truth, left_out)):
        if left_out is not None:
            judged |= left_out[b]
        if not judged.any():
            errors.append(np.nan)
        elif is_number:
            errors.append(
                np.mean((reading.wrapping.restore_target(predicted[judged]) - truth[judged]) ** 2)
            )
        else:
            errors.append(np.mean(predicted[judged] != truth[judged]))
    if not judged.all():
        warn(
            f"{n_rows - judged.sum()} of {n_rows} rows were drawn by every member, so they are "
            "skipped. Raise n_estimators or, if the fit had uneven weights, use held-out rows."
        )
    sizes = pd.RangeIndex(1, len(errors) + 1, name="n_members")
    curve = pd.Series(errors, sizes, name="mean_squared_error" if is_number else "error")
    curve.attrs = {"oob": oob}
    return curve


def _stages(
    reading: Reading, truth: np.ndarray, left_out: np.ndarray | None
) -> Iterator[np.ndarray]:
    """Yield what the first members predict: numbers, or positions among the classes."""
    reader = reading.reader
    X = reading.rows
    # The staged_predict of scikit-learn's AdaBoost drops X's names, and then warns of that.
    if isinstance(reader, Members | SklearnAdaBoostReader):
        poll = Poll.of_model(reader, X, truth, left_out)
        w = getattr(reader.model, "estimator_weights_", np.ones(poll.n_members))
        for _, totals in poll.running_totals(w):
            yield totals.argmax(axis=1)
    elif isinstance(reader, Averages):
        total = np.zeros(len(truth))
        n_voters = np.zeros(len(truth))
        for b, numbers in enumerate(reader.numbers(X)):
            counts = 1 if left_out is None else left_out[b]
            total += counts * numbers
            n_voters += counts
            yield total / np.maximum(n_voters, 1)
    else:
        for predicted in map(np.ravel, reading.inner.staged_predict(X)):
            is_number = reader.classes is None
            yield predicted if is_number else positions_of_labels(predicted, reader.classes, None)
