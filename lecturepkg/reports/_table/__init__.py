"""Screening a table before a model is fitted, as chapter 11 does.

``screening`` separates the target and goes through the other columns. ``text_columns`` converts
text that holds numbers or dates, with help from ``text_dates``, and ``suspects``
finds IDs and leaks of the outcome.
"""
