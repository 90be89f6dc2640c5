"""The page about a fitted model, which chapter 11 uses.

``model_report`` examines the model, and fills in the ``findings``: errors and calibration from
``measures``, Shapley values and shares from ``features``, IDs and leaks from ``columns``, and
guarantees from ``promises`` with their ``coverage``. ``sections`` keeps the reason for whatever a
diagnostic refuses. A ``report`` is the findings with methods to show them: ``page`` writes them as
HTML, and ``plain_values`` for JSON.
"""
