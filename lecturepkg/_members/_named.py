"""Members that the user lists as (name, estimator) pairs."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from .._base.messages import listed
from .._base.storing import Estimator


def named_pairs(estimators: object) -> list[tuple[str, Any]]:
    """The (name, estimator) pairs, or none if ``estimators`` is anything else."""
    if not isinstance(estimators, list | tuple):
        return []
    well_formed = all(
        isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str)
        for pair in estimators
    )
    return [(name, member) for name, member in estimators] if well_formed else []


class NamedEnsemble(Estimator):
    """An estimator whose ``estimators`` are reached by name, and left out if set to "drop"."""

    estimators: Any

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters; if ``deep``, also each member by name and its own as ``name__key``."""
        params = super().get_params(deep=deep)
        for name, member in named_pairs(self.estimators) if deep else []:
            params.setdefault(name, member)
            if hasattr(member, "get_params") and not isinstance(member, type):
                params |= {f"{name}__{key}": value for key, value in member.get_params().items()}
        return params

    def set_params(self, **params: object) -> Self:
        """Set parameters, replace a member by its name, or set one's own as ``name__key``."""
        self.estimators = params.pop("estimators", self.estimators)
        pairs = named_pairs(self.estimators)
        if any(name in params for name, _ in pairs):
            self.estimators = [(name, params.pop(name, member)) for name, member in pairs]
        return super().set_params(**params)

    def _named_members(self) -> dict[str, Any]:
        """The members by name, without those set to "drop"."""
        pairs = named_pairs(self.estimators)
        if not pairs:
            raise ValueError(
                "estimators must be a non-empty list of (name, estimator) pairs, such as "
                f"[('tree', DecisionTreeClassifier())]; got {self.estimators!r}."
            )
        counts = Counter(name for name, _ in pairs)
        reserved = self.get_params(deep=False)
        if bad := sorted(n for n in counts if counts[n] > 1 or "__" in n or n in reserved):
            raise ValueError(
                f"Rename {listed(bad)} in estimators: names must be distinct, must not contain "
                f"'__' and must not be parameters of {type(self).__name__}."
            )
        kept = {name: one for name, one in pairs if not (isinstance(one, str) and one == "drop")}
        if not kept:
            raise ValueError("Every entry of estimators is 'drop'; keep at least one.")
        return kept


def classes_of_fitted(members: Mapping[str, object]) -> np.ndarray:
    """Every label that one of these fitted classifiers knows."""
    each = []
    for name, member in members.items():
        if not hasattr(member, "classes_"):
            raise ValueError(
                f"cv='prefit' needs fitted members, and {name!r} has no classes_. Fit it first; "
                "wrap it in FrozenEstimator if the ensemble is cloned, as in a grid search."
            )
        each.append(np.asarray(member.classes_))
    if len({isinstance(labels[0], str) for labels in each}) > 1:
        raise ValueError("Some members' classes_ are text and others' are not. Use one coding.")
    return np.unique(np.concatenate(each))
