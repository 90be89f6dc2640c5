"""The numbers that Sphinx gives figures, exercises and theorems only when it writes a page."""

from docutils import nodes
from sphinx.application import Sphinx


def number_of(app: Sphinx, page: str, node: nodes.Element) -> str:
    """Such as ``"5.2"``, or an empty string if the node has no number."""
    for numbers in app.env.toc_fignumbers.get(page, {}).values():
        for name in node["ids"]:
            if name in numbers:
                return ".".join(map(str, numbers[name]))
    return ""
