"""From a tree's parameters and a training set to growers, and from their trees to estimators."""

import math
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from sklearn.base import is_classifier

from ..._base.parameters import check_choice, check_integer, check_optional_integer, check_real
from ..._base.storing import Estimator
from ..._base.types import Matrix
from ..._runtime.compiling import read_only
from ..._runtime.threads import ThreadTeam
from ..._tables import MOST_COPIES, schema_of, share_schema
from ._binning import bin_data, uncommon_bits
from ._blocks import make_blocks, no_blocks
from ._grower import Grower
from ._stump_search import FoundStump
from ._tree import Tree
from ._workspace import CLASSES, LANES, Rules

E = TypeVar("E", bound=Estimator)

# The memory for stored histograms, and the fewest rows of a node that gets them.
_STORE_BYTES = 2**27
_LEAST_STORED_ROWS = 32
# If a booster draws this share of the features, it is faster to keep histograms of all.
_LEAST_SHARE_DRAWN = 0.25
# Four histograms of this size stay in cache together.
_FLOATS_IN_CACHE = 2**15
# The codes of this many rows fit in cache. Copies are made if the data have several times as many.
_COMPACT_ROWS = 2**15
# Rules.max_effort.
_EFFORT_PER_CALL = 20_000_000
# Storing every node of a tree costs next to nothing if their bins are no more than this many, or
# than this share of the values that the tree passes over.
_FEW_STORED_BINS = 100_000
_SHARE_OF_VALUES = 0.2


class TreeFactory:
    """Bins a training set once, for any number of trees like ``template``.

    The template is a tree estimator that knows its columns and classes. ``X`` is validated, and
    all its rows have positive weight. Stored histograms cover every feature, so they are used only
    if a node draws them all or, ``for_boosting``, a good share of them.
    """

    def __init__(
        self,
        template: Estimator,
        X: Matrix,
        weights: np.ndarray,
        team: ThreadTeam,
        *,
        l2: float = 0.0,
        min_leaf_weight: float = 0.0,
        for_boosting: bool = False,
    ) -> None:
        n_rows, n_features = X.shape
        max_depth = check_optional_integer("max_depth", template.max_depth)
        max_leaves = check_optional_integer("max_leaf_nodes", template.max_leaf_nodes, 2)
        min_leaf_rows = check_integer("min_samples_leaf", template.min_samples_leaf)
        n_draws = count_draws(template.max_features, n_features)
        self.data = bin_data(X, weights, template.max_bins, schema_of(template).coded, team)

        n_classes = len(getattr(template, "classes_", ()))
        class_entries = n_classes if n_classes > 2 else 0
        width = CLASSES + LANES * math.ceil(class_entries / LANES)
        n_bins = np.diff(self.data.offsets)
        n_floats = int(n_bins.sum()) * width
        # About as many rows as a histogram has bins, or more if its cells are wide.
        min_stored_rows = max(_LEAST_STORED_ROWS, n_floats // (LANES * n_features))
        least_share_drawn = _LEAST_SHARE_DRAWN if for_boosting else 1
        n_slots = min(
            min(max_leaves, n_rows) if max_leaves else 2 ** min(max_depth or n_rows, n_rows, 30),
            2 * (n_rows // min_stored_rows),
            _STORE_BYTES // (8 * n_floats) if n_draws >= least_share_drawn * n_features else 0,
        )
        # A shallow tree has so few nodes that even the small ones can be stored.
        depth = min(max_depth or n_rows, 30)
        n_searched = min(2**depth - 1, 2 * (max_leaves or n_rows))
        in_order = for_boosting and n_draws == n_features
        stores_all = bool(
            in_order
            and n_searched * n_bins.sum()
            <= max(_FEW_STORED_BINS, _SHARE_OF_VALUES * depth * n_rows * n_features)
            and (n_searched // 2 + 2) * 8 * n_floats <= _STORE_BYTES
        )
        if stores_all:
            n_slots = n_searched // 2 + 2
            min_stored_rows = 0
        else:
            bits = uncommon_bits(self.data.by_feature, self.data.commonest)
            self.data = self.data._replace(uncommon=read_only(bits))
        copies = len(self.data.by_row) > 4 * _COMPACT_ROWS and not max_leaves and not stores_all
        self.rules = Rules(
            max_depth=min(max_depth or n_rows, n_rows),
            max_leaves=min(max_leaves or n_rows, n_rows),
            best_first=max_leaves is not None,
            min_leaf_rows=min(min_leaf_rows, MOST_COPIES),
            min_leaf_weight=float(min_leaf_weight),
            l2=float(l2),
            n_draws=n_draws,
            n_classes=n_classes,
            class_entries=class_entries,
            width=width,
            most_bins=int(n_bins.max()),
            most_categories=int((n_bins * self.data.categorical).max()),
            features_at_once=4 if n_bins.max() * width <= _FLOATS_IN_CACHE else 1,
            n_slots=n_slots,
            min_stored_rows=min_stored_rows,
            stores_all=stores_all,
            compact_rows=_COMPACT_ROWS if copies else 0,
            max_effort=_EFFORT_PER_CALL,
        )
        if n_slots:
            self.blocks = make_blocks(self.data, team.size, in_order=in_order)
        else:
            self.blocks = no_blocks(self.data)

    @property
    def draws_features(self) -> bool:
        """Whether a node tries only some features, so that growing needs a seed."""
        return self.rules.n_draws < len(self.data.by_feature)

    @property
    def parts(self) -> tuple[Any, ...]:
        """The arguments of :meth:`Grower.from_parts`. joblib sends a bare array only once."""
        return self.rules, *self.data, *self.blocks

    def grower(self) -> Grower:
        """A grower with memory of its own, for one thread."""
        return Grower(self.rules, self.data, self.blocks)


def count_draws(max_features: int | float | str | None, n_features: int) -> int:
    """How many features a node draws."""
    if max_features is None:
        return n_features
    if isinstance(max_features, str):
        rule = check_choice("max_features", max_features, ("sqrt", "log2"))
        return max(1, math.isqrt(n_features) if rule == "sqrt" else int(math.log2(n_features)))
    if isinstance(max_features, Integral):
        return check_integer("max_features", max_features, 1, n_features)
    # The slack keeps a product such as 0.29 * 100 from rounding down to 28.
    return max(1, int(check_real("max_features", max_features, 0, 1, "(]") * n_features + 1e-9))


def template_for(ensemble: Estimator, tree: E) -> E:
    """An unfitted estimator like ``tree`` that knows an ensemble's columns and classes."""
    template = type(tree)(**tree.get_params())
    share_schema(ensemble, template)
    if is_classifier(template):
        template.classes_ = ensemble.classes_
    return template


def member_like(template: E, tree: Tree, seed: int | None) -> E:
    """A fitted copy of a template. It costs far less than a clone and a fit."""
    member = object.__new__(type(template))
    member.__dict__ = {**vars(template), "tree_": tree, "random_state": seed}
    return member


def stump_like(template: E, stump: FoundStump) -> E:
    """A copy of a stump template, fitted to be the stump that a search found."""
    member = object.__new__(type(template))
    member.__dict__ = dict(vars(template))
    member._become(stump)
    return member
