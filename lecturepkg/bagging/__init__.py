"""Bagging of any estimator, and random forests, with out-of-bag estimates (chapter 2).

``_bagging`` and ``_forest`` hold the estimators, which differ only in their learner. ``_base``
runs the fit: ``_bootstrap`` draws each member's sample, and ``_learners`` fits the member to it.
``_combining`` turns the members' predictions into a vote or a mean, and ``_coverage`` says whether
enough rows are out of bag to assess it.
"""

from ._bagging import BaggingClassifier, BaggingRegressor
from ._forest import RandomForestClassifier, RandomForestRegressor

__all__ = [
    "BaggingClassifier",
    "BaggingRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
]
