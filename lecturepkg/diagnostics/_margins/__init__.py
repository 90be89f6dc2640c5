"""Margins, and the features that earn them (chapters 4, 5 and 11).

``margin`` defines the margin. For stumps, ``decomposition`` splits it among the features, and
``effects`` shows what each does to its distribution. For trees of any depth, ``shares`` divides the
mean margin by Shapley values, with the standard errors of ``share_formulas``.
"""

# Pickles of earlier releases look for this function here.
from .margin import margins as margins
