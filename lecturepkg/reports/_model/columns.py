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
    X: Table, explanation: Explanation | None, truth: np.ndarray, *, classes: bool
) -> AboutColumns:
    """Look for IDs among all columns, and for leaks among those that the model uses most."""
    found = AboutColumns([], [])
    if explanation is not None:
        frame = explanation.features
        use = mean_absolute_values(explanation)
    elif isinstance(frame := as_pandas(X), pd.DataFrame):
        use = np.ones(frame.shape[1])
    else:
        return found
    leading = np.argsort(-use, kind="stable")[: None if explanation is None else _TRIED_FOR_LEAKS]
    for j, (name, given) in enumerate(frame.items()):
        column, _, usable = read_column(given)
        is_id = usable and looks_like_id(column)
        if usable and looks_like_repeated_id(column):
            found.warnings.append(repeated_id_warning(column))
            found.repeated_ids.append(name)
        elif is_id:
            advice = "If it is one, refit without it." if use[j] else "The model does not use it."
            found.warnings.append(
                f"{quoted([name])} looks like an ID, which says nothing of a new row. {advice}"
            )
        if use[j] and (is_id or j in leading):
            explained = explained_alone(column, truth, classes=classes)
            found.warnings.extend(filter(None, [leak_warning(name, explained, is_id=is_id)]))
    return found
