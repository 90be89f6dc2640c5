"""A look at a table before a model is fitted, and one page about the model afterwards.

Both serve :doc:`/book/11_your_own_model`. ``_table`` screens a table as it came from a file.
``_model`` gathers the diagnostics of a fitted model and draws them with the plots. It warns of IDs
and leaks by the rules of ``_table``.
"""

from ._model.model_report import model_report
from ._model.report import Report
from ._table.screening import Screening, screen_table

__all__ = ["Report", "Screening", "model_report", "screen_table"]
