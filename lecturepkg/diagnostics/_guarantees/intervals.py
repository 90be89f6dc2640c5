"""Intervals that hold a new row's target with a stated probability, whatever its distribution."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from ..._base.parameters import check_flag, check_real
from ..._tables import as_targets, check_aligned, count_rows, take_rows
from .._examination import examine
from .._readers import UnsupportedModelError, read_rows
from .._readers.voting import Averages
from .._votes.out_of_bag import independent_left_out_rows, require_held_out
from .conformal import JackknifePlus, conformal_radius, no_intervals_for_classes, warn_if_short

# New rows times members in one request to the members.
_ASKED_VALUES = 2**22


def prediction_intervals(
    model: Any, X_train: Any, y_train: Any, X: Any, *, alpha: float = 0.1, oob: bool = True
) -> pd.DataFrame:
    r"""For each new row, an interval that should hold its target with probability ``1 - alpha``.

    This is the jackknife+ after bootstrap (:prf:ref:`thm-guarantees-jackknife`), which needs no
    further fit and no spare rows. Let :math:`m_i` be the mean of the members that left out row
    :math:`i`, :math:`R_i = |y_i - m_i(x_i)|` and :math:`k = \lceil (1 - \alpha)(n + 1) \rceil`.
    The interval runs from the :math:`k`-th largest of :math:`m_i(x) - R_i` to the :math:`k`-th
    smallest of :math:`m_i(x) + R_i`. The theorem promises :math:`1 - 2\alpha`, for a binomial
    number of members; in practice the coverage is near :math:`1 - \alpha`.

    Coverage is an average over rows like the training rows. It does not hold for each kind of row,
    and is lost if the data drift. Time grows as training rows times new rows times members.

    Parameters
    ----------
    model : fitted regressor
        Bagging or a forest, this package's or scikit-learn's, also in a pipeline, a search or a
        ``TransformedTargetRegressor``. What those wrappers learned is taken as fixed, but a step
        that learned from ``y`` is refused. With ``oob=False``, anything with ``predict``.
    X_train : table of shape (n, p)
        The training rows, in their order. With ``oob=False``, held-out rows instead.
    y_train : array of shape (n,)
        Their targets.
    X : table of shape (m, p)
        The new rows.
    alpha : float
        The share of new rows that may fall outside, between 0 and 1. With fewer than
        ``1 / alpha - 1`` rows the intervals are infinite, with a warning.
    oob : bool
        If false, use split conformal prediction (:prf:ref:`thm-guarantees-conformal`): the
        prediction, plus and minus the :math:`k`-th smallest absolute error on the held-out rows.
        It promises :math:`1 - \alpha`.

    Returns
    -------
    DataFrame
        ``lower``, ``prediction`` and ``upper`` for each row of ``X``, under its index.
        ``attrs["alpha"]`` is ``alpha``.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from lecturepkg.bagging import RandomForestRegressor
    >>> from lecturepkg.diagnostics import prediction_intervals
    >>> X, y = load_diabetes(return_X_y=True)
    >>> forest = RandomForestRegressor(random_state=0).fit(X[:300], y[:300])
    >>> table = prediction_intervals(forest, X[:300], y[:300], X[300:])
    >>> inside = (table["lower"] <= y[300:]) & (y[300:] <= table["upper"])
    >>> round(float(inside.mean()), 1)
    0.9
    """
    alpha = check_real("alpha", alpha, 0, 1, "()")
    oob = check_flag("oob", oob)
    check_aligned(X_train, y_train=y_train)
    method = _out_of_bag if oob else _held_out
    lower, prediction, upper = method(model, X_train, y_train, X, alpha)
    index = X.index if isinstance(X, pd.DataFrame | pd.Series) else None
    table = pd.DataFrame({"lower": lower, "prediction": prediction, "upper": upper}, index)
    table.attrs = {"alpha": alpha}
    return table


def _out_of_bag(model: Any, X_train: Any, y_train: Any, X: Any, alpha: float) -> np.ndarray:
    _require_regressor(model)
    try:
        wrapping, reader, training = read_rows(model, X_train)
    except UnsupportedModelError:
        raise _no_bags(model) from None
    if not isinstance(reader, Averages):
        raise _no_bags(getattr(reader, "model", model))
    y = as_targets(y_train, count_rows(training), "y_train")
    left_out = independent_left_out_rows(reader, wrapping, training, wrapping.transform_target(y))
    fitted = np.array(list(reader.numbers(training)))
    jackknife = JackknifePlus(fitted, left_out, y, wrapping.restore_target)
    del fitted
    warn_if_short(len(y), len(jackknife.R), alpha)

    def blocks(rows: Any) -> Iterator[np.ndarray]:
        for some in gen_batches(count_rows(rows), max(1, _ASKED_VALUES // len(left_out))):
            new = np.array(list(reader.numbers(take_rows(rows, some))))
            lower, upper = jackknife.ends(new, alpha)
            yield np.array([lower, wrapping.restore_target(new.mean(axis=0)), upper])

    return np.hstack(list(blocks(reader.checked(wrapping.transform(X)))))


def _held_out(model: Any, X_held: Any, y_held: Any, X: Any, alpha: float) -> np.ndarray:
    _require_regressor(model)
    reader = None
    # The method needs only predictions. Reading the model serves to catch its training rows.
    with suppress(UnsupportedModelError):
        wrapping, reader, rows = read_rows(model, X_held)
    if getattr(reader, "classes_are_assumed", False):
        # Such a booster may as well predict a number, and only its own predict can say which.
        reader = None
    if reader is None and not hasattr(model, "predict"):
        raise TypeError(f"model must have a method predict; got a {type(model).__name__}.")

    def predict(table: Any) -> np.ndarray:
        numbers = model.predict(table) if reader is None else examine(model, table).prediction
        return as_targets(numbers, count_rows(table), "The model's prediction")

    y = as_targets(y_held, count_rows(X_held), "y_train")
    if reader is not None:
        if reader.classes is not None:
            raise no_intervals_for_classes()
        require_held_out(reader, wrapping, rows, y)
    warn_if_short(len(y), len(y), alpha)
    radius = conformal_radius(np.abs(y - predict(X_held)), alpha)
    prediction = predict(X)
    return np.array([prediction - radius, prediction, prediction + radius])


def _require_regressor(model: Any) -> None:
    # CatBoost's regressors have classes_ too, but none in it.
    if len(getattr(model, "classes_", ())):
        raise no_intervals_for_classes()


def _no_bags(model: Any) -> ValueError:
    return ValueError(
        f"A model of type {type(model).__name__} has no members that left rows out, as bagging "
        "and forests have. Pass held-out rows in place of the training rows, and oob=False."
    )
