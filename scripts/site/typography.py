"""Keeping on one line an estimate and its standard error, and a formula and its comma."""

import re

from docutils import nodes
from sphinx.application import Sphinx

_UNBROKEN = "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}"


def _tie_errors_to_estimates(app: Sphinx, doctree: nodes.document, page: str) -> None:
    for text in list(doctree.findall(nodes.Text)):
        is_code = isinstance(text.parent, nodes.literal | nodes.literal_block | nodes.doctest_block)
        if " ± " in text and not is_code:
            text.parent.replace(text, nodes.Text(text.replace(" ± ", _UNBROKEN)))


def _tie_punctuation_to_formulas(app: Sphinx, doctree: nodes.document, page: str) -> None:
    for formula in list(doctree.findall(nodes.math)):
        parent, place = formula.parent, formula.parent.index(formula)
        after = parent[place + 1] if place + 1 < len(parent) else None
        if isinstance(after, nodes.Text) and (marks := re.match(r"[,.;:?!)]+", after)):
            tied = nodes.inline("", "", formula, nodes.Text(marks[0]), classes=["unbroken"])
            parent[place : place + 2] = [tied, nodes.Text(after[marks.end() :])]


def connect(app: Sphinx) -> None:
    app.connect("doctree-resolved", _tie_punctuation_to_formulas, priority=800)
    app.connect("doctree-resolved", _tie_errors_to_estimates)
