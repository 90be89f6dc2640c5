"""The maximin effect, minimax regret and magging: regression that protects the worst group.

This is chapter 10. ``_effect`` and ``_regret`` (through ``_ball``) combine given coefficients, and
``_criteria`` chooses between them. ``_magging`` is the estimator: ``_fitting`` fits a member to
each group, and ``_inference`` gives the test and the intervals. ``_comparison`` tests it and the
rivals of ``_held_out`` on groups that they have not seen.
"""

from ._comparison import compare_by_group
from ._effect import MaximinEffect, explained_variance, maximin_effect
from ._magging import MaggingRegressor
from ._regret import MinimaxRegret, minimax_regret

__all__ = [
    "MaggingRegressor",
    "MaximinEffect",
    "MinimaxRegret",
    "compare_by_group",
    "explained_variance",
    "maximin_effect",
    "minimax_regret",
]
