"""The report on one model: its findings, shown as a page or as text."""

import os
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..._base.display import printable
from .findings import Findings
from .page import render


@dataclass(frozen=True, repr=False, eq=False)
class Report(Findings):
    """What :func:`model_report` found. A notebook shows the page, and ``print`` its first part.

    A part that does not apply to the model is ``None``, and ``skipped`` says why.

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
