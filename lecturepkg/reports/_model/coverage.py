"""How often intervals and sets hold the truth, for each kind of row."""

import numpy as np
import pandas as pd

from .measures import equal_bins

_FIFTHS = 5


def coverage_by_fifth(intervals: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
    """A line for each fifth of the predictions, from the lowest. Ties share a line."""
    lower, prediction, upper = intervals[["lower", "prediction", "upper"]].to_numpy().T
    rows = pd.DataFrame(
        {"prediction": prediction, "covered": (lower <= y) & (y <= upper), "width": upper - lower}
    )
    fifths = rows.groupby(equal_bins(prediction, _FIFTHS) + 1)
    table = fifths.agg(
        rows=("covered", "size"),
        coverage=("covered", "mean"),
        width=("width", "mean"),
        lowest=("prediction", "min"),
        highest=("prediction", "max"),
    )
    return _with_std_error(table).rename_axis("fifth")


def coverage_by_class(sets: pd.DataFrame, truth: np.ndarray) -> pd.DataFrame:
    """A line for each class that has rows. ``truth`` holds positions among the sets' columns."""
    holds = sets.to_numpy()
    rows = pd.DataFrame({"covered": holds[np.arange(len(truth)), truth], "size": holds.sum(axis=1)})
    table = rows.groupby(truth).agg(
        rows=("covered", "size"), coverage=("covered", "mean"), size=("size", "mean")
    )
    return _with_std_error(table).set_axis(sets.columns[table.index]).rename_axis("class")


def _with_std_error(table: pd.DataFrame) -> pd.DataFrame:
    coverage = table["coverage"]
    table.insert(2, "std_error", np.sqrt(coverage * (1 - coverage) / table["rows"]))
    return table
