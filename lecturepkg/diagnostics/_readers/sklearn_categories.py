"""Splits on categories in scikit-learn's trees, which have them from version 1.10.

They have no public form, so this reads private attributes. The parts of every score are checked
against the model's own, which would show a change in their meaning.
"""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.tree import BaseDecisionTree

from ..._base.types import Table
from .booster_input import set_bits

# The values of a node's split_kind. The best splits list their categories, and random ones hash.
_LISTED = 1
_HASHED = 2


def has_encoder(model: BaseEstimator) -> bool:
    """Whether it turns categories into codes. A forest does so for all its trees."""
    return getattr(model, "_preprocessor", None) is not None


def encoded(model: BaseEstimator, X: Table) -> np.ndarray:
    """X with the model's codes in place of its categories."""
    return model._preprocess_X(X, reset=False)


def categories_sent_left(member: BaseDecisionTree) -> dict[int, np.ndarray]:
    """For each node that splits on categories, the codes that go left."""
    tree = member.tree_
    if not hasattr(tree, "split_kind"):
        return {}
    words = tree._left_cat_bitset
    left = {int(i): set_bits(words[i]) for i in np.flatnonzero(tree.split_kind == _LISTED)}
    for i in np.flatnonzero(tree.split_kind == _HASHED):
        codes = np.arange(tree._n_categories[tree.feature[i]], dtype=np.uint32)
        left[int(i)] = np.flatnonzero(_lowbias32(codes ^ words[i, 0]) % 2)
    return left


def _lowbias32(x: np.ndarray) -> np.ndarray:
    """Wellons's hash of 32-bit integers, whose last bit sends a category left."""
    for shift, factor in [(16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)]:
        x = (x ^ (x >> shift)) * np.uint32(factor)
    return x
