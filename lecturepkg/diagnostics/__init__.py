"""What a fitted ensemble's votes say: margins, explanations, shares, bounds and guarantees.

Each function opens its model once, through ``_readers``. The formulas are in ``_shapley``,
``_margins``, ``_votes`` and ``_guarantees``, each of which builds on those before it.
``_examination`` offers them all on one set of rows.
"""

from ._examination import Examination, examine
from ._guarantees.certificate import Certificate
from ._guarantees.certify import certify, certify_from_votes
from ._guarantees.intervals import prediction_intervals
from ._guarantees.sets import prediction_sets
from ._margins.decomposition import MarginDecomposition, decompose_margins
from ._margins.effects import MarginEffects, margin_effects
from ._margins.margin import margins
from ._margins.shares import margin_shares
from ._readers.choosing import read
from ._readers.feature_groups import OFFSET as OFFSET
from ._readers.feature_groups import FeatureGroups as FeatureGroups
from ._readers.protocol import CategoryStump, Reader, Stump
from ._readers.stump_list import StumpList
from ._readers.stump_list import named_position as named_position
from ._readers.wrappers import FittedModel as FittedModel
from ._shapley.explain import explain
from ._shapley.explanation import Explanation
from ._votes.breiman import BreimanBound, breiman_bound, breiman_bound_from_votes
from ._votes.error_curve import error_by_size
from ._votes.majority_vote import majority_vote_error

# The names that are not listed here are for the packages above this one, and not for users.
__all__ = [
    "BreimanBound",
    "CategoryStump",
    "Certificate",
    "Examination",
    "Explanation",
    "MarginDecomposition",
    "MarginEffects",
    "Reader",
    "Stump",
    "StumpList",
    "breiman_bound",
    "breiman_bound_from_votes",
    "certify",
    "certify_from_votes",
    "decompose_margins",
    "error_by_size",
    "examine",
    "explain",
    "majority_vote_error",
    "margin_effects",
    "margin_shares",
    "margins",
    "prediction_intervals",
    "prediction_sets",
    "read",
]
