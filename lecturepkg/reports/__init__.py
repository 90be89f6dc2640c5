"""A look at a table before a model is fitted, and one page about the model afterwards."""

from ._model.model_report import model_report
from ._model.report import Report
from ._table.screening import Screening, screen_table

__all__ = ["Report", "Screening", "model_report", "screen_table"]
