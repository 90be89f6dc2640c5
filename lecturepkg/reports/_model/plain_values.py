"""A report's figures as values that JSON can hold."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from .findings import Findings

# These have a value for every row, and are read from the report itself.
_LEFT_OUT = ("margins", "explanation", "explained_rows", "intervals")


def plain_values(report: Findings) -> dict[str, Any]:
    """See :meth:`Report.to_dict`."""
    values = {name: getattr(report, name) for name in Findings.__dataclass_fields__}
    for name in _LEFT_OUT:
        del values[name]
    values["errors"] = report.errors.to_dict("index")
    values["worst"] = _records(report.worst, "row")
    if report.by_class is not None:
        values["by_class"] = _records(report.by_class, "class")
    if report.coverage is not None:
        values["coverage"] = _records(report.coverage, str(report.coverage.index.name))
    if report.shares is not None:
        values["shares"] = _records(report.shares, "feature")
    if report.calibration is not None:
        values["calibration"] = report.calibration.to_dict("records")
    if report.error_curve is not None:
        values["error_curve"] = _records(report.error_curve.to_frame(), "members")
    if report.breiman is not None:
        values["breiman"] = asdict(report.breiman)
    if report.certificate is not None:
        values["certificate"] = asdict(report.certificate)
    return _plain(values)


def _records(table: pd.DataFrame, label: str) -> list[dict[Any, Any]]:
    """A list, because a label need not be text, and a key in JSON must."""
    lines = zip(table.index, table.to_dict("records"), strict=True)
    return [{label: name, **line} for name, line in lines]


def _plain(value: object) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(each) for each in value]
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
