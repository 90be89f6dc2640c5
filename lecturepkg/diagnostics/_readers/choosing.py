"""Choosing the reader of a model, among the files for the libraries."""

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
from .additive import Additive, AnyReader
from .protocol import Reader
from .wrappers import FittedModel, PipelineReader, unwrap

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


def read(model: FittedModel) -> AnyReader:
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
    wrapping, inner = unwrap(model)
    reader = reader_of(inner)
    return PipelineReader(wrapping, reader) if wrapping.steps else reader


def reader_of(model: object) -> AnyReader:
    """The reader of a model that is in no wrapper."""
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
