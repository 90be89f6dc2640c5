"""Links from the book's results to the functions that compute them.

The role ``{source}`` takes the full name of any function or class of the package, private or not.
The index of results is the one list of which function holds which result, and each theorem's box
repeats the links of its row.
"""

import re

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxRole

from .source import ROOT, link_to

_LOGGER = logging.getLogger(__name__)
_RESULTS = ROOT / "book" / "reference" / "results.md"


def _link(name: str) -> nodes.reference:
    """A link, as yet without an address, that shows a function's name or a method's."""
    *_, owner, function = name.split(".")
    shown = f"{owner}.{function}" if owner.lstrip("_")[0].isupper() else function
    text = nodes.literal(text=shown)
    return nodes.reference("", "", text, classes=["source-link"], internal=True, definition=name)


class SourceRole(SphinxRole):
    """``{source}`lecturepkg.folder.module.function```."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        link = _link(self.text)
        self.set_source_info(link)
        return [link], []


def _functions_of_results() -> dict[str, list[str]]:
    rows = re.findall(r"^\| \{prf:ref\}`([^`]+)`(.*)", _RESULTS.read_text("utf-8"), re.MULTILINE)
    return {label: re.findall(r"\{source\}`([^`]+)`", row) for label, row in rows}


def _add_links_to_theorems(app: Sphinx, doctree: nodes.document, page: str) -> None:
    functions = _functions_of_results()
    for box in doctree.findall(nodes.Admonition):
        if names := functions.get(box.get("label")):
            line = nodes.paragraph(text="In the code: ", classes=["in-the-code"])
            for name in names:
                line += [_link(name), nodes.Text(", ")]
            line.pop()
            box[-1] += line


def _address_links(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """This runs whenever a page is written, so a function that has moved since is found again."""
    for link in doctree.findall(nodes.reference):
        if name := link.get("definition"):
            try:
                link["refuri"] = link_to(app, page, name)
            except (AttributeError, ImportError, TypeError, ValueError):
                link["refuri"] = ""
                _LOGGER.warning("%s is no function or class of the package.", name, location=page)


def connect(app: Sphinx) -> None:
    app.add_role("source", SourceRole())
    app.connect("doctree-resolved", _add_links_to_theorems)
    app.connect("doctree-resolved", _address_links, priority=600)
