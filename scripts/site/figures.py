"""Figures on the site: one to explore outside a notebook, and stacked panels on a phone."""

import shutil
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from lecturepkg import plots

from ..stacked import FOLDER

_NARROW = "screen and (max-width: 600px)"


class Explore(SphinxDirective):
    """``{explore} vote_grid`` shows what ``plots.explore("vote_grid")`` does in a chapter."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        return [nodes.raw("", plots.explore(self.arguments[0])._repr_html_(), format="html")]


def _offer_stacked_panels(app: Sphinx, doctree: nodes.document, page: str) -> None:
    for figure in doctree.findall(nodes.figure):
        drawn = [FOLDER / f"{name}.png" for name in figure["ids"]]
        for path in filter(Path.exists, drawn):
            copy = Path(app.outdir, "_images", "stacked", path.name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
            address = f"{'../' * page.count('/')}_images/stacked/{path.name}"
            # The picture comes first in a figure, and the caption after it.
            opening = f'<picture><source media="{_NARROW}" srcset="{address} 1.5x">'
            figure.insert(1, nodes.raw("", "</picture>", format="html"))
            figure.insert(0, nodes.raw("", opening, format="html"))


def connect(app: Sphinx) -> None:
    app.add_directive("explore", Explore)
    app.connect("doctree-resolved", _offer_stacked_panels)
