"""How a tree is grown. Other packages import only the names that this module exports.

**Once for a training set** (:class:`TreeFactory`), every value is replaced by the number of its
bin, so that no search has to sort (``_binning``, ``_cuts``).

**For each tree** (:class:`Grower`), the rows start in the root, and a loop runs (``_scheduling``):

1. *Histograms.* For a new leaf and a feature, add up the weights and the weighted targets of the
   leaf's rows in each bin (``_histograms``).
2. *Split search.* Walk along the bins. The running sums give the two sides' weights and means, and
   so the :func:`split_gain` of every threshold (``_split_search``). Categories are first put in the
   order of their means, and their gain is lowered by what chance would give (``_categories``,
   ``_noise``). The best feature wins (``_node_search``).
3. *Partition.* Take a leaf whose best split is known, and move its left rows before its right rows
   (``_partition``), so that each node owns one run of a single list (``_nodes``)::

       the root's rows     0 1 2 3 4 5 6 7
       go left?            y n n y y n y n
       after one split     0 3 4 6|1 2 5 7
       after another       0 6|3 4|1 2 5 7

The loop ends when no leaf can be split, and the nodes become a :class:`Tree` (``_finishing``).
One rule, :func:`goes_left`, then sends new rows down it (``_routing``). An ensemble predicts
with :func:`add_trees`, which rearranges that rule for many trees and rows (``_summing``).

Two subtractions save most of the first step. The histograms of a node's larger child are the node's
less those of the smaller child (``_subtraction``, ``_slots``). And where most rows share one bin,
as in a dummy or a sparse column, only the other rows are added up: that bin is the node's total
less the rest (``_blocks``). A forest, which draws few features and stores no histograms, passes
over such a column if all the node's rows share that bin. A forest's threads grow whole trees, and
a booster's share the steps of one tree (``_jobs``).

Two classes are regression on 0 and 1, and K classes on their K indicators. AdaBoost's stumps
minimise the weighted error instead, and have a search of their own (:class:`StumpSearch`).
"""

from ._binning import bin_codes
from ._factory import TreeFactory, member_like, stump_like, template_for
from ._gain import split_gain
from ._grower import Grower
from ._importances import importances
from ._member_kinds import BuiltInTrees, MemberKind, TreeEnsemble, UsersEstimators
from ._random import uniform
from ._routing import _goes_left as row_goes_left
from ._routing import dense_chunks, goes_left, leaves_of, outputs_of, with_leaves
from ._stump_search import FoundStump, StumpSearch
from ._summing import add_trees
from ._tree import Tree
from ._workspace import Rules

__all__ = [
    "BuiltInTrees",
    "FoundStump",
    "Grower",
    "MemberKind",
    "Rules",
    "StumpSearch",
    "Tree",
    "TreeEnsemble",
    "TreeFactory",
    "UsersEstimators",
    "add_trees",
    "bin_codes",
    "dense_chunks",
    "goes_left",
    "importances",
    "leaves_of",
    "member_like",
    "outputs_of",
    "row_goes_left",
    "split_gain",
    "stump_like",
    "template_for",
    "uniform",
    "with_leaves",
]
