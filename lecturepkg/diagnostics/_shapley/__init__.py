"""Exact Shapley values of trees (chapter 11).

``kernel`` holds the formula, and ``values`` packs the trees and the rows for it. ``parts`` checks
the values against the model's own score, and ``explain`` returns them as an ``explanation``.
"""
