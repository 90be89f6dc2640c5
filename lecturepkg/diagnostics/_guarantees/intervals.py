"""Intervals that hold a new row's target with a stated probability, whatever its distribution."""

from typing import Literal

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from ..._base.parameters import check_choice, check_flag, check_real
from ..._base.types import Table, Targets, Weights
from ..._runtime.seeds import Seed, draw_seeds
from ..._tables import take_rows
from .._readers.reading import Reading, open_model
from .._readers.rows import index_of
from .._readers.voting import Averages
from .._readers.wrappers import FittedModel
from .._votes.out_of_bag import independent_left_out_rows, require_bags
from .._votes.own_prediction import check_numbers
from .conformal import JackknifePlus, conformal_threshold, rows_needed, warn_if_short
from .held_rows import HeldRows, held_rows, refuse_weights_out_of_bag
from .spread import FEWEST_ROWS, MOST_ROWS, learned_spread, spread_features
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
    widths: Literal["constant", "adaptive"] = "constant",
    sample_weight: Weights = None,
    random_state: Seed = 0,
) -> pd.DataFrame:
    r"""For each new row, an interval that should hold its target with probability ``1 - alpha``.

    There are two methods, and ``oob`` chooses between them. It also decides which rows ``X_train``
    and ``y_train`` must hold. In both, :math:`k = \lceil (1 - \alpha)(n + 1) \rceil`.

    **With** ``oob=False`` **pass held-out rows.** This is split conformal prediction
    (:prf:ref:`thm-conformal-split`): the prediction, plus and minus the :math:`k`-th smallest
    absolute error on those rows. It takes any regressor, and guarantees :math:`1 - \alpha`.

    **With** ``oob=True`` **pass the training rows.** This is the jackknife+ after bootstrap
    (:prf:ref:`thm-conformal-jackknife`), for bagging and forests. Let :math:`m_i` be the mean of
    the members that left out row :math:`i`, and :math:`R_i = |y_i - m_i(x_i)|`.
    The interval runs from the :math:`k`-th largest of :math:`m_i(x) - R_i` to the :math:`k`-th
    smallest of :math:`m_i(x) + R_i`. The theorem gives :math:`1 - 2\alpha`, for a binomial
    number of members; in practice the coverage is near :math:`1 - \alpha`.

    Intervals of one width cover too seldom where the errors are large. With ``widths="adaptive"``
    each error is divided by a spread :math:`s(x)`, and each interval is stretched by it
    (:prf:ref:`thm-conformal-adaptive`). Out of bag, :math:`s` is the standard deviation of the
    members that left out the row. Otherwise a small forest learns it from the absolute errors of a
    random half of the held-out rows, 5,000 at most, and the other rows calibrate.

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
        The chance that a new target falls outside, between 0 and 1. With fewer than
        ``1 / alpha - 1`` rows the intervals are infinite, with a warning.
    oob : bool
        True for the jackknife+ after bootstrap, and false for split conformal prediction.
    widths : {"constant", "adaptive"}
        Whether the width follows the size of the errors. Fewer than 40 held-out rows are too few to
        learn that from, and give one width.
    sample_weight : array of shape (n,), optional
        With ``oob=False``, whole numbers: how often each held-out row was observed.
    random_state : int, Generator or None
        Seeds the split and the forest of adaptive widths on held-out rows. It is fixed by default,
        so that a row gets the same interval in every call.

    Returns
    -------
    DataFrame
        ``lower``, ``prediction`` and ``upper`` for each row of ``X``, under its index.
        ``attrs["alpha"]`` is ``alpha``.

    Examples
    --------
    >>> from sklearn.model_selection import train_test_split
    >>> from lecturepkg.bagging import RandomForestRegressor
    >>> from lecturepkg.datasets import load_bikeshare
    >>> from lecturepkg.diagnostics import prediction_intervals
    >>> X, X_new, y, y_new = train_test_split(*load_bikeshare(), train_size=1000, random_state=0)
    >>> forest = RandomForestRegressor(random_state=0).fit(X, y)
    >>> table = prediction_intervals(forest, X, y, X_new, widths="adaptive")
    >>> round(float(y_new.between(table["lower"], table["upper"]).mean()), 1)
    0.9
    """
    alpha = check_real("alpha", alpha, 0, 1, "()")
    oob = check_flag("oob", oob)
    adaptive = check_choice("widths", widths, ("constant", "adaptive")) == "adaptive"
    reading = require_numbers(open_model(model, X_train))
    new = reading.on(X)
    if oob:
        refuse_weights_out_of_bag(sample_weight)
        lower, upper = _jackknife_plus(reading, y_train, new, alpha, adaptive)
    else:
        held = held_rows(reading, y_train, sample_weight, "y_train")
        lower, upper = _split_conformal(held, new, alpha, adaptive, random_state)
    return as_interval_table(lower, new.prediction, upper, X, alpha)


def require_numbers(reading: Reading) -> Reading:
    """The model as a regressor, or else the refusal of a classifier."""
    reading = reading.for_numbers()
    if reading.classes is not None:
        raise ValueError(
            "The model predicts classes, and an interval is for a number. prediction_sets() and "
            "certify() take a classifier."
        )
    return reading


def as_interval_table(
    lower: np.ndarray, prediction: np.ndarray, upper: np.ndarray, X: Table, alpha: float
) -> pd.DataFrame:
    table = pd.DataFrame({"lower": lower, "prediction": prediction, "upper": upper}, index_of(X))
    table.attrs = {"alpha": alpha}
    return table


def _jackknife_plus(
    training: Reading, y_train: Targets, new: Reading, alpha: float, adaptive: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Lower and upper ends, from the training rows of bagging or a forest."""
    reader = require_bags(training)
    assert isinstance(reader, Averages)
    y = training.truth(y_train, name="y_train")
    scale = TargetScale(training.wrapping, y)
    left_out = independent_left_out_rows(training, y)
    fitted = np.array(list(reader.numbers(training.rows)))
    jackknife = JackknifePlus(fitted, left_out, scale.of(y), adaptive=adaptive)
    warn_if_short(len(y), len(jackknife.R), alpha)

    ends = np.empty((2, new.n_rows))
    means = np.empty(new.n_rows)
    for some in gen_batches(new.n_rows, max(1, _ASKED_VALUES // len(left_out))):
        numbers = np.array(list(reader.numbers(take_rows(new.rows, some))))
        ends[:, some] = jackknife.ends(numbers, alpha)
        means[some] = numbers.mean(axis=0)
    check_numbers(new, means)
    return scale.restore(*ends)


def _split_conformal(
    rows: HeldRows, new: Reading, alpha: float, adaptive: bool, random_state: Seed
) -> tuple[np.ndarray, np.ndarray]:
    """Lower and upper ends, from held-out rows."""
    held, y, counts = rows
    scale = TargetScale(held.wrapping, y)
    warn_if_short(counts.sum(), counts.sum(), alpha)
    held_centre = scale.of(held.prediction)
    R = np.abs(scale.of(y) - held_centre)
    centre = scale.of(new.prediction)
    if adaptive:
        centres = np.concatenate([held_centre, centre])
        features, categorical = spread_features([held.inputs, new.inputs], centres)
        radii = adaptive_radii(features, categorical, R, counts, alpha, random_state)[len(R) :]
    else:
        radii = np.full(len(centre), conformal_threshold(R, counts, alpha))
    return scale.restore(centre - radii, centre + radii)


def adaptive_radii(
    features: np.ndarray,
    categorical: list[int],
    R: np.ndarray,
    counts: np.ndarray,
    alpha: float,
    random_state: Seed,
) -> np.ndarray:
    """r s(x) for every row of ``features``; see :prf:ref:`thm-conformal-adaptive`.

    The first rows are held out, with absolute errors R. Some of them teach s, and the others give
    r, since s must be fixed before the calibration rows are seen.
    """
    n = int(counts.sum())
    n_teaching = min(n // 2, n - rows_needed(alpha), MOST_ROWS)
    s = np.ones(len(features))
    if n_teaching >= FEWEST_ROWS:
        split_seed, forest_seed = draw_seeds(random_state, 2)
        # Drawn among all n observations, so the copies of one row may fall on both sides.
        drawn = np.random.default_rng(split_seed).choice(n, n_teaching, replace=False)
        teaching = np.searchsorted(np.cumsum(counts), drawn, side="right")
        s = learned_spread(features, categorical, teaching, R[teaching], forest_seed)
        counts = counts - np.bincount(teaching, minlength=len(counts))
    return conformal_threshold(R / s[: len(R)], counts, alpha) * s


def error_radius(reading: Reading, y: Targets, alpha: float) -> float:
    """The radius of a split conformal interval of one width, in the units of y."""
    alpha = check_real("alpha", alpha, 0, 1, "()")
    held, truth, counts = held_rows(require_numbers(reading), y)
    warn_if_short(len(truth), len(truth), alpha)
    return conformal_threshold(np.abs(truth - held.prediction), counts, alpha)
