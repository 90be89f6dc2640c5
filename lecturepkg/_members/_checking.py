"""What an ensemble asks of the estimator that it is given as a member."""

from collections.abc import Sequence
from typing import Literal

from sklearn.base import is_classifier
from sklearn.utils import Tags, get_tags


def is_estimator(candidate: object) -> bool:
    """Whether this is an instance of a scikit-learn estimator (a class is not one)."""
    return hasattr(candidate, "__sklearn_tags__") and not isinstance(candidate, type)


def classifies(candidate: object) -> bool:
    """Like ``is_classifier``, which raises on anything that is not an estimator."""
    return is_estimator(candidate) and is_classifier(candidate)


def check_member(
    candidate: object,
    kind: Literal["classifier", "regressor"] | None,
    *,
    name: str = "estimator",
    methods: Sequence[str] = ("fit", "predict", "get_params"),
    advice: str = "",
) -> None:
    """Require an instance that has these methods, and does not say that it is of another kind."""
    declared = get_tags(candidate).estimator_type if is_estimator(candidate) else None
    lacking = [method for method in methods if not hasattr(candidate, method)]
    if isinstance(candidate, type):
        fault = "is a class: add () to make an instance"
    elif kind and declared and declared != kind:
        fault = f"is a {declared}"
    elif lacking:
        fault = f"has no {lacking[0]}"
    else:
        return
    wanted = f"a scikit-learn {kind or 'estimator'}"
    raise TypeError(f"{name} must be {wanted}; got {candidate!r}, which {fault}. {advice}".strip())


def accepting_input_of(members: object, tags: Tags) -> Tags:
    """Let an ensemble's tags promise the missing values and sparse input that its members take.

    ``members`` is one estimator or a list of them.
    """
    candidates = members if isinstance(members, list) else [members]
    if accepted := [get_tags(each).input_tags for each in candidates if is_estimator(each)]:
        tags.input_tags.allow_nan = all(inputs.allow_nan for inputs in accepted)
        tags.input_tags.sparse = all(inputs.sparse for inputs in accepted)
    return tags
