"""What a report says of the columns: IDs and leaks, by the rules that screen a table."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._base.display import quoted
from ..._base.types import Table
from ..._tables import as_pandas
from ...diagnostics import Explanation
from .._table.suspects import (
    explained_alone,
    leak_warning,
    looks_like_id,
    looks_like_repeated_id,
    repeated_id_warning,
)
from .._table.text_columns import read_column
from .measures import mean_absolute_values

_TRIED_FOR_LEAKS = 10


class AboutColumns(NamedTuple):
    """Sentences for the page, and the names of the IDs that have several rows each."""

    warnings: list[str]
    repeated_ids: list[object]


def about_columns(
    X: Table,
    truth: np.ndarray,
    explanation: Explanation | None,
    explained: np.ndarray,
    *,
    classes: bool,
) -> AboutColumns:
    """Look for IDs among all columns, and for leaks among those that the model uses most.

    ``explained`` holds the positions of the explanation's rows. A column that the explanation
    does not name is taken to be used.
    """
    found = AboutColumns([], [])
    if not isinstance(frame := as_pandas(X), pd.DataFrame):
        if explanation is None:
            return found
        frame, truth = explanation.features, truth[explained]
    use = pd.Series(dtype=float)
    if explanation is not None:
        use = pd.Series(mean_absolute_values(explanation), explanation.features.columns)
    unused = set(use.index[use == 0])
    minor = set(use.sort_values(ascending=False, kind="stable").index[_TRIED_FOR_LEAKS:])
    for name, given in frame.items():
        column, _, usable = read_column(given)
        is_id = usable and looks_like_id(column)
        if usable and looks_like_repeated_id(column):
            found.warnings.append(repeated_id_warning(column))
            found.repeated_ids.append(name)
        elif is_id:
            advice = "It is not used." if name in unused else "If it is one, refit without it."
            found.warnings.append(
                f"{quoted([name])} looks like an ID, which says nothing of a new row. {advice}"
            )
        if name not in unused and (is_id or name not in minor):
            alone = explained_alone(column, truth, classes=classes)
            found.warnings.extend(filter(None, [leak_warning(name, alone, is_id=is_id)]))
    return found
