"""Variable-selection ensembles, as scikit-learn selectors, and the searches that they improve.

Every ensemble fills a table with a row for each member and a column for each variable, and ranks
the variables by its column means (``_base``). In ``_search`` (chapter 7) a member is a randomised
search among subsets. In ``_resampling`` (chapter 8) it is a lasso on resampled rows, and ``_lasso``
computes its path. No result depends on the columns' units (``_standardize``), and identical columns
count as one variable (``_copies``).
"""

from ._base import SelectionEnsemble
from ._resampling.bounds import StabilityParameters, false_selection_bound, stability_parameters
from ._resampling.random_lasso import RandomLasso
from ._resampling.stability import StabilitySelection
from ._search.genetic import ParallelGeneticSelector
from ._search.stochastic_stepwise import StochasticStepwiseSelector
from ._search.subsets import all_subsets, score_subsets, stepwise

__all__ = [
    "ParallelGeneticSelector",
    "RandomLasso",
    "SelectionEnsemble",
    "StabilityParameters",
    "StabilitySelection",
    "StochasticStepwiseSelector",
    "all_subsets",
    "false_selection_bound",
    "score_subsets",
    "stability_parameters",
    "stepwise",
]
