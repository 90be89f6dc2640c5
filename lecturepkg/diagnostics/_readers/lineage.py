"""From which input columns each output of a pipeline's steps is made.

A step that names its outputs after its inputs is given marked names, and the marks are read back.
Any other step is tried on some rows, with one input changed at a time.
"""

import copy
import re
from collections import UserList
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer

from ..._base.types import Table
from ..._tables import as_given, as_pandas, count_columns, count_rows, take_columns, take_rows
from .rows import dense
from .wrappers import Step

# For each output, the positions of its inputs.
Sources: TypeAlias = list[frozenset[int]]

_ROWS_TRIED = 200
# Between two characters that Unicode leaves unassigned for good, so that no name holds them.
_MARK = "\ufdd0{}\ufdd1"


def sources_of(steps: Sequence[Step], X: Table) -> Sources:
    """The sources of the last step's outputs among the columns of X."""
    X = as_given(X)
    spread = np.linspace(0, count_rows(X) - 1, min(count_rows(X), _ROWS_TRIED)).astype(np.intp)
    return _through(steps, take_rows(X, spread))


def _through(steps: Sequence[Step], X: Table) -> Sources:
    sources = _one_to_one(_width(X))
    for step in steps:
        if step not in (None, "passthrough"):
            output = step.transform(X)
            sources = _composed(sources, _of_step(step, X, output))
            X = output
    return sources


def _of_step(step: Step, X: Table, output: Table) -> Sources:
    if isinstance(step, FrozenEstimator):
        return _of_step(step.estimator, X, output)
    if isinstance(step, Pipeline):
        return _through([inner for _, inner in step.steps], X)
    if isinstance(step, FeatureUnion):
        kept = [inner for _, inner in step.transformer_list if inner != "drop"]
        return [each for inner in kept for each in _through([inner], X)]
    if isinstance(step, ColumnTransformer):
        return _of_columns(step, X)
    if _width(X) == 1:
        return [frozenset([0])] * _width(output)
    if isinstance(step, FunctionTransformer):
        if step.func is None or (isinstance(step.func, np.ufunc) and step.func.signature is None):
            return _one_to_one(_width(X))
        # The names that it promises say nothing of what its function does.
        return _by_trial(step, X, output)
    return _by_names(step, _width(X), _width(output)) or _by_trial(step, X, output)


def _of_columns(step: ColumnTransformer, X: Table) -> Sources:
    sources: Sources = []
    for name, inner, chosen in step.transformers_:
        if step.output_indices_[name].start == step.output_indices_[name].stop:
            continue
        columns = _positions(chosen, step, X)
        rows = take_columns(X, columns)
        if np.isscalar(chosen):
            n_outputs = step.output_indices_[name].stop - step.output_indices_[name].start
            own = [frozenset([0])] * n_outputs
        else:
            own = _through([inner], rows)
        sources += _composed([frozenset([int(j)]) for j in columns], own)
    return sources


def _positions(chosen: Any, step: ColumnTransformer, X: Table) -> np.ndarray:
    """Where a ColumnTransformer's choice of columns is in X, whose order may not be fit's."""
    if isinstance(chosen, UserList):
        chosen = chosen.data  # scikit-learn 1.6 lists the remainder in one that warns when read.
    frame = as_pandas(X)
    present = frame.columns if isinstance(frame, pd.DataFrame) else None
    fitted = getattr(step, "feature_names_in_", None)
    position = np.arange(_width(X))
    if fitted is not None and present is not None:
        position = present.get_indexer(pd.Index(fitted))
    keys = [chosen.start, chosen.stop] if isinstance(chosen, slice) else np.ravel(chosen).tolist()
    if any(isinstance(key, str) for key in keys):
        by_name = pd.Series(position, index=fitted)
        return np.ravel(by_name.loc[chosen if isinstance(chosen, slice) else keys])
    return position[chosen if isinstance(chosen, slice) else keys]


def _by_names(step: BaseEstimator, n_inputs: int, n_outputs: int) -> Sources | None:
    marked = copy.copy(step)
    marks = np.array([_MARK.format(j) for j in range(n_inputs)], dtype=object)
    try:
        marked.feature_names_in_ = marks
        names = marked.get_feature_names_out(marks)
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
    mark = re.compile(_MARK.format(r"(\d+)"))
    sources = [frozenset(map(int, mark.findall(str(name)))) for name in names]
    # An unmarked name is a constant's, as in a polynomial, or else tells nothing.
    told = all(each or name == "1" for each, name in zip(sources, names, strict=True))
    return sources if told and len(sources) == n_outputs else None


def _by_trial(step: Step, X: Table, output: Table) -> Sources:
    before = _as_frame(output)
    moved = np.zeros((_width(X), before.shape[1]), dtype=bool)
    for j in range(_width(X)):
        for changed in _changes(X, j):
            # A step may refuse the changed values.
            with suppress(ValueError, TypeError, KeyError), np.errstate(all="ignore"):
                after = _as_frame(step.transform(changed))
                if after.shape == before.shape:
                    moved[j] |= _differ(before, after)
    names = list(_as_frame(X).columns)
    sources = []
    for name, inputs in zip(before.columns, moved.T, strict=True):
        # An output that never moved, as on a single row, is the input of its name if there is one.
        fallback = [names.index(name)] if name in names else range(len(names))
        sources.append(frozenset(np.flatnonzero(inputs).tolist() or fallback))
    return sources


def _changes(X: Table, j: int) -> list[Table]:
    """X with column j moved down a row, and with its numbers or dates made larger."""
    frame = _as_frame(X)
    column = frame.iloc[:, j]
    others = [column.iloc[np.roll(np.arange(len(column)), 1)].array]
    if column.dtype.kind in "iuf":
        others.append((2 * column + 1).array)
    elif column.dtype.kind in "mM":
        others.append((column + pd.Timedelta(days=400, hours=7, minutes=7)).array)
    tables = []
    for values in others:
        table = frame.copy()
        table.isetitem(j, values)
        tables.append(_like(X, table))
    return tables


def _like(X: Table, frame: pd.DataFrame) -> Table:
    """A frame as the kind of object that X is."""
    if isinstance(X, pd.DataFrame):
        return frame
    if isinstance(X, sparse.sparray | sparse.spmatrix):
        return type(X)(frame.to_numpy())
    if isinstance(X, np.ndarray | list | tuple):
        return frame.to_numpy()
    columns = {
        name: column.astype(object).where(column.notna(), None) for name, column in frame.items()
    }
    table = nw.from_native(X, eager_only=True, pass_through=True)
    assert isinstance(table, nw.DataFrame)
    values = {str(name): column.tolist() for name, column in columns.items()}
    return nw.from_dict(values, table.schema, backend=table.implementation).to_native()


def _differ(before: pd.DataFrame, after: pd.DataFrame) -> np.ndarray:
    pairs = ((before.iloc[:, k], after.iloc[:, k]) for k in range(before.shape[1]))
    return np.array([not old.astype(object).equals(new.astype(object)) for old, new in pairs])


def _as_frame(X: Table) -> pd.DataFrame:
    return pd.DataFrame(as_pandas(dense(X)))


def _width(X: Table) -> int:
    return count_columns(X) or 1


def _one_to_one(width: int) -> Sources:
    return [frozenset([j]) for j in range(width)]


def _composed(first: Sources, second: Sources) -> Sources:
    """The sources of the second's outputs among the first's inputs."""
    joined = {each: frozenset().union(*(first[j] for j in each)) for each in set(second)}
    return [joined[each] for each in second]
