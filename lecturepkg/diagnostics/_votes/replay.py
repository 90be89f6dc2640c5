"""Checking, by what the members recorded in the fit, that some rows are the training rows."""

from collections.abc import Sequence

import numpy as np
import sklearn
from sklearn.base import BaseEstimator
from sklearn.tree import BaseDecisionTree

from ..._base.types import Table
from ..._tables import take_rows
from ...trees import TreeClassifier, TreeRegressor
from .._readers.voting import Averages, Bagged, Members

# The chance that a row is in none of ten bootstrap samples is 1 in 20,000.
_TREES_EXAMINED = 10
_ROWS_REPLAYED = 200
_TREES = (TreeClassifier, TreeRegressor, BaseDecisionTree)
# Before 1.8 a fit can send a row with missing values to another leaf than apply does.
_NAN_IS_REPEATABLE = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 8)


class OtherRowsError(ValueError):
    """The rows are not those that the model was fitted on."""


def not_the_training_rows(evidence: str) -> OtherRowsError:
    return OtherRowsError(
        f"oob=True needs the training rows, in the order given to fit, but {evidence}. "
        "For any other rows use oob=False."
    )


def replay_the_fit(
    reader: Bagged,
    X: Table,
    truth: np.ndarray,
    samples: Sequence[np.ndarray],
    *,
    repeatable: bool = True,
) -> bool:
    """Raise if the rows contradict the record. Returns whether X itself could be checked.

    Unless ``repeatable``, X does not have the values that the members were given.
    """
    trees = [b for b, member in enumerate(reader.members) if isinstance(member, _TREES)]
    if not trees:
        return repeatable and _check_recorded_estimate(reader, X, samples, len(truth))
    examined = {b: samples[b] for b in trees[:: max(1, len(trees) // _TREES_EXAMINED)]}
    theirs = isinstance(reader.members[trees[0]], BaseDecisionTree)
    if theirs and not _NAN_IS_REPEATABLE and np.isnan(reader.matrix(X)).any():
        repeatable = False
    owners = (reader.model, reader.members[0])
    weighs_classes = any(getattr(each, "class_weight", None) is not None for each in owners)
    if repeatable or not weighs_classes:
        _check_nodes(reader, X, truth, examined, at_leaves=repeatable)
    return repeatable


def _check_nodes(
    reader: Bagged, X: Table, truth: np.ndarray, samples: dict[int, np.ndarray], at_leaves: bool
) -> None:
    """Send some trees' samples down them again, and compare with what their nodes recorded."""
    recorded, found = [], []
    where = "leaves" if at_leaves else "trees"
    for b, drawn in samples.items():
        member = reader.members[b]
        tree = member.tree_
        n_nodes = len(tree.feature)
        rows, copies = np.unique(drawn, return_counts=True)
        if at_leaves:
            is_end = tree.children_left < 0
            ends = reader.member_leaves(b, take_rows(X, rows))
        else:
            is_end = np.arange(n_nodes) == 0
            ends = np.zeros(len(rows), dtype=np.intp)

        # A row drawn twice was passed twice, or once with weight 2. A row of weight 0 may be
        # missing from a leaf's count, so only a shortfall is evidence.
        passed_twice = tree.n_node_samples[0] > len(rows)
        sizes = np.bincount(ends, copies if passed_twice else None, n_nodes)
        if (sizes < tree.n_node_samples)[is_end].any():
            raise not_the_training_rows(f"the rows of X do not fill the leaves of member {b}")

        if getattr(member, "monotonic_cst", None) is not None:
            continue
        if reader.classes is None:
            if not _values_agree(member, ends, truth[rows], copies)[is_end].all():
                raise not_the_training_rows(
                    f"y does not give the {where} the values that they hold"
                )
            continue
        K = len(reader.classes)
        by_class = np.bincount(ends * K + truth[rows], copies, n_nodes * K)
        found.append(by_class.reshape(n_nodes, K)[is_end])
        recorded.append(_class_weights_of_nodes(member, reader.member_labels)[is_end])
    if found and not _labels_agree(np.vstack(recorded), np.vstack(found)):
        raise not_the_training_rows(f"y does not give the {where} the classes that they hold")


def _values_agree(
    member: BaseEstimator, ends: np.ndarray, y: np.ndarray, copies: np.ndarray
) -> np.ndarray:
    """For each node, whether its value could have come from the targets that end in it."""
    tree = member.tree_
    value = tree.value.ravel()
    tolerance = 1e-6 * np.ptp(y) + 1e-9 * np.abs(y).max()
    weight = np.bincount(ends, copies, len(value))
    reached = weight > 0
    is_mean = getattr(member, "criterion", None) != "absolute_error"
    if is_mean and np.allclose(weight[reached], tree.weighted_n_node_samples[reached]):
        mean = np.bincount(ends, copies * y, len(value)) / np.maximum(weight, 1)
        return np.abs(mean - value) <= tolerance
    # A median, or a mean by other weights, still lies among the targets.
    below = np.bincount(ends, y <= value[ends] + tolerance, len(value))
    above = np.bincount(ends, y >= value[ends] - tolerance, len(value))
    return (below > 0) & (above > 0)


def _class_weights_of_nodes(member: BaseEstimator, labels: np.ndarray) -> np.ndarray:
    tree = member.tree_
    weights = np.zeros((len(tree.feature), len(labels)))
    proportions = tree.value.reshape(len(weights), -1)
    weights[:, np.isin(labels, member.classes_)] = (
        proportions * tree.weighted_n_node_samples[:, None]
    )
    return weights


def _labels_agree(recorded: np.ndarray, found: np.ndarray) -> bool:
    if np.allclose(recorded.sum(axis=1), found.sum(axis=1)):
        return np.allclose(recorded, found, atol=1e-3)
    # The fit weighted its rows, and no weight can put a class in a leaf that has no such row.
    return not ((recorded > 0) & (found == 0)).any()


def _check_recorded_estimate(
    reader: Bagged, X: Table, samples: Sequence[np.ndarray], n_rows: int
) -> bool:
    """Compute a few rows of the model's own out-of-bag estimate again, if it has one."""
    name = "oob_prediction_" if reader.classes is None else "oob_decision_function_"
    if not hasattr(reader.model, name):
        return False
    rows = np.arange(0, n_rows, max(1, n_rows // _ROWS_REPLAYED))
    left_out = np.array([~np.isin(rows, drawn) for drawn in samples])
    covered = left_out.any(axis=0)
    if not covered.any():
        return False
    rows = rows[covered]
    left_out = left_out[:, covered, None]
    assert isinstance(reader, Members | Averages)
    ask = reader.shares if isinstance(reader, Members) else reader.numbers
    outputs = (output.reshape(len(rows), -1) for output in ask(take_rows(X, rows)))
    replayed = sum(map(np.multiply, left_out, outputs)) / left_out.sum(axis=0)
    recorded = getattr(reader.model, name)[rows].reshape(len(rows), -1)
    same = np.isclose(replayed, recorded, rtol=1e-7, atol=1e-4 * np.ptp(recorded)).all(axis=1)
    # A member may break a near tie differently when it gets the rows in another batch.
    if same.mean() < 0.95:
        raise not_the_training_rows(f"X does not reproduce the model's {name}")
    return True
