"""The report on one model: its findings, shown as a page or as text."""

import os
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..._base.display import printable, quoted
from .findings import Findings
from .page import render
from .plain_values import plain_values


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

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain values, which ``json.dumps`` can write.

        The keys are the attributes, except those with a value for every row: ``margins``,
        ``explanation``, ``explained_rows`` and ``intervals``. ``errors`` is a dict by measure, and
        any other table is a list with a dict for each line. NaN and infinity become ``None``, and a
        label that JSON lacks, such as a date, becomes text.

        Examples
        --------
        >>> import json
        >>> from sklearn.dummy import DummyRegressor
        >>> from lecturepkg.reports import model_report
        >>> model = DummyRegressor().fit([[0], [1]], [1, 3])
        >>> figures = model_report(model, [[2], [3]], [0, 4]).to_dict()
        >>> json.dumps(figures["errors"]["mean absolute error"])
        '{"model": 2.0, "std_error": 0.0, "constant": 2.0}'
        """
        return plain_values(self)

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
        if self.auc is not None:
            auc = f"AUC {self.auc:.3f}, with a standard error of {self.auc_std_error:.3f}."
            if self.positive_class is not None:
                auc += f" The positive class is {quoted([self.positive_class])}."
            remarks.insert(0, auc)
        subject = "" if self.target is None else f" for {quoted([self.target])}"
        lines = [
            f"Report on {self.title}{subject}, judged on {self.n_rows:,} rows",
            self.errors.to_string(float_format="{:.3g}".format),
            *(textwrap.fill(printable(remark), 88) for remark in remarks),
        ]
        return "\n".join(lines)
