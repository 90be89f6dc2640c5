"""Which features earn a model of trees its margin."""

import numpy as np
import pandas as pd

from ..._base.parameters import check_flag
from ..._base.types import Table, Vector, Weights
from ..._tables import as_targets, check_aligned
from .._readers.checks import require_classes, require_margins
from .._readers.feature_groups import FeatureGroups
from .._readers.reading import open_model
from .._readers.wrappers import FittedModel
from .._shapley.parts import Parts
from .means import normalised_weights, require_variation
from .share_formulas import (
    coded_classes,
    have_standard_errors,
    jackknife_factors,
    shares_and_errors,
)


def margin_shares(
    model: FittedModel,
    X: Table,
    y: Vector,
    *,
    sample_weight: Weights = None,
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
    rows for this model, and not that of refitting it. It is NaN with under ten rows outside the
    commonest class.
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
        class widen the standard errors. If they leave it under 30 effective rows, those are NaN.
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
    parts = Parts(open_model(model, X), n_jobs)
    return shares_of_parts(parts, y, sample_weight, feature_groups, offset)


def shares_of_parts(
    parts: Parts, y: Vector, sample_weight: Weights, feature_groups: FeatureGroups, offset: bool
) -> pd.DataFrame:
    """:func:`margin_shares`, of a model that is open."""
    reading = parts.reading
    offset = check_flag("offset", offset)
    parts.require()
    w = normalised_weights(sample_weight, len(reading.score))
    groups = reading.groups(feature_groups)
    names = groups.names_and_offset if offset else groups.names
    check_aligned(reading.X, y=y, sample_weight=sample_weight)
    is_number = reading.for_target(y).classes is None
    if is_number:
        truth = np.zeros(len(w), dtype=np.intp)
        target = reading.wrapping.transform_target(as_targets(y, len(w)))
        as_targets(target, len(w), "The transformed y")
        require_variation(target, w, "value")
    else:
        require_margins(reading.reader)
        truth = reading.truth(y)
        require_variation(truth, w, "class")

    values, H, size = parts.signed()
    if is_number:
        Y = (target - w @ target)[:, None]
        Y /= np.abs(Y[w > 0]).max()
    else:
        Y = coded_classes(truth, len(require_classes(reading.reader)), H.shape[1])
    if is_number or not offset:
        # Then mean(Y H) is a covariance, and nothing is left for the offset.
        Y = Y - w @ Y
        H = H - w @ H
    phi, kept = groups.add_up(values.phi, values.used)
    table = shares_and_errors(phi, H, Y, w, jackknife_factors(truth, w), size)
    # A feature that the model never uses has a share of exactly 0, if there are shares at all.
    of_unused = 0.0 if table["share"].notna().all() else np.nan
    table.index = pd.Index([*kept, len(groups.names)])
    table = table.reindex(range(len(groups.names) + 1), fill_value=of_unused)
    if not have_standard_errors(truth, w, None if is_number else reading.classes):
        table["std_error"] = np.nan
    if is_number:
        table.iloc[-1] = of_unused
    table = table.iloc[: len(names)].set_axis(names)
    table.attrs = {"scale": reading.scale, "note": reading.note}
    return table
