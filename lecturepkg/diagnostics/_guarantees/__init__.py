"""Statements about new rows that hold with a stated probability (chapters 12 and 14).

``certify`` returns a ``certificate`` for a classifier's error. ``certifying`` decides which limits
apply, ``vote_bounds`` holds their formulas, and ``vote_weights`` minimises them.

``intervals`` and ``sets`` are conformal prediction for a number and for a class, by the formulas in
``conformal``. An interval's width may follow the ``spread`` of the errors, on the ``target_scale``.
``halves`` tries both on the rows of a report. ``held_rows`` reads held-out rows for all of these.
"""
