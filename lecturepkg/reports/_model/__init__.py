"""The page about a fitted model, which chapter 11 uses.

``model_report`` examines the model once, and fills in the ``findings``: errors and calibration from
``measures``, guarantees from ``promises``, and the rest from the diagnostics. A ``report`` is those
findings with methods to show them, and ``page`` writes them as HTML from ``templates/``.
"""
