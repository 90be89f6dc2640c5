"""How large a model's error tends to be on each row, as learned from some held-out rows."""

import numpy as np
import pandas as pd

from ..._base.messages import collected_warnings
from ..._base.types import Table
from ..._tables import ORDERED, as_floats, as_pandas, count_columns, count_rows, kind_of, names_of
from ...bagging import RandomForestRegressor
from .._readers.rows import dense

_LEAF_ROWS = 10
# Fewer rows cannot fill two leaves. More improve the widths little, and can calibrate instead.
FEWEST_ROWS = 2 * _LEAF_ROWS
MOST_ROWS = 5_000
# Of a wider table, such as counts of words, only the model's prediction is used.
_MOST_COLUMNS = 1_000


def spread_features(tables: list[Table], predictions: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """A matrix of the predictions and the tables' rows, and which of its columns are categories.

    The model may take what our trees refuse, so nothing is refused here. Infinity becomes a blank,
    and whatever is no number or date becomes a category.
    """
    columns = [predictions]
    categorical = []
    for _, column in _stacked(tables).items():
        if (kind := kind_of(column)) in ORDERED:
            values = as_floats(column, kind)
            columns.append(np.where(np.isfinite(values), values, np.nan))
        else:
            categorical.append(len(columns))
            columns.append(pd.factorize(column.astype(str))[0])
    return np.column_stack(columns), categorical


def _stacked(tables: list[Table]) -> pd.DataFrame:
    """The tables, one under another; or no columns, if the rows are documents or the like."""
    widths = [count_columns(table) or 0 for table in tables]
    is_flat = all(len(getattr(table, "shape", ())) <= 2 for table in tables)
    if not is_flat or not 0 < min(widths) <= max(widths) <= _MOST_COLUMNS:
        return pd.DataFrame(index=range(sum(map(count_rows, tables))))
    frames = [pd.DataFrame(as_pandas(dense(table))) for table in tables]
    if not all(map(names_of, tables)):
        frames = [frame.set_axis(range(frame.shape[1]), axis="columns") for frame in frames]
    return pd.concat(frames, join="inner", ignore_index=True)


def learned_spread(
    features: np.ndarray, categorical: list[int], rows: np.ndarray, R: np.ndarray, seed: int
) -> np.ndarray:
    """s(x) > 0 for every row of ``features``, from the absolute errors R of those in ``rows``."""
    if not R.any():
        return np.ones(len(features))
    forest = RandomForestRegressor(
        n_estimators=50,
        max_features=None,
        min_samples_leaf=_LEAF_ROWS,
        categorical_features=categorical or None,
        random_state=seed,
    )
    # A warning, of an ID for example, would be about a forest that the user never asked for.
    with collected_warnings():
        expected = forest.fit(features[rows], R / R.mean()).predict(features)
    # A region with no errors so far may yet have one, and a width of 0 could never cover it.
    return R.mean() * (expected + 0.05)
