"""One small file for each kind of model, and the function that picks among them."""

from typing import Any

from . import (
    adaboost,
    catboost,
    gradient_boosting,
    lightgbm,
    sklearn_adaboost,
    sklearn_gradient_boosting,
    sklearn_histogram,
    stump_list,
    voting,
    wrappers,
    xgboost,
)
from .additive import Additive
from .protocol import Reader
from .wrappers import PipelineReader, Wrapping, unwrap

# Each has SUPPORTED, which describes its models, and read(model), which is None for any other.
_KINDS = (
    adaboost,
    gradient_boosting,
    voting,
    sklearn_adaboost,
    sklearn_gradient_boosting,
    sklearn_histogram,
    xgboost,
    lightgbm,
    catboost,
    stump_list,
)


class UnsupportedModelError(TypeError):
    """No reader takes this kind of model."""


def read(model: Any) -> Reader:
    """The :class:`Reader` of a fitted model. The model is neither copied nor changed.

    :doc:`/book/reference/models` lists the models that can be read. A regressor's
    ``classes`` are ``None``.

    Examples
    --------
    >>> from lecturepkg.boosting import AdaBoostClassifier
    >>> from lecturepkg.diagnostics import read
    >>> model = AdaBoostClassifier().fit([[0], [1], [2], [3]], ["no", "no", "yes", "yes"])
    >>> read(model).stumps()
    [Stump(feature=0, threshold=1.5, left=-1.0, right=1.0, missing_left=True)]
    """
    wrapping, last = unwrap(model)
    reader = read_bare(last)
    return PipelineReader(wrapping, reader) if wrapping.steps else reader


def read_rows(model: Any, X: Any) -> tuple[Wrapping, Any, Any]:
    """The wrappers, the reader of the model inside, and X as that reader takes it."""
    wrapping, last = unwrap(model)
    reader = read_bare(last)
    rows = wrapping.transform(X)
    return wrapping, reader, reader.checked(rows) if isinstance(reader, Additive) else rows


def read_bare(model: Any) -> Any:
    """The reader of a model that is in no wrapper: an ``Additive``, or a user's ``Reader``."""
    if isinstance(model, Additive):
        return model
    for kind in _KINDS:
        if (reader := kind.read(model)) is not None:
            return reader
    if isinstance(model, Reader):
        return model
    supported = "".join(f"\n- {kind.SUPPORTED}" for kind in _KINDS)
    raise UnsupportedModelError(
        f"Cannot read a model of type {type(model).__name__}. Supported are:{supported}"
        f"\n- {wrappers.SUPPORTED}"
        "\n- any object that implements lecturepkg.diagnostics.Reader"
    )
