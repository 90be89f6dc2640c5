"""The findings about one model."""

import os
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ..._base.display import printable
from ..._base.storing import Storable
from ...diagnostics import BreimanBound, Certificate, Explanation
from .page import render


@dataclass(frozen=True, repr=False, eq=False)
class Report(Storable):
    """What :func:`model_report` found. A notebook shows the page, and ``print`` its first part.

    A part that does not apply to the model is ``None``, and ``skipped`` says why.

    Attributes
    ----------
    title : str
        The kind of model.
    n_rows : int
        How many rows it was judged on.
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
        interval from ``low`` to ``high``. With two classes it is about the second, and with more,
        about each row's likeliest.
    shares : DataFrame or None
        As from :func:`lecturepkg.diagnostics.margin_shares` with ``offset=False``.
    explanation : Explanation or None
        Every row's Shapley values.
    worst : DataFrame
        The worst rows, under their index: ``position``, ``truth`` and ``prediction``.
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
        forest's training rows they are out of bag, as is ``error_curve``.
    radius : float or None
        A regressor's prediction is at most this far off on 90% of new rows, on average.
    error_curve : Series or None
        As from :func:`lecturepkg.diagnostics.error_by_size`.

    Examples
    --------
    >>> from lecturepkg.bagging import RandomForestRegressor
    >>> from lecturepkg.reports import model_report
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = RandomForestRegressor(n_estimators=20, random_state=0).fit(X[:300], y[:300])
    >>> list(model_report(model, X[300:], y[300:]).skipped)
    ['Margins', "Breiman's chain"]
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

    def summary(self) -> pd.DataFrame:
        """The model's errors beside a constant's."""
        return self.errors.copy()

    def to_html(self) -> str:
        """The whole page. It runs no script and fetches nothing."""
        return render(self, standalone=True)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the page to a file, and return its path. It shows values from the rows."""
        page = self.to_html()
        path = Path(path).expanduser()
        path.write_text(page, encoding="utf-8")
        return path

    def _repr_html_(self) -> str:
        return render(self, standalone=False)

    def __repr__(self) -> str:
        remarks = [f"Warning. {warning}" for warning in self.warnings]
        remarks += [f"Skipped: {section}. {why}" for section, why in self.skipped.items()]
        lines = [
            f"Report on {self.title}, judged on {self.n_rows:,} rows",
            self.errors.to_string(float_format="{:.3g}".format),
            *(textwrap.fill(printable(remark), 88) for remark in remarks),
        ]
        return "\n".join(lines)
