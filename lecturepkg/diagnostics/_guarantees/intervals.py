"""Intervals that hold a new row's target with a stated probability, whatever its distribution."""

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from ..._base.parameters import check_flag, check_real
from ..._base.types import Table, Targets
from ..._tables import take_rows
from .._readers.reading import Reading, open_model
from .._readers.rows import index_of
from .._readers.voting import Averages
from .._readers.wrappers import FittedModel
from .._votes.out_of_bag import independent_left_out_rows, require_bags
from .._votes.own_prediction import check_numbers
from .._votes.training_rows import require_held_out
from .conformal import JackknifePlus, conformal_radius, no_intervals_for_classes, warn_if_short
from .target_scale import TargetScale

# New rows times members in one request to the members.
_ASKED_VALUES = 2**22


def prediction_intervals(
    model: FittedModel,
    X_train: Table,
    y_train: Targets,
    X: Table,
    *,
    alpha: float = 0.1,
    oob: bool = True,
) -> pd.DataFrame:
    r"""For each new row, an interval that should hold its target with probability ``1 - alpha``.

    There are two methods, and ``oob`` chooses between them. It also decides which rows ``X_train``
    and ``y_train`` must hold. In both, :math:`k = \lceil (1 - \alpha)(n + 1) \rceil`.

    **With** ``oob=False`` **pass held-out rows.** This is split conformal prediction
    (:prf:ref:`thm-guarantees-conformal`): the prediction, plus and minus the :math:`k`-th smallest
    absolute error on those rows. It takes any regressor, and promises :math:`1 - \alpha`.

    **With** ``oob=True`` **pass the training rows.** This is the jackknife+ after bootstrap
    (:prf:ref:`thm-guarantees-jackknife`), for bagging and forests. Let :math:`m_i` be the mean of
    the members that left out row :math:`i`, and :math:`R_i = |y_i - m_i(x_i)|`.
    The interval runs from the :math:`k`-th largest of :math:`m_i(x) - R_i` to the :math:`k`-th
    smallest of :math:`m_i(x) + R_i`. The theorem promises :math:`1 - 2\alpha`, for a binomial
    number of members; in practice the coverage is near :math:`1 - \alpha`.

    For a ``TransformedTargetRegressor`` the errors are measured on the scale on which the model was
    fitted. So a model of log prices gets intervals that are positive and grow with the price.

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
        True for the jackknife+ after bootstrap, and false for split conformal prediction.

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
    reading = open_model(model, X_train).for_numbers()
    if reading.classes is not None:
        raise no_intervals_for_classes()
    method = _jackknife_plus if oob else _split_conformal
    lower, prediction, upper = method(reading, y_train, X, alpha)
    table = pd.DataFrame({"lower": lower, "prediction": prediction, "upper": upper}, index_of(X))
    table.attrs = {"alpha": alpha}
    return table


def _jackknife_plus(training: Reading, y_train: Targets, X: Table, alpha: float) -> np.ndarray:
    """Lower ends, predictions and upper ends, from the training rows of bagging or a forest."""
    reader = require_bags(training)
    assert isinstance(reader, Averages)
    y = training.truth(y_train, name="y_train")
    scale = TargetScale(training.wrapping, y)
    left_out = independent_left_out_rows(training, y)
    jackknife = JackknifePlus(np.array(list(reader.numbers(training.rows))), left_out, scale.of(y))
    warn_if_short(len(y), len(jackknife.R), alpha)

    new = training.on(X)
    ends = np.empty((2, new.n_rows))
    means = np.empty(new.n_rows)
    for some in gen_batches(new.n_rows, max(1, _ASKED_VALUES // len(left_out))):
        numbers = np.array(list(reader.numbers(take_rows(new.rows, some))))
        ends[:, some] = jackknife.ends(numbers, alpha)
        means[some] = numbers.mean(axis=0)
    check_numbers(new, means)
    lower, upper = scale.restore(*ends)
    return np.array([lower, new.prediction, upper])


def _split_conformal(held: Reading, y_held: Targets, X: Table, alpha: float) -> np.ndarray:
    """Lower ends, predictions and upper ends, from held-out rows."""
    y = held.truth(y_held, name="y_train")
    scale = TargetScale(held.wrapping, y)
    require_held_out(held, y)
    warn_if_short(len(y), len(y), alpha)
    radius = conformal_radius(np.abs(scale.of(y) - scale.of(held.prediction)), alpha)
    prediction = held.on(X).prediction
    centre = scale.of(prediction)
    lower, upper = scale.restore(centre - radius, centre + radius)
    return np.array([lower, prediction, upper])


def error_radius(held: Reading, y: Targets, alpha: float) -> float:
    """The radius of a split conformal interval of one width, in the units of y."""
    alpha = check_real("alpha", alpha, 0, 1, "()")
    held = held.for_numbers()
    if held.classes is not None:
        raise no_intervals_for_classes()
    truth = held.truth(y)
    require_held_out(held, truth)
    warn_if_short(len(truth), len(truth), alpha)
    return conformal_radius(np.abs(truth - held.prediction), alpha)
