"""The directive ``source-index``: every module by folder, with the first line of its docstring."""

import ast
import re
from itertools import groupby
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective

from .source import ROOT, anchor_of, module_files, page_of

_LOGGER = logging.getLogger(__name__)
_CODE = re.compile(r"(?::[\w:]+:)?`+~?([^`]+)`+")


class SourceIndex(SphinxDirective):
    """A section for each folder, which lists its modules."""

    def run(self) -> list[nodes.Node]:
        # Sphinx cannot know that a module was added, so every build reads this page again.
        self.env.note_reread()
        sections = []
        for folder, files in groupby(module_files(), key=lambda file: file.parent):
            title = nodes.title(text="/".join(folder.parts[1:]) or folder.name)
            entries = nodes.bullet_list("", *map(self._entry, files), classes=["source-index"])
            sections.append(nodes.section("", title, entries, ids=[anchor_of(folder)]))
        return sections

    def _entry(self, file: Path) -> nodes.list_item:
        address = self.env.app.builder.get_relative_uri(self.env.docname, page_of(file))
        link = nodes.reference("", "", nodes.literal(text=file.name), refuri=address, internal=True)
        docstring = ast.get_docstring(ast.parse((ROOT / file).read_text(encoding="utf-8")))
        if not docstring:
            _LOGGER.warning("%s has no docstring to show.", file, location=self.get_location())
        # Splitting puts the text between backticks at the odd positions.
        pieces = _CODE.split((docstring or "").partition("\n")[0])
        words = [nodes.literal(text=t) if k % 2 else nodes.Text(t) for k, t in enumerate(pieces)]
        line = nodes.paragraph("", "", link, nodes.Text(" "), nodes.inline("", "", *words))
        return nodes.list_item("", line)


def connect(app: Sphinx) -> None:
    app.add_directive("source-index", SourceIndex)
