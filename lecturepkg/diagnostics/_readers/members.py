"""The tree of one member of an ensemble, ours or scikit-learn's."""

from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.tree import BaseDecisionTree

from ...trees import StumpClassifier
from .nodes import Nodes
from .protocol import CategoryStump, Stump
from .sklearn_categories import categories_sent_left


def tree_of(member: BaseEstimator, factor: float = 1.0) -> Nodes:
    """A tree whose leaves hold ``factor`` times the member's prediction, or its probabilities."""
    if isinstance(member, DummyClassifier) and len(member.classes_) == 1:
        # What a sample of one class gives.
        return Nodes.leaf(np.array([factor]))
    if isinstance(member, StumpClassifier):
        return _tree_of_stump(member, factor)
    if not hasattr(member, "tree_"):
        raise ValueError(
            f"The model's members are of type {type(member).__name__}. Only for trees is it known "
            "how much a member can add, and how that splits among the features."
        )
    tree = member.tree_
    nodes = Nodes(
        tree.children_left,
        tree.children_right,
        tree.feature,
        tree.threshold,
        tree.missing_go_to_left,
        factor * tree.value.reshape(tree.node_count, -1),
        tree.weighted_n_node_samples,
        float32=isinstance(member, BaseDecisionTree),
        category_starts=getattr(tree, "category_starts", None),
        left_categories=getattr(tree, "left_categories", None),
    )
    return nodes.with_categories(categories_sent_left(member))


def _tree_of_stump(member: StumpClassifier, factor: float) -> Nodes:
    value = np.zeros((3, len(member.classes_)))
    value[[1, 2], member.votes_] = factor
    if member.feature_ is None:
        return Nodes.leaf(value[1])
    tree = Nodes(
        np.array([1, -1, -1]),
        np.array([2, -1, -1]),
        np.full(3, member.feature_),
        np.full(3, member.threshold_),
        np.full(3, member.missing_left_),
        value,
        # It does not record the weight on each side. Equal halves give c + alpha * s(x).
        np.ones(3),
    )
    return tree if member._left_codes is None else tree.with_categories({0: member._left_codes})


def voter_of(
    member: BaseEstimator, labels: np.ndarray, weight: float, *, soft: bool = False
) -> Nodes:
    """A tree whose leaves give ``weight`` to one of ``labels``, or if ``soft`` spread it.

    With two labels there is one score, which is the second's weight less the first's.
    """
    tree = tree_of(member)
    position = (np.asarray(member.classes_)[:, None] == labels).argmax(axis=1)
    votes = np.zeros((len(tree.left), len(labels)))
    if soft:
        votes[:, position] = weight * tree.value
    else:
        votes[np.arange(len(votes)), position[tree.value.argmax(axis=1)]] = weight
    return replace(tree, value=np.diff(votes) if len(labels) == 2 else votes)


def stump_of_voter(
    member: BaseEstimator, labels: np.ndarray, weight: float, *, soft: bool = False
) -> Stump:
    """The stump of a member that votes for one of two labels."""
    if not isinstance(member, StumpClassifier):
        return voter_of(member, labels, weight, soft=soft).stump()
    # Making a tree of each of thousands of stumps would take longer than scoring them.
    left, right = (
        float(weight if member.classes_[k] == labels[1] else -weight) for k in member.votes_
    )
    if member.feature_ is None or member._left_codes is None:
        threshold = np.inf if np.isnan(member.threshold_) else member.threshold_
        return Stump(member.feature_, threshold, left, right, member.missing_left_)
    codes = tuple(map(int, member._left_codes))
    return CategoryStump(member.feature_, np.inf, left, right, member.missing_left_, codes)
