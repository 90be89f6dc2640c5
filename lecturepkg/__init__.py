"""Ensemble methods and their diagnostics: the companion of the book *Ensembles, Derived*.

Import from the subpackages, as in ``from lecturepkg.boosting import AdaBoostClassifier``.
"""

from importlib.metadata import version

from ._base.moved import register_old_modules

__version__ = version("lecturepkg")

register_old_modules()
