"""The one way in for a user's data: pandas, Polars and Arrow tables, arrays and lists.

An estimator calls :func:`read_training` in ``fit`` and :func:`read_new` afterwards. The first
records a :class:`Schema`, and the second holds new rows to it. Both return a matrix of floats, or
the user's own object if it is meant for the user's own members. A function that has no model calls
:func:`as_matrix` or :func:`as_given`, and :func:`check_aligned`.

``_kinds`` says what a column holds, and ``_matrix`` turns it into floats. ``_choosing`` decides
which columns are categories, and ``_categories`` codes them. ``_vectors`` reads labels and weights.
An estimator that predicts also records which rows it saw (``_row_record``), for the diagnostics.

Whatever is returned may be the caller's own, so nothing may write to it.
"""

from ._categories import OTHER
from ._choosing import positions_of_columns
from ._class_weights import times_class_weight
from ._containers import (
    as_given,
    as_pandas,
    column_names,
    count_columns,
    count_rows,
    names_of,
    take_columns,
    take_rows,
)
from ._copies import refuse_copied_rows
from ._kinds import ORDERED, TIMES, Kind, as_floats, kind_of
from ._matrix import as_matrix, as_quantities
from ._reading import (
    read_new,
    read_training,
    record_more_rows,
    recorded_rows,
    schema_of,
    share_schema,
)
from ._row_hashes import row_hashes
from ._row_record import without_records
from ._schema import Schema, check_column_order
from ._scoring import ClassifierMixin, RegressorMixin
from ._text import is_zero_padded, refuse_unconverted
from ._time_order import check_time_order
from ._vectors import (
    MOST_COPIES,
    as_targets,
    as_vector,
    as_weights,
    check_aligned,
    copies_of,
    encode_labels,
    positions_of_labels,
    require_two_classes,
    weighted_classes,
)

__all__ = [
    "MOST_COPIES",
    "ORDERED",
    "OTHER",
    "TIMES",
    "ClassifierMixin",
    "Kind",
    "RegressorMixin",
    "Schema",
    "as_floats",
    "as_given",
    "as_matrix",
    "as_pandas",
    "as_quantities",
    "as_targets",
    "as_vector",
    "as_weights",
    "check_aligned",
    "check_column_order",
    "check_time_order",
    "column_names",
    "copies_of",
    "count_columns",
    "count_rows",
    "encode_labels",
    "is_zero_padded",
    "kind_of",
    "names_of",
    "positions_of_columns",
    "positions_of_labels",
    "read_new",
    "read_training",
    "record_more_rows",
    "recorded_rows",
    "refuse_copied_rows",
    "refuse_unconverted",
    "require_two_classes",
    "row_hashes",
    "schema_of",
    "share_schema",
    "take_columns",
    "take_rows",
    "times_class_weight",
    "weighted_classes",
    "without_records",
]
