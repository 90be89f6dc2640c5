"""The one toolkit for members that are the user's own estimators.

:func:`check_member` says whether one will do, :func:`fit_member` clones it and fits it to some
rows, and the ``member_`` functions read its predictions. Each takes the member's name, so that an
error says which one failed. :func:`run_members` does any of this for many members at once.
Bagging, boosting, markets and magging (chapters 2, 4, 6, 9 and 10) all fit their members here.
"""

from ._checking import accepting_input_of, check_member, classifies, is_estimator
from ._fitting import blaming, fit_member
from ._metadata import takes_weights
from ._named import NamedEnsemble, classes_of_fitted, named_pairs
from ._out_of_fold import Fold, make_folds, out_of_fold
from ._predicting import member_numbers, member_probabilities, member_votes
from ._recoded import RecodedClassifier
from ._running import run_members

__all__ = [
    "Fold",
    "NamedEnsemble",
    "RecodedClassifier",
    "accepting_input_of",
    "blaming",
    "check_member",
    "classes_of_fitted",
    "classifies",
    "fit_member",
    "is_estimator",
    "make_folds",
    "member_numbers",
    "member_probabilities",
    "member_votes",
    "named_pairs",
    "out_of_fold",
    "run_members",
    "takes_weights",
]
