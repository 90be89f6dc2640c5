"""The values that a report holds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._base.storing import Storable
from ...diagnostics import BreimanBound, Certificate, Explanation


@dataclass(frozen=True, repr=False, eq=False)
class Findings(Storable):
    """The fields of a :class:`Report`, which are all that its page is made from.

    Attributes
    ----------
    title : str
        The kind of model.
    n_rows : int
        How many rows it was judged on: those of positive weight.
    weighted : bool
        Whether their weights differ.
    errors : DataFrame
        For each measure, the ``model``'s value, its ``std_error`` and the best ``constant``'s.
    by_class : DataFrame or None
        Each class's number of ``rows`` and its ``error`` rate.
    margins : ndarray of shape (n,), or None
        As from :func:`lecturepkg.diagnostics.margins`.
    calibration : DataFrame or None
        For up to ten bins of ``rows``, the mean ``predicted``, and the mean ``observed`` with a 95%
        interval from ``low`` to ``high``. With two classes it is about the positive one, and with
        more, about each row's likeliest.
    shares : DataFrame or None
        As from :func:`lecturepkg.diagnostics.margin_shares` with ``offset=False``.
    explanation : Explanation or None
        The Shapley values of every row, or of ``explained_rows``.
    worst : DataFrame
        The worst rows, under their labels in ``X``: ``truth``, ``prediction``, and their
        ``position`` among the rows that were judged.
    breiman : BreimanBound or None
        Breiman's chain.
    warnings : tuple of str
        Reasons to doubt the model or these figures.
    notes : tuple of str
        What to know in reading them.
    skipped : dict
        The reason for each section that is left out.
    certificate : Certificate or None
        Upper limits on a classifier's error, from :func:`lecturepkg.diagnostics.certify`. On a
        forest's training rows they are out of bag, as are ``breiman`` and ``error_curve``.
    radius : float or None
        A regressor's prediction is at most this far off on 90% of new rows, on average.
    error_curve : Series or None
        As from :func:`lecturepkg.diagnostics.error_by_size`.
    explained_rows : ndarray or None
        If the rows were sampled, the positions of the sample and of the worst rows, ascending.
    target : str or None
        The name of ``y``, if it has one.
    positive_class : label or None
        The second of two classes, which the probabilities and the Shapley values are about.
    auc, auc_std_error : float or None
        The area under the ROC curve. With over two classes, the mean of each against the rest.
    intervals : DataFrame or None
        A regressor's adaptive 90% intervals, as from
        :func:`lecturepkg.diagnostics.prediction_intervals`. Each random half of the rows gets them
        from the other half.
    coverage : DataFrame or None
        The ``rows``, their ``coverage`` and its ``std_error``. For a regressor these are of the
        ``intervals``, in each fifth of the predictions from ``lowest`` to ``highest``, with the
        mean ``width``. For a classifier they are of 90% sets from
        :func:`lecturepkg.diagnostics.prediction_sets`, made by halves too, in each class, with the
        mean ``size``.
    """

    title: str
    n_rows: int
    weighted: bool
    errors: pd.DataFrame
    by_class: pd.DataFrame | None
    margins: np.ndarray | None
    calibration: pd.DataFrame | None
    shares: pd.DataFrame | None
    explanation: Explanation | None
    worst: pd.DataFrame
    breiman: BreimanBound | None
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    skipped: dict[str, str]
    certificate: Certificate | None = None
    radius: float | None = None
    error_curve: pd.Series | None = None
    explained_rows: np.ndarray | None = None
    target: str | None = None
    positive_class: object = None
    auc: float | None = None
    auc_std_error: float | None = None
    intervals: pd.DataFrame | None = None
    coverage: pd.DataFrame | None = None
