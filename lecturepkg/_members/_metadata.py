"""Getting weights and groups into a member's ``fit``, with metadata routing on or off."""

from sklearn import config_context, get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from .._base.types import (
    Labels,
    Learner,
    Table,
    Vector,
    Weights,
)


def takes_weights(estimator: object) -> bool:
    """Whether the estimator, or the last step of a pipeline, names ``sample_weight`` in ``fit``."""
    return has_fit_parameter(_last_step(estimator)[1], "sample_weight")


def call_fit(
    member: Learner, X: Table, y: Vector, sample_weight: Weights, groups: Labels | None
) -> None:
    """Fit in place. Weights always go to the member, and groups if it has a use for them."""
    prefix, last = _last_step(member)
    metadata = {} if sample_weight is None else {"sample_weight": sample_weight}
    if groups is not None and (has_fit_parameter(last, "groups") or _requests(last, "groups")):
        metadata["groups"] = groups
    routing = get_config()["enable_metadata_routing"]
    if routing and all(_requests(member, key) for key in metadata):
        member.fit(X, y, **metadata)
        return
    # Nothing in the member has asked for them, so they go to its last step by name.
    with config_context(enable_metadata_routing=False):
        member.fit(X, y, **{prefix + key: value for key, value in metadata.items()})


def _last_step(estimator: object) -> tuple[str, object]:
    """The estimator that ends any nested pipelines, and the prefix of its arguments."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator


def _requests(estimator: object, key: str) -> bool:
    try:
        return bool(get_routing_for_object(estimator).consumes("fit", [key]))
    except NotImplementedError:
        # scikit-learn's AdaBoost, for one, takes no part in routing.
        return False
