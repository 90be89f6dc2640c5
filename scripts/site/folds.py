"""Folds as plain ``details`` elements, each with a title that says what it holds.

A browser opens such a fold by itself when a search or a link leads into it.
"""

from html import escape

from docutils import nodes
from myst_nb.sphinx_ import HideCodeCellNode
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

from .numbers import number_of


class Fold(nodes.General, nodes.Element):
    """Its ``title`` is always seen, and its children when it is open."""


def _visit_fold(writer: HTML5Translator, fold: Fold) -> None:
    writer.body.append(writer.starttag(fold, "details", CLASS="fold"))
    writer.body.append(f"<summary>{escape(fold['title'])}</summary>\n")


def _depart_fold(writer: HTML5Translator, fold: Fold) -> None:
    writer.body.append("</details>\n")


def _title_of_code(app: Sphinx, page: str, cell: nodes.Element) -> str:
    if "tag_claim" in cell["classes"]:
        return "A check of what the text claims"
    for figure in cell.findall(nodes.figure):
        return f"The code that draws Fig. {number_of(app, page, figure)}"
    code = cell.astext()
    if "SEED = " in code:
        return "Imports and settings"
    if "plots.slider(" in code or "plots.explore(" in code:
        return "The code that shows this figure"
    has_output = any("cell_output" in child["classes"] for child in cell.children)
    return "The code behind this result" if has_output else "The code that prepares the next step"


def _fold_children(app: Sphinx, parent: nodes.Element, page: str) -> None:
    """This goes from the top down, since other extensions leave some nodes without a parent."""
    exercise = ""
    for place, node in enumerate(parent.children):
        if not isinstance(node, nodes.Element):
            continue
        _fold_children(app, node, page)
        kinds = node["classes"] if isinstance(node, nodes.Admonition) else []
        if "exercise" in kinds:
            exercise = f"Exercise {number_of(app, page, node)}"
        elif isinstance(node, HideCodeCellNode):
            title = _title_of_code(app, page, parent)
            parent[place] = Fold("", *node.children, title=title, classes=["code"])
        elif "solution" in kinds or "hint" in kinds:
            kind, words = ("hint", "Hint for") if "hint" in kinds else ("solution", "Solution to")
            about = {"title": f"{words} {exercise}", "classes": [kind], "ids": node["ids"]}
            parent[place] = Fold("", *node.children[1:], **about)


def connect(app: Sphinx) -> None:
    app.add_node(Fold, html=(_visit_fold, _depart_fold))
    # After sphinx-exercise has given its boxes their titles, and before the search reads them.
    app.connect("doctree-resolved", _fold_children, priority=700)
