"""Statements about new rows that hold with a stated probability (chapter 12).

For a classifier, ``certify`` returns a ``certificate``: ``certifying`` decides which limits apply,
and ``vote_bounds`` holds their formulas. For a regressor, ``intervals`` gives prediction intervals
by the formulas in ``conformal``.
"""
