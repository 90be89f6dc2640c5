"""The error of an ensemble's first members, as they are added one by one."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..._base.parameters import check_flag
from ..._base.types import Table, Vector
from ..._tables import positions_of_labels
from .._readers.additive import Additive
from .._readers.reading import Reading, open_model
from .._readers.sklearn_adaboost import SklearnAdaBoostReader
from .._readers.voting import Averages, Bagged, Members
from .._readers.wrappers import FittedModel
from .out_of_bag import check_coverage, left_out_rows, require_bags
from .own_prediction import check_numbers, checked_classes
from .poll import Poll, winners
from .training_rows import require_held_out


def error_by_size(model: FittedModel, X: Table, y: Vector, *, oob: bool = False) -> pd.Series:
    """The error of the first 1, 2, ... members: the error rate, or the mean squared error.

    The members are combined as ``predict`` combines them, so on held-out rows the last entry is
    the model's own error. Nothing is refitted. A forest's curve settles at a limit, and its dips on
    the way are noise; see :prf:ref:`thm-guarantees-size`.

    Parameters
    ----------
    model : fitted model
        Bagging, a forest, or a boosted model with ``staged_predict``, this package's or
        scikit-learn's, also in a pipeline or a search. A wrapper that changes the predictions, by
        a threshold or a calibration, is refused: pass the model inside it.
    X : table of shape (n, p)
        Rows that the model has not seen; or with ``oob=True`` the training rows, in their order.
        Training rows are otherwise refused. A booster's ``staged_predict`` takes those.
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


def require_stages(reading: Reading) -> Additive:
    """The reader, or else the refusal of a model whose first members cannot be asked alone."""
    reader = reading.trees
    if not reader or not (isinstance(reader, Bagged) or hasattr(reader.model, "staged_predict")):
        raise TypeError(
            "This model's first members cannot be asked on their own. "
            "Supported are lecturepkg's and scikit-learn's bagging, forests and boosting, and "
            "CatBoost. XGBoost and LightGBM record this curve in fit, given rows to evaluate."
        )
    return reader


def error_curve(reading: Reading, y: Vector, oob: bool) -> pd.Series:
    """The error of the first 1, 2, ... members, whose mean is :prf:ref:`thm-guarantees-size`."""
    oob = check_flag("oob", oob)
    reader = require_stages(reading)
    truth = reading.truth(y)
    left_out = None
    # Until each row has been left out, those that have must stand for the others.
    fewest_judged = 1
    if oob:
        bagged = require_bags(reading)
        left_out = left_out_rows(reading, truth)
        check_coverage(bagged, left_out)
        fewest_judged = 1 if bagged.draws_evenly else len(truth)
        if reading.wrapping.notes and reading.classes is not None:
            raise ValueError(
                "A wrapper overrules the vote, so the out-of-bag curve is not its own. For the "
                "members' curve, pass the model inside."
            )
    else:
        require_held_out(reading, truth)

    is_number = reading.classes is None
    errors = []
    judged = np.full(len(truth), not oob)
    for b, predicted in enumerate(_stages(reading, reader, truth, left_out)):
        if left_out is not None:
            judged |= left_out[b]
        if np.count_nonzero(judged) < fewest_judged:
            errors.append(np.nan)
        elif is_number:
            restored = reading.wrapping.restore_target(predicted[judged])
            errors.append(np.mean((restored - truth[judged]) ** 2))
        else:
            errors.append(np.mean(predicted[judged] != truth[judged]))
    sizes = pd.RangeIndex(1, len(errors) + 1, name="n_members")
    curve = pd.Series(errors, sizes, name="mean_squared_error" if is_number else "error")
    curve.attrs = {"oob": oob}
    return curve


def _stages(
    reading: Reading, reader: Additive, truth: np.ndarray, left_out: np.ndarray | None
) -> Iterator[np.ndarray]:
    """Yield what the first members predict: numbers, or positions among the classes."""
    X = reading.rows
    # The staged_predict of scikit-learn's AdaBoost drops X's names, and then warns of that.
    if isinstance(reader, Members | SklearnAdaBoostReader):
        poll = Poll.of_model(reader, X, truth, left_out)
        w = getattr(reader.model, "estimator_weights_", np.ones(poll.n_members))
        for b, (_, totals) in enumerate(poll.running_totals(w), start=1):
            is_whole = b == poll.n_members and left_out is None
            yield checked_classes(reading, winners(totals)) if is_whole else totals.argmax(axis=1)
    elif isinstance(reader, Averages):
        total = np.zeros(len(truth))
        n_voters = np.zeros(len(truth))
        for b, numbers in enumerate(reader.numbers(X)):
            counts = 1 if left_out is None else left_out[b]
            total += counts * numbers
            n_voters += counts
            yield total / np.maximum(n_voters, 1)
        if left_out is None:
            check_numbers(reading, total / n_voters)
    elif reading.classes is None:
        for numbers in reader.stages(X):
            yield np.ravel(numbers)
        check_numbers(reading, np.ravel(numbers))
    else:
        for labels in reader.stages(X):
            positions = positions_of_labels(np.ravel(labels), reading.classes, None)
            yield positions
        checked_classes(reading, positions[:, None] == np.arange(len(reading.classes)))
