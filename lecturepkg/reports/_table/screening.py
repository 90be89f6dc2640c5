"""A table as it came from a file, made ready for a model, with a note of every change."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from ..._base.display import TableDisplay, quoted
from ..._base.parameters import check_choice
from ..._base.types import Table
from ..._tables import ORDERED, TIMES, as_floats, as_matrix, as_pandas, kind_of
from .suspects import (
    explained_alone,
    leak_warning,
    looks_like_id,
    looks_like_repeated_id,
    repeated_id_warning,
)
from .text_columns import read_column

# Whole numbers with no more values than this are taken for the codes of classes.
_MOST_CODES = 10
# A smaller class cannot be split into rows to fit and rows to judge by.
_LEAST_IN_A_CLASS = 8
FEW_IN_A_CLASS = 50


@dataclass(frozen=True, repr=False, eq=False)
class Screening(TableDisplay):
    """The usable part of a table, and what was found in it. It displays a line for each column.

    Attributes
    ----------
    X : DataFrame
        The columns to predict from: numbers, dates and text. Its rows keep the table's labels.
    y : Series
        The target, with no blanks.
    classes : ndarray or None
        The sorted labels, or ``None`` if the target is a number.
    groups : Series or None
        The column that ``group`` named.
    alone : Series
        The share of the target's variance that each column of ``X`` explains on its own, by
        two-fold cross-validation on at most 10,000 rows. It is never below 0.
    set_aside : tuple of str
        The columns that are not in ``X``.
    notes : tuple of str
        A sentence for everything that was changed or set aside.
    warnings : tuple of str
        A sentence for each likely leak and repeated ID, and for small classes.
    repeated_ids : tuple of str
        The columns that seem to name customers, patients or the like, who have several rows each.

    Examples
    --------
    >>> from lecturepkg.datasets import load_breast_cancer
    >>> from lecturepkg.reports import screen_table
    >>> X, y = load_breast_cancer()
    >>> data = screen_table(X.assign(tumour=y), "tumour")
    >>> data.classes.tolist(), data.summary().columns.tolist()
    (['benign', 'malignant'], ['kind', 'distinct', 'missing', 'alone'])
    """

    X: pd.DataFrame
    y: pd.Series
    classes: np.ndarray | None
    groups: pd.Series | None
    alone: pd.Series
    set_aside: tuple[str, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    repeated_ids: tuple[str, ...] = ()

    def summary(self) -> pd.DataFrame:
        """Each column's ``kind``, its numbers of ``distinct`` and ``missing`` values, ``alone``."""
        kinds = pd.Series({name: kind_of(column) for name, column in self.X.items()})
        counts = {"distinct": self.X.nunique(), "missing": self.X.isna().sum()}
        return pd.DataFrame({"kind": kinds, **counts, "alone": self.alone.round(2)})

    def _remark(self) -> str:
        return " ".join(self.warnings + self.notes)

    def encoder(self, min_frequency: int = 30) -> ColumnTransformer:
        """An unfitted transformer that turns rows of ``X`` into numbers, for a linear model.

        Numbers and dates are standardised, with the median for a blank. Text becomes dummies,
        named ``column=value``, and the values seen fewer than ``min_frequency`` times share one.
        """
        ordered = [name for name, column in self.X.items() if kind_of(column) in ORDERED]
        numbers = make_pipeline(
            FunctionTransformer(_as_numbers, feature_names_out="one-to-one"),
            SimpleImputer(strategy="median", keep_empty_features=True),
            StandardScaler(),
        )
        as_objects = FunctionTransformer(_as_objects, feature_names_out="one-to-one")
        dummies = OneHotEncoder(
            min_frequency=min_frequency,
            handle_unknown="infrequent_if_exist",
            sparse_output=False,
            feature_name_combiner=_dummy_name,
        )
        text = [name for name in self.X if name not in ordered]
        steps = [("numbers", numbers, ordered), ("text", make_pipeline(as_objects, dummies), text)]
        encoder = ColumnTransformer(steps, verbose_feature_names_out=False)
        return encoder.set_output(transform="pandas")


def _as_numbers(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(as_matrix(rows, allow_nan=True), rows.index, rows.columns)


def _as_objects(rows: pd.DataFrame) -> pd.DataFrame:
    """One dtype and one kind of blank, since a wholly blank column is read as numbers."""
    return rows.astype(object).where(rows.notna(), np.nan)


def _dummy_name(column: str, value: object) -> str:
    return f"{column}={'(rare)' if value == 'infrequent_sklearn' else value}"


def screen_table(
    table: Table,
    target: Hashable,
    *,
    group: Hashable = None,
    task: str = "auto",
    keep: Iterable[Hashable] = (),
) -> Screening:
    """Split a table into inputs and a target, and name whatever would mislead a model.

    - A column with one value only is set aside, and so is an ID. That is text in which next to no
      value repeats, whole numbers that repeat far less than a measurement would, or a column
      with a name like ``id`` and mostly distinct values.
    - An ID with several rows for each value gets a warning, unless it is the ``group``.
    - Text that holds numbers, or dates that can be read in only one way, is converted. A marker
      such as ``?`` among them becomes a blank. Codes, such as "00412", stay text.
    - Units, decimal commas and the order of 01/02/2024 are not guessed at. The column is named
      with some of its values, and set aside unless it is a few amounts that serve as categories.
    - Rows without a target are left out, and so are classes of fewer than 8 rows.
    - A column that alone explains 90% of the target, or an ID that explains 20%, is a likely leak.

    Used in :doc:`/book/11_your_own_model`.

    Parameters
    ----------
    table : DataFrame
        From pandas, Polars or Arrow. It is not changed. Its names become text, without spaces
        round them.
    target : str
        The column to predict. Here and below, a name may be in another case.
    group : str, optional
        A column that says where a row comes from. It stays among the inputs.
    task : {"auto", "classification", "regression"}
        ``"auto"`` takes text, any two values, or up to ten whole numbers for classes.
    keep : list of str
        Columns that are no IDs, whatever they look like.

    Returns
    -------
    Screening

    Examples
    --------
    >>> import pandas as pd
    >>> from lecturepkg.reports import screen_table
    >>> table = pd.DataFrame({"id": range(60), "age": ["31", "?", "58"] * 20})
    >>> data = screen_table(table.assign(ill=["yes", "no"] * 30), "ill")
    >>> print(*data.notes, sep="\\n")
    'id' looks like an ID. It is set aside. If it is no ID, name it in keep.
    'age' holds numbers, but 20 of its values cannot be read: '?'. Each is taken as a blank.
    """
    check_choice("task", task, ("auto", "classification", "regression"))
    frame = _with_plain_names(table)
    target = _find(frame, target, "target")
    group = None if group is None else _find(frame, group, "group")
    kept = [_find(frame, name, "column") for name in ([keep] if isinstance(keep, str) else keep)]
    # The table's own labels may repeat, so the work is done on positions.
    y, classes, notes = _read_target(frame[target].reset_index(drop=True), task)
    labels = frame.index[y.index]
    frame = frame.reset_index(drop=True).loc[y.index].drop(columns=target)
    coded = y.to_numpy() if classes is None else pd.factorize(y)[0]

    columns: dict[str, pd.Series] = {}
    alone = {}
    warnings = []
    repeated_ids = []
    for name in frame.columns:
        column, remark, usable = read_column(frame[name])
        if kind_of(column) == "number":
            column, infinite = _as_finite(column)
            remark = f"{remark} {infinite}".strip()
        may_be_id = usable and name not in kept
        is_id = may_be_id and looks_like_id(column)
        if may_be_id and looks_like_repeated_id(column):
            repeated_ids.append(name)
            warnings.append(None if name == group else repeated_id_warning(column))
        if usable:
            alone[name] = explained_alone(column, coded, classes=classes is not None)
            warnings.append(leak_warning(name, alone[name], is_id=is_id))

        if is_id:
            remark = "looks like an ID. It is set aside. If it is no ID, name it in keep."
        elif not usable:
            remark += " It is set aside."
        elif column.nunique(dropna=False) == 1:
            remark = "is the same in every row." if column.notna().any() else "is empty."
            remark += " It is set aside."
        else:
            columns[name] = column
        if remark:
            notes.append(f"{quoted([name])} {remark}")
    if not columns:
        raise ValueError(f"No column is left to predict {quoted([target])} from. {' '.join(notes)}")
    if classes is not None:
        warnings.append(small_class_warning(y.value_counts().sort_index()))
    groups = None
    if group is not None:
        # A column that was set aside as an input can still give the groups.
        groups = (y if group == target else columns.get(group, frame[group])).set_axis(labels)
    return Screening(
        X=pd.DataFrame(columns).set_axis(labels),
        y=y.set_axis(labels),
        classes=classes,
        groups=groups,
        alone=pd.Series(alone)[list(columns)],
        set_aside=tuple(name for name in frame.columns if name not in columns),
        notes=tuple(notes),
        warnings=tuple(filter(None, warnings)),
        repeated_ids=tuple(repeated_ids),
    )


def small_class_warning(counts: pd.Series, rows: str = "rows") -> str | None:
    """A sentence about the classes that are too small to judge a model by, or ``None``."""
    few = counts[counts < FEW_IN_A_CLASS].sort_values(kind="stable")
    if few.empty:
        return None
    heading = "Few positives" if len(counts) == 2 else "Few rows in a class"
    others = f", and fewer than {FEW_IN_A_CLASS} in {quoted(few.index[1:])}" * (len(few) > 1)
    return (
        f"{heading}: only {few.iloc[0]:.0f} {rows} in class {quoted(few.index[:1])}{others}. "
        "Every figure that rests on them is rough, and its interval may be too narrow."
    )


def _with_plain_names(table: Table) -> pd.DataFrame:
    frame = as_pandas(table)
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"table must be a data frame; got a {type(table).__name__}.")
    names = pd.Index([_plain(name) for name in frame.columns])
    if names.has_duplicates:
        raise ValueError(f"Several columns are named {quoted(names[names.duplicated()].unique())}.")
    return frame.set_axis(names, axis="columns")


def _plain(name: Hashable) -> str:
    # A spreadsheet may start its file with a byte-order mark.
    return str(name).removeprefix("\ufeff").strip()


def _find(table: pd.DataFrame, name: Hashable, role: str) -> str:
    wanted = _plain(name)
    alike = [column for column in table.columns if column.casefold() == wanted.casefold()]
    if wanted in alike or len(alike) == 1:
        return wanted if wanted in alike else alike[0]
    raise ValueError(
        f"The {role} {quoted([name])} is not among the columns that were read: "
        f"{quoted(table.columns, 20)}. If those are not the file's names, give read_csv "
        "skiprows for any lines above the header, or sep for its separator."
    )


def _as_finite(column: pd.Series) -> tuple[pd.Series, str]:
    """Numbers in a dtype that every library reads, with a blank for infinity."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biu":
        return column, ""
    numbers = pd.Series(as_floats(column, "number"), column.index, name=column.name)
    infinite = np.isinf(numbers)
    remark = f"is infinite in {infinite.sum():,} of its rows. Each is taken as a blank."
    return numbers.mask(infinite), remark if infinite.any() else ""


def _read_target(column: pd.Series, task: str) -> tuple[pd.Series, np.ndarray | None, list[str]]:
    """The target on the rows that can be used, its classes if it has any, and notes."""
    about = f"The target {quoted([column.name])}"
    y, remark, usable = read_column(column)
    if not usable:
        raise ValueError(f"{about} {remark}")
    notes = [f"{about} {remark}"] if remark else []
    y = y[y.notna() & ~y.isin([np.inf, -np.inf])].astype(object).infer_objects()
    if len(y) < len(column):
        notes.append(
            f"Rows without a target are left out: {len(column) - len(y):,} of {len(column):,}."
        )
    kind = kind_of(y)
    if y.nunique() < 2:
        raise ValueError(f"{about} needs at least two values; it has {y.nunique()}.")
    if kind in TIMES or (task == "regression" and kind != "number"):
        raise ValueError(f"{about} must be turned into numbers first; it has {quoted(y[:3])}.")

    whole = kind == "number" and not (y.astype(float) % 1).any()
    if task == "auto" and kind == "number":
        is_coded = y.nunique() <= (_MOST_CODES if whole else 2)
        task = "classification" if is_coded else "regression"
        if is_coded and y.nunique() > 2:
            notes.append(f"{about} is taken as classes. For a quantity, pass task='regression'.")
    if task == "regression":
        return y.astype(float), None, notes

    if y.dtype.kind == "f":
        y = y.astype(int if whole else str)
    counts = y.value_counts().sort_index()
    rare = counts.index[counts < _LEAST_IN_A_CLASS]
    if len(counts) - len(rare) < 2:
        raise ValueError(
            f"{about} needs two classes of at least {_LEAST_IN_A_CLASS} rows, but of its "
            f"{len(counts):,} classes these have fewer: {quoted(rare)}."
        )
    if len(rare):
        notes.append(
            f"Classes of fewer than {_LEAST_IN_A_CLASS} rows are left out: {quoted(rare)}."
        )
    return y[~y.isin(rare)], counts.index.drop(rare).to_numpy(), notes
